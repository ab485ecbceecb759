"""Measures what this PC can inspect, with the engine's own parts and with recording on."""

import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NoReturn

import cv2
import numpy as np
import psutil

from inspector.cameras.source import Pacer
from inspector.config.cameras import FolderSource, Offset
from inspector.config.loading import check_settings
from inspector.config.station import Station
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.engine.booking.booker import InspectedFrame
from inspector.engine.clock import Clock
from inspector.engine.inputs.acquisition import Acquisition
from inspector.engine.pipeline import PendingFrame, Pipeline
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.recorder import Recorder
from inspector.engine.workers import Workers
from inspector.imaging.files import (
    IMAGE_SUFFIXES,
    UnreadableError,
    decode_image,
    list_images,
    read_file,
)
from inspector.sessions.model_choice import ModelChoice
from inspector.sessions.session import Sessions
from inspector.simulation.line import SimulatedLine
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model

_MAX_PIXELS = 80_000_000
_WARM_UP_S = 0.5
_MAX_IDLE_S = 20.0


@dataclass(frozen=True)
class Workload:
    """Frames in memory. Those from files are decoded again each time, as a folder's are."""

    station: Station
    frames: list[Frame]
    description: str

    @classmethod
    def of(
        cls,
        target: Path | None,
        width_px: int,
        defect_rate: float,
        cameras: int | None,
        changes: Mapping[str, str | None],
    ) -> "Workload":
        """A station's devices are not opened."""
        if target and target.suffix.lower() in IMAGE_SUFFIXES:
            raise InspectorError(f"{target}: give a folder of images, and not one image")
        if cameras is not None and cameras < 1:
            raise InspectorError("--cameras: give 1 or more")
        given = load_station(target) if target and not target.is_dir() else None
        source = given.cameras[0].source if given else None
        folder = source.path if isinstance(source, FolderSource) else None if given else target
        frames = _from_files(folder) if folder else _simulated(width_px, defect_rate)
        settings = given.model_dump(include={"device", "recording", "grades"}) if given else {}
        settings |= {"model": ModelChoice(given).current()} if given else {}
        scale = given.cameras[0].mm_per_px.model_dump() if given else {}
        count = cameras or (len(given.cameras) if given else 1)
        settings["cameras"] = [
            {
                "name": str(place),
                "source": {"kind": "folder", "path": "."},
                "mm_per_px": scale,
                "offset_mm": {"across": place},
            }
            for place in range(count)
        ]
        settings |= {"name": "Bench", "alarms": {"critical_types": []}}
        settings |= {key: value for key, value in changes.items() if value}
        what = (
            f"images in {folder}"
            if folder
            else f"SIMULATED strip, {defect_rate:g}× the usual defects"
        )
        return cls(check_settings(settings, Station, Path("bench")), frames, what)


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
                f"camera{'s' * (self.cameras > 1)}",
                f"Latency:    {listed(self.latency_ms)} ms, at half that speed",
                f"Stages:     {listed(self.stage_ms)} ms of one core",
                f"Memory:     {self.memory_mb:.0f} MB, with the test's frames",
                f"Disk:       {self.disk_gb_per_hour:.1f} GB an hour at full speed",
            ]
        )


class _Looping:
    live, ended, period_s = False, False, 0.0

    def __init__(self, frames: list[Frame], period_s: float) -> None:
        self._frames, self._numbers, self._pacer, self.period_s = frames, count(), Pacer(), period_s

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


class _Timed(Pipeline):
    def __init__(self, station: Station, model: Model, clock: Clock) -> None:
        super().__init__(station, model, clock, Checkpoint())
        self.latencies_s: list[float] = []
        self._inspected_s = clock.uptime_s()

    def inspect(self, ticket: PendingFrame) -> None:
        super().inspect(ticket)
        self._inspected_s = self._clock.uptime_s()
        self.latencies_s.append(self._inspected_s - ticket.passage.at_s)

    def check_progress(self) -> None:
        if self._clock.uptime_s() - self._inspected_s > _MAX_IDLE_S:
            self._refuse()

    def check_bookings(self) -> None:
        """Frames that are booked as gaps cost little, so they would give a false speed."""
        with self.books() as ledger:
            booked = ledger.meter.totals.frames
        if booked < 0.9 * len(self.latencies_s):
            self._refuse()

    def _refuse(self) -> NoReturn:
        with self.books() as ledger:
            causes = [alarm.detail for alarm in ledger.watch.alarms.listed]
        raise InspectorError(": ".join(["the frames are not being inspected", *causes[:1]]))


def bench(workload: Workload, seconds: float) -> BenchResult:
    cv2.setNumThreads(0)
    station, frames = workload.station, workload.frames
    model = Model(station.model_name, station.device, threads=1)
    rows, columns = (
        int(side)
        for side in np.median([f.image.shape for f in frames if f.image is not None], axis=0)
    )
    cameras = _side_by_side(station, columns)
    rate, _, memory_mb, stored = _run(cameras, model, frames, 0.0, seconds)
    _, latencies_s, _, _ = _run(cameras, model, frames, 2 * len(station.cameras) / rate, seconds)
    stage_ms, marks = _stages(cameras, model, frames)
    percentiles = np.percentile(latencies_s, (50, 90, 99)) * 1000
    return BenchResult(
        workload.description,
        model.card.name,
        model.provider,
        len(station.cameras),
        (rows, columns),
        marks,
        rate,
        60 * rate / len(station.cameras) * station.cameras[0].view.scale.metres(rows),
        dict(zip(("50%", "90%", "99%"), percentiles.tolist(), strict=True)),
        memory_mb,
        stored * rate * 3600 / 1e9,
        stage_ms,
        agrees_with_cpu(model, frames) if model.on_gpu else None,
    )


def agrees_with_cpu(model: Model, frames: list[Frame]) -> bool:
    """On alternating frames from several threads, since a misused GPU repeats or mixes results."""
    images = [frame.image for frame in frames[:8] if frame.image is not None] * 4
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
    station: Station, model: Model, frames: list[Frame], period_s: float, seconds: float
) -> tuple[float, list[float], float, float]:
    """Frames a second, their latencies, the memory in use, and the bytes stored for each."""
    with tempfile.TemporaryDirectory() as folder:
        clock = Clock()
        pipeline = _Timed(station.model_copy(update={"data_dir": Path(folder)}), model, clock)
        sources = [_Looping(frames, period_s) for _ in station.cameras]
        with (
            closing(recorder := Recorder(pipeline, clock)),
            closing(acquisition := Acquisition(station.cameras, sources, pipeline.line, clock)),
            closing(Workers(acquisition, pipeline, model)),
        ):
            recorder.start()
            while clock.uptime_s() < _WARM_UP_S or not pipeline.latencies_s:
                time.sleep(0.05)
                pipeline.check_progress()
            first, started_s = len(pipeline.latencies_s), clock.uptime_s()
            while clock.uptime_s() - started_s < seconds or len(pipeline.latencies_s) < first + 2:
                time.sleep(0.1)
                pipeline.tick()
                pipeline.check_progress()
            latencies_s, elapsed_s = pipeline.latencies_s[first:], clock.uptime_s() - started_s
            memory_mb = psutil.Process().memory_info().rss / 1e6
        pipeline.check_bookings()
        with closing(Sessions(Path(folder))) as sessions:
            stored = sum(session.size_bytes for session in sessions) / len(pipeline.latencies_s)
    return len(latencies_s) / elapsed_s, latencies_s, memory_mb, stored


def _stages(station: Station, model: Model, frames: list[Frame]) -> tuple[dict[str, float], float]:
    """Milliseconds for each frame, and the marks in each."""
    spent: Counter[str] = Counter()
    last, marks = time.perf_counter_ns(), 0

    def lap(stage: str) -> None:
        nonlocal last
        spent[stage] += (now := time.perf_counter_ns()) - last
        last = now

    with tempfile.TemporaryDirectory() as folder:
        alone = station.model_copy(
            update={"data_dir": Path(folder), "cameras": station.cameras[:1]}
        )
        pipeline, source = (
            Pipeline(alone, model, clock := Clock(), Checkpoint()),
            _Looping(frames, 0),
        )
        with closing(recorder := Recorder(pipeline, clock)):
            recorder.save()
            last = time.perf_counter_ns()
            for number in range(len(frames)):
                frame = source.read()
                lap("decoding")
                pipeline.admit(frame)
                if (ticket := pipeline.take_waiting()) and frame.image is not None:
                    lap("booking")
                    findings = inspect_image(model, frame.image, lap=lap)
                    marks += len(findings.regions)
                    pipeline.complete(
                        ticket, InspectedFrame(ticket.passage, model.identity, findings)
                    )
                lap("booking")
                if number % 20 == 19:
                    recorder.save()
                    lap("recording")
            recorder.start()
    return {stage: total / 1e6 / len(frames) for stage, total in spent.items()}, marks / len(frames)


def _from_files(folder: Path) -> list[Frame]:
    paths, pixels = list_images(folder), 0
    frames: list[Frame] = []
    for path in paths[:: 1 + len(paths) // 300]:
        try:
            image = decode_image(file := read_file(path))
        except UnreadableError:
            continue
        # Only its shape is needed, since it is decoded again.
        frames.append(
            Frame(0, image if len(frames) < 8 else np.broadcast_to(0, image.shape), file=file)
        )
        if (pixels := pixels + image.size) > 2 * _MAX_PIXELS:
            break
    if len(frames) < 2:
        raise InspectorError(f"{folder}: at least two readable images are needed")
    return frames


def _simulated(width_px: int, defect_rate: float) -> list[Frame]:
    if not (512 <= width_px <= 16_384 and 0 <= defect_rate <= 1000):
        raise InspectorError("give a --width from 512 to 16384, and a --defect-rate from 0 to 1000")
    line = SimulatedLine(2, width_px, defect_rate=defect_rate)
    return [
        Frame(0, line.image(number)) for number in range(max(_MAX_PIXELS // 512 // width_px, 40))
    ]
