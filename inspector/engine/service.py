"""Assembles the engine, and runs it until it is stopped."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

import cv2

from inspector.cameras.factory import open_source
from inspector.cameras.source import CameraError, Source
from inspector.config.cameras import FileSource
from inspector.config.changes import differences
from inspector.domain.errors import InspectorError
from inspector.domain.faults import Fault
from inspector.engine.acquisition import Acquisition
from inspector.engine.checkpoint import Checkpoint, last_session, recover
from inspector.engine.clock import Clock
from inspector.engine.desk import Desk
from inspector.engine.job import Job
from inspector.engine.locks import claim
from inspector.engine.pipeline import Pipeline
from inspector.engine.plant_watch import PlantWatch
from inspector.engine.recorder import Recorder
from inspector.engine.workers import Workers
from inspector.link.server import LinkServer
from inspector.plant.factory import connected
from inspector.sessions.model_choice import ModelChoice
from inspector.sessions.session import Session
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_TICK_S = 0.1


def run_engine(job: Job, stop: threading.Event) -> None:
    """An exception leaves the last saved state marked as running, as a crash does."""
    station = job.station
    cv2.setNumThreads(0)  # Its work here is too small to share out, and the cores are the model's.
    with claim(station.data_dir, "engine", wait_s=5), ExitStack() as stack:
        model = Model(ModelChoice(station).current(), station.device, threads=1)
        clock = Clock()
        found = recover(station.data_dir)
        before = (found or Checkpoint()).resumed(station, clock.time(), trial=job.file is None)
        pipeline = Pipeline(station, model, clock, before)
        sources = [_open(job, index, pipeline, before) for index in range(len(station.cameras))]
        _announce(pipeline, found, before)

        recorder = stack.enter_context(closing(Recorder(pipeline, clock)))
        recorder.start()
        stack.enter_context(
            closing(LinkServer(station.data_dir, Desk(pipeline, clock, stop).answer))
        )
        plant = PlantWatch(
            pipeline, stack.enter_context(connected(station, pipeline.line, pipeline.level)), clock
        )
        stack.enter_context(_publishing(pipeline))
        frames = stack.enter_context(
            closing(Acquisition(station.cameras, sources, pipeline.line, clock))
        )
        started_s = clock.uptime_s()
        with closing(Workers(frames, pipeline, model)) as workers:
            while clock.uptime_s() - started_s < (job.duration_s or math.inf):
                for camera, fault in frames.faults():
                    pipeline.camera_lost(camera, fault)
                plant.report()
                recorder.report()
                if workers.are_done():
                    pipeline.finish()
                    if not job.for_window:
                        break
                pipeline.tick()
                if stop.wait(_TICK_S):
                    break
        once = any(isinstance(c.source, FileSource) and not c.source.loop for c in station.cameras)
        pipeline.finish(cut_short=once and not frames.ended)
        pipeline.tick()
        _log_totals(pipeline, started_s)


def _open(job: Job, index: int, pipeline: Pipeline, before: Checkpoint) -> Source:
    camera = job.station.cameras[index]
    first = before.lanes[index].next_number if before.lanes else 0
    try:
        return open_source(camera, job.station.line.speed_m_per_min, pipeline.line, first)
    except CameraError as error:
        key = f"cameras[{index}].source{'.path' * isinstance(camera.source, FileSource)}"
        raise CameraError(f"{key}: {error}" if job.file else error) from error


@contextmanager
def _publishing(pipeline: Pipeline) -> Iterator[None]:
    done = threading.Event()

    def serve() -> None:
        if settings := pipeline.station.publish:
            from inspector.engine.publishing import publish

            publish(settings, pipeline, done)

    thread = threading.Thread(target=serve, name="publishing", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(1.0)


def _announce(pipeline: Pipeline, found: Checkpoint | None, before: Checkpoint) -> None:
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
    with pipeline.books() as ledger:
        if found is None:
            ledger.watch.report(Fault.STATE_LOST, "The last session is damaged.")
        elif found.running:
            ledger.watch.report(Fault.RESTARTED, "Inspection had stopped unexpectedly.")
        if found and any(found.rejects.values()) and not before.rejects:
            text = "The station stopped while rejected strip was on its way to the marker."
            ledger.watch.report(Fault.REJECTS_LOST, text)
    if (last := last_session(pipeline.station.data_dir)) is not None:
        with suppress(InspectorError), closing(Session(last)) as session:
            if changed := differences(session.station, pipeline.station):
                pipeline.note("", "Settings changed", "; ".join(changed))


def _log_totals(pipeline: Pipeline, started_s: float) -> None:
    with pipeline.books() as ledger:
        totals, alarms = ledger.meter.totals, ledger.watch.alarms.standing
    log.info(
        "Inspected %d frames (%.1f m%s) at %.1f frames/s, %.1f ms each. "
        "Not inspected: %.1f m. Unacknowledged alarms: %d.",
        totals.frames,
        totals.inspected_m,
        ", simulated" if pipeline.setup.simulated else "",
        totals.frames / max(totals.at_s - started_s, 1e-3),
        totals.inspect_ms or 0,
        totals.gap_m,
        sum(alarm.calls for alarm in alarms),
    )
