"""Questions about the sums for each segment of a coil, which let charts skip single defects."""

from functools import lru_cache
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, func, select

from inspector.domain.pixels import Floats
from inspector.sessions.queries.criteria import (
    MAX_CACHED_QUERIES,
    DefectCriteria,
    TypeCount,
    conditions,
    type_counts_query,
)
from inspector.sessions.queries.query import Queries, Query, equals_if_given, select_row, total
from inspector.sessions.queries.tables import samples, segments, tallies

Amount = Literal["count", "area_mm2"]


class SegmentStrip(NamedTuple):
    """Says how much of each segment was inspected. The lengths are summed over the sides."""

    coil: Floats
    segment: Floats
    time: Floats
    inspected_m: Floats
    strip_mm2: Floats


class SegmentAmounts(NamedTuple):
    coil: Floats
    segment: Floats
    amount: Floats


class SegmentSamples(NamedTuple):
    """Holds a reading's values at five places in each segment. A missing one is NaN."""

    coil: Floats
    segment: Floats
    v0: Floats
    v1: Floats
    v2: Floats
    v3: Floats
    v4: Floats

    @property
    def slots(self) -> tuple[Floats, ...]:
        return self.v0, self.v1, self.v2, self.v3, self.v4


_segment = segments.c
_STRIP = Query(
    SegmentStrip,
    select(
        _segment.coil,
        _segment.segment,
        func.min(_segment.time).label("time"),
        total(_segment.inspected_m).label("inspected_m"),
        total(_segment.strip_mm2).label("strip_mm2"),
    )
    .where(equals_if_given(_segment.side, "side"))
    .group_by(_segment.coil, _segment.segment),
)
_COUNT = select(func.count()).select_from(segments)
_DEFECT_COUNT = select(total(_segment.count))
_SAMPLES = Query(
    SegmentSamples, select_row(SegmentSamples, samples).where(samples.c.name == bindparam("name"))
)
_NEXT_SAMPLE_NAME = select(func.min(samples.c.name)).where(samples.c.name > bindparam("name"))


@lru_cache(MAX_CACHED_QUERIES)
def _amounts_query(criteria: DefectCriteria, amount: Amount) -> Query[SegmentAmounts]:
    # Only the larger table knows types and severities.
    table = tallies if criteria.type is not None or criteria.min_severity > 1 else segments
    statement = (
        select(table.c.coil, table.c.segment, total(table.c[amount]).label("amount"))
        .where(*conditions(criteria, table))
        .group_by(table.c.coil, table.c.segment)
    )
    return Query(SegmentAmounts, statement)


@lru_cache(MAX_CACHED_QUERIES)
def _type_counts_query(criteria: DefectCriteria, by_coil: bool) -> Query[TypeCount]:
    tests = conditions(criteria, tallies)
    return type_counts_query(tallies, total(tallies.c.count), tests, by_coil=by_coil)


class SegmentQueries(Queries):
    def count(self) -> int:
        """Returns the number of segments. Each side of the strip counts separately."""
        return int(self._value(_COUNT))

    def defect_count(self) -> int:
        return int(self._value(_DEFECT_COUNT))

    def strip(self, side: str | None) -> SegmentStrip:
        return _STRIP.columns(self._source, side=side)

    def amounts(self, criteria: DefectCriteria, amount: Amount) -> SegmentAmounts:
        """Returns the number or the area of the defects in each segment."""
        return _amounts_query(criteria, amount).columns(self._source)

    def type_counts(self, criteria: DefectCriteria, *, by_coil: bool) -> list[TypeCount]:
        return _type_counts_query(criteria, by_coil).rows(self._source)

    def samples(self, name: str) -> SegmentSamples:
        return _SAMPLES.columns(self._source, name=name)

    def sample_names(self) -> list[str]:
        # One step along the index for each name is much faster than reading every row.
        names = []
        name = ""
        while name := self._value(_NEXT_SAMPLE_NAME, name=name):
            names.append(name)
        return names
