"""Positions a real camera's frames.

Frames that follow each other with no break form a chain, and their images give the distance between
them. The line's travel places the start of each chain.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace

from inspector.config.cameras import Camera
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.tracking.motion.travel import DISPUTE_S, SAME_ERROR_M, CameraTravel, Travel
from inspector.engine.tracking.positioning.arrivals import Arrivals
from inspector.engine.tracking.positioning.camera import CameraPositioner
from inspector.engine.tracking.positioning.positioned import CameraProgress, Overlap, PlaceDoubt

CONTEXT_ROWS = 64
MIN_GAP_M = 0.01
_FEED_WAIT_S = 2.0
_FIRST_WAIT_S = 0.6
_MAX_WAIT_S = 5.0
_MAX_WAITING_FRAMES = 200
_LEADER_SILENCE_S = 0.5
_BLIND_LAG_S = 0.5  # A gap is booked this late, so that a change of coil is known by then.
_MAX_STRETCH = 0.1
_SMOOTHING = 0.4
_JITTER_M = 0.02  # A deviation under this, plus the travel in `_JITTER_S`, is not corrected.
_JITTER_S = 0.01
_STEADY_M_PER_S = 1.0  # More slowly, a late gauge differs too little to be told from a wrong scale.
_STALE_ERROR_M = 5.0
_PROOF_M = 1.5


@dataclass(frozen=True, eq=False)
class MeasuredFrame:
    """A frame, and how far the strip has moved since the one before it."""

    frame: Frame
    at_s: float
    length_m: float
    step_m: float
    is_exact: bool = True  # False if the step comes from the line's travel, and not the images.


class LeadingCamera:
    """Says which camera's frames the travel follows. All cameras of a station share one."""

    def __init__(self) -> None:
        self.camera: LivePositioner | None = None


class LivePositioner(CameraPositioner):
    """The frames of a new chain wait until they are known to be fresh, and the travel is known."""

    def __init__(
        self, index: int, camera: Camera, downstream_m: float, travel: Travel, lead: LeadingCamera
    ) -> None:
        super().__init__(index, camera, downstream_m)
        self._travel = travel
        self._lead = lead
        self._arrivals = Arrivals()
        self._waiting: list[MeasuredFrame] = []
        self._is_new = True  # It has booked nothing since the station began a new run.
        self._is_placed = False
        self._is_confirmed = False
        self._ahead_m = 0.0
        self._unsure_until_m = -math.inf  # Up to here, an image may show known strip again.
        self._placed_at_m: float | None = None  # Until the feed has agreed with the images.
        self._unchecked: MeasuredFrame | None = None
        self._reported_s = -math.inf
        self._deviation_m = 0.0
        self._deviates_since_s: float | None = None

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting) and not self._is_new

    @property
    def is_blind(self) -> bool:
        return not self._is_new and (self.gap_cause is not None or not self._is_placed)

    def resume(self, saved: CameraProgress) -> None:
        super().resume(saved)
        self._is_new = False

    def tick(self) -> None:
        self._place_waiting(force=False)
        if self._unchecked and self._arrivals.is_on_time(self._travel.now_s):
            self._compare_with_travel(self._unchecked)

    def lose_camera(self) -> None:
        self._book_unseen(Fault.CAMERA_LOST, None)

    def finish(self) -> None:
        self._place_waiting(force=True)
        self._flush()

    @abstractmethod
    def _cut(self, measured: MeasuredFrame) -> None:
        """Positions a frame that ends `_ahead_m` beyond `end_m`, now or with the next one."""

    @abstractmethod
    def _flush(self) -> None:
        """Positions what `_cut` has kept back."""

    def _travelled_ahead_m(self, at_s: float) -> float:
        """Returns what `_ahead_m` is for a frame of this moment, by the line's travel."""
        return self._travel.head_at(at_s) - self.downstream_m - self.end_m

    def _break_chain(self, cause: Fault | None) -> None:
        """Ends the chain, because the next frame does not go on from the last."""
        self._place_waiting(force=True)
        self._flush()
        self._is_placed = False
        self._unchecked = None
        self.gap_cause = self.gap_cause or cause
        self._give_up_lead()

    def _drop_frozen_frame(self) -> None:
        """Drops the first frame of a camera that was frozen when it opened. It shows old strip."""
        if len(self._waiting) == 1 and self._travel.is_measured and self._travel.m_per_s > 0.05:
            self._waiting.clear()

    def _give_up_lead(self) -> None:
        if self._lead.camera is self:
            self._lead.camera = None
            self._travel.lose_images()

    def _add(self, measured: MeasuredFrame) -> None:
        goes_on = self._is_placed or bool(self._waiting)
        step_m = measured.step_m if goes_on and measured.is_exact else None
        self._arrivals.add(measured.at_s, step_m, self._travel.m_per_s)
        if not self._is_placed:
            self._waiting.append(measured)
            self._place_waiting(force=False)
            return
        if measured.is_exact:
            self._ahead_m += measured.step_m
            self._compare_with_travel(measured)
        else:
            self._ahead_m = self._travelled_ahead_m(measured.at_s)
            self.error_m = self._travel.error_m
            self._unchecked = None
            self._give_up_lead()
        self._cut(measured)
        self.gap_cause = None

    def _place_waiting(self, *, force: bool) -> None:
        if not self._waiting or not (force or self._can_place_waiting()):
            return
        travel = self._travel
        chain = self._waiting
        self._waiting = []
        first = chain[0]
        last = chain[-1]
        self.error_m = travel.error_m
        self._is_confirmed = True
        if not self._is_new and not self._arrivals.is_on_time(travel.now_s):
            self.error_m += _STALE_ERROR_M
        chain_m = sum(measured.step_m for measured in chain[1:])
        self._ahead_m = self._travelled_ahead_m(last.at_s) - chain_m
        travelled_m = travel.head_at(last.at_s) - travel.head_at(first.at_s)
        if not self._is_new:
            self._placed_at_m = self.end_m + min(self._ahead_m, 0.0)
        self._book_gap_before(first, abs(chain_m - travelled_m))
        self._is_placed = True
        self._deviation_m = 0.0
        for measured in chain:
            self._ahead_m += 0.0 if measured is first else measured.step_m
            self._cut(measured)
        self.gap_cause = None
        self._is_new = False
        if last.is_exact:
            self._compare_with_travel(last)

    def _can_place_waiting(self) -> bool:
        travel = self._travel
        waited_s = travel.now_s - self._waiting[0].at_s
        if self._is_new and self._lead.camera is None and not travel.has_gauge:
            return True  # It is the first, so there is nothing yet that it has to agree with.
        if self._is_new and waited_s < _FIRST_WAIT_S:
            return False  # The first camera is still measuring the speed.
        if waited_s > _MAX_WAIT_S or len(self._waiting) > _MAX_WAITING_FRAMES:
            return True
        is_on_time = self._arrivals.is_on_time(travel.now_s)
        # The travel is known only from when the feed came back, so an image since then is best.
        is_recent = self._waiting[-1].at_s >= travel.guessed_s
        is_overdue = travel.now_s - travel.guessed_s > _LEADER_SILENCE_S
        is_known = travel.is_known and (is_recent or is_overdue or not travel.has_feed)
        return is_on_time and (is_known or waited_s > _FEED_WAIT_S)

    def _book_gap_before(self, first: MeasuredFrame, mismatch_m: float) -> None:
        """Leaves a gap before a new chain, unless that begins well inside booked strip.

        `mismatch_m` is how far the chain and the line's travel have disagreed since it began.
        """
        travel = self._travel
        unseen_m = self._ahead_m - first.length_m
        unsure_m = 0.03 + 0.03 * abs(travel.m_per_s) + travel.drift_m + 2 * mismatch_m
        if self._is_new and self.gap_cause is None:
            if abs(unseen_m) < 0.03:
                self._ahead_m = first.length_m
            elif unseen_m > 0:
                self._skip(unseen_m, first.at_s, None)
            return
        if unseen_m + unsure_m > 0:
            detail = Message(Code.STRIP_UNSEEN)
            cause = self.gap_cause or Fault.FRAMES_LOST
            self._skip(max(unseen_m, MIN_GAP_M), first.at_s, cause, detail)
        self._unsure_until_m = self.end_m + first.length_m

    def _skip(
        self, length_m: float, at_s: float, fault: Fault | None, detail: Message | None = None
    ) -> None:
        self.add_gap(length_m, at_s, fault, detail)
        self._ahead_m -= length_m

    def _book_unseen(self, fault: Fault, detail: Message | None) -> None:
        """Books what no later image can show. While the travel is a guess, it only reports."""
        travel = self._travel
        if self._waiting:
            return  # What comes before this gap has to be placed first.
        self._flush()
        self._unchecked = None
        self._give_up_lead()
        if fault is Fault.CAMERA_LOST and self.gap_cause is not Fault.RESTARTED:
            self.gap_cause = fault
        passed_m = self._travelled_ahead_m(travel.now_s) - self.frame_m
        unseen_m = passed_m - _BLIND_LAG_S * abs(travel.m_per_s)
        if unseen_m > self.frame_m and travel.is_followed:
            self._break_chain(fault)
            self.error_m = travel.error_m
            self.add_gap(unseen_m, travel.now_s, fault, detail)
        elif passed_m > 0 and fault is not Fault.CAMERA_LOST:
            self.gap_cause = self.gap_cause or fault
            self.add_gap(0.0, travel.now_s, fault, detail)

    def _compare_with_travel(self, measured: MeasuredFrame) -> None:
        """Lets the leading camera correct the travel, and the travel correct every other camera."""
        travel = self._travel
        is_on_time = self._arrivals.is_on_time(travel.now_s)
        leads = self._take_lead()
        self._reported_s = travel.now_s
        if leads:
            self._report_travel(measured, is_on_time=is_on_time)
        self._unchecked = None if is_on_time and travel.is_settled else measured
        self._prove_placing()
        is_led = travel.gauge_leads or not leads or not (self._is_confirmed or travel.has_gauge)
        if is_on_time and travel.is_settled and is_led:
            self._correct(measured)
        else:
            self._deviation_m = 0.0
            self._deviates_since_s = None

    def _prove_placing(self) -> None:
        """Doubts a chain that the feed has placed, if the feed is wrong just afterwards."""
        if self._placed_at_m is None:
            return
        place_m = self.end_m + self._ahead_m
        if self._travel.is_contradicted:
            detail = Message(Code.TRAVEL_DIFFERS_AFTER_BREAK)
            self._doubt(min(self._placed_at_m, place_m) - 0.05, self.end_m, detail)
            self._placed_at_m = None
        elif abs(place_m - self._placed_at_m) > _PROOF_M and self._travel.is_settled:
            self._placed_at_m = None

    def _take_lead(self) -> bool:
        leader = self._lead.camera
        if leader is self:
            return True
        if leader and self.error_m > leader.error_m - SAME_ERROR_M:
            silence_s = max(_LEADER_SILENCE_S, 1.5 * min(leader._arrivals.interval_s, 1.0))
            if self._travel.now_s - leader._reported_s < silence_s:
                return False
        self._lead.camera = self
        self._travel.lose_images()
        return True

    def _report_travel(self, measured: MeasuredFrame, *, is_on_time: bool) -> None:
        camera_travel = CameraTravel(
            at_s=measured.at_s,
            head_m=self.end_m + self._ahead_m + self.downstream_m,
            error_m=self.error_m,
            is_confirmed=self._is_confirmed,
            is_on_time=is_on_time,
            m_per_s=self._arrivals.m_per_s if is_on_time else None,
            interval_s=min(max(self._arrivals.interval_s, 0.1), 3.0),
            speed_interval_s=self._arrivals.longest_interval_s,
        )
        if mismatch := self._travel.see(camera_travel):
            seen_m = mismatch.end_m - mismatch.start_m
            detail = Message.of(Code.TRAVEL_DIFFERS, plant_m=mismatch.plant_m, seen_m=seen_m)
            self._doubt(mismatch.start_m, mismatch.end_m, detail, offset_m=self.downstream_m)

    def _correct(self, measured: MeasuredFrame) -> None:
        """Corrects a small deviation through the next frames' lengths, and a large one at once."""
        travel = self._travel
        deviation_m = self._travelled_ahead_m(measured.at_s) - self._ahead_m
        may_be_late = travel.gauge_leads and travel.may_improve
        is_explained = self.error_m < travel.error_m or -travel.late_m < deviation_m < 0
        is_vague = travel.drift_m > max(travel.tolerance_m, min(abs(deviation_m) / 2, 0.5))
        if is_vague:
            return
        if may_be_late and is_explained:
            # This proves nothing about the place, but the camera's scale still has to be followed.
            if abs(deviation_m) <= travel.tolerance_m and abs(travel.m_per_s) > _STEADY_M_PER_S:
                self._deviation_m += _SMOOTHING * (deviation_m - self._deviation_m)
            return
        is_firm = self._is_confirmed and self.error_m <= travel.error_m + SAME_ERROR_M
        max_deviation_m = travel.tolerance_m + (0.3 + 0.2 * abs(travel.m_per_s) if is_firm else 0)
        if abs(deviation_m) <= max_deviation_m:
            self._deviation_m += _SMOOTHING * (deviation_m - self._deviation_m)
            self._deviates_since_s = None
            if abs(deviation_m) <= travel.tolerance_m:
                self.error_m = min(self.error_m, travel.error_m - travel.drift_m)
                self._is_confirmed = True
        elif is_firm and self._deviates_since_s is None:
            self._deviates_since_s = measured.at_s
        elif not is_firm or measured.at_s - (self._deviates_since_s or 0.0) >= 2 * DISPUTE_S:
            self._jump(deviation_m, measured.at_s)

    def _jump(self, deviation_m: float, at_s: float) -> None:
        detail = Message.of(Code.OUT_OF_STEP, deviation_m=abs(deviation_m))
        self._doubt(self.end_m + min(deviation_m, 0.0), self.end_m, detail)
        if deviation_m > 0:
            self.add_gap(deviation_m, at_s, self.gap_cause or Fault.FRAMES_LOST, detail)
        else:
            self._ahead_m += deviation_m
        self.error_m = self._travel.error_m
        self._is_confirmed = True
        self._deviation_m = 0.0
        self._deviates_since_s = None
        self._give_up_lead()

    def _doubt(self, start_m: float, end_m: float, detail: Message, offset_m: float = 0.0) -> None:
        low_m, high_m = sorted((start_m - offset_m, end_m - offset_m))
        self.doubts.append(PlaceDoubt(self.index, low_m, high_m, detail))

    def _book(self, measured: MeasuredFrame, reach_m: float = 0.0) -> None:
        """Books the new rows of an image, and has its known rows looked at again."""
        image = measured.frame.image
        assert image is not None
        new_rows = min(max(round(self._ahead_m / self.row_m), 0), len(image))
        is_exact = measured.is_exact and self.end_m >= self._unsure_until_m
        rows = min(new_rows + CONTEXT_ROWS, len(image)) if is_exact and new_rows else len(image)
        frame = (
            measured.frame if rows == len(image) else replace(measured.frame, image=image[-rows:])
        )
        overlap = None
        if rows > new_rows or not is_exact:
            start_m = self.end_m + self._ahead_m - rows * self.row_m
            if not is_exact or not new_rows:
                reach_m += self._travel.tolerance_m
            overlap = Overlap(rows - new_rows, start_m, reach_m + 0.03, is_exact)
        length_m = new_rows * self.row_m
        self._ahead_m -= length_m
        self._add_frame(frame, length_m + self._stretch_m(length_m), measured.at_s, overlap)

    def _stretch_m(self, length_m: float) -> float:
        """Returns how much to lengthen a frame, so that the camera keeps step with the gauge."""
        jitter_m = _JITTER_M + _JITTER_S * abs(self._travel.m_per_s)
        excess_m = abs(self._deviation_m) - jitter_m
        if excess_m <= 0:
            return 0.0
        stretch_m = math.copysign(min(excess_m / 2, _MAX_STRETCH * length_m), self._deviation_m)
        self._deviation_m -= stretch_m
        return stretch_m
