"""A disk that is short of space costs pictures, and never records."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from inspector.config.station import Recording
from inspector.sessions.database import read_without_space
from inspector.sessions.disk_space import Shortage, shortage_of
from inspector.sessions.history import coil_records
from inspector.sessions.retention import make_room
from inspector.sessions.session import Sessions
from tests.support import HandClock, Line, frames

IMAGES = frames(4, [(300, 100)])


@pytest.fixture
def disk(monkeypatch):
    usage = SimpleNamespace(free=100e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    return usage


def record_days(model, folder, days_ago, **settings):
    for days in days_ago:
        clock = HandClock()
        clock.pc_ahead_s -= days * 86_400
        clock.follow_pc()
        line = Line(model, folder, clock, **settings)
        line.feed(*IMAGES, coil_id=f"K{days}")
        line.stop()
    return line


def remove(line, folder):
    return list(make_room(line.pipeline.station, line.clock.time(), Sessions(folder)[-1].folder))


def active_alarms(line):
    return {alarm.title: alarm.detail for alarm in line.pipeline.status().alarms if alarm.active}


@pytest.mark.parametrize(
    ("free_gb", "min_free_gb", "was_short", "expected"),
    [
        (2.05, 2, False, Shortage.NONE),
        (2.05, 2, True, Shortage.LOW),
        (2.2, 2, True, Shortage.NONE),
        (1.9, 2, False, Shortage.LOW),
        (0.9, 2, False, Shortage.VERY_LOW),
        (0.4, 2, False, Shortage.CRITICAL),
        (0.001, 0, False, Shortage.CRITICAL),
    ],
)
def test_the_steps_of_a_shortage(free_gb, min_free_gb, was_short, expected):
    policy = Recording(min_free_gb=min_free_gb)
    assert shortage_of(int(free_gb * 1e9), policy, was_short=was_short) is expected


@pytest.mark.parametrize(("critical_types", "close_ups"), [([], [0, 0, 1, 1]), (["hole"], [1] * 4)])
def test_every_verdict_and_defect_stays(steel, tmp_path, disk, critical_types, close_ups):
    line = record_days(steel, tmp_path, [3, 2, 0.5, 0], alarms={"critical_types": critical_types})
    verdicts = [(record.coil.id, record.verdict) for record in coil_records(Sessions(tmp_path))]
    disk.free = 1.9e9
    assert remove(line, tmp_path)
    sessions = Sessions(tmp_path)
    assert [(record.coil.id, record.verdict) for record in coil_records(sessions)] == verdicts
    assert [len(session.defects.all()) for session in sessions] == [1, 1, 1, 1]
    assert [bool(session.kept_image(1)) for session in sessions] == [False, False, False, True]
    assert [
        sum(bool(s.defects.close_up(d).preview.data) for d in s.defects.all()) for s in sessions
    ] == close_ups
    assert remove(line, tmp_path) == []


def test_low_space_alarms_with_the_folder_until_space_returns(steel, tmp_path, disk):
    line = Line(steel, tmp_path)
    disk.free = 1.9e9
    line.feed(IMAGES[1])
    assert active_alarms(line).keys() == {"Disk space low"}
    assert active_alarms(line)["Disk space low"].startswith(f"{tmp_path}: only 1.90 GB are free.")
    disk.free = 3e9
    line.feed(IMAGES[2])
    assert active_alarms(line) == {}


def test_a_frame_never_shows_a_later_picture_after_its_own_was_removed(steel, tmp_path, disk):
    line = Line(steel, tmp_path, recording={"frames": "all", "lossless": True})
    line.feed(IMAGES[1])
    disk.free = 0
    assert len(remove(line, tmp_path)) == 1
    disk.free = 100e9
    line.feed(IMAGES[0], IMAGES[2])
    (session,) = Sessions(tmp_path)
    assert session.kept_image(1) is None
    assert np.array_equal(session.kept_image(2).image, IMAGES[0])


def test_a_crashed_session_is_read_without_making_a_file(steel, tmp_path):
    line = Line(steel, tmp_path / "live")
    line.feed(*IMAGES)
    (live,) = (tmp_path / "live").glob("*/session.db")
    crashed = shutil.copytree(live.parent, tmp_path / "crashed")
    (crashed / "session.db-shm").unlink()
    files = {path: path.stat().st_size for path in crashed.iterdir()}
    assert read_without_space(crashed / "session.db", "SELECT count(*) FROM frames") == [(4,)]
    assert {path: path.stat().st_size for path in crashed.iterdir()} == files
