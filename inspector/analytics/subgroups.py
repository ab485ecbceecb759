"""The history as subgroups of inspected strip, so that a gap never looks like an improvement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from inspector.analytics.selection import Selection
from inspector.domain.pixels import Floats
from inspector.sessions.records import SAMPLES_PER_SEGMENT
from inspector.sessions.session import Session

_MIN_SHARE = 0.2  # A subgroup with less of its length inspected is left out.


@dataclass(frozen=True, eq=False)
class Subgroups:
    """One entry in each array for each, oldest first."""

    selection: Selection
    coil: Floats
    segment: Floats
    session: Floats  # Its place in the selection's sessions.
    time: Floats
    inspected_m: Floats
    strip_mm2: Floats
    _segments: "_Index"
    _group: Floats  # For each segment, its subgroup, or -1.

    def __len__(self) -> int:
        return len(self.coil)

    def session_of(self, index: int) -> Session:
        return self.selection.sessions[int(self.session[index])]

    def tally(self, column: str, where: str = "1", *values: object) -> Floats:
        """The sum of `column` over the defects that the filter lets through, and `where`."""
        wanted, given = self.selection.filter.of_defects
        by_type = where != "1" or "type" in wanted or "severity" in wanted
        query = (
            f"SELECT coil, segment, total({column}) FROM {'tallies' if by_type else 'segments'} "
            f"WHERE {wanted} AND {where} GROUP BY 1, 2"
        )
        rows = self._rows(query, (*given, *values), 3)
        group = self._group_of(rows)
        return np.bincount(group[group >= 0], rows[group >= 0, 2], len(self))

    def samples(self, name: str) -> Floats:
        """Five values of a reading for each, spread over its length, with NaN for missing ones."""
        rows = self._rows(
            "SELECT coil, segment, v0, v1, v2, v3, v4 FROM samples WHERE name = ?", (name,), 7
        )
        place = self._segments.find(rows)
        table = np.full((len(self._group), SAMPLES_PER_SEGMENT), np.nan)
        for slot in range(SAMPLES_PER_SEGMENT):  # A segment may lie in two sessions.
            known = (place >= 0) & np.isfinite(rows[:, 2 + slot])
            table[place[known], slot] = rows[known, 2 + slot]
        flat, counts = table[self._group >= 0].ravel(), np.bincount(self._group[self._group >= 0])
        starts = (np.cumsum(counts) - counts) * SAMPLES_PER_SEGMENT
        return np.asarray(flat[starts[:, None] + counts[:, None] * np.arange(SAMPLES_PER_SEGMENT)])

    def _rows(self, query: str, values: Sequence[object], columns: int) -> Floats:
        used = (self.selection.sessions[int(index)] for index in self._segments.sessions)
        return table_of((session.query(query, *values) for session in used), columns)

    def _group_of(self, rows: Floats) -> Floats:
        place = self._segments.find(rows)
        return np.where(place >= 0, self._group[place], -1) if len(self._group) else place


class _Index:
    """Finds rows by their first two columns, which are a coil's key and a segment's number."""

    def __init__(self, rows: Floats, sessions: Floats) -> None:
        self.sessions = sessions
        self._coils = np.unique(rows[:, 0])
        self.codes, self.of_rows = np.unique(self._code(rows), return_inverse=True)

    def find(self, rows: Floats) -> Floats:
        """-1 for one that is not there."""
        if not len(self.codes):
            return np.full(len(rows), -1)
        code = self._code(rows)
        place = np.minimum(np.searchsorted(self.codes, code), len(self.codes) - 1)
        return np.where((self.codes[place] == code) & np.isin(rows[:, 0], self._coils), place, -1)

    def _code(self, rows: Floats) -> Floats:
        return np.asarray(
            np.searchsorted(self._coils, rows[:, 0]) * 2**32 + rows[:, 1].astype(np.int64)
        )


def load_subgroups(selection: Selection, *, segments_each: int | None = 1) -> Subgroups:
    """With no `segments_each`, each coil is one."""
    side, parts = selection.filter.side, []
    for number, session in enumerate(selection.sessions):
        sides = 1 if side else len({view.side for view in session.views})
        query = (
            "SELECT coil, segment, ?, min(time), total(inspected_m) / ?, total(strip_mm2), ? "
            "FROM segments WHERE side = coalesce(?, side) GROUP BY 1, 2"
        )
        parts.append(session.query(query, number, sides, session.settings.quality.subgroup_m, side))
    rows = table_of(parts, 7)
    keys = [record.coil.key for record in selection.coils]
    rows = rows[np.isin(rows[:, 0], keys) & selection.in_time(rows[:, 3], rows[:, 3])]
    index = _Index(rows, np.unique(rows[:, 2]))
    # Segments are in order of coil, and so those of one subgroup follow one another.
    block = index.codes >> 32 << 32 | (index.codes % 2**32 // segments_each if segments_each else 0)
    _, group = np.unique(block, return_inverse=True)
    of_rows = group[index.of_rows]
    first = rows[np.unique(of_rows, return_index=True)[1]]
    inspected_m, strip_mm2 = (
        np.bincount(of_rows, rows[:, column], len(first)) for column in (4, 5)
    )
    kept = (inspected_m >= _MIN_SHARE * first[:, 6] * (segments_each == 1)) & (strip_mm2 > 0)
    renumbered = np.where(kept, np.cumsum(kept) - 1, -1)
    coil, segment, session_number, time = first[kept, :4].T
    return Subgroups(
        selection,
        coil,
        segment,
        session_number,
        time,
        inspected_m[kept],
        strip_mm2[kept],
        index,
        renumbered[group],
    )


def table_of(parts: Iterable[list[Any]], columns: int) -> Floats:
    """SQL rows of numbers, with NaN for NULL. Coil keys are small enough to stay exact."""
    tables = (np.array(list(chain.from_iterable(rows)), float) for rows in parts)
    return np.concatenate([np.empty(0), *tables]).reshape(-1, columns)
