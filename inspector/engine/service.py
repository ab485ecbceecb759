"""Assembles the engine, and runs it until it is stopped."""

import logging
import math
import queue
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path

import cv2

from inspector.cameras.factory import open_source
from inspector.cameras.source import CameraError
from inspector.engine.acquisition import Acquisition
from inspector.engine.checkpoint import Checkpoint
from inspector.engine.clock import Clock
from inspector.engine.job import Job
from inspector.engine.ledger import GapCause
from inspector.engine.locks import claim
from inspector.engine.pipeline import Pipeline
from inspector.link.messages import Request, Update
from inspector.link.server import LinkServer
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_SAVE_EVERY_S = 1.0


def run_engine(job: Job, stop: threading.Event) -> None:
    station = job.station
    cv2.setNumThreads(0)  # Its work here is too small to share out, and the cores are the model's.
    with claim(station.data_dir, "engine", wait_s=5), ExitStack() as stack:
        model = Model(station.model_name, station.device)
        clock = Clock()
        found = Checkpoint.load(station.data_dir)
        before = _to_resume(found or Checkpoint(), job)
        pipeline = Pipeline(station, model, clock, before)
        missed_s = max(clock.time() - before.saved_at, 0) if before.running else 0
        try:
            source = open_source(station, before.next_frame, missed_s)
        except CameraError as error:
            raise CameraError(f"cameras[0].source.path: {error}" if job.file else error) from error
        _log_setup(pipeline)
        if found is None:
            pipeline.report("state", "Earlier alarms lost", "The saved state is damaged.")
        elif found.running:
            restart = GapCause.RESTART
            pipeline.report(
                restart.alarm_key, restart.value, "Inspection had stopped unexpectedly."
            )

        def answer(request: Request) -> Update:
            if request.stop:
                stop.set()
            return pipeline.answer(request)

        stack.enter_context(_saving(pipeline, station.data_dir))
        stack.enter_context(closing(LinkServer(station.data_dir, answer)))
        frames = stack.enter_context(closing(Acquisition(source)))
        _inspect(job, frames, pipeline, clock, stop)


def _inspect(
    job: Job, frames: Acquisition, pipeline: Pipeline, clock: Clock, stop: threading.Event
) -> None:
    started_s = clock.uptime_s()
    while not stop.is_set() and clock.uptime_s() - started_s < (job.duration_s or math.inf):
        if frame := frames.next(0.1):
            pipeline.step(frame)
        elif frames.ended:
            pipeline.finish()
            if not job.outlive_source:
                break
        elif fault := frames.fault:
            pipeline.camera_lost(f"{job.station.camera.name}: {fault}")
        pipeline.tick()
    _log_totals(pipeline, pipeline.totals.at_s - started_s)


def _to_resume(saved: Checkpoint, job: Job) -> Checkpoint:
    """After a crash, all of it. After an orderly stop or with new settings, only the alarms."""
    if saved.running and saved.settings_digest == job.station.digest:
        return saved
    alarms = saved.alarms if job.file else ()  # Each trial is a fresh start.
    if saved.station != job.station.name:
        alarms = tuple(
            replace(a, key=f"{saved.station}/{a.key}", detail=f"From {saved.station}: {a.detail}")
            for a in alarms
        )
    return Checkpoint(alarms=alarms)


@contextmanager
def _saving(pipeline: Pipeline, data_dir: Path) -> Iterator[None]:
    """Saves on a thread of its own, so that a slow or full disk holds nothing up."""
    done = threading.Event()

    def save(checkpoint: Checkpoint) -> None:
        fault = None
        try:
            checkpoint.save(data_dir)
        except OSError as error:
            fault = f"{data_dir}: {error.strerror}. Alarms would not survive a restart."
        pipeline.report_condition("disk", "Cannot save", fault)

    def keep_saving() -> None:
        last = Checkpoint()
        while not done.wait(0.05):
            now = pipeline.checkpoint(running=True)
            if now.alarms != last.alarms or abs(now.saved_at - last.saved_at) >= _SAVE_EVERY_S:
                save(last := now)

    thread = threading.Thread(target=keep_saving, name="checkpoint", daemon=True)
    thread.start()
    orderly = False
    try:
        yield
        orderly = True
    finally:
        done.set()
        thread.join()
        save(pipeline.checkpoint(running=not orderly))


@contextmanager
def logging_aside() -> Iterator[None]:
    """Writes the log from a thread, so that a full pipe or a paused console holds nothing up."""
    root = logging.getLogger()
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    handlers, root.handlers = root.handlers, [QueueHandler(records)]
    listener = QueueListener(records, *handlers)
    listener.start()
    try:
        yield
    finally:
        listener.stop()
        root.handlers = handlers


def _log_setup(pipeline: Pipeline) -> None:
    setup = pipeline.setup
    why = f" ({setup.no_gpu_reason})" if setup.no_gpu_reason else ""
    source = "the SIMULATED line" if setup.simulated else setup.source
    log.info(
        "%s: inspecting %s with model %s on %s%s",
        setup.station,
        source,
        setup.model,
        setup.provider,
        why,
    )
    for notice in setup.notices:
        log.warning(notice)


def _log_totals(pipeline: Pipeline, elapsed_s: float) -> None:
    totals = pipeline.totals
    state = pipeline.checkpoint(running=False)
    log.info(
        "Inspected %d frames (%.1f m%s) at %.1f frames/s, %.1f ms each. "
        "Not inspected: %.1f m. Unacknowledged alarms: %d.",
        totals.frames,
        totals.inspected_m,
        ", simulated" if pipeline.setup.simulated else "",
        totals.frames / max(elapsed_s, 1e-3),
        totals.inspect_ms or 0,
        totals.gap_m,
        sum(not alarm.acknowledged for alarm in state.alarms),
    )
