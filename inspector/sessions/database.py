"""Opens a session's SQLite files, and brings older formats up to date."""

import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from inspector.domain.errors import InspectorError
from inspector.resources import RESOURCES

RECORDS = "session.db"
DISCARDED = "discarded"
PINNED = "pinned"
# Script n takes a file from format n to n + 1. A released script is never changed.
SESSION_FORMATS = ((RESOURCES / "session.sql").read_text("utf-8"),)


class DamagedError(InspectorError):
    pass


def pack_path(session: Path, pack: int) -> Path:
    return session / f"frames-{pack:04d}.bin"


def open_to_write(path: Path, formats: Sequence[str]) -> sqlite3.Connection:
    """Makes the file if there is none. Each step of a migration is whole or not at all."""
    database = sqlite3.connect(path, timeout=5, check_same_thread=False)
    try:
        for number in range(_format(database, path, formats), len(formats)):
            database.executescript(
                f"BEGIN IMMEDIATE; {formats[number]}; PRAGMA user_version = {number + 1}; COMMIT"
            )
    except BaseException:
        database.close()
        raise
    return database


def open_to_read(path: Path, formats: Sequence[str]) -> sqlite3.Connection:
    """Only an older format is written to, to migrate it."""
    with naming_damage(path):
        uri = f"{_uri(path)}?mode=ro"
        database = sqlite3.connect(uri, uri=True, timeout=5, check_same_thread=False)
        try:
            if not (found := _format(database, path, formats)):
                raise DamagedError(f"{path}: holds no records")
            if found < len(formats):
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


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise DamagedError(f"{path}: cannot be read: {error}") from error


def _uri(path: Path) -> str:
    """SQLite takes no host in a URI, so that of a Windows share goes in the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.resolve().as_uri())


def _format(database: sqlite3.Connection, path: Path, formats: Sequence[str]) -> int:
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found > len(formats):
        raise InspectorError(f"{path}: is in format {found}, from a later version; upgrade")
    return found
