"""What every kind of feed and output must do, on a real pty and a real OPC UA server."""

import time
from contextlib import closing

import pytest

from inspector.domain.readings import ReadingQuality
from inspector.engine.clock import Clock
from inspector.imaging.files import write_image
from inspector.link.commands import Acknowledge, Silence
from inspector.link.messages import Activity
from inspector.sessions.history import coil_records
from inspector.sessions.session import Sessions
from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from tests.plant.rig import Pty
from tests.running_engine import write_settings
from tests.support import frames, run_inspector, wait_for

SIMULATOR = [{"source": {"kind": "simulator", "width_px": 512, "defect_rate": 0}}]


def folder(tmp_path, images, **more):
    (tmp_path / "frames").mkdir()
    for number, image in enumerate(images):
        write_image(tmp_path / "frames" / f"{number}.png", image)
    return [{"source": {"kind": "folder", "path": "frames", "fps": 20, **more}}]


def spotted_frame():
    """Oil and water spots look the same, so only the process can name one."""
    line = SimulatedLine(3, 640, defect_rate=20, left_out=set(TYPE_NAMES) - {"oil_spot"})
    return next(line.image(n) for n in range(999) if (line.truth(n)[0] > 0).sum() > 1500)


def test_a_value_changes_the_models_output_and_is_the_value_shown(device, engine, tmp_path):
    device.plug_in()
    cameras = folder(tmp_path, [spotted_frame(), frames(1)[0]], loop=True)
    station = engine(
        model="demo", cameras=cameras, feeds=[device.feed("lubricant_flow", "dryer_temperature")]
    )
    for flow, dryer, expected in ((49.5, 128.0, "oil_spot"), (10.5, 71.0, "water_spot")):
        device.set(lubricant_flow=flow, dryer_temperature=dryer)
        shown = station.reading("lubricant_flow", lambda r, flow=flow: r.value == flow)
        assert (shown.quality, shown.unit, shown.trained) == (ReadingQuality.GOOD, "l/min", "")
        station.until(
            lambda _, kind=expected: [c.defect.type for c in station.close_ups[-3:]] == [kind] * 3
        )
    with closing(station.session()) as session:
        assert (49.5, "good") in [(r.value, r.quality) for r in session.readings.all()]


def test_it_is_waited_for_and_recovers_with_its_alarms_recorded(device, engine):
    device.set(tension=41.0)
    settings = {"feeds": [device.feed("tension")], "outputs": [device.output("horn")]}
    station = engine(cameras=SIMULATOR, test_outputs=True, **settings)
    for _ in range(2):
        assert station.alarm("Feed lost").detail
        station.alarm("Output lost")
        station.reading("tension", lambda r: not r.quality.usable)
        device.plug_in()
        station.alarm("Feed lost", lambda alarm: alarm.cleared)
        station.reading("tension", lambda r: (r.value, r.quality) == (41, ReadingQuality.GOOD))
        wait_for(lambda: device.level("horn"))
        device.unplug()
    station.reading("tension", lambda r: r.quality is ReadingQuality.STALE)
    with closing(station.session()) as session:
        story = [e.action for e in session.alarms.events() if e.alarm.key.startswith("feed_lost")]
        qualities = [r.quality for r in session.readings.all() if r.name == "tension"]
    assert story[:4] == ["raised", "cleared"] * 2
    assert qualities[-4:] == ["good", "stale"] * 2


def test_bad_values_are_counted_and_marked(device, engine):
    device.plug_in()
    station = engine(cameras=SIMULATOR, feeds=[device.feed("tension")])
    for value, quality in (
        (float("nan"), "bad"),
        (9999.0, "out_of_range"),
        (65.0, "good"),
        (None, "bad"),
    ):
        device.set(tension=value)
        shown = station.reading("tension", lambda r, quality=quality: r.quality == quality)
        assert shown.trained == ("20 to 60 kN" if value == 65 else "")
    assert shown.refused >= 3


def test_speed_and_coil_come_from_the_feed_and_a_stop_is_no_fault(device, engine):
    device.set(line_speed=120.0, coil_id="007")
    device.plug_in()
    station = engine(cameras=SIMULATOR, feeds=[device.feed("line_speed", "coil_id")])
    station.until(lambda s: s.coil and s.coil.id == "007" and s.speed_m_per_min == 120)
    device.set(line_speed=0.0)
    stopped = station.until(lambda s: s.activity is Activity.STOPPED)
    later = station.until(lambda s: s.time > stopped.time + 3)
    assert (later.coil, later.alarms) == (stopped.coil, ())
    device.set(line_speed=60.0, coil_id="008")
    running = station.until(lambda s: s.coil.id == "008" and s.coil.inspected_m > 0.5)
    assert (running.coil.gap_m, running.alarms) == (0, ())


def test_outputs_follow_a_hole(device, engine, tmp_path):
    device.plug_in()
    outputs = [device.output(signal) for signal in ("horn", "stop", "heartbeat")]
    cameras = folder(tmp_path, frames(60, [(300, 30 * 256)]))
    station = engine(cameras=cameras, outputs=outputs, test_outputs=True)
    for beat in (True, False):
        wait_for(lambda beat=beat: device.level("heartbeat") is beat)
    wait_for(lambda: device.level("horn") and device.level("stop"))
    station.link.carry_out(Silence(), "Kim")
    wait_for(lambda: not device.level("horn"))
    assert device.level("stop")
    alarm = station.alarm("Hole", bool)
    station.link.carry_out(Acknowledge(alarm.key, alarm.total), "Kim")
    wait_for(lambda: not device.level("stop"))
    station.until(lambda status: status.activity is Activity.FINISHED)
    time.sleep(0.3)
    beats = {time.sleep(0.1) or device.level("heartbeat") for _ in range(12)}
    assert len(beats) == 1


def test_strip_that_is_not_live_drives_no_output(device, engine, tmp_path):
    device.plug_in()
    cameras = folder(tmp_path, frames(20, [(300, 100)]))
    station = engine(
        cameras=cameras, feeds=[device.feed("tension")], outputs=[device.output("horn")]
    )
    station.until(lambda status: status.activity is Activity.FINISHED and status.alarms)
    assert not device.level("horn")


def test_check_says_what_answers_and_writes_nothing(device, tmp_path):
    device.set(tension=41.0)
    settings = {"feeds": [device.feed("tension")], "outputs": [device.output("stop", invert=True)]}
    path = write_settings(tmp_path, cameras=SIMULATOR, **settings)
    away = run_inspector("check", path)
    assert (away.returncode, away.stdout.count("FAILED")) == (1, 2)
    device.plug_in()
    there = run_inspector("check", path)
    assert there.returncode == 0
    assert "tension: 41 kN" in there.stdout
    assert "camera top: simulator: 512×256" in there.stdout
    assert not device.level("stop")


@pytest.fixture
def pty(tmp_path):
    device = Pty(tmp_path)
    device.plug_in()
    yield device
    device.unplug()


def test_a_gauge_is_started_and_its_noise_is_counted(pty, engine):
    fields = {"line_position": {"field": 1, "scale": 0.001}, "tension": 2}
    feed = {**pty.feed(), "format": "columns", "fields": fields, "start": "TE\\r", "poll": "?"}
    station = engine(cameras=SIMULATOR, feeds=[feed])
    wait_for(lambda: pty.received.startswith(b"TE\r?"))
    pty.write(b"\xff\xfe\x00\r+000006090\r+000006090,+41\r")
    assert station.reading("line_position", lambda r: r.value).value == pytest.approx(6.09)
    assert station.until(lambda status: status.devices[0].messages).devices[0].noise == 2
    wait_for(lambda: pty.received.count(b"TE\r") > 1)  # It has fallen silent.


def test_a_clock_that_is_set_back_under_load_loses_no_strip(engine, monkeypatch):
    station = engine(cameras=SIMULATOR, line={"speed_m_per_min": 300})
    station.until(lambda status: status.frames_per_s)
    monkeypatch.setattr(Clock, "pc_time", lambda _: time.time() - 3600)
    station.alarm("Clock changed", bool)
    station.close()
    sessions = Sessions(station.data_dir)
    (record,) = coil_records(sessions)
    stored_m = sum(part.length_m for s in sessions for part in (*s.frames.all(), *s.gaps.all()))
    assert (len(sessions), record.coil.ended_at is None) == (2, False)
    assert stored_m == pytest.approx(record.coil.length_m)
