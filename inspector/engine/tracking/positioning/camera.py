"""What all cameras have in common: each of them covers its strip once, with frames and gaps."""

from abc import ABC, abstractmethod

from inspector.config.cameras import Camera
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.tracking.positioning.positioned import (
    CameraProgress,
    Overlap,
    PlaceDoubt,
    PositionedFrame,
)

FROZEN_DETAIL = Message(Code.IMAGE_REPEATS)
_USUAL_ROWS = 256  # The length that a lost frame is given before any has been seen.


class CameraPositioner(ABC):
    """Positions one camera's frames. The results gather in `positioned` and `doubts`."""

    def __init__(self, index: int, camera: Camera, downstream_m: float) -> None:
        self.index = index
        self.downstream_m = downstream_m
        self.row_m = camera.view.scale.metres(1)
        self.next_number = 0
        self.end_m = 0.0
        self.frame_m = _USUAL_ROWS * self.row_m
        self.error_m = 0.0
        self.gap_cause: Fault | None = None  # Why there may be a gap before the next frame.
        self.positioned: list[PositionedFrame] = []
        self.doubts: list[PlaceDoubt] = []

    @property
    def progress(self) -> CameraProgress:
        return CameraProgress(self.next_number, self.end_m, self.frame_m)

    @property
    def is_waiting(self) -> bool:
        """Whether it has images after a break that it cannot place yet."""
        return False

    @property
    def is_blind(self) -> bool:
        """Whether its images have broken off."""
        return False

    def resume(self, saved: CameraProgress) -> None:
        self.next_number = saved.next_number
        self.end_m = saved.end_m
        self.frame_m = saved.frame_m
        self.gap_cause = Fault.RESTARTED

    @abstractmethod
    def place(self, frame: Frame, at_s: float) -> None:
        """Takes the camera's next frame, which was captured at this uptime."""

    @abstractmethod
    def lose_camera(self) -> None:
        """Books the strip that has passed the lost camera since this was last called."""

    @abstractmethod
    def tick(self) -> None:
        """Does what falls due while no frame comes."""

    @abstractmethod
    def finish(self) -> None:
        """Hands on all that it has been keeping back, since no more frames will come."""

    def add_gap(
        self, length_m: float, at_s: float, fault: Fault | None, detail: Message | None = None
    ) -> None:
        start_m = self.end_m
        self.end_m += length_m
        gap = PositionedFrame(
            self.index,
            start_m,
            self.progress,
            at_s,
            fault=fault,
            detail=detail,
            error_m=self.error_m,
        )
        self.positioned.append(gap)

    def _add_frame(
        self, frame: Frame, length_m: float, at_s: float, overlap: Overlap | None = None
    ) -> None:
        start_m = self.end_m
        self.end_m += length_m
        positioned = PositionedFrame(
            self.index, start_m, self.progress, at_s, frame, overlap=overlap, error_m=self.error_m
        )
        self.positioned.append(positioned)
