"""The stored form of a checkpoint.

The small state classes that it names are part of the stored format too. A test pins their fields.
"""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from inspector.domain.readings import Value
from inspector.engine.alarms.strip_rules import WindowState
from inspector.engine.booking.known_defects import KnownDefect
from inspector.engine.booking.weld_openings import SavedOpening
from inspector.engine.outputs.rejects import Reject
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.tracking.coils.boundaries import Boundary, HeldStretch
from inspector.engine.tracking.coils.ids import CoilIdState
from inspector.engine.tracking.coils.tracker import CoilMemory
from inspector.engine.tracking.coils.welds import Weld
from inspector.engine.tracking.motion.travel import TravelState
from inspector.engine.tracking.positioning.positioned import CameraProgress
from inspector.sessions.stored_forms.alarms import AlarmForm, alarm_from_form, alarm_to_form
from inspector.sessions.stored_forms.coils import CoilForm, coil_from_form, coil_to_form
from inspector.vision.health.reference import CameraReference


class StateForm(Struct, frozen=True, kw_only=True):
    """The keys with a default are absent in format 1."""

    saved_at: float
    running: bool
    station: str
    settings_digest: str
    alarms: tuple[AlarmForm, ...]
    next_defect_id: int
    entries: dict[str, tuple[Value, str]]
    lanes: tuple[CameraProgress, ...]
    coils: tuple[CoilForm, ...]
    serial: int = 0
    run_started_at: float = 0.0
    camera_references: dict[str, CameraReference] = {}
    travel: TravelState | None = None
    pending_rejects: tuple[Reject, ...] = ()
    boundaries: dict[int, Boundary] = {}
    held_stretches: tuple[HeldStretch, ...] = ()
    finished_coils: tuple[CoilForm, ...] = ()
    plant_names_coils: bool = False
    coil_ids: CoilIdState = field(default_factory=CoilIdState)
    known_defects: dict[int, KnownDefect] = {}
    rule_windows: dict[str, WindowState] = {}
    welds: tuple[Weld, ...] = ()
    openings: tuple[SavedOpening, ...] = ()
    # Only format 1 has this. It kept each reject as two runs, by the number of its output.
    rejects: dict[int, list[tuple[float, float]]] = {}


def encode_state(state: Checkpoint) -> bytes:
    return msgspec.json.encode(state_to_form(state))


def decode_state(stored: bytes) -> Checkpoint:
    return state_from_form(msgspec.json.decode(stored, type=StateForm))


def state_to_form(state: Checkpoint) -> StateForm:
    memory = state.coil_memory
    return StateForm(
        saved_at=state.saved_at,
        running=state.running,
        station=state.station,
        settings_digest=state.settings_digest,
        alarms=tuple(map(alarm_to_form, state.alarms)),
        next_defect_id=state.next_defect_id,
        entries=state.entries,
        lanes=state.progress,
        coils=tuple(map(coil_to_form, state.coils)),
        serial=state.serial,
        run_started_at=state.run_started_at,
        camera_references=state.camera_references,
        travel=state.travel,
        pending_rejects=state.pending_rejects,
        boundaries=memory.boundaries,
        held_stretches=memory.held_stretches,
        finished_coils=tuple(map(coil_to_form, memory.finished)),
        plant_names_coils=memory.plant_names_coils,
        coil_ids=state.coil_ids,
        known_defects=state.known_defects,
        rule_windows=state.rule_windows,
        welds=state.welds,
        openings=state.openings,
    )


def state_from_form(form: StateForm) -> Checkpoint:
    memory = CoilMemory(
        boundaries=form.boundaries,
        held_stretches=form.held_stretches,
        finished=tuple(map(coil_from_form, form.finished_coils)),
        plant_names_coils=form.plant_names_coils,
    )
    return Checkpoint(
        saved_at=form.saved_at,
        serial=form.serial,
        running=form.running,
        station=form.station,
        settings_digest=form.settings_digest,
        alarms=tuple(map(alarm_from_form, form.alarms)),
        next_defect_id=form.next_defect_id,
        entries=form.entries,
        camera_references=form.camera_references,
        travel=form.travel,
        pending_rejects=(*form.pending_rejects, *_rejects_of_format_1(form)),
        run_started_at=form.run_started_at,
        progress=form.lanes,
        coils=tuple(map(coil_from_form, form.coils)),
        coil_memory=memory,
        coil_ids=form.coil_ids,
        known_defects=form.known_defects,
        rule_windows=form.rule_windows,
        welds=form.welds,
        openings=form.openings,
    )


def _rejects_of_format_1(form: StateForm) -> Iterator[Reject]:
    """Yields rejects with no marker. Their place on the line is lost, so they are reported."""
    for start_m, end_m in sorted({run for runs in form.rejects.values() for run in runs}):
        coils = [coil for coil in form.coils if coil.start_run_m <= end_m]
        head_m = coils[-1].start_run_m if coils else 0.0
        yield Reject(
            output="",
            start_m=start_m,
            end_m=end_m,
            coil_id=coils[-1].id if coils else "that ran last",
            position_m=max(start_m - head_m, 0.0),
            error_m=0.0,
            needed_from_m=start_m,
            marked_to_m=start_m,
            queued_at=0.0,
        )
