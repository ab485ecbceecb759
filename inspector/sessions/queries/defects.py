"""Questions about a session's defects. A defect's time is when it was first seen."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Integer, bindparam, cast, exists, func, literal, or_, select, tuple_

from inspector.domain.defects import WELD_TYPES, Defect
from inspector.domain.pixels import Floats
from inspector.link.messages import CloseUp
from inspector.sessions.queries.criteria import (
    MAX_CACHED_QUERIES,
    DefectCriteria,
    TypeCount,
    conditions,
    type_counts_query,
)
from inspector.sessions.queries.query import (
    Queries,
    Query,
    Statement,
    equals_if_given,
    in_period,
    in_step,
    rounded,
    select_row,
    total,
    without_index,
)
from inspector.sessions.queries.tables import close_ups, defects, kept_images, regions
from inspector.sessions.stored_forms.defects import (
    CloseUpRow,
    DefectRow,
    close_up_from_row,
    defect_from_row,
)


class DefectSummary(NamedTuple):
    """Describes a defect for an export, with rounded figures."""

    id: int
    time: float
    coil: int
    side: str
    type: str
    severity: int
    confidence: float
    critical: int
    position_m: float
    across_mm: float
    length_mm: float
    width_mm: float
    area_mm2: float


class DefectCounts(NamedTuple):
    defects: int
    critical: int


class DefectPlaces(NamedTuple):
    """Says where the middle of each defect lies."""

    coil: Floats
    is_top: Floats
    middle_m: Floats
    across_mm: Floats
    strip_mm: Floats
    time: Floats


class DefectShapes(NamedTuple):
    """Holds what a coil's map draws of each defect."""

    id: Floats
    position_m: Floats
    length_mm: Floats
    across_mm: Floats
    width_mm: Floats
    strip_mm: Floats
    area_mm2: Floats
    severity: Floats
    critical: Floats
    counts: Floats
    is_top: Floats


_defect = defects.c
_rows = select_row(DefectRow, defects)
_has_id = _defect.id == bindparam("defect_id")
_is_top = (_defect.side == "top").label("is_top")
_critical_number = cast(_defect.critical, Integer)
_counts = or_(_defect.critical, _defect.type.not_in([literal(name) for name in WELD_TYPES]))
_in_span = _defect.time.between(bindparam("since"), bindparam("until"))
_oldest_first = (_defect.time, _defect.id)
_newest_first = (_defect.time.desc(), _defect.id.desc())


def _query(statement: Statement) -> Query[DefectRow]:
    return Query(DefectRow, statement)


_ALL = _query(_rows.order_by(_defect.id))
_BY_ID = _query(_rows.where(_has_id))
_TIME = select(_defect.time).where(_has_id)

_order = tuple_(_defect.time, _defect.id)
_given_order = tuple_(bindparam("time"), bindparam("defect_id"))
_NEXT = _query(_rows.where(_order > _given_order).order_by(*_oldest_first).limit(1))
_PREVIOUS = _query(_rows.where(_order < _given_order).order_by(*_newest_first).limit(1))

_latest = _rows.where(in_step(_defect.time)).order_by(*_newest_first).limit(bindparam("limit"))
_LATEST = _query(_latest)
_LATEST_CRITICAL = _query(_latest.where(_defect.critical))
_WORST = _query(
    _rows.where(in_period(_defect.time), _counts)
    .order_by(_defect.critical.desc(), _defect.severity.desc(), _defect.area_mm2.desc())
    .order_by(*_oldest_first)
    .limit(bindparam("limit"))
)
_COUNTS = Query(
    DefectCounts,
    select(func.count().label("defects"), total(_critical_number).label("critical")).where(
        in_period(_defect.time), _counts
    ),
)

_on_coil_without_index = without_index(_defect.coil) == bindparam("coil_key")
_OF_COIL = _query(_rows.where(_defect.coil == bindparam("coil_key")))
_CRITICAL_OF_COIL = _query(_rows.where(_defect.critical, _on_coil_without_index))
_OF_COIL_IN_STEP = _query(_rows.where(in_step(_defect.time), _on_coil_without_index))

_in_kept_frame = exists().where(
    regions.c.defect == _defect.id, kept_images.c.frame == regions.c.frame
)
_LEAST_CERTAIN = _query(
    _rows.where(
        equals_if_given(_defect.type, "type"),
        equals_if_given(_defect.coil, "coil_key"),
        _defect.severity >= bindparam("min_severity"),
        _in_kept_frame,
        _counts,
    )
    .order_by(_defect.confidence, _defect.id)
    .limit(bindparam("limit"))
)
_CLOSE_UP = Query(
    CloseUpRow,
    select_row(CloseUpRow, close_ups).where(close_ups.c.defect == bindparam("defect_id")),
)
_SUMMARIES = Query(
    DefectSummary,
    select(
        _defect.id,
        _defect.time,
        _defect.coil,
        _defect.side,
        _defect.type,
        _defect.severity,
        rounded(_defect.confidence, digits=3),
        _critical_number.label("critical"),
        rounded(_defect.position_m, digits=4),
        rounded(_defect.across_mm, digits=1),
        rounded(_defect.length_mm, digits=1),
        rounded(_defect.width_mm, digits=1),
        rounded(_defect.area_mm2, digits=1),
    ).order_by(_defect.id),
)


@lru_cache(MAX_CACHED_QUERIES)
def _type_counts_query(criteria: DefectCriteria, by_coil: bool) -> Query[TypeCount]:
    tests = [*conditions(criteria, defects), _in_span, _counts]
    return type_counts_query(defects, func.count(), tests, by_coil=by_coil)


@lru_cache(MAX_CACHED_QUERIES)
def _places_query(criteria: DefectCriteria) -> Query[DefectPlaces]:
    middle_m = (_defect.position_m + _defect.length_mm / 2000).label("middle_m")
    statement = (
        select(_defect.coil, _is_top, middle_m, _defect.across_mm, _defect.strip_mm, _defect.time)
        .where(*conditions(criteria, defects), _in_span, _counts)
        .order_by(_defect.time.desc())
        .limit(bindparam("limit"))
    )
    return Query(DefectPlaces, statement)


@lru_cache(MAX_CACHED_QUERIES)
def _shapes_query(criteria: DefectCriteria) -> Query[DefectShapes]:
    derived = {"is_top": _is_top, "counts": _counts.label("counts")}
    columns = [derived[name] if name in derived else _defect[name] for name in DefectShapes._fields]
    statement = select(*columns).where(
        _defect.coil == bindparam("coil_key"), *conditions(criteria, defects)
    )
    return Query(DefectShapes, statement.order_by(_defect.id))


class DefectQueries(Queries):
    def all(self) -> list[Defect]:
        return self._defects(_ALL)

    def summaries(self) -> Iterator[DefectSummary]:
        return _SUMMARIES.stream(self._source)

    def by_id(self, defect_id: int) -> Defect | None:
        """Returns None if the defect has turned out to be part of another."""
        return self._defect(_BY_ID, defect_id=defect_id)

    def time_of(self, defect_id: int) -> float | None:
        return self._number(_TIME, defect_id=defect_id)

    def close_up(self, defect: Defect) -> CloseUp:
        """Returns the close-up. Its preview is empty if no image is stored."""
        return close_up_from_row(defect, _CLOSE_UP.first(self._source, defect_id=defect.id))

    def next_after(self, time: float, defect_id: int) -> Defect | None:
        """Returns the next defect in the order of time, and of id within one time."""
        return self._defect(_NEXT, time=time, defect_id=defect_id)

    def last_before(self, time: float, defect_id: int) -> Defect | None:
        return self._defect(_PREVIOUS, time=time, defect_id=defect_id)

    def latest(self, *, after: float, until: float, limit: int) -> list[Defect]:
        return self._defects(_LATEST, after=after, until=until, limit=limit)

    def latest_critical(self, *, after: float, until: float, limit: int) -> list[Defect]:
        return self._defects(_LATEST_CRITICAL, after=after, until=until, limit=limit)

    def worst(self, *, since: float, until: float, limit: int) -> list[Defect]:
        """Returns critical defects first, then by severity, and then by area."""
        return self._defects(_WORST, since=since, until=until, limit=limit)

    def counts(self, *, since: float, until: float) -> DefectCounts:
        (row,) = _COUNTS.rows(self._source, since=since, until=until)
        return DefectCounts(defects=row.defects, critical=int(row.critical))

    def of_coil(self, coil_key: int) -> list[Defect]:
        return self._defects(_OF_COIL, coil_key=coil_key)

    def critical_of_coil(self, coil_key: int) -> list[Defect]:
        return self._defects(_CRITICAL_OF_COIL, coil_key=coil_key)

    def new_on_coil(self, coil_key: int, *, after: float, until: float) -> list[Defect]:
        return self._defects(_OF_COIL_IN_STEP, coil_key=coil_key, after=after, until=until)

    def least_certain(
        self, *, type_name: str | None, min_severity: int, coil_key: int | None, limit: int
    ) -> list[Defect]:
        """Returns defects that a kept frame shows, with the lowest confidence first."""
        return self._defects(
            _LEAST_CERTAIN,
            type=type_name,
            min_severity=min_severity,
            coil_key=coil_key,
            limit=limit,
        )

    def type_counts(
        self, criteria: DefectCriteria, *, since: float, until: float, by_coil: bool
    ) -> list[TypeCount]:
        """Counts the defects of each type. Both ends of the time are included."""
        return _type_counts_query(criteria, by_coil).rows(self._source, since=since, until=until)

    def latest_places(
        self, criteria: DefectCriteria, *, since: float, until: float, limit: int
    ) -> DefectPlaces:
        """Returns the newest defects first. Both ends of the time are included."""
        return _places_query(criteria).columns(self._source, since=since, until=until, limit=limit)

    def shapes(self, coil_key: int, criteria: DefectCriteria) -> DefectShapes:
        return _shapes_query(criteria).columns(self._source, coil_key=coil_key)

    def _defects(self, query: Query[DefectRow], **values: object) -> list[Defect]:
        return [defect_from_row(row) for row in query.rows(self._source, **values)]

    def _defect(self, query: Query[DefectRow], **values: object) -> Defect | None:
        row = query.first(self._source, **values)
        return defect_from_row(row) if row else None
