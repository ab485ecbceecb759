"""Questions about the readings from the plant."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import bindparam, case, or_, select

from inspector.domain.readings import Reading, Value
from inspector.sessions.queries.query import Queries, Query, in_step, select_row
from inspector.sessions.queries.tables import moments, readings
from inspector.sessions.stored_forms.readings import STORED_QUALITIES, ReadingRow, reading_from_row


class _FirstReading(NamedTuple):
    name: str
    rowid: int


class _ValueAt(NamedTuple):
    time: float
    value: Value | None


_reading = readings.c
_rows = select_row(ReadingRow, readings)
_has_name = _reading.name == bindparam("name")
_newest_first = (_reading.time.desc(), _reading.rowid.desc())
_ALL = Query(ReadingRow, _rows.order_by(_reading.rowid))
_LATEST = Query(
    ReadingRow,
    _rows.where(_has_name, _reading.time <= bindparam("time")).order_by(*_newest_first).limit(1),
)
_NEXT_NAME = Query(
    _FirstReading,
    select_row(_FirstReading, readings)
    .where(_reading.name > bindparam("name"))
    .order_by(_reading.name, _reading.time, _reading.rowid)
    .limit(1),
)

_is_usable = or_(
    *(_reading.quality == text for quality, text in STORED_QUALITIES.items() if quality.usable)
)
_value_in_force = (
    select(case((_is_usable, _reading.value)))
    .where(_has_name, _reading.time <= moments.c.time)
    .order_by(*_newest_first)
    .limit(1)
    .scalar_subquery()
)
_AT_MOMENTS = Query(
    _ValueAt, select(moments.c.time, _value_in_force.label("value")).where(in_step(moments.c.time))
)


class ReadingQueries(Queries):
    def all(self) -> Iterator[Reading]:
        return map(reading_from_row, _ALL.stream(self._source))

    def names(self) -> list[str]:
        """Returns the names in the order in which they were first recorded."""
        # One step along the index for each name is much faster than reading every row.
        firsts = []
        name = ""
        while first := _NEXT_NAME.first(self._source, name=name):
            firsts.append(first)
            name = first.name
        return [first.name for first in sorted(firsts, key=lambda first: first.rowid)]

    def latest(self, name: str, time: float) -> Reading | None:
        row = _LATEST.first(self._source, name=name, time=time)
        return reading_from_row(row) if row else None

    def numbers_at_moments(self, name: str, *, after: float, until: float) -> dict[float, float]:
        """Returns the reading's value by the time of each moment that had a usable number."""
        rows = _AT_MOMENTS.rows(self._source, name=name, after=after, until=until)
        return {row.time: row.value for row in rows if isinstance(row.value, float)}
