"""Adds inspected frames to a session's sums for each segment of a coil, which charts read.

The counts of defects are kept by triggers in `session.sql`.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from inspector.domain.frames import View
from inspector.sessions.records import FrameRecord, ReadingsSample
from inspector.sessions.stored_forms.defects import DefectRow

_ADD_TO_SEGMENT = """
    INSERT INTO segments (coil, segment, side, time, inspected_m, strip_mm2, area_mm2, count)
    VALUES (?, ?, ?, ?, ?, ?, ?, 0)
    ON CONFLICT DO UPDATE SET
        time = min(time, excluded.time),
        inspected_m = inspected_m + excluded.inspected_m,
        strip_mm2 = strip_mm2 + excluded.strip_mm2,
        area_mm2 = area_mm2 + excluded.area_mm2
"""
_ADD_TO_TALLY = """
    INSERT INTO tallies (coil, segment, side, type, severity, area_mm2, count)
    VALUES (?, ?, ?, ?, ?, ?, 0)
    ON CONFLICT DO UPDATE SET area_mm2 = area_mm2 + excluded.area_mm2
"""


@dataclass(slots=True)
class _SegmentSums:
    time: float
    inspected_m: float = 0.0
    strip_mm2: float = 0.0
    area_mm2: float = 0.0


class SubgroupSums:
    def __init__(self, views: Sequence[View], subgroup_m: float) -> None:
        self._views = views
        self._subgroup_m = subgroup_m
        self._cameras_by_side = Counter(view.side for view in views)

    def segment_at(self, position_m: float) -> int:
        return int(position_m // self._subgroup_m)

    def add_frames(self, database: sqlite3.Connection, frames: Iterable[FrameRecord]) -> None:
        segments: dict[tuple[int, int, str], _SegmentSums] = {}
        areas_mm2: dict[tuple[int, int, str, str, int], float] = defaultdict(float)
        for frame in frames:
            view = self._views[frame.camera]
            square_mm = view.scale.square_mm
            key = (frame.coil_key, self.segment_at(frame.stretch.position_m), view.side)
            if key not in segments:
                segments[key] = _SegmentSums(frame.time)
            sums = segments[key]
            sums.inspected_m += frame.stretch.length_m / self._cameras_by_side[view.side]
            sums.strip_mm2 += square_mm(frame.findings.strip_px)
            sums.area_mm2 += square_mm(frame.findings.defect_px)
            for region in frame.findings.counted_regions:
                areas_mm2[*key, region.type, region.severity] += square_mm(region.area_px)
        segment_rows = [
            (*key, sums.time, sums.inspected_m, sums.strip_mm2, sums.area_mm2)
            for key, sums in segments.items()
        ]
        database.executemany(_ADD_TO_SEGMENT, segment_rows)
        database.executemany(_ADD_TO_TALLY, [(*key, area) for key, area in areas_mm2.items()])

    def correct_count(self, database: sqlite3.Connection, defect: DefectRow, *, by: int) -> None:
        """Undoes what the triggers have done for a row that does not count, such as a weld's."""
        values = {**defect._asdict(), "by": by}
        in_segment = "coil = :coil AND segment = :segment AND side = :side"
        database.execute(f"UPDATE segments SET count = count + :by WHERE {in_segment}", values)
        database.execute(f"DELETE FROM tallies WHERE {in_segment} AND type = :type", values)

    def add_sample(self, database: sqlite3.Connection, sample: ReadingsSample) -> None:
        column = f"v{sample.slot:d}"
        database.executemany(
            f"INSERT INTO samples (name, coil, segment, {column}) VALUES (?, ?, ?, ?) "
            f"ON CONFLICT DO UPDATE SET {column} = excluded.{column}",
            [
                (name, sample.coil_key, sample.segment, value)
                for name, value in sample.values.items()
            ],
        )
