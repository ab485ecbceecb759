"""Selects the part of the history that a question is about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inspector.analytics.shifts import shifts_between
from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats, Mask
from inspector.sessions.history import StoredCoil, coil_records
from inspector.sessions.queries.criteria import DefectCriteria
from inspector.sessions.session import Session
from inspector.verdicts import GradingSettings

_SEVERITY_WORDS = {2: "major and severe", 3: "severe"}
_RECENT_SESSIONS = 3
_TINY_S = 1e-6


@dataclass(frozen=True)
class Filter:
    """Says which strip and which defects are wanted. None matches any value."""

    since: float = 0.0
    until: float = math.inf
    shift: str | None = None
    product: str | None = None
    coil_key: int | None = None  # A coil's key.
    side: str | None = None
    type: str | None = None
    min_severity: int = 1

    @property
    def in_words(self) -> str:
        """Says which defects are wanted. It is empty if all are."""
        parts = []
        if self.type:
            parts.append(type_label(self.type).lower())
        if self.min_severity in _SEVERITY_WORDS:
            parts.append(_SEVERITY_WORDS[self.min_severity])
        if self.side:
            parts.append(f"{self.side} side")
        return ", ".join(parts)

    @property
    def defect_criteria(self) -> DefectCriteria:
        return DefectCriteria(
            side=self.side, type=self.type, coil_key=self.coil_key, min_severity=self.min_severity
        )


class Selection:
    """Holds the sessions and coils that a filter selects.

    `station` gives the shifts, rolls and specifications. A verdict uses its own session's settings.
    """

    def __init__(
        self, sessions: Sequence[Session], wanted: Filter, station: GradingSettings
    ) -> None:
        self.filter = wanted
        self.station = station
        self._all = sessions
        last_times = {
            session: session.last_time for session in sessions if session.started_at <= wanted.until
        }
        self.sessions = [session for session, last in last_times.items() if last >= wanted.since]
        first_time = min((session.started_at for session in self.sessions), default=0.0)
        last_time = max(last_times.values(), default=0.0)
        self.start = max(wanted.since, first_time)
        self.end = max(min(wanted.until, last_time), self.start)

    def with_filter(self, wanted: Filter) -> "Selection":
        """Returns another part of the same history."""
        return Selection(self._all, wanted, self.station)

    @property
    def history_start(self) -> float:
        """Returns the start of the oldest session, whether it is selected or not."""
        return min((session.started_at for session in self._all), default=math.inf)

    @property
    def recent_sessions(self) -> list[Session]:
        """Returns the last few sessions, which show what types, sides and readings there are."""
        return self.sessions[-_RECENT_SESSIONS:]

    @property
    def simulated(self) -> bool:
        return any(session.settings.is_simulated for session in self.sessions)

    @cached_property
    def every_coil(self) -> list[StoredCoil]:
        """Returns the coils of any product that ran in this time."""
        if not self.sessions:
            return []
        records = coil_records(self._sessions_of_whole_coils())
        starts = np.array([record.coil.started_at for record in records])
        ends = np.array([r.coil.ended_at or r.sessions[-1].last_time for r in records])
        ran = self.in_time(starts, ends)
        return [record for record, has_run in zip(records, ran, strict=True) if has_run]

    @cached_property
    def coils(self) -> list[StoredCoil]:
        wanted = self.filter
        return [
            record
            for record in self.every_coil
            if wanted.coil_key in (None, record.coil.key)
            and wanted.product in (None, record.coil.product)
        ]

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """Returns the period, or the parts of it that are in the wanted shift."""
        wanted = self.filter
        if wanted.shift is None:
            return [(wanted.since, wanted.until)]
        return [
            (max(shift.start, wanted.since), min(shift.end - _TINY_S, wanted.until))
            for shift in shifts_between(self.start, self.end, self.station.quality)
            if shift.name == wanted.shift
        ]

    def in_time(self, starts: Floats, ends: Floats) -> Mask:
        """Marks the intervals that have a part in `spans`."""
        span_starts, span_ends = np.array([*self.spans, (math.inf, math.inf)]).T
        next_span = np.searchsorted(span_ends, starts)
        return np.asarray(span_starts[next_span] <= ends)

    def _sessions_of_whole_coils(self) -> Sequence[Session]:
        """Returns the selected sessions, and those around them that hold more of their coils."""
        sessions = self._all
        first = sessions.index(self.sessions[0])
        last = sessions.index(self.sessions[-1])
        while first > 0 and _first_coil_is_also_in(sessions[first], sessions[first - 1]):
            first -= 1
        while last + 1 < len(sessions) and _last_coil_is_also_in(
            sessions[last], sessions[last + 1]
        ):
            last += 1
        return sessions[first : last + 1]


def _first_coil_is_also_in(session: Session, other: Session) -> bool:
    return min(session.coils.ids(), default=None) in other.coils.ids()


def _last_coil_is_also_in(session: Session, other: Session) -> bool:
    return max(session.coils.ids(), default=None) in other.coils.ids()
