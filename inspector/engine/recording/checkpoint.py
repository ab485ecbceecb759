"""What an engine leaves for the next one. It is saved with the records that it follows from."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from inspector.config.station import Station
from inspector.domain.alarms import Alarm
from inspector.domain.coils import Coil
from inspector.domain.readings import Value
from inspector.engine.alarms.strip_rules import WindowState
from inspector.engine.booking.known_defects import KnownDefect
from inspector.engine.outputs.rejects import Reject
from inspector.engine.tracking.coils.ids import CoilIdState
from inspector.engine.tracking.coils.tracker import CoilMemory
from inspector.engine.tracking.motion.travel import StripKind, TravelState
from inspector.engine.tracking.positioning.frame_positioner import strip_kind
from inspector.engine.tracking.positioning.positioned import CameraProgress
from inspector.files import replace_file
from inspector.sessions.errors import StoreError
from inspector.sessions.folders import RECORDS
from inspector.sessions.writer import close_interrupted
from inspector.vision.health.reference import CameraReference

_POINTER = "last-session"
_NEXT_POINTER = "next-session"
_MAX_BREAK_S = 15 * 60  # After this, the coil on a live line is no longer the same one.


@dataclass(frozen=True)
class Checkpoint:
    """`running` is still true after a crash."""

    saved_at: float = 0.0
    serial: int = 0  # It rises with each checkpoint, also across restarts.
    running: bool = False
    station: str = ""
    settings_digest: str = ""
    alarms: tuple[Alarm, ...] = ()
    next_defect_id: int = 1
    entries: dict[str, tuple[Value, str]] = field(default_factory=dict)  # Value, and by whom.
    camera_references: dict[str, CameraReference] = field(default_factory=dict)
    travel: TravelState | None = None
    pending_rejects: tuple[Reject, ...] = ()
    # The rest holds only as long as the same strip is being booked.
    run_started_at: float = 0.0
    lanes: tuple[CameraProgress, ...] = ()
    coils: tuple[Coil, ...] = ()
    coil_memory: CoilMemory = field(default_factory=CoilMemory)
    coil_ids: CoilIdState = field(default_factory=CoilIdState)
    known_defects: dict[int, KnownDefect] = field(default_factory=dict)
    rule_windows: dict[str, WindowState] = field(default_factory=dict)

    def resumed(self, station: Station, now: float, *, trial: bool) -> "Checkpoint":
        """The part of it that an engine with these settings can go on from."""
        kind = strip_kind(station)
        is_real = kind is StripKind.REAL
        is_same_strip = now - self.saved_at < _MAX_BREAK_S or kind is StripKind.PLAYED
        is_open = self.running or (is_real and bool(self.coils))
        if is_open and is_same_strip and self.settings_digest == station.digest:
            return self
        fresh = Checkpoint(self.saved_at, self.serial, next_defect_id=self.next_defect_id)
        if trial:
            return fresh
        # A reject with no marker cannot be marked, and is reported as soon as the engine runs.
        lost_rejects = tuple(replace(reject, output="") for reject in self.pending_rejects)
        if self.station != station.name:
            alarms = tuple(
                replace(a, key=f"{self.station}/{a.key}", detail=f"From {self.station}: {a.detail}")
                for a in self.alarms
            )
            return replace(fresh, alarms=alarms, pending_rejects=lost_rejects)
        fresh = replace(
            fresh,
            alarms=self.alarms,
            entries=self.entries,
            camera_references=self.camera_references,
            pending_rejects=lost_rejects,
        )
        if not is_real or self.travel is None:
            return fresh
        memory = CoilMemory(finished=self.coil_memory.finished)
        return replace(
            fresh, travel=self.travel, pending_rejects=self.pending_rejects, coil_memory=memory
        )


@dataclass(frozen=True)
class _StateOfVersion020:
    """That version kept each reject as two runs, by the number of its output."""

    rejects: dict[int, list[tuple[float, float]]] = field(default_factory=dict)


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
        return _decoded(state) if state else Checkpoint()
    except (StoreError, msgspec.DecodeError, OSError):
        return None


def _decoded(state: bytes) -> Checkpoint:
    checkpoint = msgspec.json.decode(state, type=Checkpoint)
    older = msgspec.json.decode(state, type=_StateOfVersion020)
    rejects = list(checkpoint.pending_rejects)
    for start_m, end_m in sorted({run for runs in older.rejects.values() for run in runs}):
        coils = [coil for coil in checkpoint.coils if coil.start_run_m <= end_m]
        name = coils[-1].id if coils else "that ran last"
        position_m = max(start_m - coils[-1].start_run_m if coils else start_m, 0.0)
        rejects.append(Reject("", start_m, end_m, name, position_m, 0.0, start_m, start_m, 0.0))
    return replace(checkpoint, pending_rejects=tuple(rejects))
