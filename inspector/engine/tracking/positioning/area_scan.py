"""Positions an area camera's frames. Their overlap measures how far the strip has moved."""

from dataclasses import replace

from inspector.config.cameras import Camera
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Pixels
from inspector.engine.tracking.motion.travel import Travel
from inspector.engine.tracking.positioning.camera import FROZEN_DETAIL
from inspector.engine.tracking.positioning.live_camera import (
    LeadingCamera,
    LivePositioner,
    MeasuredFrame,
)
from inspector.engine.tracking.positioning.positioned import CameraProgress, StoppedView
from inspector.vision.exposure import shows_the_same
from inspector.vision.health.stale import StaleFrameDetector
from inspector.vision.matching import MIN_OVERLAP_ROWS, Pattern, find_shift

_PAUSE_S = 0.5
_STILL_ROWS = 1.0
_NEW_REFERENCE_ROWS = 8  # Small shifts are all measured from one image, so errors do not add up.
_MOVING_M_PER_S = 0.05
_JITTER_S = 0.03
_SIGNAL_LAG_S = 0.3
_FROZEN_M = 0.05
_MIN_ROWS = 4
_MAX_KEPT_S = 0.25
_MAX_CONTRADICTIONS = 4


class AreaScanPositioner(LivePositioner):
    """New steel comes in at the bottom of the image."""

    def __init__(
        self, index: int, camera: Camera, downstream_m: float, travel: Travel, lead: LeadingCamera
    ) -> None:
        super().__init__(index, camera, downstream_m, travel, lead)
        self._stale_frames = StaleFrameDetector(is_played=False)
        self._reference: Pattern | None = None
        self._shift_rows = 0.0  # From the reference to the latest image.
        self._step_rows = 0.0
        self._last_image: Pixels | None = None
        self._saved_view: StoppedView | None = None
        self._is_still = False
        self._has_matched = False
        self._was_repeated = False  # Since the last image that was placed.
        self._moved_s = 0.0  # When the image last agreed with the plant, or moved.
        self._contradictions = 0
        self._kept: MeasuredFrame | None = None  # The latest image, if it has not been inspected.
        self._inspected = (0.0, 0.0)  # When the last image was inspected, and where it ended.

    def resume(self, saved: CameraProgress) -> None:
        super().resume(saved)
        self._saved_view = saved.stopped_view

    def stopped_view(self) -> StoppedView | None:
        if self._saved_view or not (self._is_placed and self._is_still and self._reference):
            return self._saved_view
        ahead_m = self._ahead_m - self._shift_rows * self.row_m
        return StoppedView(ahead_m, self.error_m, self._reference.packed)

    def place(self, frame: Frame, at_s: float) -> None:
        image = frame.image
        if image is None:
            self._book_unseen(Fault.UNREADABLE, Message.of_text(frame.origin))
            return
        self.frame_m = len(image) * self.row_m
        is_stale = self._stale_frames.is_stale(image)
        has_chain = self._is_placed or bool(self._waiting)
        if is_stale and not (has_chain and self._may_stand()):
            self._drop_frozen_frame()
            self._book_unseen(Fault.FROZEN, FROZEN_DETAIL)
            self._was_repeated = True
            return
        pattern = Pattern.of(image)
        self._recall_view()
        shift_rows = self._find_shift(pattern, at_s, is_resumed=frame.resumed)
        if shift_rows is None:
            self._place_unmatched(frame, pattern, at_s)
        elif self._seems_frozen(shift_rows, at_s):
            self._book_unseen(Fault.FROZEN, FROZEN_DETAIL)
        else:
            self._place_matched(frame, pattern, shift_rows, at_s)
        self._last_image = image

    def tick(self) -> None:
        super().tick()
        if self._kept and self._travel.now_s - self._kept.at_s > _MAX_KEPT_S:
            self._flush()

    def _recall_view(self) -> None:
        view = self._saved_view
        self._saved_view = None
        if view and self.gap_cause is Fault.RESTARTED:
            self._reference = Pattern.unpacked(view.pattern)
            self._ahead_m = view.ahead_m
            self.error_m = view.error_m
            self._unsure_until_m = self.end_m + self.frame_m
            self._is_placed = True

    def _find_shift(self, pattern: Pattern, at_s: float, *, is_resumed: bool) -> float | None:
        if self._reference is None or not (self._is_placed or self._waiting):
            return None
        if is_resumed or self._last_image is None:
            # After an outage, only a strip that has not moved is recognised.
            shift_rows = find_shift(self._reference, pattern, self._shift_rows)
            return shift_rows if abs(shift_rows or 0.0) <= _NEW_REFERENCE_ROWS else None
        travelled_rows = self._travelled_m(at_s) / self.row_m
        is_too_far = abs(travelled_rows) > len(pattern.levels) - MIN_OVERLAP_ROWS
        expected_rows = max(self._step_rows, 0.0 if is_too_far else travelled_rows, key=abs)
        shift_rows = find_shift(self._reference, pattern, self._shift_rows + expected_rows)
        if shift_rows is None or not is_too_far or self._could_have_stood(shift_rows):
            return shift_rows
        # By the line's travel these images do not overlap, and strip can repeat itself. So the
        # match counts only as the next of a steady chain: one that comes late, or has a wrong feed.
        change_rows = abs(shift_rows - self._shift_rows - self._step_rows)
        is_steady = change_rows <= 0.3 * abs(self._step_rows) + _NEW_REFERENCE_ROWS
        return shift_rows if is_steady and self._has_matched else None

    def _could_have_stood(self, shift_rows: float) -> bool:
        """Whether the image has stood still, and the travel since then is only a guess."""
        is_still = abs(shift_rows - self._shift_rows) < _STILL_ROWS
        return is_still or (self._was_repeated and self._travel.drift_m > self.frame_m)

    def _travelled_m(self, at_s: float) -> float:
        return self._travel.head_at(at_s) - self._travel.head_at(self._arrivals.last_s)

    def _may_stand(self) -> bool:
        """Whether the plant agrees with an image that stands still, or is too slow to tell yet."""
        travel = self._travel
        if not travel.is_measured:
            return False
        if abs(travel.m_per_s) < _MOVING_M_PER_S:
            return True
        return travel.plant.is_slow and travel.plant.heard_moving_s < self._moved_s + _SIGNAL_LAG_S

    def _seems_frozen(self, shift_rows: float, at_s: float) -> bool:
        """Whether the image stands still, though the plant says that the strip has moved on."""
        is_still = abs(shift_rows - self._shift_rows) < _STILL_ROWS
        has_moved = self._travel.is_measured and abs(self._travelled_m(at_s)) > _FROZEN_M
        return is_still and has_moved and not self._may_stand()

    def _place_matched(
        self, frame: Frame, pattern: Pattern, shift_rows: float, at_s: float
    ) -> None:
        self._step_rows = shift_rows - self._shift_rows
        self._shift_rows = shift_rows
        self._is_still = abs(self._step_rows) < _STILL_ROWS
        self._has_matched = True
        self._was_repeated = False
        self._contradictions = 0
        if not self._is_still or abs(self._travel.m_per_s) < _MOVING_M_PER_S:
            self._moved_s = at_s
        if abs(shift_rows) >= _NEW_REFERENCE_ROWS:
            self._set_reference(pattern)
        step_m = self._step_rows * self.row_m
        is_far = abs(self._travelled_m(at_s) - step_m) > self.frame_m / 2
        is_paused = at_s - self._arrivals.last_s > _PAUSE_S
        if is_paused or (is_far and self._arrivals.is_pause(at_s) and not self._is_still):
            self._is_confirmed = False  # Strip that repeats itself could give a false match.
        if is_far or self._travel.speed_check.is_doubted:
            # In case it is the match that is wrong, the image is inspected whole.
            self._unsure_until_m = self.end_m + self.frame_m
        self._add(MeasuredFrame(frame, at_s, self.frame_m, step_m))

    def _place_unmatched(self, frame: Frame, pattern: Pattern, at_s: float) -> None:
        """Places a frame by the line's travel. An image with no detail cannot check that travel."""
        travel = self._travel
        step_m = self._travelled_m(at_s)
        overlap_m = self.frame_m - abs(step_m)
        has_detail = pattern.has_detail and bool(self._reference and self._reference.has_detail)
        goes_on = at_s - self._arrivals.last_s <= _PAUSE_S and not frame.resumed
        if has_detail:
            # Buffered images that do not match have lost some between them.
            goes_on &= self._arrivals.is_on_time(at_s)
            goes_on &= overlap_m > 2 * MIN_OVERLAP_ROWS * self.row_m
        self._flush()
        if goes_on and overlap_m > _JITTER_S * abs(travel.m_per_s) + self.row_m:
            self._check_contradiction(frame, has_detail=has_detail)
            travel.trust_speed()
        else:
            self._break_chain(None)
        self._set_reference(pattern)
        self._step_rows = 0.0
        self._is_still = False
        self._has_matched = False
        self._was_repeated = False
        self._add(MeasuredFrame(frame, at_s, self.frame_m, step_m, is_exact=False))

    def _check_contradiction(self, frame: Frame, *, has_detail: bool) -> None:
        """Doubts the speed if several images with detail should overlap, and do not match."""
        assert frame.image is not None
        is_stopped = self._travel.plant.is_stopped
        if not (has_detail or (is_stopped and not shows_the_same(frame.image, self._last_image))):
            self._contradictions = 0
            return
        self._contradictions += 1
        if self._contradictions >= _MAX_CONTRADICTIONS:
            self._travel.doubt(self.frame_m)
            self._doubt(self.end_m - self.frame_m, self.end_m, Message(Code.IMAGES_DO_NOT_OVERLAP))

    def _set_reference(self, pattern: Pattern) -> None:
        self._reference = pattern
        self._shift_rows = 0.0

    def _cut(self, measured: MeasuredFrame) -> None:
        """Lets small steps wait for a larger one, since a few rows cost as much as a frame."""
        if self._ahead_m > measured.length_m - _MIN_ROWS * self.row_m and self._kept:
            self._ahead_m -= measured.step_m
            self._flush()
            self._ahead_m += measured.step_m
        unseen_m = self._ahead_m - measured.length_m
        if unseen_m > self.row_m:
            detail = Message(Code.MOVED_TOO_FAR)
            self._skip(unseen_m, measured.at_s, self.gap_cause or Fault.FRAMES_LOST, detail)
        self._kept = measured
        inspected_s, inspected_m = self._inspected
        moved_m = abs(self.end_m + self._ahead_m - inspected_m)
        is_due = self._ahead_m > 0 and measured.at_s - inspected_s > _MAX_KEPT_S
        if is_due or not measured.is_exact or max(moved_m, self._ahead_m) >= measured.length_m / 3:
            self._flush()

    def _flush(self) -> None:
        measured = self._kept
        self._kept = None
        if measured is None:
            return
        place_m = self.end_m + self._ahead_m
        has_moved = abs(place_m - self._inspected[1]) >= measured.length_m / 3
        if self._ahead_m >= _MIN_ROWS * self.row_m or has_moved or not measured.is_exact:
            self._inspected = (measured.at_s, place_m)
            self._book(replace(measured, frame=replace(measured.frame, file=b"")))
