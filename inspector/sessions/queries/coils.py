"""Questions about the coils that ran through a session."""

from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from inspector.sessions.queries.query import Queries, Query, select_row
from inspector.sessions.queries.tables import coils
from inspector.sessions.records import CoilResult
from inspector.sessions.stored_forms.coils import CoilRow, coil_result_from_row


class _CoilName(NamedTuple):
    key: int
    id: str


_has_key = coils.c.key == bindparam("coil_key")
_ALL = Query(CoilRow, select_row(CoilRow, coils).order_by(coils.c.key))
_BY_KEY = Query(CoilRow, select_row(CoilRow, coils).where(_has_key))
_NAMES = Query(_CoilName, select_row(_CoilName, coils).order_by(coils.c.key))
_ID = select(coils.c.id).where(_has_key)
_COUNT = select(func.count()).select_from(coils)


class CoilQueries(Queries):
    def all(self) -> list[CoilResult]:
        """Returns each coil with its verdict, oldest first."""
        return [coil_result_from_row(row) for row in _ALL.rows(self._source)]

    def by_key(self, coil_key: int) -> CoilResult | None:
        row = _BY_KEY.first(self._source, coil_key=coil_key)
        return coil_result_from_row(row) if row else None

    def ids(self) -> dict[int, str]:
        """Returns each coil's id by its key, oldest first."""
        return {row.key: row.id for row in _NAMES.rows(self._source)}

    def id_of(self, coil_key: int) -> str | None:
        coil_id: str | None = self._value(_ID, coil_key=coil_key)
        return coil_id

    def count(self) -> int:
        return int(self._value(_COUNT))
