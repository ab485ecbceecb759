"""Makes the pipeline of a new engine, from what the last engine has left."""

import logging
from contextlib import closing, suppress
from dataclasses import replace
from itertools import pairwise

from pydantic import ValidationError

from inspector.config.changes import differences
from inspector.config.station import Station
from inspector.domain.alarms import Alarm, Evidence
from inspector.domain.coils import Coil
from inspector.domain.errors import InspectorError
from inspector.domain.faults import Fault
from inspector.engine.booking.booker import Booker
from inspector.engine.clock import Clock
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.checkpoint import Checkpoint, last_session, recover
from inspector.engine.recording.crash_note import CrashNote, read_crash_note
from inspector.engine.recording.record_queue import NOT_RECORDED
from inspector.sessions.records import CoilResult, Gap
from inspector.sessions.session import Session
from inspector.verdicts import judge
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_RECORDS_LOST = "Some of its records were lost when the engine stopped"


def resume_pipeline(station: Station, model: Model, clock: Clock, *, trial: bool) -> Pipeline:
    """A `trial` is a run with no station file. It takes nothing over, unless it has crashed."""
    recovered = recover(station.data_dir)
    saved = recovered or Checkpoint()
    note = read_crash_note(station.data_dir)
    gaps: list[Gap] = []
    if note and note.state.serial > saved.serial:
        note, gaps = _with_lost_records(note, saved, station)
    else:
        note = None
    last = note.state if note else saved
    pipeline = Pipeline(station, model, clock, last.resumed(station, clock.time(), trial=trial))
    with pipeline.books() as ledger:
        if note and note.state.station == station.name:
            _record_again(ledger, note, saved, gaps, station)
        if recovered is None:
            ledger.watch.report(Fault.STATE_LOST, "The last session is damaged.")
        if last.running:
            ledger.watch.report(Fault.RESTARTED, "Inspection had stopped unexpectedly.")
    return pipeline


def log_start(pipeline: Pipeline) -> None:
    setup = pipeline.setup
    sources = " and ".join(dict.fromkeys(camera.description for camera in pipeline.station.cameras))
    log.info(
        "%s: inspecting %s with model %s on %s%s",
        setup.station,
        f"SIMULATED strip ({sources})" if setup.simulated else sources,
        setup.model.name,
        setup.provider,
        setup.no_gpu_reason and f" ({setup.no_gpu_reason})",
    )
    for notice in setup.notices:
        log.warning(notice)
    if (last := last_session(pipeline.station.data_dir)) is not None:
        with suppress(InspectorError, ValidationError), closing(Session(last)) as session:
            before = Station.model_validate_json(session.station_keys())
            if changed := differences(before, pipeline.station):
                pipeline.note("", "Settings changed", "; ".join(changed))


def _with_lost_records(
    note: CrashNote, saved: Checkpoint, station: Station
) -> tuple[CrashNote, list[Gap]]:
    """Strip inspected after the last save has no record. It is a gap, and holds its coil."""
    state = note.state
    finished = {j.coil.key: j.coil for serial, j in note.essentials.coils if serial > saved.serial}
    coils = sorted({**finished, **{coil.key: coil for coil in state.coils}}.items())
    same_run = saved.run_started_at == state.run_started_at and bool(saved.lanes)
    gaps = []
    for camera, lane in enumerate(state.lanes):
        saved_m = saved.lanes[camera].end_m if same_run else -float("inf")
        for (_, coil), (_, following) in pairwise([*coils, (0, Coil("", start_run_m=lane.end_m))]):
            start_m = max(saved_m, coil.start_run_m)
            length_m = min(lane.end_m, following.start_run_m) - start_m
            if length_m > 1e-6 and coil.started_at >= state.run_started_at:
                position_m = start_m - coil.start_run_m
                place = (coil.key, position_m, start_m, length_m)
                gaps.append(Gap(state.saved_at, camera, *place, NOT_RECORDED))
    lost = {gap.coil for gap in gaps}

    def doubted(coil: Coil) -> Coil:
        return coil.doubted([_RECORDS_LOST], state.saved_at) if coil.key in lost else coil

    verdicts = []
    for serial, judged in note.essentials.coils:
        coil = doubted(judged.coil)
        verdicts.append(
            (serial, CoilResult(coil, judge(coil, station)) if coil.key in lost else judged)
        )
    state = replace(state, coils=tuple(map(doubted, state.coils)))
    return CrashNote(state, replace(note.essentials, coils=verdicts)), gaps


def _record_again(
    ledger: Booker, note: CrashNote, saved: Checkpoint, gaps: list[Gap], station: Station
) -> None:
    """Puts into the new session what the last one did not get."""
    essentials = note.essentials
    defects = [found for _, found in essentials.defects if found.defect.id >= saved.next_defect_id]
    ids = {found.defect.id for found in defects}

    def with_evidence_here(alarm: Alarm) -> Alarm:
        evidence = (
            Evidence(ledger.session, e.defect) if e.defect in ids else e for e in alarm.evidence
        )
        return replace(alarm, evidence=tuple(evidence))

    ledger.watch.alarms.rewrite(with_evidence_here)
    for found in defects:
        ledger.record(found)
    for gap in gaps if note.state.settings_digest == station.digest else ():
        ledger.journal.add(gap)
    for coil in note.state.coils if note.state.running else ():
        if coil.length_m:
            ledger.journal.add(CoilResult(coil, judge(coil, station)))
    for serial, judged in essentials.coils:
        if serial > saved.serial:
            ledger.record(judged)
    for serial, event in essentials.alarms:
        if serial > saved.serial:
            ledger.journal.add(replace(event, alarm=with_evidence_here(event.alarm)))
            ledger.unsaved.add(event)
