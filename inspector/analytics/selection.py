"""The part of the history that is being asked about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inspector.analytics.shifts import shifts_between
from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats, Mask
from inspector.sessions.history import StoredCoil, coil_records
from inspector.sessions.session import Session
from inspector.verdicts import GradingSettings


@dataclass(frozen=True)
class Filter:
    """None is any."""

    since: float = 0.0
    until: float = math.inf
    shift: str | None = None
    product: str | None = None
    coil: int | None = None
    side: str | None = None
    type: str | None = None
    min_severity: int = 1

    @property
    def in_words(self) -> str:
        """Which defects it lets through, if not all."""
        severity = {2: "major and severe", 3: "severe"}.get(self.min_severity)
        parts = (
            self.type and type_label(self.type).lower(),
            severity,
            self.side and f"{self.side} side",
        )
        return ", ".join(filter(None, parts))

    @property
    def of_defects(self) -> tuple[str, tuple[object, ...]]:
        """As SQL and its values, for `defects` and `tallies`."""
        tests = {"side = ?": self.side, "type = ?": self.type, "coil = ?": self.coil}
        tests["severity >= ?"] = self.min_severity if self.min_severity > 1 else None
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "1", tuple(given.values())


class Selection:
    """`station` gives the shifts, rolls and specifications. A verdict goes by its own session's."""

    def __init__(
        self, sessions: Sequence[Session], wanted: Filter, station: GradingSettings
    ) -> None:
        self.filter, self.station = wanted, station
        self._all = sessions
        spans = [
            (session, session.last_time)
            for session in sessions
            if session.started_at <= wanted.until
        ]
        self.sessions = [session for session, last in spans if last >= wanted.since]
        self.start = max(wanted.since, min((s.started_at for s in self.sessions), default=0.0))
        self.end = max(min(wanted.until, max((last for _, last in spans), default=0.0)), self.start)

    def with_filter(self, wanted: Filter) -> "Selection":
        """Returns another part of the same history."""
        return Selection(self._all, wanted, self.station)

    @property
    def history_start(self) -> float:
        """Returns the start of the oldest session, whether it is selected or not."""
        return min((session.started_at for session in self._all), default=math.inf)

    @property
    def simulated(self) -> bool:
        return any(session.settings.is_simulated for session in self.sessions)

    @cached_property
    def every_coil(self) -> list[StoredCoil]:
        """Those that ran in this time, of any product. One may run on in the sessions around."""
        if not self.sessions:
            return []
        first, last = (self._all.index(self.sessions[end]) for end in (0, -1))
        for step in (-1, 1):
            while self._runs_on(first if step < 0 else last, step):
                first, last = (first - 1, last) if step < 0 else (first, last + 1)
        records = coil_records(self._all[first : last + 1])
        lasts = {session: session.last_time for session in self._all[first : last + 1]}
        starts = np.array([record.coil.started_at for record in records])
        ends = np.array([r.coil.ended_at or lasts[r.sessions[-1]] for r in records])
        return [r for r, ran in zip(records, self.in_time(starts, ends), strict=True) if ran]

    @cached_property
    def coils(self) -> list[StoredCoil]:
        wanted = self.filter
        return [
            record
            for record in self.every_coil
            if wanted.coil in (None, record.coil.key)
            and wanted.product in (None, record.coil.product)
        ]

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """The period, or the parts of it that are in the shift that is asked for."""
        wanted = self.filter
        if wanted.shift is None:
            return [(wanted.since, wanted.until)]
        return [
            (max(shift.start, wanted.since), min(shift.end - 1e-6, wanted.until))
            for shift in shifts_between(self.start, self.end, self.station.quality)
            if shift.name == wanted.shift
        ]

    def in_time(self, starts: Floats, ends: Floats) -> Mask:
        """Which of these have a part in `spans`."""
        spans = np.array([*self.spans, (math.inf, math.inf)])
        return np.asarray(spans[np.searchsorted(spans[:, 1], starts), 0] <= ends)

    def _runs_on(self, index: int, step: int) -> bool:
        if not 0 <= index + step < len(self._all):
            return False
        key = self._all[index].value(f"SELECT {'min' if step < 0 else 'max'}(key) FROM coils")
        return bool(self._all[index + step].value("SELECT 1 FROM coils WHERE key = ?", key))
