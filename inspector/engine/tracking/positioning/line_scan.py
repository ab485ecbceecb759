"""Positions a line-scan camera's frames. They adjoin, because an encoder triggers their rows."""

import math

from inspector.config.cameras import Camera
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Pixels
from inspector.engine.tracking.motion.gauge import MAX_ACCELERATION_M_PER_S2
from inspector.engine.tracking.motion.travel import Travel
from inspector.engine.tracking.positioning.camera import FROZEN_DETAIL
from inspector.engine.tracking.positioning.live_camera import (
    MIN_GAP_M,
    LeadingCamera,
    LivePositioner,
    MeasuredFrame,
)
from inspector.vision.exposure import shows_the_same
from inspector.vision.health.stale import StaleFrameDetector

_UNKNOWN_DIRECTION_ERROR_M = 1.0
_BURST_S = 0.1


class LineScanPositioner(LivePositioner):
    """Its frames do not show which way the strip moved.

    A frame during which the line has reversed is therefore placed by the line's travel. That is
    right whether the encoder counts back, is silent, or triggers both ways.
    """

    def __init__(
        self, index: int, camera: Camera, downstream_m: float, travel: Travel, lead: LeadingCamera
    ) -> None:
        super().__init__(index, camera, downstream_m, travel, lead)
        self._stale_frames = StaleFrameDetector(is_played=False)
        self._last_image: Pixels | None = None
        self._unmeasured_s = -math.inf

    def place(self, frame: Frame, at_s: float) -> None:
        image = frame.image
        before = self._last_image
        self._last_image = image
        missed = max(frame.number - self.next_number, 0)
        self.next_number = frame.number + 1
        if frame.resumed:
            self._break_chain(None)
        # The image decides, so that a speed which is stuck at zero cannot stop inspection.
        if self._travel.plant.is_stopped and (image is None or shows_the_same(image, before)):
            return
        if image is not None:
            self.frame_m = len(image) * self.row_m
            if self._stale_frames.is_stale(image):
                self._drop_frozen_frame()
                self._break_chain(Fault.FROZEN)
                self._book_unseen(Fault.FROZEN, FROZEN_DETAIL)
                return
        may_retrace = self._ahead_m < 0 or self._travel.reversed_s > self._arrivals.last_s
        if missed and may_retrace and self._is_placed:
            # Only the feed says that the lost frames showed known strip.
            self._skip(
                MIN_GAP_M, at_s, Fault.FRAMES_LOST, Message.of(Code.FRAMES_UNSEEN, count=missed)
            )
        measured = MeasuredFrame(frame, at_s, self.frame_m, (missed + 1) * self.frame_m)
        if self._is_placed:
            self._add_to_chain(measured)
        else:
            self._add(measured)

    def tick(self) -> None:
        if self._travel.reversed_s > self._arrivals.last_s - _BURST_S:
            self._unchecked = None  # The line has left the place of the last frame, backwards.
        super().tick()
        if self._travel.has_feed and not self._travel.is_measured:
            self._unmeasured_s = self._travel.now_s

    def _add_to_chain(self, measured: MeasuredFrame) -> None:
        travel = self._travel
        started_s = self._arrivals.last_s
        if travel.reversed_s <= started_s:
            if not self._gauge_confirms(measured):
                self._doubt_direction(measured.at_s - started_s)
            self._add(measured)
            return
        self._arrivals.add(measured.at_s, None, travel.m_per_s)
        if not travel.is_settled:
            self._break_chain(None)  # It may have waited in a buffer, so its time says nothing.
            return
        self._unchecked = None
        self._give_up_lead()
        ahead_m = self._travelled_ahead_m(measured.at_s)
        lost_m = self._ahead_m + measured.step_m - ahead_m
        is_guessed = travel.stalled_s[1] > started_s and not travel.has_gauge
        if abs(lost_m) > 0.4 * travel.tolerance_m:
            self._ahead_m = min(ahead_m, measured.step_m + max(self._ahead_m, 0.0))
            self.error_m = max(self.error_m, travel.error_m)
            self._placed_at_m = self.end_m + self._ahead_m
        else:
            self._ahead_m += measured.step_m
        self._unsure_until_m = self.end_m + 2 * self.frame_m
        if self._ahead_m > 0 or lost_m <= self.frame_m / 2:
            self._cut(measured, reach_m=self.frame_m)
        elif abs(lost_m - 2 * measured.step_m) < self.frame_m / 4:
            # It was taken backwards. This finds a hole even if the speed has the wrong sign.
            self._cut(measured, reach_m=2 * self.frame_m)
        elif is_guessed:
            # The travel during the stall is a guess, so this frame may have shown new strip.
            self._skip(MIN_GAP_M, measured.at_s, Fault.FRAMES_LOST, Message(Code.STRIP_UNSEEN))
        # Any other frame holds a turn. All of it has been seen before, or will be seen again.

    def _gauge_confirms(self, measured: MeasuredFrame) -> bool:
        """Whether the gauge puts this frame where it would be with no reversal."""
        travel = self._travel
        deviation_m = self._travelled_ahead_m(measured.at_s) - self._ahead_m - measured.step_m
        is_exact = travel.gauge_leads and travel.is_known
        return is_exact and abs(deviation_m) <= travel.tolerance_m

    def _doubt_direction(self, duration_s: float) -> None:
        """Doubts a slow frame that came with no feed. It may hold a stop and a reversal."""
        turn_s = math.sqrt(4 * self.frame_m / MAX_ACCELERATION_M_PER_S2)
        is_unmeasured = self._unmeasured_s > self._arrivals.last_s
        if is_unmeasured and duration_s > turn_s and self._arrivals.is_on_time(self._travel.now_s):
            self._is_confirmed = False
            if self._travel.stalled_s[1] < self._arrivals.last_s:
                self.error_m += _UNKNOWN_DIRECTION_ERROR_M

    def _cut(self, measured: MeasuredFrame, reach_m: float = 0.0) -> None:
        unseen_m = self._ahead_m - measured.length_m
        if unseen_m > self.row_m:
            missed = math.ceil(unseen_m / measured.length_m - 0.01)
            detail = Message.of(Code.FRAMES_UNSEEN, count=missed)
            self._skip(unseen_m, measured.at_s, self.gap_cause or Fault.FRAMES_LOST, detail)
        if measured.frame.image is None:
            self._skip(
                max(self._ahead_m, 0.0),
                measured.at_s,
                Fault.UNREADABLE,
                Message.of_text(measured.frame.origin),
            )
        else:
            self._book(measured, reach_m)

    def _flush(self) -> None:
        """Nothing is kept back here."""
