"""Removes old sessions, by age and by free disk. Pinned ones stay."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.sessions.database import DISCARDED, PINNED
from inspector.sessions.session import Session, session_folders

_DAY_S = 86_400
_busy = threading.Lock()


def make_room(station: Station, now: float, current: Path) -> Iterator[str]:
    """Says what it removes. For space, whole frames go first, and the last day's records never."""
    if not _busy.acquire(blocking=False):
        return
    try:
        for marker in list(station.data_dir.glob(f"*/{DISCARDED}")):
            _discard(marker.parent)
        yield from _remove(station, _aged(station, now, _removable(station, current)))
    finally:
        _busy.release()


def _remove(station: Station, sessions: list[tuple[float, Path]]) -> Iterator[str]:
    policy = station.recording

    def is_short() -> bool:
        return shutil.disk_usage(station.data_dir).free < policy.min_free_gb * 1e9

    for age_s, folder in sessions:
        if age_s > policy.keep_days * _DAY_S and _discard(folder):
            yield f"Removed {folder.name}, which was over {policy.keep_days:g} days old"
    for _, folder in sessions:
        if (packs := list(folder.glob("frames-*.bin"))) and is_short():
            with suppress(OSError):
                for pack in packs:
                    pack.unlink()
                yield f"Removed the whole frames of {folder.name}, to free the disk"
    for age_s, folder in sessions:
        if _DAY_S < age_s <= policy.keep_days * _DAY_S and is_short() and _discard(folder):
            yield f"Removed {folder.name}, to free the disk"


def _aged(
    station: Station, now: float, sessions: list[tuple[float, Path]]
) -> list[tuple[float, Path]]:
    """A break between sessions counts for a day at most, so that a wrong date wipes nothing."""
    longest_s = _DAY_S + 3600 * station.recording.session_hours
    aged, age_s, later = [], 0.0, now
    for ended, folder in reversed(sessions):
        age_s += min(max(later - ended, 0), longest_s)
        later = min(later, ended)
        aged.append((age_s, folder))
    return aged[::-1]


def _removable(station: Station, current: Path) -> list[tuple[float, Path]]:
    """This station's own, oldest first. One that cannot be read is left for a person to look at."""
    found = []
    for folder in session_folders(station.data_dir):
        if folder != current and not (folder / PINNED).exists():
            with suppress(InspectorError), closing(Session(folder)) as session:
                if session.station.name == station.name:
                    found.append((session.last_time, folder))
    return sorted(found)


def _discard(folder: Path) -> bool:
    """The mark hides it, so that a window lets go of its files, as Windows needs."""
    marker = folder / DISCARDED
    with suppress(OSError):  # A full disk has no room even for that.
        marker.touch()
    try:
        for path in sorted(folder.iterdir(), key=lambda path: path == marker):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        folder.rmdir()
    except OSError:
        return marker.exists()
    return True
