"""Questions about the stretches that were not inspected."""

from sqlalchemy import bindparam, select

from inspector.sessions.queries.query import Queries, Query, in_period, in_step, select_row, total
from inspector.sessions.queries.tables import gaps
from inspector.sessions.records import Gap
from inspector.sessions.stored_forms.gaps import GapRow, gap_from_row

_gap = gaps.c
_rows = select_row(GapRow, gaps)
_end_m = _gap.run_m + _gap.length_m
_on_coil = _gap.coil == bindparam("coil_key")
_ALL = Query(GapRow, _rows.order_by(_gap.rowid))
_OF_COIL = Query(GapRow, _rows.where(_on_coil).order_by(_gap.rowid))
_ENDING_BEYOND = Query(
    GapRow,
    _rows.where(_end_m > bindparam("run_m"), in_step(_gap.time))
    .order_by(_end_m, _gap.rowid)
    .limit(bindparam("limit")),
)
_LENGTH_IN_PERIOD = select(total(_gap.length_m)).where(in_period(_gap.time))
_FIRST_POSITION = select(_gap.position_m).where(_on_coil).order_by(_gap.rowid).limit(1)


class GapQueries(Queries):
    def all(self) -> list[Gap]:
        return self._gaps(_ALL)

    def of_coil(self, coil_key: int) -> list[Gap]:
        return self._gaps(_OF_COIL, coil_key=coil_key)

    def ending_beyond(self, run_m: float, *, after: float, until: float, limit: int) -> list[Gap]:
        """Returns the gaps of this time that end beyond a place, in the order of their ends."""
        return self._gaps(_ENDING_BEYOND, run_m=run_m, after=after, until=until, limit=limit)

    def length_m(self, *, since: float, until: float) -> float:
        """Returns the length of the gaps that began in this time, summed over the cameras."""
        return float(self._value(_LENGTH_IN_PERIOD, since=since, until=until))

    def first_position_m(self, coil_key: int) -> float | None:
        return self._number(_FIRST_POSITION, coil_key=coil_key)

    def _gaps(self, query: Query[GapRow], **values: object) -> list[Gap]:
        return [gap_from_row(row) for row in query.rows(self._source, **values)]
