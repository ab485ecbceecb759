"""What spans sessions: coils, and the log of alarms and actions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.alarms import Alarm
from inspector.domain.coils import SAME_COIL_S, Coil, Judgement, Verdict
from inspector.domain.errors import InspectorError
from inspector.sessions.notebook import Notebook, Override
from inspector.sessions.session import Session

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class StoredCoil:
    coil: Coil
    judgement: Judgement
    sessions: tuple[Session, ...]
    override: Override | None = None

    @property
    def verdict(self) -> Verdict:
        return self.override.verdict if self.override else self.judgement.verdict


def coil_records(sessions: Sequence[Session]) -> list[StoredCoil]:
    """Oldest first. A coil's totals carry on across sessions, so the longest are the last."""
    records: dict[int, StoredCoil] = {}
    for session in sessions:
        overrides = Notebook(session).overrides()
        for judged in session.coils():
            key = judged.coil.key
            earlier = records.get(key)
            through = (*(earlier.sessions if earlier else ()), session)
            override = overrides.get(key) or (earlier.override if earlier else None)
            last = earlier if earlier and earlier.coil.length_m > judged.coil.length_m else judged
            records[key] = StoredCoil(last.coil, last.judgement, through, override)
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


def find_coil(sessions: Sequence[Session], name: str) -> StoredCoil:
    """The coil with this key, or the latest with this id.

    If the id was given several times within a day, these may be parts of one coil. The result is
    then the worst of them, so that a good part never stands for a bad one.
    """
    records = coil_records(sessions)
    found = [
        r for r in records if name.strip().casefold() in (r.coil.id.casefold(), str(r.coil.key))
    ]
    if found:
        parts = [r for r in found if found[-1].coil.started_at - r.coil.started_at < SAME_COIL_S]
        chosen = max(parts, key=_severity)
        if others := [str(record.coil.key) for record in found if record is not chosen]:
            log.warning("Other coils have this id too. Their keys: %s", ", ".join(others[-5:]))
        return chosen
    latest = ", ".join(record.coil.id for record in records[-5:]) or "none"
    raise InspectorError(f"no coil '{name}'; the latest are {latest}")


def _severity(record: StoredCoil) -> tuple[int, bool, int]:
    rank = ("release", "hold", "reject").index(record.verdict)
    return rank, bool(rank and record.coil.critical), record.coil.key
