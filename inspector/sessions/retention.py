"""Removes old sessions, by age and by free disk. Pinned ones stay."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.sessions.database import PINNED
from inspector.sessions.session import Session, session_folders

_DAY_S = 86_400
_busy = threading.Lock()


def make_room(station: Station, now: float, current: Path) -> Iterator[str]:
    """Says what it removes. For space, whole frames go first, and the last day's records never."""
    if not _busy.acquire(blocking=False):
        return
    try:
        yield from _remove(station, now, _removable(station, current))
    finally:
        _busy.release()


def _remove(station: Station, now: float, sessions: list[tuple[float, Path]]) -> Iterator[str]:
    policy = station.recording

    def is_short() -> bool:
        return shutil.disk_usage(station.data_dir).free < policy.min_free_gb * 1e9

    for ended, folder in sessions:
        if now - ended > policy.keep_days * _DAY_S and _discard(folder):
            yield f"Removed {folder.name}, which was over {policy.keep_days:g} days old"
    for _, folder in sessions:
        if (packs := list(folder.glob("frames-*.bin"))) and is_short():
            with suppress(OSError):
                for pack in packs:
                    pack.unlink()
                yield f"Removed the whole frames of {folder.name}, to free the disk"
    for ended, folder in sessions:
        if now - ended > _DAY_S and folder.is_dir() and is_short() and _discard(folder):
            yield f"Removed {folder.name}, to free the disk"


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
    """Renamed first: Windows refuses that while it is open, and no half session is left to find."""
    try:
        doomed = folder.rename(folder.with_name(f".removing-{folder.name}"))
    except OSError:
        return False
    shutil.rmtree(doomed, ignore_errors=True)
    return True
