"""Gathers all that is known of one coil, for its map and its certificate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inspector.analytics import cuts
from inspector.analytics.selection import Filter
from inspector.domain.alarms import Evidence
from inspector.domain.defects import Defect
from inspector.domain.pixels import Floats
from inspector.link.messages import CloseUp
from inspector.sessions.history import StoredCoil
from inspector.sessions.ignored_lanes import IgnoredLane, ignored_lanes
from inspector.sessions.queries.defects import DefectShapes
from inspector.sessions.session import Session

# These are the columns of `CoilSheet.defects`.
POSITION_M = 0
LENGTH_MM = 1
ACROSS_MM = 2
WIDTH_MM = 3
STRIP_MM = 4
RANK = 5  # A defect's severity, `CRITICAL_RANK` or `WELD_RANK`.
IS_TOP = 6
AREA_MM2 = 7
ID = 8
SESSION = 9  # An index into the coil's sessions.
_COLUMN_COUNT = 10

CRITICAL_RANK = 4
WELD_RANK = 0  # A weld's seam, hole or notch, which does not count against the coil.
_START_TOLERANCE_S = 1.0


@dataclass(frozen=True, eq=False)
class CoilSheet:
    record: StoredCoil
    defects: Floats  # It has a row for each defect, in the order of position.
    gaps: dict[str, Floats]  # Each side that has a camera has rows of start and end.
    pieces: list[cuts.Span]
    cutting: str
    unstored: list[cuts.Span]  # It is drawn as a gap, though it may have been inspected.
    ignored: list[IgnoredLane]

    @cached_property
    def width_mm(self) -> float:
        coil = self.record.coil
        inspected_mm = 1000 * max(coil.inspected_m, 1e-3)
        mean_width_mm = coil.strip_mm2 / inspected_mm / len(self.gaps)
        # The inspected area leaves out the ignored lanes that lie on the strip.
        on_strip = [lane for lane in self.ignored if 0 <= lane.from_mm <= mean_width_mm]
        mean_width_mm += sum(lane.to_mm - lane.from_mm for lane in on_strip) / len(self.gaps)
        return max(float(self.defects[:, STRIP_MM].max(initial=mean_width_mm)), 1.0)

    def evidence(self, row: int) -> Evidence:
        return Evidence(self._session_of(row).name, int(self.defects[row, ID]))

    def close_up(self, row: int) -> CloseUp | None:
        """Returns None if the defect has since turned out to be part of another."""
        defects = self._session_of(row).defects
        defect = defects.by_id(int(self.defects[row, ID]))
        return defects.close_up(defect) if defect else None

    def worst(self, count: int) -> list[int]:
        """Returns the rows of the worst defects, by rank and then by area."""
        mildest_first = np.lexsort((self.defects[:, AREA_MM2], self.defects[:, RANK]))
        counted = mildest_first[self.defects[mildest_first, RANK] != WELD_RANK]
        return [int(row) for row in counted[::-1][:count]]

    def weld_parts(self) -> list[Defect]:
        """Returns the seams, punched holes and notches of its welds, in the order of position."""
        rows = np.flatnonzero(self.defects[:, RANK] == WELD_RANK).tolist()
        parts = (self._session_of(row).defects.by_id(int(self.defects[row, ID])) for row in rows)
        return [part for part in parts if part]

    def _session_of(self, row: int) -> Session:
        return self.record.sessions[int(self.defects[row, SESSION])]


def sheet_of(record: StoredCoil, wanted: Filter | None = None) -> CoilSheet:
    """Returns the coil's sheet. The filter thins out the map, but cuts consider every defect."""
    coil = record.coil
    settings = record.sessions[-1].settings
    unstored = _no_longer_stored(record)
    gaps = {side: [*spans, *unstored] for side, spans in _gaps_by_side(record).items()}
    pieces = []
    cutting = ""
    # A doubt has no one place that could be cut out.
    if record.judgement.verdict != "release" and coil.inspected_m and not coil.hold_reasons:
        every_gap = [span for spans in gaps.values() for span in spans]
        pieces = cuts.prime_pieces(coil, _deciding_defects(record), every_gap, settings)
        cutting = cuts.describe(pieces, coil, settings)
    return CoilSheet(
        record=record,
        defects=_defect_table(record, wanted or Filter()),
        gaps={side: np.array(sorted(spans)).reshape(-1, 2) for side, spans in gaps.items()},
        pieces=pieces,
        cutting=cutting,
        unstored=unstored,
        ignored=_ignored_lanes(record),
    )


def _ignored_lanes(record: StoredCoil) -> list[IgnoredLane]:
    """Returns each lane once, even if the coil ran through several sessions."""
    lanes = {
        (lane.view.name, lane.columns): lane
        for session in record.sessions
        for lane in ignored_lanes(session, record.coil.key)
    }
    return list(lanes.values())


def _defect_table(record: StoredCoil, wanted: Filter) -> Floats:
    parts = [
        _defect_rows(session.defects.shapes(record.coil.key, wanted.defect_criteria), number)
        for number, session in enumerate(record.sessions)
    ]
    table = np.concatenate(parts)
    return table[np.argsort(table[:, POSITION_M])]


def _defect_rows(shapes: DefectShapes, session_number: int) -> Floats:
    rows = np.empty((len(shapes.id), _COLUMN_COUNT))
    rows[:, POSITION_M] = shapes.position_m
    rows[:, LENGTH_MM] = shapes.length_mm
    rows[:, ACROSS_MM] = shapes.across_mm
    rows[:, WIDTH_MM] = shapes.width_mm
    rows[:, STRIP_MM] = shapes.strip_mm
    rows[:, RANK] = np.where(shapes.critical, CRITICAL_RANK, shapes.severity)
    rows[shapes.counts == 0, RANK] = WELD_RANK
    rows[:, IS_TOP] = shapes.is_top
    rows[:, AREA_MM2] = shapes.area_mm2
    rows[:, ID] = shapes.id
    rows[:, SESSION] = session_number
    return rows


def _gaps_by_side(record: StoredCoil) -> dict[str, list[cuts.Span]]:
    """Returns the gaps of each side that has a camera, with the top side first."""
    views = sorted(record.sessions[-1].views, key=lambda view: view.side != "top")
    spans: dict[str, list[cuts.Span]] = {view.side: [] for view in views}
    for session in record.sessions:
        for gap in session.gaps.of_coil(record.coil.key):
            side = session.views[gap.camera].side
            spans[side].append((gap.position_m, gap.position_m + gap.length_m))
    return spans


def _deciding_defects(record: StoredCoil) -> list[Defect]:
    """Returns the defects that may need cutting out.

    These are usually only the critical ones, which saves reading a hundred thousand others.
    """
    coil = record.coil
    needs_all = any(coil.rule_counts.values()) or record.judgement.verdict == "reject"
    defects = []
    for session in record.sessions:
        read = session.defects.of_coil if needs_all else session.defects.critical_of_coil
        defects += read(coil.key)
    return defects


def _no_longer_stored(record: StoredCoil) -> list[cuts.Span]:
    """Returns the coil's head, if the session that held it was removed or was not copied."""
    coil = record.coil
    first = record.sessions[0]
    if coil.started_at >= first.started_at - _START_TOLERANCE_S:
        return []
    starts_m = (first.frames.first_position_m(coil.key), first.gaps.first_position_m(coil.key))
    stored_from_m = min((start for start in starts_m if start is not None), default=coil.length_m)
    return [(0.0, stored_from_m)]
