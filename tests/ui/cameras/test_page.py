"""The Cameras page in the real window, on a running engine."""

import threading
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtTest import QTest

from inspector.config.secrets import hash_pin
from inspector.config.targets import load_station
from inspector.domain.messages.codes import Code
from inspector.engine.pipeline import Pipeline
from inspector.imaging.files import write_image
from inspector.ui.alarms.page import AlarmsPage
from inspector.ui.cameras.image_view import EDGE_COLOUR
from inspector.ui.cameras.page import CamerasPage
from inspector.ui.cameras.scale import Method
from inspector.ui.shell.window import MainWindow
from tests.running_engine import Engine
from tests.support import frames
from tests.ui.rig import add_window, answering, click_button, drawn, pixels, top_dialog, until

SIMULATOR = {"source": {"kind": "simulator", "width_px": 640, "defect_rate": 0}}


class Station:
    """Acts as the window's handle of a station, with the engine in this process."""

    started_here = False

    def __init__(self, file, engines):
        self.file = file
        self.settings = load_station(file)
        self._engines = engines

    def is_running(self):
        return False

    def start(self):
        self._engines.append(Engine(self.file.parent))

    def stop(self):
        self._engines[-1].close()


@pytest.fixture
def open_page(qtbot, tmp_path):
    engines = []

    def open_with(**settings):
        engines.append(Engine(tmp_path, model="demo", **settings))
        file = tmp_path / "station.yaml"
        file.write_text(f"# Line 1, by the window.\n{file.read_text()}")
        window = MainWindow(Station(file, engines), lambda path: Station(path, engines))
        add_window(qtbot, window).resize(1366, 700)
        window.show()
        page = window.desktop.page(CamerasPage)
        until(lambda: page.view.measures)
        return SimpleNamespace(window=window, page=page, file=file, engines=engines)

    yield open_with
    for engine in engines:
        engine.close()


def folder_of(tmp_path, images, **keys):
    (tmp_path / "frames").mkdir()
    for number, image in enumerate(images):
        write_image(tmp_path / "frames" / f"{number}.png", image)
    return {"source": {"kind": "folder", "path": "frames", **keys}}


def saved_camera(rig):
    return load_station(rig.file).cameras[0]


def at(page, x, y):
    return page.view.onto_screen.map(QPointF(x, y)).toPoint()


def show_tab(page, tab):
    page.tabs.setCurrentWidget(tab)
    page.refresh()


def confirm_restart():
    until(top_dialog).buttons["Restart now"].click()


def is_reading():
    return any(thread.name == "snapshots" for thread in threading.enumerate())


def test_exposure_asks_for_the_pin_once_and_can_be_undone(open_page):
    rig = open_page(cameras=[SIMULATOR], engineer_pin=hash_pin("1234"))
    page = rig.page
    exposure = page.controls.exposure
    until(lambda: exposure.control)
    assert "offers no trigger" in page.controls.note.text()
    assert drawn(page.view, EDGE_COLOUR) > 100
    usual = page.view.measures.mean_grey
    exposure.field.setValue(70)
    refusals = answering(["0000"])
    exposure.set_button.click()
    assert refusals == ["That is not the engineer's PIN"]
    assert saved_camera(rig).controls.given == {}
    assert exposure.field.value() == 100
    exposure.field.setValue(70)
    answering(["1234"])
    exposure.set_button.click()
    until(lambda: page.view.measures.mean_grey < 0.75 * usual and exposure.control.value == 70)
    click_button(exposure, "+")
    until(lambda: exposure.report.text().startswith("Now 77 µs. Range 5 to 1000 µs"))
    assert saved_camera(rig).controls.exposure == 77
    page.controls.undo.click()
    assert saved_camera(rig).controls.exposure == 100
    assert not page.settings.needs_restart
    rig.window.desktop.page(AlarmsPage)
    until(lambda: not is_reading())


def test_a_scale_and_a_lane_are_saved_and_come_into_force_with_a_restart(open_page):
    rig = open_page(cameras=[SIMULATOR])
    page = rig.page
    page.scale.method.choose(Method.EDGE)
    show_tab(page, page.scale)
    QTest.mouseClick(page.view, Qt.MouseButton.LeftButton, pos=at(page, 300, 100))
    assert page.hold.isChecked()
    edge, _ = page.view.measures.edges(100)
    page.scale.length.setValue(0.4 * (300 - edge))
    page.refresh()
    page.scale.save.click()
    assert saved_camera(rig).mm_per_px.across == pytest.approx(0.4, rel=0.01)

    show_tab(page, page.lanes)
    for first, stop in ((300, 200), (300, 280)):
        page.lanes.undo.click()
        QTest.mousePress(page.view, Qt.MouseButton.LeftButton, pos=at(page, first, 100))
        QTest.mouseRelease(page.view, Qt.MouseButton.LeftButton, pos=at(page, stop, 100))
        page.refresh()
        assert page.lanes.save.isEnabled() == (first - stop <= 64)
    page.lanes.save.click()
    (lane,) = saved_camera(rig).ignore_columns
    assert lane == pytest.approx((280, 300), abs=1)
    assert rig.file.read_text().startswith("# Line 1, by the window.")

    until(page.restart_bar.restart.isVisible)
    desktop = rig.window.desktop
    QTimer.singleShot(0, confirm_restart)
    page.restart_bar.restart.click()
    until(lambda: rig.window.desktop is not desktop)
    info = until(lambda: rig.window.desktop.context.engine.state.setup)
    assert info.cameras[0] == saved_camera(rig).view
    assert not rig.window.desktop.page(CamerasPage).settings.needs_restart
    rig.engines[-1].close()
    with closing(rig.engines[0].session(index=0)) as session:
        saves = [a for a in session.actions.all() if a.action_message.code is Code.SETTINGS_SAVED]
    assert [action.detail.split(":")[0] for action in saves] == [
        "cameras[0].mm_per_px.across",
        "cameras[0].ignore_columns",
    ]


def test_a_flat_field_is_learnt_shown_saved_and_removed(open_page, tmp_path):
    light = np.linspace(1.1, 0.6, 640)
    images = [np.tile(image * light, (8, 1)).astype(np.uint8) for image in frames(3)]
    rig = open_page(cameras=[folder_of(tmp_path, images, fps=5, loop=True)])
    page = rig.page
    assert page.controls.note.text() == "Played files have no exposure, gain or trigger."
    show_tab(page, page.flat_field)
    page.flat_field.learn.click()
    until(lambda: page.view.measures.corrected_profile is not None)
    measures = page.view.measures
    assert measures.corrected_profile[100:540].std() < 0.3 * measures.profile[100:540].std()
    page.flat_field.save.click()
    assert len(saved_camera(rig).flat_field.content.gains) == 640
    until(page.flat_field.remove.isVisible)
    page.flat_field.remove.click()
    assert saved_camera(rig).flat_field is None


def test_one_pixel_of_a_very_wide_dark_frame_can_be_seen(open_page, tmp_path):
    image = np.zeros((64, 16_384), np.uint8)
    image[30, 16_000] = 15
    page = open_page(cameras=[folder_of(tmp_path, [image])]).page
    assert page.edges.width_mm.text() == "No strip"
    assert page.histogram.black.text() == "Black 100.0%"
    page.view.look_at(QPointF(16_000, 30), zoom=8 / page.view.fitting_scale)
    point = at(page, 16_000.5, 30.5)
    assert pixels(page.view)[point.y(), point.x()].tolist() == [15, 15, 15]
    until(lambda: page.view.note.endswith("the files have ended"))


@pytest.fixture
def tachometer(tmp_path):
    pytest.importorskip("tty", reason="Windows has no pty")
    from tests.plant.rig import Pty

    device = Pty(tmp_path)
    device.set(line_speed=60)
    device.plug_in()
    yield device
    device.unplug()


def test_a_stopped_line_keeps_its_last_image_and_shows_dirt(tachometer, open_page, monkeypatch):
    monkeypatch.setattr(Pipeline, "dirty_columns", lambda *_: ((300, 304),))
    page = open_page(cameras=[SIMULATOR], feeds=[tachometer.feed()]).page
    tachometer.set(line_speed=0)
    until(lambda: page.view.note.endswith("the line stands"))
    assert page.focus.meter.now
    assert [(band.label, band.columns) for band in page.view.bands] == [("Dirt", (300, 304))]
    assert "column 300" in page.lanes.dirt.text()
