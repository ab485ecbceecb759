"""Alarms, from being raised to being acknowledged."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Alarm:
    """One cause. It has struck `count` times unacknowledged, and `total` times in all."""

    key: str
    title: str
    detail: str
    raised_at: float  # Seconds since the epoch.
    total: int = 1
    count: int = 1
    active: bool = False  # The cause is still there. Never so for a defect, which has gone by.
    cleared: bool = False  # The cause was a condition, and has gone.
    acknowledged: bool = False


class Alarms:
    """An alarm stays until it has been acknowledged and its cause has gone. Not thread-safe."""

    def __init__(self, standing: Iterable[Alarm] = ()) -> None:
        self._alarms = {alarm.key: alarm for alarm in standing}
        self._totals = Counter({key: alarm.total for key, alarm in self._alarms.items()})

    @property
    def standing(self) -> tuple[Alarm, ...]:
        """Unacknowledged first; then lasting faults, events and cleared faults; then newest."""
        return most_urgent_first(self._alarms.values())

    def event(self, key: str, title: str, detail: str, now: float) -> Alarm:
        """Something happened. Repeats are counted on one alarm until it is acknowledged."""
        return self._raise(key, title, detail, now, active=False)

    def begin(self, key: str, title: str, detail: str, now: float) -> Alarm | None:
        """A condition holds. Returns the alarm only if the condition is new."""
        if (alarm := self._alarms.get(key)) and alarm.active:
            self._alarms[key] = replace(alarm, detail=detail)
            return None
        return self._raise(key, title, detail, now, active=True)

    def end(self, key: str) -> None:
        if (alarm := self._alarms.get(key)) and alarm.active:
            self._keep(replace(alarm, active=False, cleared=True))

    def acknowledge(self, key: str, total: int) -> Alarm | None:
        """Covers what the operator saw, by its `total`. What has struck since then still stands."""
        if (alarm := self._alarms.get(key)) is None:
            return None
        unseen = min(alarm.total - total, alarm.count)
        self._keep(
            replace(alarm, count=unseen) if unseen > 0 else replace(alarm, acknowledged=True)
        )
        return alarm

    def _raise(self, key: str, title: str, detail: str, now: float, *, active: bool) -> Alarm:
        self._totals[key] += 1
        earlier = self._alarms.get(key)
        count = earlier.count + 1 if earlier and not earlier.acknowledged else 1
        self._alarms[key] = Alarm(key, title, detail, now, self._totals[key], count, active)
        return self._alarms[key]

    def _keep(self, alarm: Alarm) -> None:
        if alarm.acknowledged and not alarm.active:
            del self._alarms[alarm.key]
        else:
            self._alarms[alarm.key] = alarm


def most_urgent_first(alarms: Iterable[Alarm]) -> tuple[Alarm, ...]:
    return tuple(
        sorted(alarms, key=lambda a: (a.acknowledged, a.cleared, not a.active, -a.raised_at))
    )
