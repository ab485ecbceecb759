"""Alarms and their life cycle, after ISA-18.2."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message, text_of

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
    """Says which session holds the record of a defect."""

    session: str
    defect: int


@dataclass(frozen=True)
class AlarmKind:
    """What an alarm is about. `name` is what a station file calls it.

    A `latching` alarm stays listed after it has returned to normal, until it is acknowledged.
    """

    key: str
    name: str
    title: Message
    priority: Priority = "high"
    latching: bool = True


@dataclass(frozen=True)
class Alarm:
    """An alarm. It has occurred `total` times, and `count` of those are unacknowledged."""

    key: str
    title_message: Message
    detail_message: Message
    raised_at: float  # Seconds since the epoch.
    total: int = 1
    count: int = 1
    active: bool = False  # The cause is still there. The alarm of a defect is never active.
    cleared: bool = False  # It was active, and has returned to normal.
    acknowledged: bool = False
    name: str = ""
    priority: Priority = "high"
    latching: bool = True
    silenced: bool = False
    shelved_until: float | None = None
    shelved_why: str = ""
    evidence: tuple[Evidence, ...] = ()  # The first defect that it counts, and the latest ones.
    silenced_at: float | None = None  # An alarm that was stored by version 0.2.0 has no time.
    coil_key: int | None = None  # The key of the coil that has the latest defect.

    @property
    def title(self) -> str:
        return self.title_message.text

    @property
    def detail(self) -> str:
        return self.detail_message.text

    @property
    def shelved(self) -> bool:
        return self.shelved_until is not None

    @property
    def needs_ack(self) -> bool:
        return not (self.acknowledged or self.shelved)

    @property
    def is_sounding(self) -> bool:
        return self.needs_ack and not self.silenced and self.priority != "low"

    @property
    def is_listed(self) -> bool:
        waits_for_ack = not self.acknowledged and (self.latching or not self.cleared)
        return self.shelved or self.active or waits_for_ack


@dataclass(frozen=True)
class AlarmEvent:
    """A line of the history, with the alarm as it was afterwards."""

    time: float
    action: AlarmAction
    alarm: Alarm
    who: str = ""  # It is empty for the station itself.
    note_message: Message | None = None

    @property
    def note(self) -> str:
        return text_of(self.note_message)


class AlarmList:
    """Lists each alarm until it is acknowledged and back to normal. It is not thread-safe."""

    def __init__(self, listed: Iterable[Alarm] = ()) -> None:
        self._alarms = {alarm.key: alarm for alarm in listed}
        self._totals = Counter({key: alarm.total for key, alarm in self._alarms.items()})
        self._history: list[AlarmEvent] = []

    @property
    def listed(self) -> tuple[Alarm, ...]:
        return most_urgent_first(self._alarms.values())

    def get(self, key: str) -> Alarm | None:
        return self._alarms.get(key)

    def take_history(self) -> list[AlarmEvent]:
        history = self._history
        self._history = []
        return history

    def event(
        self,
        kind: AlarmKind,
        detail: Message,
        now: float,
        evidence: Evidence | None = None,
        *,
        coil_key: int | None = None,
    ) -> None:
        """Records that something happened. One alarm counts the repeats until it is acknowledged.

        `coil_key` is that of a defect's coil. A defect on another coil ends a silence.
        """
        earlier = self._alarms.get(kind.key)
        if earlier and coil_key is not None and coil_key != earlier.coil_key:
            self._end_silence(earlier, now, Code.DEFECT_ON_ANOTHER_COIL)
        self._raise(kind, detail, now, evidence, active=False, coil_key=coil_key)

    def begin(self, kind: AlarmKind, detail: Message, now: float) -> None:
        """Makes the alarm active. If it is active already, only its detail changes."""
        alarm = self._alarms.get(kind.key)
        if alarm and alarm.active:
            self._alarms[kind.key] = replace(alarm, detail_message=detail)
        else:
            self._raise(kind, detail, now, None, active=True)

    def end(self, key: str, now: float) -> None:
        """Returns an active alarm to normal."""
        alarm = self._alarms.get(key)
        if alarm and alarm.active:
            self._add_event(AlarmEvent(now, "cleared", replace(alarm, active=False, cleared=True)))

    def acknowledge(self, key: str, total: int, who: str, now: float) -> None:
        """Acknowledges the `total` occurrences that the operator saw, and not any later ones."""
        alarm = self._alarms.get(key)
        if alarm is None or alarm.acknowledged:
            return
        unseen = alarm.total - total
        if unseen <= 0:
            self._add_event(AlarmEvent(now, "acknowledged", replace(alarm, acknowledged=True), who))
        elif unseen < alarm.count:
            left = replace(
                alarm,
                count=unseen,
                evidence=alarm.evidence[-unseen:],
                silenced=False,
                silenced_at=None,
            )
            note = Message.of(Code.ALL_BUT_LAST, count=unseen)
            self._add_event(AlarmEvent(now, "acknowledged", left, who, note))

    def silence(self, who: str, now: float) -> None:
        """Stops the horn for `MAX_SILENCE_S` at most. The alarms still need acknowledging."""
        for alarm in [alarm for alarm in self._alarms.values() if alarm.is_sounding]:
            silenced = replace(alarm, silenced=True, silenced_at=now)
            self._add_event(AlarmEvent(now, "silenced", silenced, who))

    def shelve(self, key: str, seconds: float, why: str, who: str, now: float) -> None:
        """Shelves an alarm. If it occurs while shelved, it sounds again when shelving ends."""
        if alarm := self._alarms.get(key):
            shelved = replace(
                alarm, acknowledged=True, shelved_until=now + seconds, shelved_why=why
            )
            note = Message.of(Code.SHELVED_FOR, minutes=seconds / 60, why=why)
            self._add_event(AlarmEvent(now, "shelved", shelved, who, note))

    def unshelve(self, key: str, who: str, now: float) -> None:
        alarm = self._alarms.get(key)
        if alarm and alarm.shelved:
            back = replace(
                alarm,
                acknowledged=alarm.acknowledged and not alarm.active,
                silenced=False,
                silenced_at=None,
                shelved_until=None,
                shelved_why="",
            )
            self._add_event(AlarmEvent(now, "unshelved", back, who))

    def tick(self, now: float) -> None:
        """Ends each shelving and each silence whose time is up."""
        for alarm in list(self._alarms.values()):
            # The second bound holds if the clock has been set back.
            if alarm.shelved_until and not 0 < alarm.shelved_until - now <= MAX_SHELF_S + 1:
                self.unshelve(alarm.key, "", now)
            elif alarm.silenced_at is None or not 0 <= now - alarm.silenced_at < MAX_SILENCE_S:
                self._end_silence(alarm, now, Code.NOT_ACKNOWLEDGED)

    def rewrite(self, change: Callable[[Alarm], Alarm]) -> None:
        """Changes what each alarm refers to, without an event."""
        self._alarms = {key: change(alarm) for key, alarm in self._alarms.items()}

    def carry_over(self, now: float) -> None:
        """Puts the listed alarms into the history, so that a new session's is complete."""
        self._history += [AlarmEvent(now, "carried", alarm) for alarm in self._alarms.values()]

    def _end_silence(self, alarm: Alarm, now: float, why: Code) -> None:
        if alarm.silenced and alarm.needs_ack:
            sounding = replace(alarm, silenced=False, silenced_at=None)
            self._add_event(AlarmEvent(now, "unsilenced", sounding, note_message=Message(why)))

    def _raise(
        self,
        kind: AlarmKind,
        detail: Message,
        now: float,
        evidence: Evidence | None,
        *,
        active: bool,
        coil_key: int | None = None,
    ) -> None:
        self._totals[kind.key] += 1
        found = (evidence,) if evidence else ()
        alarm = Alarm(
            key=kind.key,
            name=kind.name,
            title_message=kind.title,
            priority=kind.priority,
            latching=kind.latching,
            detail_message=detail,
            raised_at=now,
            total=self._totals[kind.key],
            active=active,
            evidence=found,
            coil_key=coil_key,
        )
        earlier = self._alarms.get(kind.key)
        if earlier and earlier.shelved:
            alarm = replace(
                alarm, shelved_until=earlier.shelved_until, shelved_why=earlier.shelved_why
            )
        if earlier and not earlier.acknowledged:
            first = earlier.evidence[:1]
            later = (earlier.evidence + found)[1:]
            alarm = replace(
                alarm,
                count=earlier.count + 1,
                silenced=earlier.silenced and not active,
                silenced_at=None if active else earlier.silenced_at,
                evidence=first + later[1 - MAX_EVIDENCE :],
            )
        if alarm.count > 1 and not active:
            self._alarms[kind.key] = alarm
            self._history.append(AlarmEvent(now, "repeated", replace(alarm, evidence=found)))
        else:
            self._add_event(AlarmEvent(now, "raised", alarm))

    def _add_event(self, event: AlarmEvent) -> None:
        self._history.append(event)
        if event.alarm.is_listed:
            self._alarms[event.alarm.key] = event.alarm
        else:
            del self._alarms[event.alarm.key]


def most_urgent_first(alarms: Iterable[Alarm]) -> tuple[Alarm, ...]:
    """Sorts alarms so that the one which most needs an operator comes first."""

    def order(alarm: Alarm) -> tuple[float, ...]:
        return (
            alarm.shelved,
            alarm.acknowledged,
            alarm.cleared,
            -rank(alarm.priority),
            not alarm.active,
            -alarm.raised_at,
        )

    return tuple(sorted(alarms, key=order))
