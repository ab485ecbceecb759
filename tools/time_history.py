"""Times opening, seeking, charting, mapping, export and reports on large made-up histories.

QT_QPA_PLATFORM=offscreen python -m tools.time_history FOLDER
"""

import argparse
import subprocess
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
from inspector.analytics.coil_sheet import sheet_of
from inspector.config.station import Station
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


def made(
    folder: Path, sessions: int, coils: int, coil_m: float, frame_m: float, rate: float
) -> Path:
    """At 300 m/min. It is kept for the next run."""
    if not session_folders(folder):
        cameras = [{"source": {"kind": "simulator"}}]
        station = Station.model_validate(
            {"name": "Made up", "data_dir": folder, "cameras": cameras}
        )
        line = SimulatedLine(1, 512, coil_m, rate)
        History(station, line, coil_m, frame_m).write(sessions, coils)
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
        (replay := Replay(Sessions(place)[0])).poll()
        return replay

    replay = timed("Open a session", open_it)
    counts = [replay.session.frames.count(), replay.session.segments.defect_count()]
    print(
        f"  {(replay.end - replay.start) / 3600:.1f} h, {counts[0]:,} frames, {counts[1]:,} defects"
    )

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
    timed("Then its causes", lambda: wait(lambda: page.causes.leads))
    assert page.overview is not None
    count, plot = len(page.overview.trend.times), page.trend.plot.widget
    print(
        f"  {count:,} subgroups, {len(page.overview.coils):,} coils; the window's longest "
        f"stall {max(stalls_ms):.0f} ms"
    )
    spread(
        "Pan",
        lambda share: (plot.setXRange(share * count / 2, (1 + share) * count / 2), plot.grab()),
    )
    desktop.console.close()


def time_map(place: Path) -> None:
    with closing(Sessions(place)) as sessions:
        (record,), view = coil_records(sessions), CoilMap()
        view.resize(1880, 400)

        def draw() -> None:
            view.show_sheet(sheet_of(record))
            view.grab()

        def pan(share: float) -> None:
            view.show_span(share * record.coil.length_m / 10, 0.9 * record.coil.length_m)
            view.grab()

        timed(f"Draw a coil with {record.coil.defects:,} defects", draw)
        spread("Pan", pan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    apply_theme(QApplication([]))
    shift = made(folder / "shift", 1, 72, 2000, 0.128, 17)
    month, coil = (
        made(folder / "month", 90, 72, 2000, 20, 1),
        made(folder / "coil", 1, 1, 4000, 0.128, 65),
    )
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
