"""Pictures of the strip, and the stretches for which there is none."""

from dataclasses import dataclass, field

from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels


@dataclass(frozen=True, eq=False)
class Frame:
    """Eight-bit grey. Frames with consecutive numbers adjoin; a jump is strip that went unseen.

    `image` is None for a frame that came but could not be read, and `origin` then says why.
    """

    number: int
    image: Pixels | None
    origin: str = ""
    coil: str | None = None
    coil_position_m: float = 0.0  # Of the first row. Given with `coil` only.
    readings: Readings = field(default_factory=dict)  # Those in force when it was captured.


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
class Stretch:
    """`run_m` counts from the engine's start, and `position_m` from the coil's."""

    coil: str
    position_m: float
    run_m: float
    length_m: float

    @property
    def end_m(self) -> float:
        """Where it ends, counted as `run_m` is."""
        return self.run_m + self.length_m
