"""Snapshots and controls, through the link of a running engine."""

import threading
from contextlib import closing

import numpy as np
import pytest

from inspector.config.secrets import hash_pin
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.engine.api.camera_setup import with_saved_controls
from inspector.engine.inputs.camera_tap import CameraTap
from inspector.imaging.files import write_image
from inspector.link.commands import SetControl
from inspector.link.snapshots import SnapshotRequest
from tests.running_engine import engine, write_settings  # noqa: F401 - `engine` is a fixture.
from tests.support import HandClock, wait_for

SIMULATOR = {"source": {"kind": "simulator", "width_px": 512, "defect_rate": 0}}


@pytest.fixture
def start(request):
    return request.getfixturevalue("engine")


def snapshot(station, condition, known_serial=0):
    station.link.want_snapshot(SnapshotRequest(0, known_serial))

    def poll():
        update = station.link.poll(0.05)
        return update and update.snapshot and condition(update.snapshot) and update.snapshot

    return wait_for(poll)


def mean_of(shot):
    return np.frombuffer(shot.data, np.uint8).mean()


def test_a_control_needs_the_pin_and_is_applied_recorded_and_saved(start, tmp_path):
    station = start(cameras=[SIMULATOR], engineer_pin=hash_pin("1234"))
    as_started = load_station(tmp_path / "station.yaml")
    usual = mean_of(snapshot(station, lambda shot: shot.data and shot.controls))
    with pytest.raises(InspectorError, match="PIN"):
        station.link.carry_out(SetControl(0, "exposure", 70), "Kim")
    station.link.carry_out(SetControl(0, "exposure", 70, pin="1234"), "Lee")
    darker = snapshot(station, lambda shot: mean_of(shot) < 0.75 * usual)
    assert darker.controls[0].value == 70
    with closing(station.session()) as session:
        actions = [(each.who, each.action_message.code) for each in session.actions.all()]
    assert actions == [("Kim", Code.WRONG_PIN), ("Lee", Code.CAMERA_ADJUSTED)]
    after_crash = with_saved_controls(as_started, tmp_path / "station.yaml")
    assert after_crash.cameras[0].controls.exposure == 70
    assert after_crash.digest == as_started.digest


def test_a_control_that_cannot_be_saved_says_so(start, tmp_path):
    station = start(cameras=[SIMULATOR])
    snapshot(station, lambda shot: shot.data)
    (tmp_path / "station.yaml").write_text("name: [half edited")
    with pytest.raises(InspectorError, match="only until the station restarts"):
        station.link.carry_out(SetControl(0, "gain", 1), "Lee")
    assert snapshot(station, lambda shot: shot.controls).controls[1].value == 1


def test_a_restart_takes_no_controls_of_another_camera_or_a_broken_file(tmp_path):
    station = load_station(write_settings(tmp_path, cameras=[SIMULATOR]))
    file = write_settings(tmp_path, cameras=[{"source": {"kind": "usb"}, "controls": {"gain": 9}}])
    assert with_saved_controls(station, file) == station
    file.write_text("name: [half edited")
    assert with_saved_controls(station, file) == station


def test_a_wide_frame_that_is_a_gap_comes_whole_and_only_once(start, tmp_path):
    dark = np.random.default_rng(0).integers(0, 8, (64, 16_384), np.uint8)
    (tmp_path / "frames").mkdir()
    write_image(tmp_path / "frames" / "0.png", dark)
    station = start(cameras=[{"source": {"kind": "folder", "path": "frames"}, "mirror": True}])
    assert wait_for(lambda: station.link.poll(0.05)).snapshot is None
    shot = snapshot(station, lambda shot: shot.data)
    assert (shot.rows, shot.columns, shot.controls) == (64, 16_384, ())
    assert shot.data == dark[:, ::-1].tobytes()
    assert snapshot(station, lambda shot: shot.data is None, shot.serial).serial == shot.serial
    with pytest.raises(InspectorError, match="has no exposure"):
        station.link.carry_out(SetControl(0, "gain", 1), "Lee")


class CountingCamera:
    def __init__(self):
        self.readers = []

    def read_controls(self):
        self.readers.append(threading.current_thread())
        return ()

    def write_control(self, name, value):
        raise NotImplementedError


def test_the_controls_are_read_only_while_somebody_looks():
    camera = CountingCamera()
    clock = HandClock()
    tap = CameraTap(camera, clock)
    for number in range(5):
        clock.now += 10
        tap.put(Frame(number, np.zeros((2, 2), np.uint8)))
        tap.serve()
    assert tap.snapshot(0, "").controls is None
    assert camera.readers == []
    for _ in range(5):
        tap.serve()
        assert tap.snapshot(0, "").controls == ()
    assert len(camera.readers) == 1
