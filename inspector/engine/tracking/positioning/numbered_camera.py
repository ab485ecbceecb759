"""Positions the frames of a folder, a video or the simulator by their numbers."""

from inspector.config.cameras import Camera
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.tracking.positioning.camera import FROZEN_DETAIL, CameraPositioner
from inspector.vision.health.stale import StaleFrameDetector


class NumberedPositioner(CameraPositioner):
    def __init__(self, index: int, camera: Camera, downstream_m: float, start_m: float) -> None:
        """`start_m` is the run at which the camera's first frame begins."""
        super().__init__(index, camera, downstream_m)
        self._start_m = start_m
        self._stale_frames = StaleFrameDetector(is_played=camera.is_played)

    def place(self, frame: Frame, at_s: float) -> None:
        if self.end_m < self._start_m:
            self.add_gap(self._start_m - self.end_m, at_s, None)
        if frame.image is not None:
            self.frame_m = len(frame.image) * self.row_m
        missed = frame.number - self.next_number
        self.next_number = frame.number
        if missed > 0:
            cause = self.gap_cause or Fault.FRAMES_LOST
            self.add_gap(
                missed * self.frame_m, at_s, cause, Message.of(Code.FRAMES_UNSEEN, count=missed)
            )
        self.gap_cause = None
        self.next_number += 1
        if frame.image is None:
            self.add_gap(self.frame_m, at_s, Fault.UNREADABLE, Message.of_text(frame.origin))
        elif self._stale_frames.is_stale(frame.image, frame.origin):
            self.add_gap(self.frame_m, at_s, Fault.FROZEN, FROZEN_DETAIL)
        else:
            self._add_frame(frame, self.frame_m, at_s)

    def lose_camera(self) -> None:
        """The next frame's number shows how much strip went by, if any."""
        self.gap_cause = Fault.CAMERA_LOST

    def tick(self) -> None:
        """Nothing depends on time here."""

    def finish(self) -> None:
        """Nothing is kept back here."""
