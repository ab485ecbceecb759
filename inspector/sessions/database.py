"""Opens a session's SQLite files, and brings older formats up to date."""

import functools
import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from inspector.domain.errors import InspectorError
from inspector.resources import RESOURCES
from inspector.sessions.errors import DamagedError, StoreError, UnavailableError
from inspector.sessions.stored_forms.about import ENDED_KEY

# Script n takes a file from format n to n + 1. A released script is never changed.
SESSION_FORMATS = (
    (RESOURCES / "session.sql").read_text("utf-8"),
    "",  # Format 2 has the same tables. It stores codes where format 1 stores sentences.
)
NOTEBOOK_FORMATS = ((RESOURCES / "notebook.sql").read_text("utf-8"),)
_LOCK_TIMEOUT_S = 5


def open_to_write(path: Path, formats: Sequence[str]) -> sqlite3.Connection:
    """Opens a file, and makes it if there is none. Each step of a migration is one transaction."""
    database = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_S, check_same_thread=False)
    try:
        for number in range(_format_of(database, path, formats), len(formats)):
            database.executescript(
                f"BEGIN IMMEDIATE; {formats[number]}; PRAGMA user_version = {number + 1}; COMMIT"
            )
    except BaseException:
        database.close()
        raise
    return database


def open_to_read(path: Path, formats: Sequence[str]) -> sqlite3.Connection:
    """Opens a file read-only. If its tables are in an older format, it is migrated first."""
    with reading_errors(path):
        uri = f"{_uri(path)}?mode=ro"
        database = sqlite3.connect(uri, uri=True, timeout=_LOCK_TIMEOUT_S, check_same_thread=False)
        try:
            found = _format_of(database, path, formats)
            if found == 0:
                raise DamagedError(f"{path}: holds no records")
            if any(formats[found:]):
                open_to_write(path, formats).close()
        except BaseException:
            database.close()
            raise
    return database


def read_without_space(path: Path, query: str) -> list[Any]:
    """Reads a file that nobody is writing, without using any space on its disk.

    SQLite usually needs an index file to read the write-ahead log that a crash leaves.
    """
    has_log = path.with_name(f"{path.name}-wal").exists()
    no_locks = "win32-none" if sys.platform == "win32" else "unix-none"
    option = f"vfs={no_locks}" if has_log else "immutable=1"
    with closing(sqlite3.connect(f"{_uri(path)}?mode=ro&{option}", uri=True)) as database:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")  # The index is then kept in memory.
        return database.execute(query).fetchall()


@functools.cache
def insert_statement(verb: str, table: str, row_type: type[NamedTuple]) -> str:
    """Returns the SQL that adds a row. It names the columns, so their order does not matter."""
    columns = ", ".join(row_type._fields)
    marks = ", ".join("?" for _ in row_type._fields)
    return f"{verb} INTO {table} ({columns}) VALUES ({marks})"


def mark_ended(database: sqlite3.Connection, how: str) -> None:
    """Marks a session as ended, and makes it one file that read-only media can hold."""
    with database:
        database.execute("INSERT OR IGNORE INTO about (key, value) VALUES (?, ?)", (ENDED_KEY, how))
    database.execute("PRAGMA busy_timeout = 200")
    with suppress(sqlite3.OperationalError):  # A reader has it open. It is whole all the same.
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        database.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def reading_errors(path: Path) -> Iterator[None]:
    """Turns SQLite's errors into a `DamagedError` that names the file."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise DamagedError(f"{path}: cannot be read: {error}") from error


@contextmanager
def writing_errors() -> Iterator[None]:
    """Turns SQLite's errors into the store's own, which say whether to try again."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise UnavailableError(str(error)) from error
    except sqlite3.Error as error:
        # SQLite raises this very class for a damaged file, and subclasses for a refused record.
        if type(error) is sqlite3.DatabaseError:
            raise DamagedError(str(error)) from error
        raise StoreError(str(error)) from error


def _uri(path: Path) -> str:
    """Returns the file's URI. SQLite takes no host, so that of a Windows share goes in the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.resolve().as_uri())


def _format_of(database: sqlite3.Connection, path: Path, formats: Sequence[str]) -> int:
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found > len(formats):
        raise InspectorError(f"{path}: is in format {found}, from a later version; upgrade")
    return found
