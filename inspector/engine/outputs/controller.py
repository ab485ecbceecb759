"""What each output should be, now. It waits for neither the window nor the disk."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from inspector.config.plant import Output, OutputSignal
from inspector.config.station import Station
from inspector.domain.alarms import Alarm
from inspector.domain.frames import Stretch
from inspector.engine.outputs.rejects import MarkerPlace, Reject, RejectQueue
from inspector.engine.tracking.motion.travel import Travel

_REACTION_M = 0.5


class OutputController:
    """It is not thread-safe."""

    def __init__(self, station: Station, travel: Travel, saved: Iterable[Reject]) -> None:
        self._critical = station.alarms.critical_types
        self._travel = travel
        markers = [o for o in station.outputs if o.signal == "reject" and station.drives_outputs]
        self._names = {_name_of(output): self._alarms_of(output) for output in markers}
        self._distances_m = {_name_of(output): output.distance_m for output in markers}
        rejects = [replace(reject) for reject in saved]
        self._queues = {
            _name_of(output): RejectQueue(
                output, [reject for reject in rejects if reject.output == _name_of(output)]
            )
            for output in markers
        }
        self._orphans = [r for r in rejects if r.output not in self._queues and not r.is_reported]
        self._beats: dict[OutputSignal, bool] = {}

    @property
    def pending(self) -> tuple[Reject, ...]:
        return tuple(replace(reject) for queue in self._queues.values() for reject in queue.pending)

    def flag(
        self, alarm: str, stretch: Stretch, error_m: float, now: float, *, is_defect: bool
    ) -> None:
        """This strip has met the alarm of this name, shelved or not.

        A defect has to be marked whole. Of other strip, the part that has not passed is enough.
        """
        for name, queue in self._queues.items():
            if alarm not in self._names[name]:
                continue
            marker_m = self._marker(name).run_m
            is_under_way = not is_defect and stretch.run_m < marker_m < stretch.end_m
            needed_from_m = marker_m + _REACTION_M if is_under_way else stretch.run_m
            reject = Reject(
                output=name,
                start_m=stretch.run_m,
                end_m=stretch.end_m,
                coil=stretch.coil,
                position_m=stretch.position_m,
                error_m=error_m,
                needed_from_m=needed_from_m,
                marked_to_m=needed_from_m,
                flagged_at=now,
            )
            queue.add(reject)

    def set_failed(self, outputs: Iterable[Output], *, has_failed: bool) -> None:
        for output in outputs:
            if queue := self._queues.get(_name_of(output)):
                queue.set_failed(has_failed)

    def take_unmarked(self, now: float) -> list[Reject]:
        """The rejects that have passed their marker unmarked, or whose place has been lost."""
        unmarked, self._orphans = self._orphans, []
        for name, queue in self._queues.items():
            queue.tick(self._marker(name), now)
            unmarked += queue.unmarked
            queue.unmarked.clear()
        return unmarked

    def level(
        self, output: Output, alarms: Sequence[Alarm], now: float, *, inspecting: bool
    ) -> bool:
        if output.signal == "horn":
            return any(a.sounds and a.name in (output.alarms or (a.name,)) for a in alarms)
        if output.signal == "stop":
            names = self._alarms_of(output)
            return any(
                a.name in names and not a.shelved and (a.needs_ack or a.active) for a in alarms
            )
        if output.signal == "reject":
            name = _name_of(output)
            return self._queues[name].poll(self._marker(name), now)
        if inspecting:
            self._beats[output] = int(2 * now / output.period_s) % 2 == 1
        return self._beats.get(output, False)

    def _marker(self, name: str) -> MarkerPlace:
        travel = self._travel
        run_m = travel.head_m - self._distances_m[name]
        return MarkerPlace(
            run_m, travel.error_m, travel.is_settled, travel.may_improve, travel.disputed_m
        )

    def _alarms_of(self, output: OutputSignal) -> tuple[str, ...]:
        return self._critical if output.alarms is None else output.alarms


def _name_of(output: Output) -> str:
    """It stays the same when other settings change, so that pending rejects find their marker."""
    address, target = output.target
    return f"{address} {target}"
