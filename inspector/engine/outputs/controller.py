"""Decides what each output should be now. It waits for neither the window nor the session."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace

from inspector.config.plant import Output, OutputSignal
from inspector.config.station import Station
from inspector.domain.alarms import Alarm
from inspector.engine.alarms.monitor import AlarmedStrip
from inspector.engine.clock import Clock
from inspector.engine.outputs.rejects import MarkerPlace, Reject, RejectQueue
from inspector.engine.recording.pending_records import PendingRecords
from inspector.engine.tracking.coils.totals import stretch_on
from inspector.engine.tracking.strip_tracker import StripTracker

_REACTION_M = 0.5
_MAX_NOTE_WAIT_S = 0.1


class OutputController:
    """Owns the pending rejects and the heartbeats. Any thread may call it."""

    def __init__(
        self,
        station: Station,
        clock: Clock,
        lock: threading.RLock,
        strip: StripTracker,
        records: PendingRecords,
        saved: Iterable[Reject],
    ) -> None:
        self._critical_types = station.alarms.critical_types
        self._clock = clock
        self._lock = lock
        self._strip = strip
        self._records = records
        outputs = station.outputs if station.drives_outputs else ()
        self._markers = {_name_of(o): o for o in outputs if o.signal == "reject"}
        rejects = [replace(reject) for reject in saved]
        self._queues = {
            name: RejectQueue(output, [reject for reject in rejects if reject.output == name])
            for name, output in self._markers.items()
        }
        self._without_marker = [
            reject
            for reject in rejects
            if reject.output not in self._queues and not reject.is_reported
        ]
        self._heartbeats: dict[OutputSignal, bool] = {}
        # For each output that should be on: the checkpoint that it waits for, and since when.
        self._rising: dict[Output, tuple[int, float]] = {}

    @property
    def pending_rejects(self) -> tuple[Reject, ...]:
        with self._lock:
            queues = self._queues.values()
            return tuple(replace(reject) for queue in queues for reject in queue.pending)

    def add_rejects(self, alarmed_strip: Sequence[AlarmedStrip], error_m: float) -> None:
        """Queues the strip at each marker that follows its alarm."""
        with self._lock:
            for strip in alarmed_strip:
                for name, output in self._markers.items():
                    if strip.name in self._alarm_names(output):
                        self._queues[name].add(self._reject_of(strip, name, error_m))

    def set_failed(self, outputs: Iterable[Output], *, has_failed: bool) -> None:
        with self._lock:
            for output in outputs:
                if queue := self._queues.get(_name_of(output)):
                    queue.set_failed(has_failed)

    def take_unmarked(self) -> list[Reject]:
        """Returns the rejects that have passed their marker unmarked, or whose place is lost."""
        with self._lock:
            unmarked = self._without_marker
            self._without_marker = []
            for name, queue in self._queues.items():
                queue.tick(self._marker_place(name), self._clock.time())
                unmarked += queue.unmarked
                queue.unmarked.clear()
            return [self._on_present_coil(reject) for reject in unmarked]

    def level(self, output: Output, alarms: Sequence[Alarm]) -> bool:
        """Returns the level of a horn, stop or reject output. A reject output needs no `alarms`.

        An output comes on once a crash cannot lose its cause, but it waits only a moment for that.
        """
        with self._lock:
            if not self._is_wanted(output, alarms):
                self._rising.pop(output, None)
                return False
            now_s = self._clock.uptime_s()
            serial, since_s = self._rising.setdefault(output, (self._records.urgent_serial, now_s))
            return self._records.is_noted(serial) or now_s - since_s > _MAX_NOTE_WAIT_S

    def heartbeat(self, output: Output, *, is_healthy: bool) -> bool:
        """Returns the level of a heartbeat. It stays as it is while the station is not healthy."""
        with self._lock:
            if is_healthy:
                half_periods = int(2 * self._clock.time() / output.period_s)
                self._heartbeats[output] = half_periods % 2 == 1
            return self._heartbeats.get(output, False)

    def _is_wanted(self, output: Output, alarms: Sequence[Alarm]) -> bool:
        if output.signal == "horn":
            # With no alarms of its own, a horn follows all of them.
            return any(
                alarm.is_sounding and (not output.alarms or alarm.name in output.alarms)
                for alarm in alarms
            )
        if output.signal == "stop":
            return any(
                alarm.name in self._alarm_names(output)
                and not alarm.shelved
                and (alarm.needs_ack or alarm.active)
                for alarm in alarms
            )
        name = _name_of(output)
        return self._queues[name].poll(self._marker_place(name), self._clock.time())

    def _reject_of(self, strip: AlarmedStrip, marker: str, error_m: float) -> Reject:
        """A defect has to be marked whole. Of other strip, the part still to come is enough."""
        coil = self._strip.coils.at(strip.start_m)
        stretch = stretch_on(coil, strip.start_m, strip.end_m - strip.start_m)
        marker_m = self._marker_place(marker).run_m
        is_passing = not strip.is_defect and stretch.run_m < marker_m < stretch.end_m
        needed_from_m = marker_m + _REACTION_M if is_passing else stretch.run_m
        return Reject(
            output=marker,
            start_m=stretch.run_m,
            end_m=stretch.end_m,
            coil_id=stretch.coil_id,
            position_m=stretch.position_m,
            error_m=error_m,
            needed_from_m=needed_from_m,
            marked_to_m=needed_from_m,
            queued_at=self._clock.time(),
        )

    def _on_present_coil(self, reject: Reject) -> Reject:
        """Its coil may have been renamed, or its strip moved to another coil."""
        coil = self._strip.coils.find(reject.start_m) if reject.output else None
        if coil is None:
            return reject
        return replace(reject, coil_id=coil.id, position_m=reject.start_m - coil.start_run_m)

    def _marker_place(self, name: str) -> MarkerPlace:
        travel = self._strip.travel
        return MarkerPlace(
            run_m=travel.head_m - self._markers[name].distance_m,
            error_m=travel.error_m,
            is_settled=travel.is_settled,
            may_improve=travel.may_improve,
            disputed_m=travel.disputed_m,
        )

    def _alarm_names(self, output: OutputSignal) -> tuple[str, ...]:
        return self._critical_types if output.alarms is None else output.alarms


def _name_of(output: Output) -> str:
    """Returns a name that other settings do not change, so that saved rejects find their marker."""
    address, target = output.target
    return f"{address} {target}"
