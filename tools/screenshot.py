"""Takes the manual's screenshots, on the simulated line.

python tools/screenshot.py docs [--only-cameras]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from inspector.config.targets import load_station
from inspector.launcher.engine_handle import EngineHandle
from inspector.launcher.launch_request import LaunchRequest
from inspector.ui.cameras.page import CamerasPage
from inspector.ui.common.theme import apply_theme
from inspector.ui.live.line_view import LivePage
from inspector.ui.quality.page import QualityPage
from inspector.ui.setup.dialog import SetupDialog
from inspector.ui.shell.desktop import Desktop
from inspector.ui.shell.window import MainWindow
from inspector.ui.teach.page import TeachPage

_SOURCE = {
    "kind": "simulator",
    "seed": 2,
    "coil_length_m": 40,
    "defect_rate": 3,
    "damaged_roll_mm": 1400,
}
_STATION = {
    "name": "Simulated line",
    "line": {"speed_m_per_min": 240},
    "cameras": [{"source": _SOURCE}],
    "quality": {
        "subgroup_m": 10,
        "roll_diameters_mm": {"Backup roll": 1400},
        "products": {"default": {"min_piece_m": 8}},
    },
}


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(5)
        time.sleep(0.005)  # This lets the threads that read sessions run.


def rest(seconds: float) -> None:
    end = time.monotonic() + seconds
    wait(lambda: time.monotonic() > end)


def take_pages(desktop: Desktop, save: Callable[[str], object]) -> None:
    engine = desktop.context.engine
    live = desktop.page(LivePage).view
    earlier = engine.state.last_critical
    wait(lambda: engine.state.last_critical is not earlier)
    rest(0.3)
    assert engine.state.last_critical is not None
    live.strip.show_defect(engine.state.last_critical)
    wait(lambda: desktop.banner.property("look") == "alarm")
    save("live")

    def save_calm(name: str) -> None:
        rest(1.5)
        while engine.state.alarms:
            engine.acknowledge(engine.state.alarms[0])
            rest(0.2)
        save(name)

    quality = desktop.page(QualityPage)
    wait(lambda: quality.causes.analysis)
    quality.tabs.setCurrentWidget(quality.coils)
    verdicts = [record.verdict for record in quality.coils.table.items]
    quality.coils.table.selectRow(verdicts.index("hold", 1))
    save_calm("quality")
    teach = desktop.page(TeachPage)
    teach.tabs.setCurrentWidget(teach.review)
    save_calm("review")


def open_window(path: Path, settings: object) -> MainWindow:
    path.write_text(json.dumps(settings))
    station = EngineHandle(LaunchRequest(station=load_station(path), file=path))
    station.start()
    window = MainWindow(station)
    window.desktop.context.operator.name = "Operator"
    window.desktop.horn.fault = ""  # The manual does not show that this PC has no sound.
    window.resize(1600, 900)
    window.show()
    return window


def take_cameras_page(out: Path) -> None:
    source = {"kind": "simulator", "seed": 2, "width_px": 1200, "defect_rate": 0}
    camera = {"source": source, "ignore_columns": [[820, 836]]}
    with tempfile.TemporaryDirectory() as folder:
        settings = {"name": "Simulated line", "cameras": [camera]}
        window = open_window(Path(folder, "station.yaml"), settings)
        page = window.desktop.page(CamerasPage)
        wait(lambda: page.view.measures)
        page.flat_field.learn.click()
        wait(lambda: page.flat_field.learnt)
        page.flat_field.show_corrected.setChecked(False)
        rest(8)
        window.grab().save(str(out / "cameras.png"))
        window.leave()
        window.wait_until_stopped()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only-cameras", action="store_true")
    options = parser.parse_args()
    out = options.out
    apply_theme(QApplication([]))
    take_cameras_page(out)
    if options.only_cameras:
        return

    def save(widget: QWidget, name: str) -> None:
        widget.grab().save(str(out / f"{name}.png"))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "station.yaml")
        window = open_window(path, _STATION)
        rest(70)
        take_pages(window.desktop, lambda name: save(window, name))
        window.leave()
        window.wait_until_stopped()
        dialog = SetupDialog(window, path, window.open_station)
        dialog.show()
        dialog.try_it.click()
        wait(dialog.try_it.isEnabled)
        dialog.trial.answers.setPlainText(
            dialog.trial.answers.toPlainText().replace(folder, "Line 1")
        )
        dialog.onward.click()
        rest(0.3)
        save(dialog, "set-up")
        dialog.reject()


if __name__ == "__main__":
    main()
