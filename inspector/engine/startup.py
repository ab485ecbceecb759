"""Makes the pipeline of a new engine, from what the last engine has left."""

import logging
import math
from collections.abc import Container
from contextlib import closing
from dataclasses import replace

from pydantic import ValidationError

from inspector.config.changes import differences
from inspector.config.quality import Product
from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.errors import InspectorError
from inspector.domain.faults import Fault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.alarms.monitor import with_evidence_in
from inspector.engine.booking.weld_openings import Role
from inspector.engine.clock import Clock
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.crash_note import CrashNote, read_crash_note
from inspector.engine.recording.recovery import last_session, recover
from inspector.engine.tracking.coils.totals import TINY_M
from inspector.sessions.records import CoilResult, Gap
from inspector.sessions.session import Session
from inspector.verdicts import judge
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_OLD_COVERAGE_PERCENT = 98.0  # The default `min_coverage_percent` of version 0.2.0.


def resume_pipeline(station: Station, model: Model, clock: Clock, *, trial: bool) -> Pipeline:
    """Makes the pipeline. A `trial` has no station file, and resumes only after a crash."""
    recovered = recover(station.data_dir)
    saved = recovered or Checkpoint()
    note = read_crash_note(station.data_dir)
    gaps: list[Gap] = []
    if note and note.state.serial > saved.serial:
        gaps = _gaps_since_save(note, saved)
        note = _with_coils_held(note, {gap.coil_key for gap in gaps}, station)
    else:
        note = None
    last = note.state if note else saved
    before = _last_settings(station)
    if before and _is_unchanged_since_format_1(last, before, station):
        last = replace(last, settings_digest=station.digest)
    pipeline = Pipeline(station, model, clock, last.resumed(station, clock.time(), trial=trial))
    if note and note.state.station == station.name:
        _record_again(pipeline, note, saved, gaps)
    if before and (changes := differences(before, station)):
        pipeline.records.log_action("", Code.SETTINGS_CHANGED, Message.of_text("; ".join(changes)))
    if recovered is None:
        pipeline.alarms.report_fault(Fault.STATE_LOST, Message(Code.LAST_SESSION_DAMAGED))
    if last.running:
        pipeline.alarms.report_fault(Fault.RESTARTED, Message(Code.STOPPED_UNEXPECTEDLY))
    return pipeline


def log_start(pipeline: Pipeline) -> None:
    info = pipeline.info
    sources = " and ".join(dict.fromkeys(camera.description for camera in pipeline.station.cameras))
    log.info(
        "%s: inspecting %s with model %s on %s%s",
        info.station,
        f"SIMULATED strip ({sources})" if info.simulated else sources,
        info.model.name,
        info.provider,
        f" ({info.no_gpu_reason})" if info.no_gpu_reason else "",
    )
    for notice in info.notices:
        log.warning(notice)


def _is_unchanged_since_format_1(state: Checkpoint, before: Station, station: Station) -> bool:
    """Version 0.2.0 had fewer keys and another default coverage, so its digest never matches."""
    if state.travel is not None:
        return False
    products = dict(before.quality.products)
    default_percent = Product().min_coverage_percent
    for name, product in station.quality.products.items():
        had_default = (
            name in products and products[name].min_coverage_percent == _OLD_COVERAGE_PERCENT
        )
        if had_default and product.min_coverage_percent == default_percent:
            products[name] = products[name].model_copy(
                update={"min_coverage_percent": default_percent}
            )
    quality = before.quality.model_copy(update={"products": products})
    return not differences(before.model_copy(update={"quality": quality}), station)


def _last_settings(station: Station) -> Station | None:
    """Returns the settings of the last session, or None if they are not known."""
    folder = last_session(station.data_dir)
    if folder is None:
        return None
    try:
        with closing(Session(folder)) as session:
            return Station.model_validate_json(session.station_keys())
    except (InspectorError, ValidationError):
        return None


def _gaps_since_save(note: CrashNote, saved: Checkpoint) -> list[Gap]:
    """Returns the strip that was inspected after the last save, and so has no record."""
    state = note.state
    coils = {
        result.coil.key: result.coil
        for serial, result in note.essentials.coils
        if serial > saved.serial
    }
    coils.update({coil.key: coil for coil in state.coils})
    in_order = [coils[key] for key in sorted(coils)]
    ends_m = [*(coil.start_run_m for coil in in_order[1:]), math.inf]
    is_same_run = saved.run_started_at == state.run_started_at and bool(saved.progress)
    gaps = []
    for camera, progress in enumerate(state.progress):
        saved_m = saved.progress[camera].end_m if is_same_run else -math.inf
        for coil, end_m in zip(in_order, ends_m, strict=False):
            start_m = max(saved_m, coil.start_run_m)
            length_m = min(progress.end_m, end_m) - start_m
            if length_m > TINY_M and coil.started_at >= state.run_started_at:
                gap = Gap(
                    time=state.saved_at,
                    camera=camera,
                    coil_key=coil.key,
                    position_m=start_m - coil.start_run_m,
                    run_m=start_m,
                    length_m=length_m,
                    cause=Code.NOT_RECORDED,
                )
                gaps.append(gap)
    return gaps


def _with_coils_held(note: CrashNote, keys: Container[int], station: Station) -> CrashNote:
    """Holds the coils with these keys, because some of their records are lost."""

    def held(coil: Coil) -> Coil:
        return coil.held_for([Code.RECORDS_LOST], note.state.saved_at) if coil.key in keys else coil

    results = []
    for serial, result in note.essentials.coils:
        coil = held(result.coil)
        judgement = judge(coil, station) if coil.key in keys else result.judgement
        results.append((serial, CoilResult(coil, judgement)))
    state = replace(note.state, coils=tuple(map(held, note.state.coils)))
    return CrashNote(state, replace(note.essentials, coils=results))


def _record_again(pipeline: Pipeline, note: CrashNote, saved: Checkpoint, gaps: list[Gap]) -> None:
    """Puts into the new session what the last one did not get."""
    station = pipeline.station
    records = pipeline.records
    session = pipeline.status().session
    undecided_ids = {each.defect.id for each in saved.openings if each.role is not Role.DEFECT}
    defects = [
        record
        for _, record in note.essentials.defects
        if record.defect.id >= saved.next_defect_id or record.defect.id in undecided_ids
    ]
    defect_ids = {record.defect.id for record in defects}
    pipeline.alarms.move_evidence(defect_ids, session)
    for record in defects:
        records.add(record)
    if note.state.settings_digest == station.digest:
        for gap in gaps:
            records.add(gap)
    if note.state.running:
        coils = (coil for coil in note.state.coils if coil.length_m)
        records.add_open_coils(CoilResult(coil, judge(coil, station)) for coil in coils)
    for serial, result in note.essentials.coils:
        if serial > saved.serial:
            records.add(result)
    for serial, event in note.essentials.alarms:
        if serial > saved.serial:
            records.add(replace(event, alarm=with_evidence_in(event.alarm, defect_ids, session)))
