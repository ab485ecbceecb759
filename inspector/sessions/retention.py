"""Removes sessions that are too old, and images when the disk is short of space.

Lack of space never removes a record. Pinned sessions lose nothing.
"""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.files import free_bytes
from inspector.sessions.database import SESSION_FORMATS, open_to_write
from inspector.sessions.disk_space import Shortage, shortage_of
from inspector.sessions.folders import DISCARDED, PACK_PATTERN, PINNED, RECORDS, session_folders
from inspector.sessions.session import Session

_DAY_S = 86_400
_busy = threading.Lock()


def make_room(station: Station, now: float, current: Path | None) -> Iterator[Message]:
    """Runs retention, and yields a sentence for each removal.

    `current` is the session with the engine's state.
    """
    if not _busy.acquire(blocking=False):
        return
    try:
        for marker in list(station.data_dir.glob(f"*/{DISCARDED}")):
            _discard(marker.parent)
        keep_days = station.recording.keep_days
        kept = []
        for age_s, folder in _aged(station, now, _removable(station, current)):
            if age_s <= keep_days * _DAY_S:
                kept.append((age_s, folder))
            elif _discard(folder):
                yield Message.of(Code.OLD_SESSION_REMOVED, session=folder.name, days=keep_days)
        yield from _remove_images(station, kept, current)
    finally:
        _busy.release()


def _remove_images(
    station: Station, sessions: list[tuple[float, Path]], current: Path | None
) -> Iterator[Message]:
    """Removes images, oldest first, until there is enough space."""

    def shortage(*, was_short: bool = True) -> Shortage:
        return shortage_of(free_bytes(station.data_dir), station.recording, was_short=was_short)

    if not shortage(was_short=False):
        return
    for _, folder in sessions:
        if shortage() and _remove_frames(folder):
            yield Message.of(Code.FRAMES_REMOVED, session=folder.name)
    for age_s, folder in sessions:
        # The last day's close-ups are needed to decide on held coils.
        if age_s > _DAY_S and shortage() and _remove_close_ups(folder):
            yield Message.of(Code.CLOSE_UPS_REMOVED, session=folder.name)
    if current is None or (current / PINNED).exists():
        return
    if shortage() is Shortage.CRITICAL and _remove_frames(current):
        yield Message.of(Code.FRAMES_REMOVED, session=current.name)


def _remove_frames(folder: Path) -> bool:
    packs = list(folder.glob(PACK_PATTERN))
    try:
        for pack in packs:
            pack.unlink()
    except OSError:
        return False
    return bool(packs)


def _remove_close_ups(folder: Path) -> bool:
    """Removes the close-ups of defects that are not critical, and makes the file smaller."""
    path = folder / RECORDS
    try:
        if free_bytes(folder) < 2 * path.stat().st_size:
            return False  # SQLite needs this much room to write the file again.
        with closing(open_to_write(path, SESSION_FORMATS)) as database:
            with database:
                removed = database.execute(
                    "DELETE FROM close_ups WHERE defect NOT IN "
                    "(SELECT id FROM defects WHERE critical)"
                ).rowcount
            if removed:
                database.execute("VACUUM")
    except (sqlite3.Error, OSError):
        return False
    return removed > 0


def _aged(
    station: Station, now: float, sessions: list[tuple[float, Path]]
) -> list[tuple[float, Path]]:
    """Returns each session's age in seconds, with its folder, oldest first.

    A break between sessions counts for a day at most, so that a wrong date removes nothing.
    """
    longest_s = _DAY_S + 3600 * station.recording.session_hours
    aged = []
    age_s = 0.0
    later = now
    for ended, folder in reversed(sessions):
        age_s += min(max(later - ended, 0), longest_s)
        later = min(later, ended)
        aged.append((age_s, folder))
    return aged[::-1]


def _removable(station: Station, current: Path | None) -> list[tuple[float, Path]]:
    """Returns the end time and folder of each session that may be removed, oldest first.

    A session that cannot be read is left for a person to look at.
    """
    found = []
    for folder in session_folders(station.data_dir):
        if folder != current and not (folder / PINNED).exists():
            with suppress(InspectorError), closing(Session(folder)) as session:
                if session.settings.name == station.name:
                    found.append((session.last_time, folder))
    return sorted(found)


def _discard(folder: Path) -> bool:
    """Removes a session, and returns whether it is gone or at least hidden.

    Windows cannot remove open files. The marker hides the session, so that a window closes them.
    """
    marker = folder / DISCARDED
    with suppress(OSError):  # A full disk has no room even for the marker.
        marker.touch()
    try:
        for path in sorted(folder.iterdir(), key=lambda path: path == marker):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        folder.rmdir()
    except OSError:
        return marker.exists()
    return True
