"""Joins what spans several sessions: coils, and the log of alarms and actions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.alarms import Alarm, AlarmEvent
from inspector.domain.coils import SAME_COIL_S, Coil, Judgement, Verdict
from inspector.domain.errors import InspectorError
from inspector.sessions.notebook import Notebook
from inspector.sessions.records import ActionRecord, CoilResult
from inspector.sessions.rulings import Override
from inspector.sessions.session import Session

log = logging.getLogger(__name__)

_MAX_NAMED_COILS = 5
_VERDICTS_BEST_FIRST = ("release", "hold", "reject")


@dataclass(frozen=True, eq=False)
class StoredCoil:
    """A coil with every session that it ran through."""

    coil: Coil
    judgement: Judgement
    sessions: tuple[Session, ...]
    override: Override | None = None

    @property
    def verdict(self) -> Verdict:
        return self.override.verdict if self.override else self.judgement.verdict


class LogLine(NamedTuple):
    time: float
    what: str
    subject: str
    detail: str
    who: str
    alarm: Alarm | None = None


def coil_records(sessions: Sequence[Session]) -> list[StoredCoil]:
    """Returns every coil of these sessions once, oldest first."""
    records: dict[int, StoredCoil] = {}
    for session in sessions:
        overrides = Notebook(session).overrides()
        for result in session.coils.all():
            key = result.coil.key
            records[key] = _continued(records.get(key), result, session, overrides.get(key))
    return sorted(records.values(), key=lambda record: record.coil.key)


def find_coil(sessions: Sequence[Session], name: str) -> StoredCoil:
    """Returns the coil with this key, or the latest one with this id.

    If the id was given several times within a day, these may be parts of one coil. The result is
    then the worst of them, so that a good part is never taken for the whole.
    """
    records = coil_records(sessions)
    wanted = name.strip().casefold()
    found = [r for r in records if wanted in (r.coil.id.casefold(), str(r.coil.key))]
    if not found:
        latest = ", ".join(record.coil.id for record in records[-_MAX_NAMED_COILS:]) or "none"
        raise InspectorError(f"no coil '{name}'; the latest are {latest}")
    latest_start = found[-1].coil.started_at
    parts = [record for record in found if latest_start - record.coil.started_at < SAME_COIL_S]
    chosen = max(parts, key=_badness)
    other_keys = [str(record.coil.key) for record in found if record is not chosen]
    if other_keys:
        named = ", ".join(other_keys[-_MAX_NAMED_COILS:])
        log.warning("Other coils have this id too. Their keys: %s", named)
    return chosen


def latest_log(sessions: Sequence[Session], max_lines: int) -> list[LogLine]:
    """Returns alarms and actions, newest first."""
    lines: list[LogLine] = []
    for session in reversed(sessions):
        lines += map(_alarm_line, session.alarms.latest_changes(max_lines))
        lines += map(_action_line, session.actions.all())
        if len(lines) >= max_lines:
            break
    return sorted(lines, key=lambda line: -line.time)[:max_lines]


def _continued(
    earlier: StoredCoil | None, result: CoilResult, session: Session, override: Override | None
) -> StoredCoil:
    if earlier is None:
        return StoredCoil(result.coil, result.judgement, (session,), override)
    # Totals carry on across sessions, so the longest are the last, even if the clock was set back.
    last = earlier if earlier.coil.length_m > result.coil.length_m else result
    sessions = (*earlier.sessions, session)
    return StoredCoil(last.coil, last.judgement, sessions, override or earlier.override)


def _badness(record: StoredCoil) -> tuple[int, bool, int]:
    is_stopped_with_critical = record.verdict != "release" and record.coil.critical > 0
    return _VERDICTS_BEST_FIRST.index(record.verdict), is_stopped_with_critical, record.coil.key


def _alarm_line(event: AlarmEvent) -> LogLine:
    alarm = event.alarm
    return LogLine(
        time=event.time,
        what=event.action,
        subject=f"{alarm.title} × {alarm.count}" if alarm.count > 1 else alarm.title,
        detail=event.note or alarm.detail,
        who=event.who,
        alarm=alarm,
    )


def _action_line(record: ActionRecord) -> LogLine:
    return LogLine(
        time=record.time, what="action", subject=record.action, detail=record.detail, who=record.who
    )
