"""Questions about what people and the station did."""

from inspector.sessions.queries.query import Queries, Query, select_row
from inspector.sessions.queries.tables import actions
from inspector.sessions.records import ActionRecord
from inspector.sessions.stored_forms.actions import ActionRow, action_from_row

_ALL = Query(ActionRow, select_row(ActionRow, actions).order_by(actions.c.rowid))


class ActionQueries(Queries):
    def all(self) -> list[ActionRecord]:
        return [action_from_row(row) for row in _ALL.rows(self._source)]
