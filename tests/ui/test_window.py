"""The real window, on a real link, with assertions on what it draws."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from inspector.ui.system import QT, missing_packages, remedy

if sys.platform == "linux" and missing_packages(QT):
    pytest.skip(f"Qt needs system libraries:\n{remedy(QT)}", allow_module_level=True)

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest

from inspector.domain.frames import Frame
from inspector.domain.palette import SEVERITY_COLOURS, type_style
from inspector.link.messages import Request
from inspector.link.server import LinkServer
from inspector.ui import theme
from inspector.ui.overlay import Mode
from inspector.ui.window import MainWindow
from tests.support import HandClock, make_pipeline, strip, wait_for

CLEAN, HOLED = strip(), strip(holes=[(300, 160)])


class Rig:
    def __init__(self, model, data_dir):
        self.clock = HandClock()
        self.pipeline = make_pipeline(model, self.clock)
        self.server = LinkServer(data_dir, self.pipeline.answer)
        self.station = SimpleNamespace(
            name="<b>Line</b>",
            trial=False,
            started_here=False,
            data_dir=data_dir,
            settings_digest=self.pipeline.setup.settings_digest,
            is_running=lambda: False,
        )
        self.number = 0
        self.open()

    def open(self):
        self.window = MainWindow(self.station, None)
        self.window.resize(1366, 700)
        self.window.show()
        self.live = self.window.live

    def close(self):
        self.window.leave()
        self.window.deleteLater()

    def feed(self, *images):
        for image in images:
            self.clock.now += 1
            self.pipeline.step(Frame(self.number, image))
            self.pipeline.tick()
            self.number += 1
        until(lambda: len(self.live.state.slices) == self.number)


@pytest.fixture
def rig(qt, steel, tmp_path):
    rig = Rig(steel, tmp_path)
    yield rig
    rig.close()
    rig.server.close()


def until(condition):
    return wait_for(condition, lambda seconds: QTest.qWait(round(1000 * seconds)))


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return (
        np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
    )


def drawn(widget, colour):
    return int((np.abs(pixels(widget) - QColor(colour).getRgb()[:3]).max(axis=2) < 12).sum())


def test_a_hole_alarms_until_it_is_acknowledged_even_in_a_new_window(rig):
    rig.feed(CLEAN)
    assert (rig.live.banner.title.text(), rig.live.horn.sounding) == ("INSPECTING", False)
    rig.feed(HOLED)
    assert (rig.live.banner.title.text(), rig.live.horn.sounding) == ("HOLE", True)
    rig.close()
    rig.open()
    until(
        lambda: (
            rig.live.banner.title.text() == "HOLE" and drawn(rig.live.banner, theme.ALARM) > 50_000
        )
    )
    until(lambda: [close_up.defect.type for close_up in rig.live.close_ups.shown] == ["hole"])
    QTest.mouseClick(rig.live.banner.button, Qt.MouseButton.LeftButton)
    until(lambda: rig.live.banner.title.text() == "INSPECTING")
    assert not rig.live.horn.sounding
    assert not rig.pipeline.answer(Request()).status.alarms


def test_overlay_modes_opacity_and_legend(rig, steel):
    rig.feed(HOLED)
    panel = rig.live.strip
    by_type = type_style(steel.card.type_names.index("hole")).colour
    panel.opacity.setValue(100)
    until(lambda: drawn(panel.view, by_type) > 100)
    panel.mode_buttons[Mode.SEVERITY].click()
    assert drawn(panel.view, by_type) == 0
    assert drawn(panel.view, SEVERITY_COLOURS[3]) > 2000
    assert panel.legend.labels == ["1 Minor", "2 Major", "3 Severe"]
    panel.mode_buttons[Mode.TYPE].click()
    assert drawn(panel.view, SEVERITY_COLOURS[3]) == 0
    assert len(panel.legend.labels) == 16
    panel.opacity.setValue(0)
    assert drawn(panel.view, by_type) == 0


def test_hold_freezes_the_picture_while_alarms_go_on(rig):
    rig.feed(CLEAN, CLEAN)
    rig.live.strip.hold.click()
    held = pixels(rig.live.strip.view)
    rig.feed(HOLED)
    assert rig.live.banner.title.text() == "HOLE"
    assert np.array_equal(pixels(rig.live.strip.view), held)
    rig.live.strip.hold.click()
    until(lambda: drawn(rig.live.strip.view, theme.ALARM) > 300)


def test_a_close_up_leads_to_its_place_and_zoom_keeps_it_in_view(rig):
    rig.feed(CLEAN, HOLED, *[CLEAN] * 6)
    view = rig.live.strip.view
    until(lambda: rig.live.close_ups.shown and not drawn(view, theme.ALARM))
    QTest.mouseClick(rig.live.close_ups, Qt.MouseButton.LeftButton, pos=QPoint(30, 30))
    assert rig.live.strip.hold.isChecked()
    assert view.viewport.y(0.128 + 0.08) == pytest.approx(view.viewport.height / 2, abs=8)
    outline = drawn(view, SEVERITY_COLOURS[3])
    view.zoom_by(3)
    assert drawn(view, SEVERITY_COLOURS[3]) > 2 * outline > 0


def test_the_trend_draws_its_curve_and_gaps_show_everywhere(rig):
    rig.feed(*[CLEAN, HOLED] * 4)
    until(lambda: drawn(rig.live.trend.plot, theme.ACCENT) > 100)
    rig.feed(np.zeros_like(CLEAN))
    until(lambda: drawn(rig.live.strip.view, theme.WARNING) > 3000)
    until(lambda: rig.live.figures.coverage.value.text() == "88.9")


def test_a_lost_engine_alarms_and_blanks_the_figures(rig):
    rig.feed(CLEAN, CLEAN)
    until(lambda: rig.live.figures.grade.text() == "A")
    assert rig.live.header.provider.text() == "Running on: CPU"
    rig.server.close()
    until(
        lambda: (
            rig.live.banner.title.text() == "ENGINE LOST" and rig.live.banner.restart.isVisible()
        )
    )
    assert rig.live.horn.sounding
    assert rig.live.figures.grade.text() == rig.live.figures.speed.value.text() == theme.UNKNOWN


def test_it_fits_a_small_screen_and_keeps_text_as_text(rig):
    rig.feed(HOLED)
    until(rig.live.header.simulated.isVisible)
    least = rig.window.minimumSizeHint()
    assert least.width() <= 1280
    assert least.height() <= 680
    assert rig.live.header.station.textFormat() == Qt.TextFormat.PlainText


def test_a_double_press_does_not_take_the_next_alarm(rig):
    rig.feed(HOLED)
    rig.pipeline.camera_lost("unplugged")
    banner = rig.live.banner
    until(
        lambda: (
            banner.title.text() == "CAMERA LOST" and drawn(rig.live.strip.view, theme.MUTED) > 5000
        )
    )
    until(lambda: banner.button.click() or banner.title.text() == "HOLE")
    pressed = []
    banner.acknowledged.connect(pressed.append)
    banner._readable_at += 60  # However slow this machine is.
    banner.button.click()
    assert not pressed
