"""What an engine leaves for the next one. It is saved with the records that it follows from."""

import os
import sqlite3
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from inspector.config.station import Station
from inspector.domain.alarms import Alarm
from inspector.domain.coils import Coil
from inspector.domain.readings import Value
from inspector.files import replace_file
from inspector.sessions.database import RECORDS
from inspector.sessions.writer import close_interrupted

_POINTER = "last-session"
_BEFORE_SESSIONS = "engine-state.json"  # Where version 0.1 kept its alarms.
_LONGEST_BREAK_S = 15 * 60  # After this, the coil on a live line is no longer the same one.


@dataclass(frozen=True)
class LaneState:
    """How far one camera's strip has been booked."""

    next_number: int = 0
    end_m: float = 0.0
    frame_m: float = 0.0


@dataclass(frozen=True)
class Checkpoint:
    """`running` is still true after a crash, and the next engine then carries on from here."""

    saved_at: float = 0.0
    running: bool = False
    station: str = ""
    settings_digest: str = ""
    alarms: tuple[Alarm, ...] = ()
    next_defect_id: int = 1
    entries: dict[str, tuple[Value, str]] = field(default_factory=dict)  # Value, and by whom.
    coils: tuple[Coil, ...] = ()
    lanes: tuple[LaneState, ...] = ()
    travel_m: float = 0.0
    m_per_s: float = 0.0
    offset_m: float | None = None
    rejects: dict[int, list[tuple[float, float]]] = field(default_factory=dict)

    def resumed(self, station: Station, now: float, *, trial: bool) -> "Checkpoint":
        """After a crash, all of it. Otherwise the alarms and entries, unless it is a trial."""
        missed_s = max(now - self.saved_at, 0)
        same_coil = missed_s < _LONGEST_BREAK_S or station.cameras[0].is_played
        if self.running and same_coil and self.settings_digest == station.digest:
            return replace(self, travel_m=self.travel_m + missed_s * self.m_per_s)
        if trial:
            return Checkpoint(next_defect_id=self.next_defect_id)
        if self.station == station.name:
            return Checkpoint(
                alarms=self.alarms, entries=self.entries, next_defect_id=self.next_defect_id
            )
        alarms = tuple(
            replace(a, key=f"{self.station}/{a.key}", detail=f"From {self.station}: {a.detail}")
            for a in self.alarms
        )
        return Checkpoint(alarms=alarms, next_defect_id=self.next_defect_id)


def point_at(session: Path) -> None:
    """Names the session that holds the newest state. Dates cannot: a clock may be set back."""
    replace_file(session.with_name(_POINTER), session.name.encode())
    session.with_name(_BEFORE_SESSIONS).unlink(missing_ok=True)


def last_session(data_dir: Path) -> Path | None:
    pointer = data_dir / _POINTER
    session = data_dir / pointer.read_text("utf-8", "replace") if pointer.is_file() else data_dir
    return session if os.path.isfile(session / RECORDS) else None  # noqa: PTH113 - It never raises.


def recover(data_dir: Path) -> Checkpoint | None:
    """Closes the last session if a crash left it open. None if its state cannot be read."""
    older = data_dir / _BEFORE_SESSIONS
    try:
        if session := last_session(data_dir):
            state = close_interrupted(session)
            return msgspec.json.decode(state, type=Checkpoint) if state else Checkpoint()
        if older.is_file():
            return replace(
                msgspec.json.decode(older.read_bytes(), type=Checkpoint), settings_digest=""
            )
    except (sqlite3.Error, msgspec.DecodeError, OSError):
        return None
    return Checkpoint()
