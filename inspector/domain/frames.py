"""Frames, the cameras' views, and stretches of strip."""

from dataclasses import dataclass, field
from typing import Literal

from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels, Span

Side = Literal["top", "bottom"]


@dataclass(frozen=True, eq=False)
class Frame:
    """One image from a camera, in eight-bit grey.

    Frames with consecutive numbers adjoin. A jump in the numbers is strip that went unseen.
    `image` is None for a frame that came but could not be read, and `origin` then says why.
    """

    number: int
    image: Pixels | None
    origin: str = ""
    coil_id: str | None = None
    coil_position_m: float = 0.0  # Of the first row. Given with `coil` only.
    readings: Readings = field(default_factory=dict)  # From a source that knows its own process.
    resumed: bool = False  # The camera has just been opened, so its number says nothing.
    file: bytes = b""  # What it was decoded from, which is the cheapest exact copy to keep.
    camera: int = 0
    captured_s: float | None = None  # On the engine's clock. None is now.


@dataclass(frozen=True)
class Scale:
    """Millimetres of strip for each pixel."""

    across: float
    along: float

    def metres(self, rows: float) -> float:
        return rows * self.along / 1000

    def square_mm(self, pixels: float) -> float:
        return pixels * self.across * self.along


@dataclass(frozen=True)
class View:
    """Where a camera looks. `left_mm` is its first column's place across the line."""

    name: str
    side: Side
    scale: Scale
    left_mm: float = 0.0
    ignored_columns: tuple[Span, ...] = ()
    backlit: bool | None = None  # With None, the images decide.

    def across_mm(self, column: int) -> float:
        """Returns a column's place across the line."""
        return self.left_mm + column * self.scale.across

    def unseen_band_mm(self, right_mm: float, neighbour: "View") -> float:
        """Returns the width between this view, which ends at `right_mm`, and the next one.

        A band of up to one pixel counts as none, and gives 0.
        """
        band_mm = neighbour.left_mm - right_mm
        return band_mm if band_mm > self.scale.across else 0.0


@dataclass(frozen=True)
class Stretch:
    """A length of strip. `run_m` counts along the line, and `position_m` from the coil's head."""

    coil_id: str
    position_m: float
    run_m: float
    length_m: float

    @property
    def end_m(self) -> float:
        """Where it ends, counted as `run_m` is."""
        return self.run_m + self.length_m
