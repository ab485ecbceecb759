"""Marks rejected strip as it passes a marker, and reports what could not be marked."""

from bisect import insort
from dataclasses import dataclass, replace
from typing import NamedTuple

from inspector.config.plant import OutputSignal

_MIN_PULSE_S = 0.25  # So that a PLC's scan cannot miss it.
_MAX_POLL_INTERVAL_S = 0.25  # An output that has not asked for this long is not being driven.
_MAX_IMMEDIATE_DELAY_S = 1.0
_MIN_ERROR_M = 0.2
_SLACK_M = 0.02
_MAX_UNNOTICED_ERROR_M = 0.45
_MAX_SKIPPED_M = 0.1
_MAX_UNSURE_S = 15.0
_MAX_KEPT_S = 900.0
_MAX_PENDING = 10_000


@dataclass
class Reject:
    """Strip that has to be marked. `position_m` is where it starts on the coil `coil`."""

    output: str
    start_m: float
    end_m: float
    coil_id: str
    position_m: float
    error_m: float
    needed_from_m: float  # It counts as marked if the marker was on from here to `end_m`.
    marked_to_m: float
    queued_at: float
    unsure_since: float | None = None
    is_reported: bool = False
    began_late: bool = False  # The pulse began so near the defect that it may have missed it.

    @property
    def length_m(self) -> float:
        return self.end_m - self.start_m


class MarkerPlace(NamedTuple):
    """The run that is at the marker now."""

    run_m: float
    error_m: float
    is_settled: bool
    may_improve: bool  # A gauge or a camera may yet take the error away again.
    disputed_m: float = 0.0  # By another account, the strip is this much further on.


class RejectQueue:
    """The rejects that are on their way to one marker. It is not thread-safe.

    A pulse is given only while the place is known. Each reject leaves either marked or reported.
    """

    def __init__(self, output: OutputSignal, saved: list[Reject]) -> None:
        self.pending = saved
        self.unmarked: list[Reject] = []
        self._margin_m = output.margin_m
        self._is_immediate = output.distance_m == 0  # The plant does the tracking itself.
        self._max_error_m = max(self._margin_m / 2, _MIN_ERROR_M)
        self._min_lead_m = min(self._margin_m / 2, _MIN_ERROR_M)
        self._polled_at = -float("inf")
        self._polled_m: float | None = None  # The last run that was known to be at the marker.
        self._polled_error_m = 0.0
        self._on_until = -float("inf")
        self._was_on = False
        self._has_failed = False

    def add(self, reject: Reject) -> None:
        """Queues a reject. If it overlaps one of the same coil, it lengthens that one."""
        for other in reversed(self.pending):
            is_full = len(self.pending) >= _MAX_PENDING
            if other.end_m < reject.start_m - _SLACK_M and not is_full:
                break
            is_same = other.coil_id == reject.coil_id and other.start_m <= reject.start_m + _SLACK_M
            if is_full or (is_same and abs(other.error_m - reject.error_m) <= self._max_error_m):
                other.end_m = max(other.end_m, reject.end_m)
                return
        insort(self.pending, replace(reject), key=lambda each: each.start_m)

    def set_failed(self, has_failed: bool) -> None:
        """Notes whether the device refuses writes. If so, a pulse may not have arrived."""
        self._has_failed = has_failed
        if has_failed:
            for reject in self.pending:
                self._interrupt(reject)

    def poll(self, marker: MarkerPlace, now: float) -> bool:
        """Says whether the output should be on. Only the thread that writes it may ask."""
        was_corrected = abs(marker.error_m - self._polled_error_m) > self._max_error_m
        from_m = self._polled_m if self._is_driven(now) and not was_corrected else None
        is_due = False
        for reject in self._reached(marker):
            if self._is_immediate:
                is_due |= self._pulse_at_once(reject, marker, now)
            else:
                is_due |= self._follow(reject, from_m, marker)
        if is_due and not self._was_on:
            self._on_until = now + _MIN_PULSE_S
        self._was_on = is_due or now <= self._on_until
        self._polled_at = now
        self._polled_error_m = marker.error_m
        if marker.is_settled:
            self._polled_m = marker.run_m
        elif from_m is None or not is_due:
            self._polled_m = None
        self._remove_passed(marker)
        return self._was_on

    def tick(self, marker: MarkerPlace, now: float) -> None:
        """Reports what cannot be marked, even while nobody polls the output."""
        if not self._is_driven(now) and not self._is_immediate:
            for reject in self.pending:
                self._interrupt(reject)
            self._remove_passed(marker)
        for reject in list(self.pending):
            if self._is_immediate:
                if now - reject.queued_at > _MAX_IMMEDIATE_DELAY_S and not self._is_driven(now):
                    self._remove(reject)
            elif self._is_sure(reject, marker):
                reject.unsure_since = None
            else:
                self._wait_for_place(reject, marker, now)

    def _is_driven(self, now: float) -> bool:
        return now - self._polled_at <= _MAX_POLL_INTERVAL_S

    def _is_sure(self, reject: Reject, marker: MarkerPlace) -> bool:
        return marker.is_settled and abs(marker.error_m - reject.error_m) <= self._max_error_m

    def _reached(self, marker: MarkerPlace) -> list[Reject]:
        reached = []
        for reject in self.pending:
            if reject.start_m - self._margin_m > marker.run_m and not self._is_immediate:
                break
            reached.append(reject)
        return reached

    def _follow(self, reject: Reject, from_m: float | None, marker: MarkerPlace) -> bool:
        """Says whether this reject needs the output. The marker was last known at `from_m`."""
        to_m = marker.run_m
        is_inside = to_m + max(marker.disputed_m, 0.0) <= reject.end_m + self._margin_m
        was_on = self._was_on and from_m is not None
        if not self._is_sure(reject, marker):
            # A pulse goes on through a moment of doubt, but none begins in one.
            is_near = abs(marker.error_m - reject.error_m) <= self._max_error_m
            if not (was_on and is_inside and is_near):
                self._interrupt(reject)
            return was_on and is_inside and is_near
        if not was_on:
            self._interrupt(reject)
        if to_m <= reject.needed_from_m - self._min_lead_m:
            reject.began_late = False
        elif not was_on and reject.marked_to_m < reject.end_m:
            reject.began_late = from_m is None or from_m >= reject.start_m - self._margin_m
        came_from_before = from_m is not None and from_m < reject.start_m
        can_begin = to_m <= reject.end_m + (_MAX_SKIPPED_M if came_from_before else 0.0)
        is_on = can_begin or (self._was_on and is_inside)
        goes_on = was_on and from_m is not None and from_m <= reject.marked_to_m + _SLACK_M
        is_in_time = can_begin and (came_from_before or to_m <= reject.marked_to_m + _SLACK_M)
        if (goes_on or is_in_time) and not self._has_failed:
            reject.marked_to_m = max(reject.marked_to_m, to_m)
        return is_on

    def _interrupt(self, reject: Reject) -> None:
        """Cuts a pulse short. It counts only if it has gone well past the defect."""
        safe_m = reject.end_m + min(self._margin_m, _MAX_UNNOTICED_ERROR_M)
        if reject.marked_to_m < safe_m and not self._is_immediate:
            reject.marked_to_m = min(reject.marked_to_m, reject.needed_from_m)

    def _pulse_at_once(self, reject: Reject, marker: MarkerPlace, now: float) -> bool:
        is_fresh = now - reject.queued_at <= _MAX_IMMEDIATE_DELAY_S
        is_new = reject.marked_to_m < reject.end_m
        if is_new and is_fresh and not self._has_failed:
            reject.marked_to_m = reject.end_m
        return (is_new and is_fresh) or marker.run_m <= reject.end_m + self._margin_m

    def _remove_passed(self, marker: MarkerPlace) -> None:
        for reject in self._reached(marker):
            has_passed = marker.run_m > reject.end_m + self._margin_m
            if has_passed and (self._is_immediate or self._is_sure(reject, marker)):
                self._remove(reject)

    def _wait_for_place(self, reject: Reject, marker: MarkerPlace, now: float) -> None:
        if reject.unsure_since is None:
            reject.unsure_since = now
        unsure_s = now - reject.unsure_since
        is_lost = marker.is_settled and not marker.may_improve
        has_passed = marker.run_m > reject.end_m + self._margin_m
        if unsure_s > _MAX_UNSURE_S or (is_lost and has_passed and unsure_s > 1):
            self._report(reject)
        if unsure_s > _MAX_KEPT_S:
            self._remove(reject)

    def _remove(self, reject: Reject) -> None:
        self.pending.remove(reject)
        self._report(reject)

    def _report(self, reject: Reject) -> None:
        is_unmarked = reject.marked_to_m < reject.end_m or reject.began_late
        if is_unmarked and not reject.is_reported:
            reject.is_reported = True
            self.unmarked.append(reject)
