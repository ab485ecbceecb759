"""Snapshots and controls, through the link of a running engine."""

import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from inspector.config.secrets import hash_pin
from inspector.config.targets import load_station
from inspector.domain.controls import Control
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.engine.api.camera_setup import with_saved_controls
from inspector.engine.inputs.camera_tap import CameraTap
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.imaging.files import write_image
from inspector.link.commands import SetControl
from inspector.link.snapshots import SnapshotRequest
from inspector.vision.health.dirt import Streak
from inspector.vision.health.reference import CameraReference
from tests.running_engine import engine, write_settings  # noqa: F401 - `engine` is a fixture.
from tests.support import HandClock, Line, frames, make_pipeline, titles, wait_for
from tests.vision.health.images import lit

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


def test_a_line_scan_camera_whose_trigger_is_off_has_a_notice(demo):
    pipeline = make_pipeline(demo)
    digest = pipeline.info.settings_digest
    triggered = Control("trigger", "Line1")
    free_running = Control("trigger", "off")
    pipeline.note_control(0, triggered, free_running)
    assert "trigger of camera top is off" in pipeline.info.notices[0]
    assert pipeline.info.settings_digest == digest
    pipeline.note_control(0, free_running, triggered)
    assert pipeline.info.notices == ()


@pytest.mark.parametrize(
    ("share", "is_gap"), [(0.45, False), (1.5, False), (0.15, True), (4, True)]
)
def test_a_new_exposure_raises_an_alarm_only_if_it_blinds_the_camera(demo, tmp_path, share, is_gap):
    line = Line(demo, tmp_path)
    images = frames(46)
    line.feed(*images[:34])
    usual = Control("exposure", 100, "µs")
    line.pipeline.note_control(0, usual, replace(usual, value=100 * share))
    line.feed(*(lit(image, share) for image in images[34:]))
    assert bool(titles(line.pipeline)) == bool(line.pipeline.totals.gap_m) == is_gap
    line.stop()


def test_only_reported_streaks_are_given_as_dirt(demo):
    _, state = make_pipeline(demo).drain()
    (key,) = state.camera_references
    new = Streak(50, 53, is_dark=True, last_coil=1, counted_at_m=0)
    old = replace(new, first=300, stop=304, coils=3)
    saved = Checkpoint(camera_references={key: CameraReference(640, streaks=(old, new))})
    assert make_pipeline(demo, before=saved).dirty_columns(0) == ((300, 304),)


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
