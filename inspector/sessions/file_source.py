"""Runs queries on an SQLite file, which is open only while it is in use or was recently."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy.dialects import sqlite

from inspector.sessions.database import open_to_read, reading_errors
from inspector.sessions.queries.query import Statement

# It holds for the whole process. A connection takes up to three file handles.
MAX_IDLE_CONNECTIONS = 32
_MAX_COMPILED_STATEMENTS = 512

_DIALECT = sqlite.dialect(paramstyle="named")
# A flag is then tested as `critical`, and not as `critical = 1`, which its index would not serve.
_DIALECT.supports_native_boolean = True

# The connection that was used longest ago is first. It does not keep its source alive.
_idle: WeakKeyDictionary["FileSource", sqlite3.Connection] = WeakKeyDictionary()
_idle_lock = threading.Lock()


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, object]


class FileSource:
    """A `RowSource` that reads one file. Any thread may use it.

    It has no SQLAlchemy engine, because each engine would compile every statement again.
    """

    def __init__(self, path: Path, formats: Sequence[str]) -> None:
        self._path = path
        self._formats = formats

    def fetch(self, statement: Statement, values: Mapping[str, object]) -> list[Any]:
        sql, constants = _compiled(statement)
        connection = self._take()
        try:
            with reading_errors(self._path):
                return connection.execute(sql, {**constants, **values}).fetchall()
        finally:
            self._put_back(connection)

    def stream(self, statement: Statement, values: Mapping[str, object]) -> Iterator[Any]:
        sql, constants = _compiled(statement)
        connection = self._take()
        try:
            with reading_errors(self._path), closing(connection.cursor()) as cursor:
                yield from cursor.execute(sql, {**constants, **values})
        finally:
            self._put_back(connection)

    def close(self) -> None:
        """Closes the file. A later query opens it again."""
        with _idle_lock:
            connection = _idle.pop(self, None)
        if connection is not None:
            connection.close()

    def _take(self) -> sqlite3.Connection:
        with _idle_lock:
            connection = _idle.pop(self, None)
        return connection or open_to_read(self._path, self._formats)

    def _put_back(self, connection: sqlite3.Connection) -> None:
        surplus = None
        with _idle_lock:
            if self in _idle:  # Two queries ran at the same time.
                surplus = connection
            else:
                _idle[self] = connection
                if len(_idle) > MAX_IDLE_CONNECTIONS:
                    surplus = _idle.pop(next(iter(_idle)))
        if surplus is not None:
            surplus.close()


@lru_cache(_MAX_COMPILED_STATEMENTS)
def _compiled(statement: Statement) -> _Compiled:
    compiled = statement.compile(dialect=_DIALECT)
    # A named parameter has no value yet. It is left out, so that forgetting it is an error.
    constants = {name: value for name, value in compiled.params.items() if value is not None}
    return _Compiled(str(compiled), constants)
