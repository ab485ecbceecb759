"""What positioning hands on to inspection and booking."""

from dataclasses import dataclass, field

from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Pixels
from inspector.domain.readings import Value


@dataclass(frozen=True)
class StoppedView:
    """What an area camera saw of a standing strip, so that it knows it again after a restart."""

    ahead_m: float
    error_m: float
    pattern: bytes


@dataclass(frozen=True)
class CameraProgress:
    """How far one camera's strip has been booked."""

    next_number: int = 0
    end_m: float = 0.0
    frame_m: float = 0.0
    stopped_view: StoppedView | None = None


@dataclass(frozen=True)
class Overlap:
    """The first `rows` of an image show strip that has been booked already.

    They are inspected again, so that a hole at a border is seen whole. A critical defect within
    `reach_m` of one that is known is the same defect.
    """

    rows: int
    start_m: float  # The run of the image's first row.
    reach_m: float
    is_exact: bool  # If not, the other rows may show known strip as well.


@dataclass(frozen=True, eq=False)
class PositionedFrame:
    """Strip that passed one camera: a `frame` to inspect, or else a gap. It may have no length.

    A gap with no `fault` is strip that was not at this camera while the station ran.
    """

    camera: int
    run_m: float
    progress: CameraProgress  # As it is once this has been booked.
    at_s: float
    frame: Frame | None = None
    readings: dict[str, Value] = field(default_factory=dict)
    fault: Fault | None = None
    detail: Message | None = None
    overlap: Overlap | None = None
    error_m: float = 0.0

    @property
    def end_m(self) -> float:
        return self.progress.end_m

    @property
    def length_m(self) -> float:
        return self.end_m - self.run_m

    @property
    def image(self) -> Pixels:
        """The frame's image. A gap has none, and must not be asked for it."""
        assert self.frame is not None
        assert self.frame.image is not None
        return self.frame.image

    @property
    def new_rows(self) -> Pixels:
        """The part of the image that shows strip which has not been booked before."""
        return self.image[self.overlap.rows :] if self.overlap else self.image


@dataclass(frozen=True)
class PlaceDoubt:
    """Places between these two runs may be wrong."""

    camera: int
    start_m: float
    end_m: float
    detail: Message
