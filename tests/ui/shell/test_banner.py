import time
from types import SimpleNamespace

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from inspector.ui.common import theme
from tests.support import strip
from tests.ui.rig import drawn, until

CLEAN = strip()
HOLED = strip(holes=[(300, 160)])


def test_a_hole_alarms_until_it_is_acknowledged_even_in_a_new_window(rig):
    rig.feed(CLEAN)
    assert (rig.desktop.banner.title.text(), rig.desktop.horn.sounding) == ("INSPECTING", False)
    rig.feed(HOLED)
    assert (rig.desktop.banner.title.text(), rig.desktop.horn.sounding) == ("HOLE", True)
    rig.close()
    rig.open()
    until(
        lambda: (
            rig.desktop.banner.title.text() == "HOLE"
            and drawn(rig.desktop.banner, theme.ALARM) > 50_000
        )
    )
    until(lambda: [close_up.defect.type for close_up in rig.live.close_ups.shown] == ["hole"])
    QTest.mouseClick(rig.desktop.banner.button, Qt.MouseButton.LeftButton)
    until(lambda: rig.desktop.banner.title.text() == "INSPECTING")
    assert not rig.desktop.horn.sounding
    assert not rig.pipeline.status().alarms


def test_a_lost_engine_alarms_and_blanks_the_figures(rig):
    rig.feed(CLEAN, CLEAN)
    until(lambda: rig.live.figures.grade.text() == "A")
    assert rig.desktop.header.model.text() == "steel on CPU"
    rig.server.close()
    until(
        lambda: (
            rig.desktop.banner.title.text() == "ENGINE LOST"
            and rig.desktop.banner.restart.isVisible()
        )
    )
    assert rig.desktop.horn.sounding
    assert rig.live.figures.grade.text() == rig.live.figures.speed.value.text() == theme.UNKNOWN


def test_a_double_press_does_not_take_the_next_alarm(rig, monkeypatch):
    rig.feed(HOLED)
    rig.pipeline.camera_lost(0, "unplugged")
    banner = rig.desktop.banner
    until(
        lambda: (
            banner.title.text() == "CAMERA LOST"
            and drawn(rig.live.strip.views["top"], theme.MUTED) > 5000
        )
    )
    # The banner's clock stands still, so the second press is quick however slow this machine is.
    later = time.monotonic() + 60
    monkeypatch.setattr("inspector.ui.shell.banner.time", SimpleNamespace(monotonic=lambda: later))
    banner.button.click()
    until(lambda: banner.title.text() == "HOLE")
    pressed = []
    rig.engine.acknowledge = pressed.append
    banner.button.click()
    assert not pressed
