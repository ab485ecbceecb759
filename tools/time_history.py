"""Times opening, seeking, charting, mapping, export and reports on large made-up histories.

QT_QPA_PLATFORM=offscreen python -m tools.time_history FOLDER [--years]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector import own_command
from inspector.analytics.cause_analysis import analyse_causes
from inspector.analytics.coil_sheet import sheet_of
from inspector.analytics.measures import ChartQuery
from inspector.analytics.overview import overview_of
from inspector.analytics.selection import Filter, Selection
from inspector.config.station import Station
from inspector.sessions.export import export
from inspector.sessions.folders import session_folders
from inspector.sessions.history import coil_records
from inspector.sessions.replay import Replay
from inspector.sessions.session import Sessions
from inspector.simulation.line import SimulatedLine
from inspector.ui.common.theme import apply_theme
from inspector.ui.quality.coil_map import CoilMap
from inspector.ui.quality.page import QualityPage
from inspector.ui.shell.desktop import Desktop
from tools.made_history import History

T = TypeVar("T")
_SESSIONS_IN_FIVE_YEARS = 4565
_SESSION_S = 9.6 * 3600
_MAX_HANDLES = 256


def made(
    folder: Path,
    *,
    sessions: int,
    coils: int,
    coil_m: float,
    frame_m: float,
    rate: float,
    m_per_s: float = 5.0,
) -> Path:
    """Writes a history, unless an earlier run has left one. `coils` counts for each session."""
    if not session_folders(folder):
        cameras = [{"source": {"kind": "simulator"}}]
        station = Station.model_validate(
            {"name": "Made up", "data_dir": folder, "cameras": cameras}
        )
        line = SimulatedLine(1, 512, coil_m, rate)
        History(station, line, coil_m, frame_m, m_per_s).write(sessions, coils)
    return folder


def timed(what: str, work: Callable[[], T]) -> T:
    started = time.perf_counter()
    result = work()
    print(f"{what}: {1000 * (time.perf_counter() - started):.0f} ms")
    return result


def spread(what: str, step: Callable[[float], object]) -> None:
    times_ms = []
    for share in np.random.default_rng(0).random(100).tolist():
        started = time.perf_counter()
        step(share)
        times_ms.append(1000 * (time.perf_counter() - started))
    print(f"{what}: median {np.median(times_ms):.1f} ms, worst {max(times_ms):.1f} ms")


def time_replay(place: Path) -> None:
    def open_it() -> Replay:
        replay = Replay(Sessions(place)[0])
        replay.poll()
        return replay

    replay = timed("Open a session", open_it)
    hours = (replay.end - replay.start) / 3600
    frames = replay.session.frames.count()
    defects = replay.session.segments.defect_count()
    print(f"  {hours:.1f} h, {frames:,} frames, {defects:,} defects")

    def seek(share: float) -> None:
        replay.seek(replay.start + share * (replay.end - replay.start))
        replay.poll()

    spread("Seek", seek)


def time_quality(place: Path) -> None:
    desktop = Desktop(None, place)
    desktop.resize(1920, 1080)
    desktop.show()
    stalls_ms = [0.0]

    def wait(condition: Callable[[], object]) -> None:
        while not condition():
            started = time.perf_counter()
            QTest.qWait(1)
            time.sleep(0.004)
            stalls_ms.append(1000 * (time.perf_counter() - started))

    page = desktop.page(QualityPage)
    timed("Draw the history", lambda: wait(lambda: page.overview and page.grab()))
    timed("Then its causes", lambda: wait(lambda: page.causes.analysis))
    assert page.overview is not None
    count = len(page.overview.trend.times)
    plot = page.trend.plot.widget
    print(
        f"  {count:,} subgroups, {len(page.overview.coils):,} coils; the window's longest "
        f"stall {max(stalls_ms):.0f} ms"
    )
    spread(
        "Pan",
        lambda share: (plot.setXRange(share * count / 2, (1 + share) * count / 2), plot.grab()),
    )
    desktop.shut_down()


def time_map(place: Path) -> None:
    with closing(Sessions(place)) as sessions:
        (record,) = coil_records(sessions)
        view = CoilMap()
        view.resize(1880, 400)

        def draw() -> None:
            view.show_sheet(sheet_of(record))
            view.grab()

        def pan(share: float) -> None:
            view.show_span(share * record.coil.length_m / 10, 0.9 * record.coil.length_m)
            view.grab()

        timed(f"Draw a coil with {record.coil.defects:,} defects", draw)
        spread("Pan", pan)


def time_five_years(folder: Path) -> None:
    """Times many small sessions, with few file handles."""
    place = made(
        folder / "years",
        sessions=_SESSIONS_IN_FIVE_YEARS,
        coils=2,
        coil_m=200,
        frame_m=50,
        rate=1,
        m_per_s=400 / _SESSION_S,
    )
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (_MAX_HANDLES, _MAX_HANDLES))
    with closing(timed("Open five years", lambda: Sessions(place))) as sessions:
        print(f"  {len(sessions):,} sessions, {len(sessions.faults)} faults")
        selection = Selection(sessions, Filter(), sessions[-1].settings)
        timed("Chart them", lambda: overview_of(selection, ChartQuery(), place))
        timed("Then their causes", lambda: analyse_causes(selection))
        timed("Replay the newest", lambda: Replay(sessions[-1]).poll())
        timed("Export them", lambda: export(sessions, folder / "csv"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--years", action="store_true", help="time only five years of sessions")
    options = parser.parse_args()
    folder = options.folder
    if options.years:
        time_five_years(folder)
        return
    apply_theme(QApplication([]))
    shift = made(folder / "shift", sessions=1, coils=72, coil_m=2000, frame_m=0.128, rate=17)
    month = made(folder / "month", sessions=90, coils=72, coil_m=2000, frame_m=20, rate=1)
    coil = made(folder / "coil", sessions=1, coils=1, coil_m=4000, frame_m=0.128, rate=65)
    time_replay(shift)
    time_quality(month)
    time_map(coil)
    for name, place, out in (
        ("export", shift, "csv"),
        ("report", shift, "a.pdf"),
        ("report", month, "b.pdf"),
        ("report", coil, "c.pdf"),
    ):
        command = own_command(name, place, "--out", folder / out)
        timed(
            f"inspector {name} {place.name}",
            partial(subprocess.run, command, check=True, capture_output=True),
        )


if __name__ == "__main__":
    main()
