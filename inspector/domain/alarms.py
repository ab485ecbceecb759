"""Alarms and their life cycle, after ISA-18.2."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

Priority = Literal["low", "medium", "high"]
AlarmAction = Literal[
    "raised",
    "repeated",
    "cleared",
    "acknowledged",
    "silenced",
    "unsilenced",
    "shelved",
    "unshelved",
    "carried",
]
MAX_SHELF_S = 8 * 3600
MAX_SILENCE_S = 180
MAX_EVIDENCE = 50


def rank(priority: Priority) -> int:
    return get_args(Priority).index(priority)


class Evidence(NamedTuple):
    """Where a defect's record lies."""

    session: str
    defect: int


@dataclass(frozen=True)
class Cause:
    """`name` is what a station file calls it. Unless it is `latching`, it goes with its cause."""

    key: str
    name: str
    title: str
    priority: Priority = "high"
    latching: bool = True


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
    name: str = ""
    priority: Priority = "high"
    latching: bool = True
    silenced: bool = False
    shelved_until: float | None = None
    shelved_why: str = ""
    evidence: tuple[Evidence, ...] = ()  # The first defect that it counts, and the latest ones.
    silenced_at: float | None = None  # An alarm that was stored by version 0.2.0 has no time.
    coil: int | None = None  # The key of the coil that has the latest defect.

    @property
    def shelved(self) -> bool:
        return self.shelved_until is not None

    @property
    def needs_ack(self) -> bool:
        """It wants an operator."""
        return not (self.acknowledged or self.shelved)

    @property
    def sounds(self) -> bool:
        return self.needs_ack and not self.silenced and self.priority != "low"

    @property
    def is_listed(self) -> bool:
        return self.shelved or self.active or (not self.acknowledged and self._holds_on)

    @property
    def _holds_on(self) -> bool:
        return self.latching or not self.cleared


@dataclass(frozen=True)
class AlarmEvent:
    """A line of the history, with the alarm as it was left. `who` is empty for the station."""

    time: float
    action: AlarmAction
    alarm: Alarm
    who: str = ""
    note: str = ""


class AlarmList:
    """An alarm stays until it has been acknowledged and its cause has gone. Not thread-safe."""

    def __init__(self, standing: Iterable[Alarm] = ()) -> None:
        self._alarms = {alarm.key: alarm for alarm in standing}
        self._totals = Counter({key: alarm.total for key, alarm in self._alarms.items()})
        self._history: list[AlarmEvent] = []

    @property
    def listed(self) -> tuple[Alarm, ...]:
        return most_urgent_first(self._alarms.values())

    def take_history(self) -> list[AlarmEvent]:
        history, self._history = self._history, []
        return history

    def event(
        self,
        cause: Cause,
        detail: str,
        now: float,
        evidence: Evidence | None = None,
        *,
        coil: int | None = None,
    ) -> None:
        """Records that something happened. One alarm counts the repeats until it is acknowledged.

        `coil` is the key of a defect's coil. A defect on another coil ends a silence.
        """
        earlier = self._alarms.get(cause.key)
        if earlier and coil is not None and coil != earlier.coil:
            self._end_silence(earlier, now, "A defect is on another coil")
        self._raise(cause, detail, now, evidence, active=False, coil=coil)

    def begin(self, cause: Cause, detail: str, now: float) -> None:
        """A condition holds, and may have held before."""
        if (alarm := self._alarms.get(cause.key)) and alarm.active:
            self._alarms[cause.key] = replace(alarm, detail=detail)
        else:
            self._raise(cause, detail, now, None, active=True)

    def end(self, key: str, now: float) -> None:
        if (alarm := self._alarms.get(key)) and alarm.active:
            self._note(AlarmEvent(now, "cleared", replace(alarm, active=False, cleared=True)))

    def acknowledge(self, key: str, total: int, who: str, now: float) -> None:
        """Covers what the operator saw, by its `total`. What has struck since then still stands."""
        if (alarm := self._alarms.get(key)) is None or alarm.acknowledged:
            return
        if (unseen := alarm.total - total) <= 0:
            self._note(AlarmEvent(now, "acknowledged", replace(alarm, acknowledged=True), who))
        elif unseen < alarm.count:
            left = replace(
                alarm,
                count=unseen,
                evidence=alarm.evidence[-unseen:],
                silenced=False,
                silenced_at=None,
            )
            self._note(AlarmEvent(now, "acknowledged", left, who, f"all but the last {unseen}"))

    def silence(self, who: str, now: float) -> None:
        """Stops the horn for `MAX_SILENCE_S` at most. The alarms still need acknowledging."""
        for alarm in [alarm for alarm in self._alarms.values() if alarm.sounds]:
            silenced = replace(alarm, silenced=True, silenced_at=now)
            self._note(AlarmEvent(now, "silenced", silenced, who))

    def shelve(self, key: str, seconds: float, why: str, who: str, now: float) -> None:
        """Sets an alarm aside for a time. What strikes meanwhile is counted, and calls later."""
        if alarm := self._alarms.get(key):
            shelved = replace(
                alarm, acknowledged=True, shelved_until=now + seconds, shelved_why=why
            )
            self._note(AlarmEvent(now, "shelved", shelved, who, f"{seconds / 60:g} min: {why}"))

    def unshelve(self, key: str, who: str, now: float) -> None:
        if (alarm := self._alarms.get(key)) and alarm.shelved:
            back = replace(
                alarm,
                acknowledged=alarm.acknowledged and not alarm.active,
                silenced=False,
                silenced_at=None,
                shelved_until=None,
                shelved_why="",
            )
            self._note(AlarmEvent(now, "unshelved", back, who))

    def tick(self, now: float) -> None:
        """Ends each shelving and each silence whose time is up."""
        for alarm in list(self._alarms.values()):
            # The second bound holds if the clock has been set back.
            if alarm.shelved_until and not 0 < alarm.shelved_until - now <= MAX_SHELF_S + 1:
                self.unshelve(alarm.key, "", now)
            elif alarm.silenced_at is None or not 0 <= now - alarm.silenced_at < MAX_SILENCE_S:
                self._end_silence(alarm, now, "Nobody has acknowledged it")

    def rewrite(self, change: Callable[[Alarm], Alarm]) -> None:
        """Changes what each alarm refers to, without an event."""
        self._alarms = {key: change(alarm) for key, alarm in self._alarms.items()}

    def carry_over(self, now: float) -> None:
        """Puts what stands into the history, so that a new session's is complete."""
        self._history += [AlarmEvent(now, "carried", alarm) for alarm in self._alarms.values()]

    def _end_silence(self, alarm: Alarm, now: float, why: str) -> None:
        if alarm.silenced and alarm.needs_ack:
            sounding = replace(alarm, silenced=False, silenced_at=None)
            self._note(AlarmEvent(now, "unsilenced", sounding, note=why))

    def _raise(
        self,
        cause: Cause,
        detail: str,
        now: float,
        evidence: Evidence | None,
        *,
        active: bool,
        coil: int | None = None,
    ) -> None:
        self._totals[cause.key] += 1
        found = (evidence,) if evidence else ()
        alarm = Alarm(
            **vars(cause),
            detail=detail,
            raised_at=now,
            total=self._totals[cause.key],
            active=active,
            evidence=found,
            coil=coil,
        )
        earlier = self._alarms.get(cause.key)
        if earlier and earlier.shelved:
            alarm = replace(
                alarm, shelved_until=earlier.shelved_until, shelved_why=earlier.shelved_why
            )
        if earlier and not earlier.acknowledged:
            first, later = earlier.evidence[:1], (earlier.evidence + found)[1:]
            alarm = replace(
                alarm,
                count=earlier.count + 1,
                silenced=earlier.silenced and not active,
                silenced_at=None if active else earlier.silenced_at,
                evidence=first + later[1 - MAX_EVIDENCE :],
            )
        if alarm.count > 1 and not active:
            self._alarms[cause.key] = alarm
            self._history.append(AlarmEvent(now, "repeated", replace(alarm, evidence=found)))
        else:
            self._note(AlarmEvent(now, "raised", alarm))

    def _note(self, event: AlarmEvent) -> None:
        self._history.append(event)
        if event.alarm.is_listed:
            self._alarms[event.alarm.key] = event.alarm
        else:
            del self._alarms[event.alarm.key]


def most_urgent_first(alarms: Iterable[Alarm]) -> tuple[Alarm, ...]:
    """Those that call come first; then by priority; lasting faults, events, cleared faults."""

    def order(a: Alarm) -> tuple[float, ...]:
        return a.shelved, a.acknowledged, a.cleared, -rank(a.priority), not a.active, -a.raised_at

    return tuple(sorted(alarms, key=order))
