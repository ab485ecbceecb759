"""Tests real cameras' code with the makers' emulators, and with a real RTSP server."""

import importlib
import shutil
import subprocess
import threading
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from inspector.cameras.device import DeviceCamera, Grab
from inspector.cameras.factory import open_source
from inspector.cameras.source import CameraError
from inspector.config.cameras import Camera
from inspector.domain.messages.codes import Code
from inspector.imaging.files import write_image
from inspector.link.messages import Activity
from tests.support import Odometer, frames, free_port, strip, wait_for, write_video

# pylon times its waits with SIGALRM, whose handler the usual kind of time-out would replace.
pytestmark = pytest.mark.timeout(method="thread")

IMAGES = frames(4)


@pytest.fixture
def pylon(tmp_path):
    pytest.importorskip("pypylon", reason="the pylon extra is not installed")
    (tmp_path / "emulated").mkdir()
    for number, image in enumerate(IMAGES):
        write_image(tmp_path / "emulated" / f"{number}.png", image)
    features = {"Width": 640, "Height": 256, "TestImageSelector": "Off", "ImageFileMode": "On"}
    features |= {"ImageFilename": str(tmp_path / "emulated"), "AcquisitionFrameRateEnable": True}
    return {
        "kind": "pylon",
        "transport": "emulator",
        "features": features | {"AcquisitionFrameRate": 8},
    }


@pytest.fixture
def genicam():
    package = pytest.importorskip("genicam", reason="the genicam extra is not installed")
    producer = str(Path(package.__file__).with_name("viky.cti"))
    return {
        "kind": "genicam",
        "producer": producer,
        "serial": "1",
        "features": {"PixelFormat": "Mono8"},
    }


def opened(source, **features):
    source = {**source, "features": {**source["features"], **features}}
    return closing(open_source(Camera(source=source), 60, Odometer()))


@pytest.mark.parametrize("depth", ["Mono8", "Mono10", "Mono12", "Mono16"])
def test_pylon_gives_the_same_image_at_every_depth(pylon, depth):
    with opened(pylon, PixelFormat=depth) as camera:
        first, second = (wait_for(camera.read) for _ in range(2))
    assert (second.number - first.number, first.resumed, second.resumed) == (1, True, False)
    assert min(np.abs(first.image.astype(int) - image).max() for image in IMAGES) <= 1


def test_a_failed_buffer_is_an_unreadable_frame(pylon):
    from inspector.cameras.pylon import PylonGrabber

    grabber = PylonGrabber(Camera(source=pylon).source)
    with closing(DeviceCamera(lambda: grabber, 0.5, Odometer())) as camera:
        first = wait_for(camera.read)
        grabber.camera.ForceFailedBufferCount.Value = 2
        grabber.camera.ForceFailedBuffer.Execute()
        later = [wait_for(camera.read) for _ in range(6)]
    assert sum(frame.image is None for frame in later) == 2
    assert later[-1].number == first.number + 6


@pytest.mark.parametrize("pixel_format", ["Mono8", "RGBa8"])
def test_genicam_gives_numbered_grey_frames(genicam, pixel_format):
    with opened(genicam, PixelFormat=pixel_format) as camera:
        first, second = (wait_for(camera.read) for _ in range(2))
    assert (second.number - first.number, first.image.shape, first.image.dtype) == (
        1,
        (400, 400),
        np.uint8,
    )
    assert first.image.std() > 1


@pytest.mark.parametrize("kind", ["pylon", "genicam"])
def test_a_wrong_serial_or_feature_is_named(request, kind):
    source = request.getfixturevalue(kind)
    with (
        opened({**source, "serial": "77"}) as camera,
        pytest.raises(CameraError, match="77; those found"),
    ):
        camera.read()
    with opened(source, Widht=5) as camera, pytest.raises(CameraError, match=r"features\.Widht"):
        camera.read()


@pytest.mark.parametrize(
    ("counters", "steps"),
    [
        ([5, 6, 9], [1, 3]),
        ([65534, 65535, 1, 3], [1, 1, 2]),
        ([7, None, 9], [1, 1]),
        ([900, 0], [None]),
    ],
)
def test_frame_counters_skip_wrap_and_restart(counters, steps):
    grabs = iter(Grab(IMAGES[0], counter) for counter in counters)
    camera = DeviceCamera(lambda: SimpleNamespace(grab=grabs.__next__), 0.5, Odometer())
    got = [camera.read() for _ in counters]
    assert [None if b.resumed else b.number - a.number for a, b in pairwise(got)] == steps


def recovers(station, unplugged):
    station.until(lambda status: status.coil and status.coil.length_m > 0.3)
    with unplugged():
        station.alarm("Camera lost")
        before_m = station.until(lambda status: status.coil).coil.gap_m
        # A part of this may still be strip from before the loss.
        station.until(lambda status: status.coil.gap_m > before_m + 2.5)
    station.alarm("Camera lost", lambda alarm: alarm.cleared)
    with closing(station.session()) as session:
        story = [
            event.action
            for event in [e for e in session.alarms.events() if e.alarm.key == "camera_lost:top"]
        ]
        assert story[-2:] == ["raised", "cleared"]
        assert sum(gap.length_m for gap in session.gaps.all() if gap.cause is Code.CAMERA_LOST) > 1


@pytest.mark.parametrize(
    ("kind", "module", "name"),
    [("pylon", "pylon", "PylonGrabber"), ("genicam", "gentl", "GentlGrabber")],
)
def test_an_emulated_camera_recovers_with_its_gap_and_alarm(
    request, engine, monkeypatch, kind, module, name
):
    """The emulators have no plug, so the open camera is closed and the search finds none."""
    source = request.getfixturevalue(kind)
    away = threading.Event()
    library = importlib.import_module(f"inspector.cameras.{module}")
    grabber = getattr(library, name)
    choose = library.choose
    grab = grabber.grab

    def grab_unless_away(self):
        if away.is_set():
            self.close()
        return grab(self)

    monkeypatch.setattr(grabber, "grab", grab_unless_away)
    monkeypatch.setattr(
        library, "choose", lambda found, serial: choose({} if away.is_set() else found, serial)
    )

    @contextmanager
    def unplugged():
        away.set()
        yield
        away.clear()

    recovers(engine(cameras=[{"source": source}]), unplugged)


@contextmanager
def running(*arguments):
    with subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield
        finally:
            process.kill()


def test_an_rtsp_camera_recovers_with_its_gap_and_alarm(engine, tmp_path):
    if not (shutil.which("mediamtx") and shutil.which("ffmpeg")):
        pytest.skip("mediamtx and ffmpeg are needed to serve RTSP")
    whole = strip(20)
    port = free_port()
    url = f"rtsp://127.0.0.1:{port}/line"
    video = write_video(
        tmp_path / "line.avi", [whole[top : top + 480] for top in range(0, 4600, 80)]
    )
    send = f"ffmpeg -re -stream_loop -1 -i {video} -c:v libx264 -preset ultrafast -tune zerolatency"
    send += f" -g 10 -pix_fmt yuv420p -rtsp_transport tcp -f rtsp {url}"
    others = "".join(f"{name}: false\n" for name in ("rtmp", "hls", "webrtc", "srt"))
    (tmp_path / "server.yml").write_text(
        f"{others}rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\npaths: {{line: {{}}}}\n"
    )

    def sending():
        return running(*send.split())

    with running("mediamtx", tmp_path / "server.yml"), ExitStack() as sender:
        station = engine(cameras=[{"source": {"kind": "rtsp", "url": url}}])
        station.alarm("Camera lost")
        sender.enter_context(sending())
        station.until(lambda status: status.activity is Activity.INSPECTING)

        @contextmanager
        def unplugged():
            sender.close()
            yield
            sender.enter_context(sending())

        recovers(station, unplugged)
