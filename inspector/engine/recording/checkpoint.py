"""What an engine leaves for the next one. It is saved with the records that it follows from."""

from dataclasses import dataclass, field, replace

from inspector.config.station import Station
from inspector.domain.alarms import Alarm
from inspector.domain.coils import Coil
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.readings import Value
from inspector.engine.alarms.strip_rules import WindowState
from inspector.engine.booking.known_defects import KnownDefect
from inspector.engine.booking.weld_openings import Role, SavedOpening
from inspector.engine.outputs.rejects import Reject
from inspector.engine.tracking.coils.ids import CoilIdState
from inspector.engine.tracking.coils.tracker import CoilMemory
from inspector.engine.tracking.coils.welds import Weld
from inspector.engine.tracking.motion.travel import StripKind, TravelState
from inspector.engine.tracking.positioning.frame_positioner import strip_kind
from inspector.engine.tracking.positioning.positioned import CameraProgress
from inspector.vision.health.reference import CameraReference

_MAX_BREAK_S = 15 * 60  # After this, the coil on a live line is no longer the same one.


@dataclass(frozen=True)
class Checkpoint:
    """The engine's state at one moment. `running` is still true after a crash."""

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
    openings: tuple[SavedOpening, ...] = ()  # On a line with welds.
    # The rest holds only as long as the same strip is being booked.
    run_started_at: float = 0.0
    progress: tuple[CameraProgress, ...] = ()
    coils: tuple[Coil, ...] = ()
    coil_memory: CoilMemory = field(default_factory=CoilMemory)
    coil_ids: CoilIdState = field(default_factory=CoilIdState)
    known_defects: dict[int, KnownDefect] = field(default_factory=dict)
    rule_windows: dict[str, WindowState] = field(default_factory=dict)
    welds: tuple[Weld, ...] = ()

    def resumed(self, station: Station, now: float, *, trial: bool) -> "Checkpoint":
        """Returns the part of it that an engine with these settings can go on from."""
        kind = strip_kind(station)
        is_real = kind is StripKind.REAL
        is_same_strip = now - self.saved_at < _MAX_BREAK_S or kind is StripKind.PLAYED
        is_open = self.running or (is_real and bool(self.coils))
        # Format 1 has no travel, and only played files can be placed without it.
        can_be_placed = self.travel is not None or kind is StripKind.PLAYED
        if is_open and is_same_strip and can_be_placed and self.settings_digest == station.digest:
            return self
        fresh = Checkpoint(self.saved_at, self.serial, next_defect_id=self.next_defect_id)
        if trial:
            return fresh
        # An opening that was waiting for a weld has not raised its alarm yet.
        waiting = tuple(opening for opening in self.openings if opening.role is Role.WAITING)
        fresh = replace(fresh, openings=waiting)
        # A reject with no marker cannot be marked, and is reported as soon as the engine runs.
        lost_rejects = tuple(replace(reject, output="") for reject in self.pending_rejects)
        if self.station != station.name:
            alarms = tuple(_of_other_station(alarm, self.station) for alarm in self.alarms)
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


def _of_other_station(alarm: Alarm, station: str) -> Alarm:
    detail = Message.of(Code.FROM_STATION, station=station, detail=alarm.detail_message)
    return replace(alarm, key=f"{station}/{alarm.key}", detail_message=detail)
