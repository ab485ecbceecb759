"""Measures what this PC can inspect, with the engine's own parts and with recording on."""

import math
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple, NoReturn

import cv2
import numpy as np
import psutil

from inspector.cameras.source import Pacer
from inspector.config.cameras import Offset
from inspector.config.station import Station
from inspector.diagnostics.workload import DECODED_FRAMES, Workload
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.engine.booking.results import InspectedFrame
from inspector.engine.clock import Clock
from inspector.engine.frame_queue import PendingFrame
from inspector.engine.inputs.acquisition import Acquisition
from inspector.engine.inspection import frame_preview
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.recorder import Recorder
from inspector.engine.workers import Workers
from inspector.imaging.files import (
    decode_image,
)
from inspector.sessions.session import Sessions
from inspector.vision.inspection import inspect_scene
from inspector.vision.model import Model

_WARM_UP_S = 0.5
_MAX_IDLE_S = 20.0
_MIN_BOOKED_SHARE = 0.9
_FRAMES_PER_SAVE = 20


@dataclass(frozen=True)
class BenchResult:
    workload: str
    model: str
    provider: str
    cameras: int
    frame_px: tuple[int, int]
    defects_per_frame: float
    frames_per_s: float
    line_speed_m_per_min: float
    latency_ms: dict[str, float]  # From capture to alarm, at half the full rate.
    memory_mb: float
    disk_gb_per_hour: float
    stage_ms: dict[str, float]  # On one core, one frame after another.
    agrees_with_cpu: bool | None

    def __str__(self) -> str:
        def listed(figures: dict[str, float]) -> str:
            return ", ".join(f"{name} {value:.2f}" for name, value in figures.items())

        rows, columns = self.frame_px
        agreement: dict[bool | None, str] = {
            True: "; its results agree with the CPU's",
            False: "; ITS RESULTS DIFFER FROM THE CPU'S",
        }
        return "\n".join(
            [
                f"Frames:     {columns}×{rows}, {self.workload}, "
                f"{self.defects_per_frame:.2g} marks each",
                f"Model:      {self.model} on "
                f"{self.provider}{agreement.get(self.agrees_with_cpu, '')}",
                f"Speed:      {self.frames_per_s:.0f} frames/s with recording on, which is "
                f"{self.line_speed_m_per_min:,.0f} m/min for {self.cameras} "
                f"{'cameras' if self.cameras > 1 else 'camera'}",
                f"Latency:    {listed(self.latency_ms)} ms, at half that speed",
                f"Stages:     {listed(self.stage_ms)} ms of one core",
                f"Memory:     {self.memory_mb:.0f} MB, with the test's frames",
                f"Disk:       {self.disk_gb_per_hour:.1f} GB an hour at full speed",
            ]
        )


class _Looping:
    """A source that gives the same frames again and again."""

    live = False
    ended = False

    def __init__(self, frames: list[Frame], period_s: float) -> None:
        self.period_s = period_s
        self._frames = frames
        self._numbers = count()
        self._pacer = Pacer()

    def read(self) -> Frame:
        self._pacer.wait(self.period_s)
        number = next(self._numbers)
        index = number % len(self._frames)
        frame = self._frames[index]
        image = decode_image(frame.file) if frame.file else frame.image
        # By its origin, the engine knows that this is a loop and not a frozen camera.
        return replace(frame, number=number, image=image, origin=f"frame {index + 1}")

    def close(self) -> None:
        """It holds nothing but memory."""


class _TimedPipeline(Pipeline):
    """Notes how long each frame takes from its capture to its booking."""

    def __init__(self, station: Station, model: Model, clock: Clock) -> None:
        super().__init__(station, model, clock, Checkpoint())
        self.latencies_s: list[float] = []
        self.completed_s = clock.uptime_s()

    def complete(self, pending: PendingFrame, result: InspectedFrame) -> None:
        super().complete(pending, result)
        self.completed_s = self.clock.uptime_s()
        self.latencies_s.append(self.completed_s - pending.positioned.at_s)


class _Run(NamedTuple):
    frames_per_s: float
    latencies_s: list[float]
    memory_mb: float
    stored_bytes_per_frame: float


def bench(workload: Workload, seconds: float) -> BenchResult:
    cv2.setNumThreads(0)
    frames = workload.frames
    model = Model(workload.station.model_name, workload.station.device, threads=1)
    shapes = [frame.image.shape for frame in frames if frame.image is not None]
    rows, columns = (int(side) for side in np.median(shapes, axis=0))
    station = _side_by_side(workload.station, columns)
    cameras = len(station.cameras)
    full = _run(station, model, frames, period_s=0.0, seconds=seconds)
    half = _run(station, model, frames, period_s=2 * cameras / full.frames_per_s, seconds=seconds)
    stage_ms, marks = _stages(station, model, frames)
    percentiles_ms = np.percentile(half.latencies_s, (50, 90, 99)) * 1000
    frame_m = station.cameras[0].view.scale.metres(rows)
    return BenchResult(
        workload=workload.description,
        model=model.card.name,
        provider=model.provider,
        cameras=cameras,
        frame_px=(rows, columns),
        defects_per_frame=marks,
        frames_per_s=full.frames_per_s,
        line_speed_m_per_min=60 * full.frames_per_s / cameras * frame_m,
        latency_ms=dict(zip(("50%", "90%", "99%"), percentiles_ms.tolist(), strict=True)),
        memory_mb=full.memory_mb,
        disk_gb_per_hour=full.stored_bytes_per_frame * full.frames_per_s * 3600 / 1e9,
        stage_ms=stage_ms,
        agrees_with_cpu=agrees_with_cpu(model, frames) if model.on_gpu else None,
    )


def agrees_with_cpu(model: Model, frames: list[Frame]) -> bool:
    """Compares different frames from several threads, since a misused GPU mixes their results."""
    images = [frame.image for frame in frames[:DECODED_FRAMES] if frame.image is not None] * 4
    reference = Model(model.path, "cpu")
    with ThreadPoolExecutor(8) as threads:
        pairs = zip(threads.map(model.predict, images), map(reference.predict, images), strict=True)
        return all(cv2.norm(ours.defect, cpu.defect, cv2.NORM_INF) <= 12 for ours, cpu in pairs)


def _side_by_side(station: Station, columns: int) -> Station:
    width_mm = columns * station.cameras[0].mm_per_px.across
    cameras = [
        camera.model_copy(update={"offset_mm": Offset.model_construct(across=place * width_mm)})
        for place, camera in enumerate(station.cameras)
    ]
    return station.model_copy(update={"cameras": cameras})


def _run(
    station: Station, model: Model, frames: list[Frame], *, period_s: float, seconds: float
) -> _Run:
    with tempfile.TemporaryDirectory() as folder:
        clock = Clock()
        station = station.model_copy(update={"data_dir": Path(folder)})
        pipeline = _TimedPipeline(station, model, clock)
        sources = [_Looping(frames, period_s) for _ in station.cameras]
        with (
            closing(Recorder(pipeline)) as recorder,
            closing(Acquisition(station.cameras, sources, pipeline.line, clock)) as acquisition,
            closing(Workers(acquisition, pipeline, model)),
        ):
            recorder.start()
            while clock.uptime_s() < _WARM_UP_S or not pipeline.latencies_s:
                time.sleep(0.05)
                _require_progress(pipeline)
            first = len(pipeline.latencies_s)
            started_s = clock.uptime_s()
            while clock.uptime_s() - started_s < seconds or len(pipeline.latencies_s) < first + 2:
                time.sleep(0.1)
                pipeline.tick()
                _require_progress(pipeline)
            latencies_s = pipeline.latencies_s[first:]
            elapsed_s = clock.uptime_s() - started_s
            memory_mb = psutil.Process().memory_info().rss / 1e6
        # Frames that are booked as gaps cost little, so they would give a false speed.
        if pipeline.totals.frames < _MIN_BOOKED_SHARE * len(pipeline.latencies_s):
            _refuse(pipeline)
        with closing(Sessions(Path(folder))) as sessions:
            stored = sum(session.size_bytes for session in sessions) / len(pipeline.latencies_s)
    return _Run(len(latencies_s) / elapsed_s, latencies_s, memory_mb, stored)


def _require_progress(pipeline: _TimedPipeline) -> None:
    if pipeline.clock.uptime_s() - pipeline.completed_s > _MAX_IDLE_S:
        _refuse(pipeline)


def _refuse(pipeline: Pipeline) -> NoReturn:
    causes = [alarm.detail for alarm in pipeline.alarms.listed]
    raise InspectorError(": ".join(["the frames are not being inspected", *causes[:1]]))


def _stages(station: Station, model: Model, frames: list[Frame]) -> tuple[dict[str, float], float]:
    """Returns the milliseconds that each stage takes for a frame, and the marks in a frame."""
    spent_ns: Counter[str] = Counter()
    marks = 0
    last_ns = 0

    def lap(stage: str) -> None:
        nonlocal last_ns
        now_ns = time.perf_counter_ns()
        spent_ns[stage] += now_ns - last_ns
        last_ns = now_ns

    with tempfile.TemporaryDirectory() as folder:
        changes = {"data_dir": Path(folder), "cameras": station.cameras[:1]}
        clock = Clock()
        pipeline = Pipeline(station.model_copy(update=changes), model, clock, Checkpoint())
        source = _Looping(frames, 0)
        with closing(Recorder(pipeline)) as recorder:
            recorder.save()
            last_ns = time.perf_counter_ns()
            for number in range(len(frames)):
                frame = source.read()
                lap("decoding")
                pipeline.admit(frame)
                if pending := pipeline.take_waiting():
                    lap("booking")
                    positioned = pending.positioned
                    findings = inspect_scene(model, pending.scene(), lap=lap)
                    marks += len(findings.regions)
                    preview = frame_preview(positioned, findings, (), frames_per_s=math.inf)
                    result = InspectedFrame(positioned, model.identity, findings, preview)
                    pipeline.complete(pending, result)
                lap("booking")
                if (number + 1) % _FRAMES_PER_SAVE == 0:
                    recorder.save()
                    lap("recording")
            recorder.start()
    stage_ms = {stage: total_ns / 1e6 / len(frames) for stage, total_ns in spent_ns.items()}
    return stage_ms, marks / len(frames)
