"""Says which defects a question is about."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import TableClause, null, select

from inspector.sessions.queries.query import Expression, Query

MAX_CACHED_QUERIES = 64  # For each question whose statement depends on its criteria.


@dataclass(frozen=True)
class DefectCriteria:
    """A defect must meet every field. None matches any value."""

    side: str | None = None
    type: str | None = None
    coil_key: int | None = None
    min_severity: int = 1


class TypeCount(NamedTuple):
    coil: int | None  # It is None if the count is over all coils.
    type: str
    defects: float


def conditions(criteria: DefectCriteria, table: TableClause) -> list[Expression]:
    """Returns a test only for each field that is given, so that the database can use an index."""
    tests = []
    if criteria.side is not None:
        tests.append(table.c.side == criteria.side)
    if criteria.type is not None:
        tests.append(table.c.type == criteria.type)
    if criteria.coil_key is not None:
        tests.append(table.c.coil == criteria.coil_key)
    if criteria.min_severity > 1:
        tests.append(table.c.severity >= criteria.min_severity)
    return tests


def type_counts_query(
    table: TableClause, count: Expression, tests: list[Expression], *, by_coil: bool
) -> Query[TypeCount]:
    coil = table.c.coil if by_coil else null().label("coil")
    groups = [table.c.coil, table.c.type] if by_coil else [table.c.type]
    statement = select(coil, table.c.type, count.label("defects")).where(*tests)
    return Query(TypeCount, statement.group_by(*groups).order_by(*groups))
