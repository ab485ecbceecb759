"""Questions about the history of a session's alarms."""

from sqlalchemy import bindparam, func, or_, select

from inspector.domain.alarms import Alarm, AlarmEvent
from inspector.sessions.queries.query import Queries, Query, in_period, select_row
from inspector.sessions.queries.tables import alarms
from inspector.sessions.stored_forms.alarms import AlarmRow, alarm_event_from_row

_event = alarms.c
_rows = select_row(AlarmRow, alarms)
_ALL = Query(AlarmRow, _rows.order_by(_event.rowid))
_IN_PERIOD = Query(AlarmRow, _rows.where(in_period(_event.time)).order_by(_event.rowid))
_LATEST_CHANGES = Query(
    AlarmRow,
    _rows.where(_event.action != "carried", _event.action != "repeated")
    .order_by(_event.rowid.desc())
    .limit(bindparam("limit")),
)

_earlier = alarms.alias("earlier").c
_last_of_each = (
    select(func.max(_earlier.rowid))
    .where(_earlier.time <= bindparam("time"))
    .group_by(_earlier.key)
)
_LAST_OF_EACH = Query(AlarmRow, _rows.where(_event.rowid.in_(_last_of_each)).order_by(_event.rowid))

_occurred = or_(_event.action == "raised", _event.action == "repeated")
_TIME_AFTER = select(func.min(_event.time)).where(_occurred, _event.time > bindparam("time"))
_TIME_BEFORE = select(func.max(_event.time)).where(_occurred, _event.time < bindparam("time"))


class AlarmQueries(Queries):
    def events(self) -> list[AlarmEvent]:
        return self._events(_ALL)

    def events_between(self, *, since: float, until: float) -> list[AlarmEvent]:
        return self._events(_IN_PERIOD, since=since, until=until)

    def latest_changes(self, limit: int) -> list[AlarmEvent]:
        """Returns events, newest first, without repeats and those carried from another session."""
        return self._events(_LATEST_CHANGES, limit=limit)

    def listed_at(self, time: float) -> list[Alarm]:
        """Returns the alarms that were on the operator's list at this time."""
        events = self._events(_LAST_OF_EACH, time=time)
        return [event.alarm for event in events if event.alarm.is_listed]

    def time_after(self, time: float) -> float | None:
        """Returns when an alarm was next raised or repeated."""
        return self._number(_TIME_AFTER, time=time)

    def time_before(self, time: float) -> float | None:
        return self._number(_TIME_BEFORE, time=time)

    def _events(self, query: Query[AlarmRow], **values: object) -> list[AlarmEvent]:
        return [alarm_event_from_row(row) for row in query.rows(self._source, **values)]
