"""A station starts on a completely full disk, as real processes on a small file system."""

import errno
import os
import subprocess
import sys
from contextlib import closing, suppress
from itertools import count

import psutil
import pytest

from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.launcher.engine_handle import EngineHandle
from inspector.launcher.launch_request import LaunchRequest
from inspector.launcher.locks import is_running
from inspector.link.client import LinkClient
from inspector.sessions.session import Sessions
from tests.support import frames, wait_for, write_station

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it mounts a file system")


class Disk:
    def __init__(self, folder):
        self.folder = folder
        self.data_dir = folder / "sessions"

    def fill(self):
        """Leaves no room for one byte, or for one empty file."""
        with suppress(OSError), (self.folder / "filler").open("ab", buffering=0) as file:
            while file.write(bytes(65_536)):
                pass
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            self._use_every_inode()

    def free(self):
        for path in self.folder.glob("filler*"):
            path.unlink()

    def _use_every_inode(self):
        for number in count():
            (self.folder / f"filler-{number}").touch()


@pytest.fixture
def disk(tmp_path, monkeypatch):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m,nr_inodes=200", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("this user may not mount a file system")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))  # The logs are on it too.
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def make_station(tmp_path, disk):
    stations = []

    def make(name, holes=(), extra=""):
        folder = tmp_path / name
        folder.mkdir()
        extra += f"data_dir: {disk.data_dir}\nrecording: {{min_free_gb: 0.01, frames: none}}"
        path = write_station(folder, frames(8, holes), "fps: 5, loop: true", extra)
        stations.append(EngineHandle(LaunchRequest(station=load_station(path), file=path)))
        return stations[-1]

    yield make
    for station in stations:
        station.stop()


def alarms_when(disk, condition):
    def look():
        update = link.poll(0.05)
        if update is None or not update.status.frames_per_s:
            return None
        alarms = {alarm.title: alarm for alarm in update.status.alarms}
        return alarms if condition(alarms) else None

    with closing(LinkClient(disk.data_dir, status_only=True)) as link:
        return wait_for(look)


def crash(station):
    launcher = psutil.Process(station._launcher.pid)
    processes = [launcher, *launcher.children()]
    for process in processes:
        process.kill()
    station._launcher.wait()


def has_saved_a_hole(disk):
    with closing(Sessions(disk.data_dir)) as sessions:
        return any(
            [e for e in session.alarms.events() if e.alarm.key == "defect:hole"]
            for session in sessions
        )


@pytest.mark.parametrize("before", ["nothing", "stop", "crash"])
def test_it_inspects_alarms_and_records_when_space_returns(disk, make_station, before):
    if before != "nothing":
        first = make_station("first", holes=[(300, 100)])
        first.start()
        wait_for(lambda: has_saved_a_hole(disk))
        if before == "crash":
            crash(first)
            # SQLite's index file is the one thing that would give room to the next start.
            next(disk.data_dir.glob("*/session.db-shm")).unlink()
        else:
            first.stop()
    disk.fill()

    station = make_station("second")
    station.start()
    alarms = alarms_when(disk, lambda alarms: {"Cannot save", "Disk space low"} <= alarms.keys())
    assert str(disk.data_dir) in alarms["Cannot save"].detail
    assert ("Hole" in alarms) == (before != "nothing")
    assert "Earlier alarms lost" not in alarms

    disk.free()
    alarms_when(disk, lambda alarms: alarms["Cannot save"].cleared)
    assert is_running(disk.data_dir)
    station.stop()
    with closing(Sessions(disk.data_dir)) as sessions:
        earlier = {"nothing": [], "stop": ["stopped"], "crash": ["interrupted"]}[before]
        assert [session.ended for session in sessions] == [*earlier, "stopped"]
        assert min(frame.number for frame in sessions[-1].frames.all()) == 0


def test_a_refused_start_still_gives_its_reason(disk, make_station):
    disk.fill()
    with pytest.raises(InspectorError, match="has no type 'dragon'"):
        make_station("bad", extra="alarms: {critical_types: [dragon]}\n").start()
