"""The station under load, as real processes, on a bad day.

A hung engine and a killed window are in test_processes.py, and lost devices in tests/plant.
"""

import random
import sqlite3
import sys
import time
from contextlib import closing
from itertools import pairwise

import psutil
import pytest
import zmq

from inspector.config.targets import load_station
from inspector.domain.messages.codes import Code
from inspector.launcher.launch_request import LaunchRequest
from inspector.link.address import Address
from inspector.link.client import LinkClient
from inspector.resources import RESOURCES
from inspector.sessions.history import coil_records
from inspector.sessions.session import Sessions
from tests.support import run_inspector, wait_for

SPEED_M_PER_S = 5


class Station:
    def __init__(self, folder, m_per_s=SPEED_M_PER_S, width_px=512, extra=""):
        self.path = folder / "station.yaml"
        source = f"kind: simulator, width_px: {width_px}, coil_length_m: 20, defect_rate: 20"
        self.path.write_text(
            f"name: Line 1\nline: {{speed_m_per_min: {60 * m_per_s}}}\n"
            f"cameras: [{{source: {{{source}}}}}]\n{extra}"
        )
        self.job = LaunchRequest(station=load_station(self.path), file=self.path, for_window=True)
        self.data_dir, self.engine = self.job.station.data_dir, None

    def start(self):
        self.engine = self.job.start("engine")
        return self

    def until(self, condition):
        with closing(LinkClient(self.data_dir, status_only=True)) as link:
            return wait_for(lambda: (u := link.poll(0.02)) and condition(u.status) and u.status)

    def alarm(self, title, condition=bool):
        return self.until(lambda s: any(a.title == title and condition(a) for a in s.alarms))

    def stop(self):
        self.engine.communicate(b".", timeout=60)

    def kill(self):
        self.engine.kill()
        self.engine.communicate()

    def stored_m(self):
        """Every metre is stored once, as inspected or as a gap, and the coils' totals agree."""
        with closing(Sessions(self.data_dir)) as sessions:
            assert not sessions.faults
            stretches = []
            for session in sessions:
                stretches += [(frame.run_m, frame.length_m, 1) for frame in session.frames.all()]
                stretches += [(gap.run_m, gap.length_m, 0) for gap in session.gaps.all()]
            stretches.sort()
            coils = [record.coil for record in coil_records(sessions)]
        assert stretches[0][0] == 0
        assert max(abs(a[0] + a[1] - b[0]) for a, b in pairwise(stretches)) < 1e-4
        length_m = stretches[-1][0] + stretches[-1][1]
        assert sum(coil.length_m for coil in coils) == pytest.approx(length_m)
        assert (
            sum(coil.inspected_m for coil in coils) >= sum(s[1] for s in stretches if s[2]) - 1e-4
        )
        return length_m, coils


@pytest.fixture
def station(tmp_path):
    made = []
    yield lambda **settings: made.append(Station(tmp_path, **settings)) or made[-1]
    for each in made:
        if each.engine and each.engine.poll() is None:
            each.kill()


def test_killed_at_a_hundred_moments_every_session_opens_and_every_metre_is_accounted_for(station):
    line, rng, launched = station(), random.Random(0), time.monotonic()
    first = line.start().until(lambda status: status.coil and status.coil.length_m > 2)
    start_up_s = time.monotonic() - launched - 0.4
    for _ in range(100):
        line.kill()
        line.start()
        time.sleep(rng.uniform(0.6 * start_up_s, start_up_s + 0.45))
    line.kill()
    seen = line.start().until(lambda status: status.frames_per_s)
    line.stop()
    length_m, coils = line.stored_m()
    sessions = Sessions(line.data_dir)
    passed_m = SPEED_M_PER_S * (sessions[-1].frames.last_time() - first.coil.started_at)
    assert length_m == pytest.approx(passed_m, rel=0.03)
    for session in sessions:
        with closing(sqlite3.connect(session.folder / "session.db")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert len(sessions) > 20
    alarms = {alarm.title: alarm.count for alarm in seen.alarms}
    assert alarms["Engine restarted"] > 20
    assert 0 < alarms["Hole"] <= sum(coil.critical for coil in coils)
    assert not [
        r for r in coil_records(sessions) if r.verdict == "release" and r.coil.coverage_percent < 98
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a limit on another process's files")
def test_a_disk_that_fills_is_an_alarm_and_loses_nothing_once_it_is_freed(station):
    line = station().start()
    line.until(lambda status: status.coil and status.coil.length_m > 3)
    engine = psutil.Process(line.engine.pid)
    engine.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
    full = line.alarm("Cannot save", lambda alarm: alarm.active)
    line.until(lambda status: status.time > full.time + 2 and status.frames_per_s)
    engine.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    line.alarm("Cannot save", lambda alarm: alarm.cleared)
    line.stop()
    assert line.stored_m()[0] > 3 + 2 * SPEED_M_PER_S - 1
    assert Code.NOT_RECORDED not in [gap.cause for gap in Sessions(line.data_dir)[0].gaps.all()]


def test_a_data_folder_that_cannot_be_written_is_refused_by_name(station):
    (line := station()).data_dir.write_text("A file stands where the folder should be.")
    result = run_inspector("run", line.path, "--headless")
    assert (result.returncode, "data_dir: cannot write" in result.stderr) == (2, True)


def test_far_more_frames_than_it_can_take_are_gaps_an_alarm_and_a_held_coil(station):
    line = station(m_per_s=160, width_px=1600).start()
    before = line.alarm("Frames lost")
    line.until(lambda status: status.time > before.time + 2)
    assert psutil.Process(line.engine.pid).memory_info().rss < 700e6
    line.stop()
    line.stored_m()
    gappy = [r for r in coil_records(Sessions(line.data_dir)) if r.coil.coverage_percent < 98]
    assert gappy
    assert all(record.verdict != "release" for record in gappy)


def test_a_truncated_session_is_told_and_left_and_a_truncated_model_is_refused(station, tmp_path):
    line = station().start()
    line.until(lambda status: status.coil and status.coil.length_m > 2)
    line.stop()
    (records,) = line.data_dir.glob("*/session.db")
    records.write_bytes(left := records.read_bytes()[:20_000])
    line.start().alarm("Earlier alarms lost")
    line.until(lambda status: status.frames_per_s)
    line.stop()
    assert records.read_bytes() == left
    (tmp_path / "cut.onnx").write_bytes((RESOURCES / "models" / "demo.onnx").read_bytes()[:-999])
    result = run_inspector("run", station(extra="model: cut.onnx").path, "--headless")
    assert (result.returncode, "cut.onnx: not a usable" in result.stderr) == (2, True)


def test_a_client_without_the_key_is_not_heard_and_holds_nothing_up(station):
    line = station().start()
    before = line.until(lambda status: status.frames_per_s)
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(f"tcp://127.0.0.1:{Address.find(line.data_dir).port}")
        for _ in range(500):
            socket.send(b"\x81\xa4stop\xc3")  # A request to stop.
        line.until(lambda status: status.time > before.time + 1 and status.frames_per_s)
        assert not socket.poll(0)
    line.stop()
    line.stored_m()
