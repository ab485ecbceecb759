"""Questions about the figures that were on screen, which are stored once a second."""

from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from inspector.domain.findings import area_percent
from inspector.link.messages import TrendPoint
from inspector.sessions.queries.query import Queries, Query, in_step, select_row
from inspector.sessions.queries.tables import moments
from inspector.sessions.stored_forms.moments import MomentRow


class _TrendRow(NamedTuple):
    time: float
    area_percent: float | None
    defect_mm2: float | None
    strip_mm2: float | None
    has_gap: int


_time = moments.c.time
_LAST_TIME = select(func.max(_time))
_LATEST = Query(
    MomentRow,
    select_row(MomentRow, moments)
    .where(_time <= bindparam("time"))
    .order_by(_time.desc())
    .limit(1),
)
_TREND = Query(_TrendRow, select_row(_TrendRow, moments).where(in_step(_time)).order_by(_time))


class MomentQueries(Queries):
    def last_time(self) -> float | None:
        return self._number(_LAST_TIME)

    def latest(self, time: float) -> MomentRow | None:
        return _LATEST.first(self._source, time=time)

    def trend(self, *, after: float, until: float) -> list[TrendPoint]:
        """Returns a point for each moment. The points have no readings yet."""
        return [
            TrendPoint(
                time=row.time,
                area_percent=row.area_percent,
                coil_area_percent=area_percent(row.defect_mm2 or 0.0, row.strip_mm2 or 0.0),
                has_gap=bool(row.has_gap),
            )
            for row in _TREND.rows(self._source, after=after, until=until)
        ]
