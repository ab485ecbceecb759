"""Works out which part of the strip is on screen, and where. It does not use Qt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

_MAX_SCREEN_PX_PER_PX = 3.0  # A narrow image is not enlarged further just to fill the view.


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
    centre: float  # It runs across the span, from 0 to 1.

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
    def span_px(self) -> float:
        return self.span_mm * self.px_per_mm

    @property
    def limited_centre(self) -> float:
        """Returns `centre`, limited so that the strip fills the view if it can."""
        half = min(self.width / self.span_px / 2, 0.5)
        return min(max(self.centre, half), 1 - half)

    @property
    def left(self) -> float:
        return self.width / 2 - self.limited_centre * self.span_px

    def x(self, across_mm: float) -> float:
        return self.left + across_mm * self.px_per_mm

    def y(self, run_m: float) -> float:
        return self.height - (self.end_m - run_m) * self.px_per_m

    def run_m(self, y: float) -> float:
        return self.end_m - (self.height - y) / self.px_per_m


def tick_step(min_step: float) -> float:
    """Returns the smallest of 1, 2, 5, 10 and so on that is not under `min_step`."""
    decade = 10.0 ** math.floor(math.log10(min_step))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= min_step)


def ticks(start: float, stop: float, step: float) -> Iterator[tuple[float, bool]]:
    """Yields each fifth of a step in the range, and whether it is a whole step."""
    first = math.ceil(5 * start / step - 1e-6)
    end = math.ceil(5 * stop / step - 1e-6)
    for index in range(first, end):
        yield index * step / 5, index % 5 == 0
