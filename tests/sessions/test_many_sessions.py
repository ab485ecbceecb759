import csv
import gc
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from inspector.sessions.file_source import MAX_IDLE_CONNECTIONS
from inspector.sessions.session import Sessions
from inspector.simulation.line import SimulatedLine
from tests.support import make_station
from tools.made_history import History

MAX_HANDLES = 64
SESSIONS = MAX_HANDLES + 6

USE_EVERY_SESSION = f"""
import resource, sys
from pathlib import Path
from inspector.analytics.cause_analysis import analyse_causes
from inspector.analytics.measures import ChartQuery
from inspector.analytics.overview import overview_of
from inspector.analytics.selection import Filter, Selection
from inspector.sessions.export import export
from inspector.sessions.replay import Replay
from inspector.sessions.session import Sessions

resource.setrlimit(resource.RLIMIT_NOFILE, ({MAX_HANDLES}, {MAX_HANDLES}))
place, out = map(Path, sys.argv[1:])
sessions = Sessions(place)
for_another_thread = Sessions(place)  # The window has two lists.
export(sessions, out)
selection = Selection(for_another_thread, Filter(), sessions[-1].settings)
trend = overview_of(selection, ChartQuery(), place).trend
assert analyse_causes(selection).pareto
replays = [Replay(session) for session in sessions]
replayed = sum(bool(replay.poll().slices) for replay in replays)
print(len(sessions.faults), len(trend.times), replayed)
"""


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    history = History(make_station(data_dir=folder), SimulatedLine(1, 512, 100, 1), coil_m=100)
    history.write(SESSIONS, coils_each=1)
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit to set")
def test_more_sessions_than_file_handles_export_chart_and_replay(place, tmp_path):
    command = [sys.executable, "-c", USE_EVERY_SESSION, place, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["0", str(SESSIONS), str(SESSIONS)], done.stderr
    with (tmp_path / "coils.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == SESSIONS


def test_a_stream_is_not_cut_off_by_reading_other_sessions(place):
    with closing(Sessions(place)) as sessions:
        assert len(sessions) > MAX_IDLE_CONNECTIONS
        streamed = 0
        for _ in sessions[0].frames.summaries():
            assert all(session.coils.count() == 1 for session in sessions)
            streamed += 1
        assert streamed == sessions[0].frames.count() == 5


def test_threads_can_share_sessions(place):
    with closing(Sessions(place)) as sessions, ThreadPoolExecutor(4) as threads:
        counts = threads.map(lambda _: sum(s.frames.count() for s in sessions), range(8))
        assert set(counts) == {5 * SESSIONS}


def test_a_dropped_session_leaves_its_file_closed(place, tmp_path):
    folder = shutil.copytree(Sessions(place)[0].folder, tmp_path / "session")
    with closing(sqlite3.connect(folder / "session.db", timeout=0)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        assert Sessions(folder)[0].frames.count() == 5
        gc.collect()
        # SQLite refuses this while any other connection is open.
        assert writer.execute("PRAGMA journal_mode = DELETE").fetchone() == ("delete",)
