"""Finds the session that holds the newest state, and reads that state."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.stored_state import decode_state
from inspector.files import replace_file
from inspector.sessions.errors import StoreError
from inspector.sessions.folders import RECORDS
from inspector.sessions.writer import close_interrupted

_POINTER = "last-session"
_NEXT_POINTER = "next-session"


def point_at(session: Path) -> None:
    """Names the session that holds the newest state. Dates cannot: a clock may be set back."""
    replace_file(session.with_name(_POINTER), session.name.encode())
    session.with_name(_NEXT_POINTER).unlink(missing_ok=True)


def announce_next(session: Path) -> None:
    """Names a session before its first save, in case a kill comes before `point_at`."""
    replace_file(session.with_name(_NEXT_POINTER), session.name.encode())


def _follow_next_pointer(data_dir: Path) -> None:
    with suppress(StoreError, OSError):
        session = data_dir / (data_dir / _NEXT_POINTER).read_text("utf-8", "replace")
        if (session / RECORDS).is_file() and close_interrupted(session):
            point_at(session)


def last_session(data_dir: Path) -> Path | None:
    pointer = data_dir / _POINTER
    session = data_dir / pointer.read_text("utf-8", "replace") if pointer.is_file() else data_dir
    return session if os.path.isfile(session / RECORDS) else None  # noqa: PTH113 - It never raises.


def recover(data_dir: Path) -> Checkpoint | None:
    """Closes the last session if a crash left it open. None if its state cannot be read."""
    _follow_next_pointer(data_dir)
    try:
        session = last_session(data_dir)
        state = close_interrupted(session) if session else None
        return decode_state(state) if state else Checkpoint()
    except (StoreError, msgspec.DecodeError, OSError):
        return None
