"""Assembles the engine, and runs it until it is stopped."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import cv2

from inspector.cameras.factory import open_source
from inspector.cameras.source import CameraError, Source
from inspector.config.cameras import FileSource, SimulatorSource
from inspector.config.station import Station
from inspector.engine.api.camera_setup import CameraSetup, with_saved_controls
from inspector.engine.api.command_handler import CommandHandler
from inspector.engine.clock import Clock
from inspector.engine.inputs.acquisition import Acquisition
from inspector.engine.inputs.device_monitor import DeviceMonitor
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.crash_note import CrashNoteWriter
from inspector.engine.recording.recorder import Recorder
from inspector.engine.startup import log_start, resume_pipeline
from inspector.engine.workers import Workers
from inspector.launcher.launch_request import LaunchRequest
from inspector.launcher.locks import claim
from inspector.link.server import LinkServer
from inspector.plant.factory import connected
from inspector.sessions.model_choice import ModelChoice
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_TICK_S = 0.1


def run_engine(request: LaunchRequest, stop: threading.Event) -> None:
    """Runs the engine. An exception leaves the saved state marked as running, as a crash does."""
    station = with_saved_controls(request.station, request.file)
    cv2.setNumThreads(0)  # Its work here is too small to share out, and the cores are the model's.
    with claim(station.data_dir, "engine", wait_s=5), ExitStack() as stack:
        model = Model(ModelChoice(station).current(), station.device, threads=1)
        clock = Clock()
        pipeline = resume_pipeline(station, model, clock, trial=request.file is None)
        sources = [_open_camera(request, index, pipeline) for index in range(len(station.cameras))]
        log_start(pipeline)

        crash_notes = stack.enter_context(closing(CrashNoteWriter(pipeline)))
        crash_notes.start()
        recorder = stack.enter_context(closing(Recorder(pipeline)))
        recorder.start()
        camera_setup = CameraSetup(pipeline, request.file)
        commands = CommandHandler(pipeline, camera_setup, stop)
        stack.enter_context(closing(LinkServer(station.data_dir, commands.answer)))
        connections = stack.enter_context(connected(station, pipeline.line, pipeline.level))
        devices = DeviceMonitor(pipeline, connections)
        stack.enter_context(_publishing(pipeline))
        frames = Acquisition(station.cameras, sources, pipeline.line, clock)
        stack.enter_context(closing(frames))
        camera_setup.acquisition = frames

        started_s = clock.uptime_s()
        with closing(Workers(frames, pipeline, model)) as workers:
            while clock.uptime_s() - started_s < (request.duration_s or math.inf):
                for camera, fault in frames.faults():
                    pipeline.camera_lost(camera, fault)
                devices.report()
                recorder.report()
                if workers.are_done():
                    pipeline.finish()
                    if not request.for_window:
                        break
                pipeline.tick()
                if stop.wait(_TICK_S):
                    break
        pipeline.finish(cut_short=_plays_once(station) and not frames.ended)
        pipeline.tick()
        _log_totals(pipeline, started_s)


def _plays_once(station: Station) -> bool:
    sources = (camera.source for camera in station.cameras)
    return any(isinstance(source, FileSource) and not source.loop for source in sources)


def _open_camera(request: LaunchRequest, index: int, pipeline: Pipeline) -> Source:
    station = pipeline.station
    camera = station.cameras[index]
    first_number = pipeline.next_frame_number(index)
    last_camera_mm = max(other.offset_mm.along for other in station.cameras)
    lead_m = (last_camera_mm - camera.offset_mm.along) / 1000
    try:
        return open_source(
            camera, station.line.speed_m_per_min, pipeline.line, first_number, lead_m
        )
    except CameraError as error:
        if request.file is None:
            raise
        if isinstance(camera.source, SimulatorSource):  # It can refuse only its controls.
            raise CameraError(f"cameras[{index}].{error}") from error
        key = "source.path" if isinstance(camera.source, FileSource) else "source"
        raise CameraError(f"cameras[{index}].{key}: {error}") from error


@contextmanager
def _publishing(pipeline: Pipeline) -> Iterator[None]:
    done = threading.Event()

    def serve() -> None:
        if settings := pipeline.station.publish:
            # The OPC UA library is slow to load, and most stations do not need it.
            from inspector.engine.api.opcua_publisher import publish

            publish(settings, pipeline, done)

    thread = threading.Thread(target=serve, name="publishing", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(1.0)


def _log_totals(pipeline: Pipeline, started_s: float) -> None:
    totals = pipeline.totals
    log.info(
        "Inspected %d frames (%.1f m%s) at %.1f frames/s, %.1f ms each. "
        "Not inspected: %.1f m. Unacknowledged alarms: %d.",
        totals.frames,
        totals.inspected_m,
        ", simulated" if pipeline.info.simulated else "",
        totals.frames / max(totals.at_s - started_s, 1e-3),
        totals.inspect_ms or 0,
        totals.gap_m,
        sum(alarm.needs_ack for alarm in pipeline.alarms.listed),
    )
