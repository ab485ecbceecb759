"""Which part of the strip is on screen, and where. No Qt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

_MAX_SCREEN_PX_PER_PX = 3.0  # A narrow picture is not blown up further just to fill the view.


@dataclass(frozen=True)
class Viewport:
    """The strip moves up the screen, and `end_m` of the run is at the bottom.

    At zoom 1 the whole width shows, in true proportion. Above 1 both directions grow. Below 1
    the width stays and the length is compressed, to show more of it.
    """

    width: float
    height: float
    span_mm: float  # What the cameras see together, across the line.
    mm_per_px: float
    zoom: float
    end_m: float
    centre: float  # Across the picture, from 0 to 1.

    @property
    def _fitted_px_per_mm(self) -> float:
        return min(self.width / self.span_mm, _MAX_SCREEN_PX_PER_PX / self.mm_per_px)

    @property
    def px_per_mm(self) -> float:
        return self._fitted_px_per_mm * max(self.zoom, 1)

    @property
    def px_per_m(self) -> float:
        return 1000 * self._fitted_px_per_mm * self.zoom

    @property
    def length_m(self) -> float:
        return self.height / self.px_per_m

    @property
    def picture_width(self) -> float:
        return self.span_mm * self.px_per_mm

    @property
    def held_centre(self) -> float:
        """`centre`, kept so that the picture fills the view if it can."""
        half = min(self.width / self.picture_width / 2, 0.5)
        return min(max(self.centre, half), 1 - half)

    @property
    def left(self) -> float:
        return self.width / 2 - self.held_centre * self.picture_width

    def x(self, across_mm: float) -> float:
        return self.left + across_mm * self.px_per_mm

    def y(self, run_m: float) -> float:
        return self.height - (self.end_m - run_m) * self.px_per_m

    def run_m(self, y: float) -> float:
        return self.end_m - (self.height - y) / self.px_per_m


def tick_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10 and so on that is at least `least`."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= least)


def ticks(start: float, stop: float, step: float) -> Iterator[tuple[float, bool]]:
    """Each fifth of a step in the range, and whether it is a whole step."""
    for index in range(math.ceil(5 * start / step - 1e-6), math.ceil(5 * stop / step - 1e-6)):
        yield index * step / 5, index % 5 == 0
