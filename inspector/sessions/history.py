"""What spans sessions: coils, and the log of alarms and actions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.alarms import Alarm
from inspector.domain.coils import Coil, Judgement, Verdict
from inspector.domain.errors import InspectorError
from inspector.sessions.notebook import Notebook, Override
from inspector.sessions.session import Session

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class CoilRecord:
    coil: Coil
    judgement: Judgement
    sessions: tuple[Session, ...]
    override: Override | None = None

    @property
    def verdict(self) -> Verdict:
        return self.override.verdict if self.override else self.judgement.verdict


def coil_records(sessions: Sequence[Session]) -> list[CoilRecord]:
    """Oldest first. A coil's totals carry on across sessions, so the longest are the last."""
    records: dict[int, CoilRecord] = {}
    for session in sessions:
        overrides = Notebook(session).overrides()
        for judged in session.coils():
            key = judged.coil.key
            earlier = records.get(key)
            through = (*(earlier.sessions if earlier else ()), session)
            override = overrides.get(key) or (earlier.override if earlier else None)
            last = earlier if earlier and earlier.coil.length_m > judged.coil.length_m else judged
            records[key] = CoilRecord(last.coil, last.judgement, through, override)
    return sorted(records.values(), key=lambda record: record.coil.key)


class LogLine(NamedTuple):
    time: float
    what: str
    subject: str
    detail: str
    who: str
    alarm: Alarm | None = None


def latest_log(sessions: Sequence[Session], most: int) -> list[LogLine]:
    """Alarms and actions, newest first."""
    lines: list[LogLine] = []
    for session in reversed(sessions):
        for event in session.alarm_events(
            "action NOT IN ('carried', 'repeated') ORDER BY rowid DESC LIMIT ?", most
        ):
            alarm = event.alarm
            counted = f"{alarm.title} × {alarm.count}" if alarm.count > 1 else alarm.title
            detail = event.note or alarm.detail
            lines.append(LogLine(event.time, event.action, counted, detail, event.who, alarm))
        lines += [LogLine(a.time, "action", a.action, a.detail, a.who) for a in session.actions()]
        if len(lines) >= most:
            break
    return sorted(lines, key=lambda line: -line.time)[:most]


def find_coil(sessions: Sequence[Session], name: str) -> CoilRecord:
    """The latest with this id, or the one with this key."""
    records = coil_records(sessions)
    found = [
        r for r in records if name.strip().casefold() in (r.coil.id.casefold(), str(r.coil.key))
    ]
    if len(found) > 1:
        earlier = ", ".join(str(record.coil.key) for record in found[-6:-1])
        log.warning(
            "Several coils have this id, and the last is taken. The others' keys: %s", earlier
        )
    if found:
        return found[-1]
    latest = ", ".join(record.coil.id for record in records[-5:]) or "none"
    raise InspectorError(f"no coil '{name}'; the latest are {latest}")
