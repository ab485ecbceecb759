"""Tries a station's model, folder, cameras, feeds and outputs, and says what answers.

It writes to no output.
"""

import math
import socket
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import urlsplit

from inspector.cameras.factory import open_source
from inspector.cameras.mounting import upright
from inspector.cameras.source import CameraError
from inspector.config.cameras import Camera, DeviceSource
from inspector.config.plant import Publishing
from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter
from inspector.domain.pixels import Pixels
from inspector.domain.readings import ReadingQuality, format_value, reading_key
from inspector.engine.api.station_info import station_info_of
from inspector.engine.clock import Clock
from inspector.engine.inputs.line_state import LineState
from inspector.files import free_bytes
from inspector.jobs.messages import CheckState
from inspector.launcher.locks import AlreadyRunningError, claim
from inspector.link.messages import ShownReading
from inspector.plant.certificates import read_certificate
from inspector.plant.connection import Connection
from inspector.plant.factory import connected
from inspector.plant.framing import CUT_AT_OPENING
from inspector.sessions.model_choice import ModelChoice
from inspector.simulation.process import PARAMETERS
from inspector.vision.adjustments import CameraAdjustments, misfit
from inspector.vision.exposure import is_repeat
from inspector.vision.inspection import check_image
from inspector.vision.model import Model
from inspector.vision.scene import read_scene

WAIT_S = 5.0
MIN_TELEGRAMS = 3  # A wrong setting may spoil only the telegrams after the first.
_SIMULATED = [parameter.name for parameter in PARAMETERS]


class CheckResult(NamedTuple):
    state: CheckState
    subject: str
    text: str
    image: Pixels | None = None

    def __str__(self) -> str:
        return f"{self.state:<7} {self.subject}: {self.text}"


def check_station(station: Station, wait_s: float = WAIT_S) -> Iterator[CheckResult]:
    parameters = yield from _model(station)
    try:
        with claim(station.data_dir, "engine", wait_s=0):
            yield _data_folder(station)
            yield from _devices(station, station.cameras, parameters, wait_s)
    except AlreadyRunningError:
        # The running station holds its devices, so only those that can be shared are tried.
        cameras = [
            camera for camera in station.cameras if not isinstance(camera.source, DeviceSource)
        ]
        feeds = [feed for feed in station.feeds if feed.kind == "opcua"]
        shared = station.model_copy(update={"feeds": feeds, "outputs": [], "publish": None})
        yield from _devices(shared, cameras, parameters, wait_s)
        if station.outputs or cameras != list(station.cameras) or feeds != list(station.feeds):
            text = "live cameras, serial ports and outputs are not tried: the station is running"
            yield CheckResult("FAILED", "devices", text)
    except InspectorError as error:
        yield CheckResult("FAILED", "data folder", str(error))


def _model(station: Station) -> Generator[CheckResult, None, tuple[Parameter, ...]]:
    try:
        model = Model(ModelChoice(station).current(), station.device)
        setup = station_info_of(station, model)
    except InspectorError as error:
        yield CheckResult("FAILED", "model", str(error))
        return ()
    why = f" ({model.no_gpu_reason})" if model.no_gpu_reason else ""
    yield CheckResult("ok", "model", f"{model.identity.label} on {model.provider}{why}")
    for notice in setup.notices:
        yield CheckResult("note", "settings", notice)
    return model.card.parameters


def _data_folder(station: Station) -> CheckResult:
    free_gb = free_bytes(station.data_dir) / 1e9
    text = f"{station.data_dir}, with {free_gb:.1f} GB free"
    if free_gb < station.recording.min_free_gb:
        return CheckResult("FAILED", "data folder", f"{text}, which is under recording.min_free_gb")
    return CheckResult("ok", "data folder", text)


def _devices(
    station: Station, cameras: Sequence[Camera], parameters: tuple[Parameter, ...], wait_s: float
) -> Iterator[CheckResult]:
    line = LineState.without_engine(station, parameters, Clock())
    # Outputs are connected to even where the strip is not live, since none is written.
    with connected(station.model_copy(update={"test_outputs": True}), line, None) as connections:
        deadline = time.monotonic() + wait_s
        while time.monotonic() < deadline and not all(map(_has_answered, connections)):
            time.sleep(0.05)
        if station.feeds:
            time.sleep(0.5)  # Some devices send their values in turns.
        for connection in connections:
            yield from _connection(connection, wait_s)
        notes = {name: why for c in connections for name, why in c.health.notes.items()}
        fed = any(connection.feeds and connection.health.messages for connection in connections)
        right_edges_mm: dict[str, float] = {}
        for camera in cameras:
            yield _camera(camera, station, line, wait_s, right_edges_mm)
        yield from _bands(station, right_edges_mm)
        for reading in line.shown():
            limited = reading_key(reading.name) in station.alarms.limited
            simulated = station.is_simulated and not station.feeds and reading.name in _SIMULATED
            if reading.quality is ReadingQuality.MISSING and limited and not simulated:
                yield CheckResult(
                    "FAILED", f"reading {reading.name}", "it has a limit, but no value has come"
                )
            elif fed or (reading.name in station.parameters and not simulated):
                yield _reading(reading, notes.get(reading.name))
    if station.publish:
        yield _publishing(station.publish)


def _bands(station: Station, right_edges_mm: dict[str, float]) -> Iterator[CheckResult]:
    """Yields a failure for each band between two cameras that neither of them sees."""
    cameras = sorted(station.cameras, key=lambda camera: (camera.side, camera.offset_mm.across))
    for one, other in pairwise(cameras):
        band_mm = one.view.unseen_band_mm(right_edges_mm.get(one.name, math.inf), other.view)
        if one.side == other.side and band_mm:
            text = f"none sees the {band_mm:.0f} mm between {one.name} and {other.name}"
            yield CheckResult("FAILED", "cameras", f"{text}; check offset_mm")


def _publishing(settings: Publishing) -> CheckResult:
    address = urlsplit(settings.url)
    try:
        for path in settings.client_certificates:
            read_certificate(path)
        socket.create_server((address.hostname, address.port or 4840)).close()
    except (InspectorError, OSError, ValueError) as error:
        return CheckResult("FAILED", f"publish {settings.url}", str(error))
    return CheckResult("ok", f"publish {settings.url}", "it can listen there")


def _has_answered(connection: Connection) -> bool:
    health = connection.health
    if health.fault:
        return True
    if any(feed.kind == "serial" for feed in connection.feeds):
        return health.messages >= MIN_TELEGRAMS
    return health.connected and bool(health.messages or not connection.feeds)


def _feed(connection: Connection, wait_s: float) -> CheckResult:
    """A feed fails if it refused any telegram but one that the opening of its port cut."""
    health = replace(connection.health)  # The device's thread goes on counting.
    subject = f"feed {connection.address}"
    only_cut = health.noise == 1 and health.last_noise == CUT_AT_OPENING
    refusals = ""
    if health.noise and not only_cut:
        refusals = f"; {health.noise} refused, the last since {health.last_noise}"
    if health.fault:
        return CheckResult("FAILED", subject, health.fault)
    if not health.messages:
        return CheckResult("FAILED", subject, f"no reading within {wait_s:g} s{refusals}")
    return CheckResult(
        "FAILED" if refusals else "ok", subject, f"{health.messages} received{refusals}"
    )


def _connection(connection: Connection, wait_s: float) -> Iterator[CheckResult]:
    health = connection.health
    if connection.feeds:
        yield _feed(connection, wait_s)
    if connection.outputs:
        subject = f"outputs {connection.address}"
        if fault := health.fault or health.output_fault:
            yield CheckResult("FAILED", subject, fault)
        elif not health.connected:
            yield CheckResult("FAILED", subject, f"no answer within {wait_s:g} s")
        else:
            signals = ", ".join(output.signal for output in connection.outputs)
            yield CheckResult("ok", subject, f"open for {signals}; nothing was written")


def _reading(reading: ShownReading, note: str | None) -> CheckResult:
    subject = f"reading {reading.name}"
    value = f"{format_value(reading.value)} {reading.unit}".strip()
    if reading.quality is ReadingQuality.MISSING:
        return CheckResult("note", subject, "no value has come, so it counts as missing")
    if not reading.quality.usable:
        shown = "" if reading.value is None else f": {value}"
        return CheckResult("FAILED", subject, note or reading.quality.replace("_", " ") + shown)
    if reading.trained:
        return CheckResult("note", subject, f"{value}; the model knows only {reading.trained}")
    return CheckResult("ok", subject, value)


def _camera(
    camera: Camera,
    station: Station,
    line: LineState,
    wait_s: float,
    right_edges_mm: dict[str, float],
) -> CheckResult:
    """Tries a camera, and notes in `right_edges_mm` how far across the line it sees."""
    subject = f"camera {camera.name}"
    try:
        images = _take_images(camera, station, line, wait_s)
    except CameraError as error:
        return CheckResult("FAILED", subject, f"{camera.description}: {error}")
    if not images:
        stopped = line.is_stopped()
        why = "as the line stands" if stopped else f"within {wait_s:g} s"
        return CheckResult(
            "note" if stopped else "FAILED", subject, f"it opens, but gives no frame {why}"
        )
    rows, columns = images[-1].shape
    right_edges_mm[camera.name] = camera.offset_mm.across + columns * camera.mm_per_px.across
    text = f"{camera.description}: {columns}×{rows}"
    if fault := _image_fault(images, camera, moving=not line.is_stopped()):
        return CheckResult("FAILED", subject, f"{text}, but {fault}", images[-1])
    width_mm = read_scene(images[-1], camera.backlit).strip.area_px / rows * camera.mm_per_px.across
    return CheckResult(
        "ok", subject, f"{text}, with {width_mm:.0f} mm of strip in view", images[-1]
    )


def _take_images(camera: Camera, station: Station, line: LineState, wait_s: float) -> list[Pixels]:
    """Returns one image, or two from a live camera to show whether it is frozen."""
    images: list[Pixels] = []
    adjustments = CameraAdjustments(camera, station.alarms.critical_types)
    deadline = time.monotonic() + wait_s
    with closing(open_source(camera, station.line.speed_m_per_min, line)) as source:
        wanted = 2 if source.live else 1
        while len(images) < wanted and not source.ended and time.monotonic() < deadline:
            if frame := source.read():
                image = adjustments.adjusted_frame(upright(frame, camera)).image
                if image is None:
                    raise CameraError(frame.origin)
                images.append(image)
    return images


def _image_fault(images: list[Pixels], camera: Camera, *, moving: bool) -> str | None:
    fault = check_image(images[-1], camera.backlit).fault
    if detail := misfit(camera, images[-1].shape[1]) or (fault and fault.detail):
        return detail.text[0].lower() + detail.text[1:]
    if moving and len(images) > 1 and is_repeat(*images):
        return "the picture is frozen"
    return None
