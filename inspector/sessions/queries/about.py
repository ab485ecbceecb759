"""Questions about a session as a whole."""

from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from inspector.domain.models import ModelIdentity
from inspector.sessions.queries.query import Queries, Query, select_row
from inspector.sessions.queries.tables import about, models
from inspector.sessions.stored_forms.about import (
    ENDED_KEY,
    STATE_KEY,
    STATION_KEYS_KEY,
    About,
    about_from_rows,
)
from inspector.sessions.stored_forms.models import ModelRow, model_from_json


class ModelUse(NamedTuple):
    since: float
    model: ModelIdentity


class _Fact(NamedTuple):
    key: str
    value: Any


_FACTS = Query(_Fact, select_row(_Fact, about).where(about.c.key != STATE_KEY))
_FACT = select(about.c.value).where(about.c.key == bindparam("key"))
_MODELS = Query(ModelRow, select_row(ModelRow, models).order_by(models.c.id))


class AboutQueries(Queries):
    def facts(self) -> About:
        return about_from_rows({fact.key: fact.value for fact in _FACTS.rows(self._source)})

    def ended(self) -> str | None:
        how: str | None = self._value(_FACT, key=ENDED_KEY)
        return how

    def station_keys(self) -> str:
        return str(self._value(_FACT, key=STATION_KEYS_KEY))

    def models(self) -> dict[int, ModelUse]:
        rows = _MODELS.rows(self._source)
        return {row.id: ModelUse(row.time, model_from_json(row.identity)) for row in rows}
