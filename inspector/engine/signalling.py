"""What each output should be, now. It waits for neither the window nor the disk."""

from collections import deque
from collections.abc import Callable, Sequence

from inspector.config.plant import OutputSignal
from inspector.config.station import Station
from inspector.domain.alarms import Alarm

_SHORTEST_PULSE_S = 0.25  # So that a PLC's scan cannot miss it.
_MOST_PENDING = 10_000


class Signalling:
    """Not thread-safe."""

    def __init__(self, station: Station, pending: dict[int, list[tuple[float, float]]]) -> None:
        self._critical = station.alarms.critical_types
        self._outputs: list[OutputSignal] = list(station.outputs)
        # The runs that each reject output has still to mark, in the order in which they reach it.
        self._pending = {
            index: deque(pending.get(index, ()))
            for index, output in enumerate(self._outputs)
            if output.signal == "reject" and station.drives_outputs
        }
        self._on_until_s = dict.fromkeys(self._pending, -1.0)
        self._beats: dict[OutputSignal, bool] = {}

    @property
    def pending(self) -> dict[int, list[tuple[float, float]]]:
        return {index: list(runs) for index, runs in self._pending.items()}

    def flag(self, name: str, start_m: float, end_m: float) -> None:
        """This run of strip has met the alarm of this name, shelved or not."""
        for index, runs in self._pending.items():
            output = self._outputs[index]
            if name not in self._names(output):
                continue
            first_m, last_m = start_m - output.margin_m, end_m + output.margin_m
            later = []  # Cameras that stand apart flag their runs out of order.
            while runs and runs[-1][0] > last_m:
                later.append(runs.pop())
            while runs and (runs[-1][1] >= first_m or len(runs) + len(later) >= _MOST_PENDING):
                earlier = runs.pop()
                first_m, last_m = min(first_m, earlier[0]), max(last_m, earlier[1])
            runs.extend([(first_m, last_m), *reversed(later)])

    def level(
        self,
        output: OutputSignal,
        alarms: Sequence[Alarm],
        head_m: Callable[[], float],
        now_s: float,
        *,
        inspecting: bool,
    ) -> bool:
        if output.signal == "horn":
            return any(a.sounds and a.name in (output.alarms or (a.name,)) for a in alarms)
        if output.signal == "stop":
            names = self._names(output)
            return any(a.name in names and not a.shelved and (a.calls or a.active) for a in alarms)
        if output.signal == "reject":
            return self._rejects(self._outputs.index(output), head_m() - output.distance_m, now_s)
        if inspecting:
            self._beats[output] = int(2 * now_s / output.period_s) % 2 == 1
        return self._beats.get(output, False)

    def _rejects(self, index: int, gate_m: float, now_s: float) -> bool:
        """A run that has already passed the gate still gets its pulse."""
        runs = self._pending[index]
        due = bool(runs) and runs[0][0] <= gate_m
        if due and self._on_until_s[index] < now_s:
            self._on_until_s[index] = now_s + _SHORTEST_PULSE_S
        while runs and runs[0][1] < gate_m:
            runs.popleft()
        return due or now_s <= self._on_until_s[index]

    def _names(self, output: OutputSignal) -> tuple[str, ...]:
        return self._critical if output.alarms is None else output.alarms
