"""Questions about the parts of defects that lie in each frame."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import bindparam, select

from inspector.domain.findings import Region
from inspector.sessions.queries.query import Queries, Query, select_row
from inspector.sessions.queries.tables import kept_images, regions
from inspector.sessions.stored_forms.regions import RegionRow, region_from_row


class DefectPart(NamedTuple):
    defect_id: int
    region: Region


_region = regions.c
_OF_FRAME = Query(
    RegionRow,
    select_row(RegionRow, regions)
    .where(_region.frame == bindparam("frame_id"))
    .order_by(_region.rowid),
)
_FRAMES = select(_region.frame).where(_region.defect == bindparam("defect_id"))
_BEST_KEPT_FRAME = (
    _FRAMES.join(kept_images, kept_images.c.frame == _region.frame)
    .order_by((_region.width * _region.height).desc(), _region.rowid)
    .limit(1)
)


class RegionQueries(Queries):
    def of_frame(self, frame_id: int) -> list[DefectPart]:
        rows = _OF_FRAME.rows(self._source, frame_id=frame_id)
        return [DefectPart(row.defect, region_from_row(row)) for row in rows]

    def frames_showing(self, defect_ids: Iterable[int]) -> set[int]:
        frame_ids: set[int] = set()
        for defect_id in defect_ids:
            frame_ids.update(self._values(_FRAMES, defect_id=defect_id))
        return frame_ids

    def best_kept_frame(self, defect_id: int) -> int | None:
        """Returns the id of the kept frame that shows the largest part of a defect."""
        frame_id: int | None = self._value(_BEST_KEPT_FRAME, defect_id=defect_id)
        return frame_id
