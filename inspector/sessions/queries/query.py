"""A statement with the type of its rows, and the interface of a database that can run it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Double,
    Numeric,
    Select,
    TableClause,
    and_,
    bindparam,
    cast,
    func,
    select,
)

from inspector.domain.pixels import Floats, Mask

Row = TypeVar("Row", bound=NamedTuple)
Statement = Select[*tuple[Any, ...]]
Expression = ColumnElement[Any]


class RowSource(Protocol):
    """A database that holds one session. It raises a `StoreError` if it cannot answer."""

    def fetch(self, statement: Statement, values: Mapping[str, object]) -> list[Any]:
        """Returns a tuple for each row. `values` fills the statement's named parameters."""

    def stream(self, statement: Statement, values: Mapping[str, object]) -> Iterator[Any]:
        """Yields the same tuples, without holding all of them in memory."""


class Query(Generic[Row]):
    """A statement whose columns have the names of the fields of `row_type`.

    Make each query once and keep it, because a source compiles each statement that is new to it.
    """

    def __init__(self, row_type: type[Row], statement: Statement) -> None:
        names = tuple(statement.selected_columns.keys())
        if names != row_type._fields:
            raise TypeError(f"{row_type.__name__} does not have the fields {names}")
        self._row_type = row_type
        self.statement = statement

    def rows(self, source: RowSource, **values: object) -> list[Row]:
        return list(map(self._row_type._make, source.fetch(self.statement, values)))

    def first(self, source: RowSource, **values: object) -> Row | None:
        rows = self.rows(source, **values)
        return rows[0] if rows else None

    def stream(self, source: RowSource, **values: object) -> Iterator[Row]:
        return map(self._row_type._make, source.stream(self.statement, values))

    def columns(self, source: RowSource, **values: object) -> Row:
        """Returns an array of floats for each column, with NaN for NULL."""
        numbers = list(chain.from_iterable(source.fetch(self.statement, values)))
        table = np.array(numbers, float).reshape(-1, len(self._row_type._fields))
        return self._row_type._make(table.T)


class Queries:
    """The base of a group of questions about one session."""

    def __init__(self, source: RowSource) -> None:
        self._source = source

    def _value(self, statement: Statement, **values: object) -> Any:
        """Returns the value of a statement with one column, or None if it finds no row."""
        found = self._values(statement, **values)
        return found[0] if found else None

    def _number(self, statement: Statement, **values: object) -> float | None:
        number: float | None = self._value(statement, **values)
        return number

    def _values(self, statement: Statement, **values: object) -> list[Any]:
        return [value for (value,) in self._source.fetch(statement, values)]


def select_row(row_type: type[NamedTuple], table: TableClause) -> Statement:
    """Selects the table's columns that have the names of the row's fields."""
    return select(*(table.c[name] for name in row_type._fields))


def total(column: Expression) -> Expression:
    """Returns the sum as a float. It is 0 if there are no rows."""
    return cast(func.coalesce(func.sum(column), 0), Double)


def rounded(column: Expression, digits: int) -> Expression:
    # PostgreSQL rounds only its NUMERIC type to a number of digits.
    return cast(func.round(cast(column, Numeric), digits), Double).label(column.name)


def in_period(time: Expression) -> Expression:
    """Tests for a time from the parameter `since` up to, but not including, `until`."""
    return and_(time >= bindparam("since"), time < bindparam("until"))


def in_step(time: Expression) -> Expression:
    """Tests for a time later than the parameter `after`, up to and including `until`."""
    return and_(time > bindparam("after"), time <= bindparam("until"))


def equals_if_given(column: Expression, parameter: str) -> Expression:
    """Tests that a column equals a parameter. Every row passes if the parameter is None."""
    return column == func.coalesce(bindparam(parameter), column)


def without_index(column: Expression) -> Expression:
    """Returns a number column in a form that makes the database choose another, better index."""
    return column + 0


def joined(row_type: type[Row], parts: Iterable[Row]) -> Row:
    """Joins several results of `Query.columns`, one after another."""
    empty = [np.empty(0) for _ in row_type._fields]
    return row_type._make(np.concatenate(arrays) for arrays in zip(empty, *parts, strict=True))


def taken(columns: Row, rows: Mask | Floats) -> Row:
    """Returns some rows of a result of `Query.columns`, by a mask or by their indices."""
    return columns._make(array[rows] for array in columns)
