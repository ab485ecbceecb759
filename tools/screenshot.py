"""Saves a picture of the window on the simulated line, held on a critical defect.

python tools/screenshot.py docs/window.png
"""

import argparse
import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.config.targets import trial_station
from inspector.engine.job import Job
from inspector.engine.remote import RemoteStation
from inspector.ui.line_view import LivePage
from inspector.ui.theme import apply_theme
from inspector.ui.window import MainWindow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080))
    parser.add_argument("--after", type=int, default=90, help="seconds to run first")
    options = parser.parse_args()
    application = QApplication([])
    apply_theme(application)
    with tempfile.TemporaryDirectory() as folder:
        settings = trial_station(None).model_copy(update={"data_dir": Path(folder)})
        station = RemoteStation(Job(station=settings))
        station.start()
        window = MainWindow(station, lambda _: station)
        window.resize(*options.size)
        window.show()
        QTest.qWait(1000 * options.after)
        state, live = window.desktop.console.state, window.desktop.page(LivePage).view
        earlier = state.last_critical
        while (latest := state.last_critical) is earlier or latest is None:
            QTest.qWait(50)
        QTest.qWait(600)
        live.strip.show_defect(latest)
        while window.desktop.banner.property("look") != "alarm":
            QTest.qWait(20)
        window.grab().save(options.out)
        window.leave()


if __name__ == "__main__":
    main()
