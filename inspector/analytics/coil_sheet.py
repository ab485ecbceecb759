"""All that is known of one coil, for its map and its certificate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inspector.analytics import cuts
from inspector.analytics.selection import Filter
from inspector.analytics.subgroups import table_of
from inspector.domain.alarms import Evidence
from inspector.domain.defects import Defect
from inspector.domain.pixels import Floats
from inspector.link.messages import CloseUp
from inspector.sessions.history import StoredCoil

# The columns of `CoilSheet.defects`. A defect's rank is its severity, or 4 if it is critical.
POSITION_M, LENGTH_MM, ACROSS_MM, WIDTH_MM, STRIP_MM, RANK, IS_TOP, AREA_MM2, ID, SESSION = range(
    10
)
CRITICAL_RANK = 4


@dataclass(frozen=True, eq=False)
class CoilSheet:
    record: StoredCoil
    defects: Floats  # In order of position.
    gaps: dict[str, Floats]  # For each side that has a camera: rows of start and end.
    pieces: list[cuts.Span]
    cutting: str
    unstored: list[cuts.Span]  # Drawn as a gap, though it may have been inspected.

    @cached_property
    def width_mm(self) -> float:
        coil = self.record.coil
        usual = coil.strip_mm2 / max(coil.inspected_m, 1e-3) / 1000 / len(self.gaps)
        return max(float(self.defects[:, STRIP_MM].max(initial=usual)), 1.0)

    def evidence(self, row: int) -> Evidence:
        session, number = self.defects[row, [SESSION, ID]]
        return Evidence(self.record.sessions[int(session)].name, int(number))

    def close_up(self, row: int) -> CloseUp | None:
        """None if it has since turned out to be part of another."""
        session = self.record.sessions[int(self.defects[row, SESSION])]
        found = session.defects("id = ?", int(self.defects[row, ID]))
        return session.close_up(found[0]) if found else None

    def worst(self, count: int) -> list[int]:
        return list(
            np.lexsort((self.defects[:, AREA_MM2], self.defects[:, RANK]))[::-1][:count].tolist()
        )


def sheet_of(record: StoredCoil, wanted: Filter | None = None) -> CoilSheet:
    """The filter thins out the map. Cuts go by every defect."""
    coil, station = record.coil, record.sessions[-1].settings
    where, values = (wanted or Filter()).of_defects
    query = (
        "SELECT position_m, length_mm, across_mm, width_mm, strip_mm, "
        f"iif(critical, {CRITICAL_RANK}, severity), side = 'top', area_mm2, id, ? "
        f"FROM defects WHERE coil = ? AND {where}"
    )
    rows = table_of(
        (s.query(query, n, coil.key, *values) for n, s in enumerate(record.sessions)), 10
    )
    spans: dict[str, list[cuts.Span]] = {
        c.side: [] for c in sorted(station.views, key=lambda c: c.side != "top")
    }
    for session in record.sessions:
        for gap in session.gaps("coil = ?", coil.key):
            spans[session.views[gap.camera].side].append(
                (gap.position_m, gap.position_m + gap.length_m)
            )
    for span in (unstored := _no_longer_stored(record)):
        for side in spans.values():
            side.append(span)
    pieces, cutting = [], ""
    # What is in doubt has no one place that could be cut out.
    if record.judgement.verdict != "release" and coil.inspected_m and not coil.doubts:
        pieces = cuts.prime_pieces(
            coil, _deciding(record), [s for side in spans.values() for s in side], station
        )
        cutting = cuts.describe(pieces, coil, station)
    gaps = {side: np.array(sorted(found)).reshape(-1, 2) for side, found in spans.items()}
    return CoilSheet(record, rows[np.argsort(rows[:, POSITION_M])], gaps, pieces, cutting, unstored)


def _deciding(record: StoredCoil) -> list[Defect]:
    """Mostly the critical ones alone, which spares reading a hundred thousand others."""
    coil = record.coil
    where = (
        "coil = ?"
        if any(coil.hits.values()) or record.judgement.verdict == "reject"
        else "critical AND +coil = ?"
    )
    return [defect for session in record.sessions for defect in session.defects(where, coil.key)]


def _no_longer_stored(record: StoredCoil) -> list[cuts.Span]:
    """Its head, if the session that held it has been removed, or was not copied with this one."""
    first, key = record.sessions[0], record.coil.key
    if record.coil.started_at >= first.started_at - 1:
        return []
    query = "SELECT position_m FROM {} WHERE coil = ? ORDER BY rowid LIMIT 1"
    starts = [first.value(query.format(table), key) for table in ("frames", "gaps")]
    return [
        (0.0, min((start for start in starts if start is not None), default=record.coil.length_m))
    ]
