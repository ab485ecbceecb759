"""The real window, on a real link, with assertions on what it draws."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from inspector.domain.palette import SEVERITY_COLOURS, type_style
from inspector.ui.common import theme
from inspector.ui.common.overlay import Mode
from tests.support import strip
from tests.ui.rig import drawn, pixels, until

CLEAN = strip()
HOLED = strip(holes=[(300, 160)])


def test_overlay_modes_opacity_and_legend(rig, steel):
    rig.feed(HOLED)
    panel = rig.live.strip
    by_type = type_style(steel.card.type_names.index("hole")).colour
    panel.opacity.setValue(100)
    until(lambda: drawn(panel.views["top"], by_type) > 100)
    panel.mode_buttons[Mode.SEVERITY].click()
    assert drawn(panel.views["top"], by_type) == 0
    assert drawn(panel.views["top"], SEVERITY_COLOURS[3]) > 2000
    assert panel.legend.labels == ["1 Minor", "2 Major", "3 Severe"]
    panel.mode_buttons[Mode.TYPE].click()
    assert drawn(panel.views["top"], SEVERITY_COLOURS[3]) == 0
    assert (
        len(panel.legend.labels) == 17
    )  # The model has 16 types, and any model can give `unknown`.
    panel.opacity.setValue(0)
    assert drawn(panel.views["top"], by_type) == 0


def test_hold_freezes_the_view_while_alarms_go_on(rig):
    rig.feed(CLEAN, CLEAN)
    rig.live.strip.hold.click()
    held = pixels(rig.live.strip.views["top"])
    rig.feed(HOLED)
    assert rig.desktop.banner.title.text() == "HOLE"
    assert np.array_equal(pixels(rig.live.strip.views["top"]), held)
    rig.live.strip.hold.click()
    until(lambda: drawn(rig.live.strip.views["top"], theme.ALARM) > 300)


def test_a_close_up_leads_to_its_place_and_zoom_keeps_it_in_view(rig):
    rig.feed(CLEAN, HOLED, *[CLEAN] * 6)
    view = rig.live.strip.views["top"]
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
    until(lambda: drawn(rig.live.strip.views["top"], theme.WARNING) > 3000)
    until(lambda: rig.live.figures.coverage.value.text() == "88.9")


def test_it_fits_a_small_screen_and_keeps_text_as_text(make_rig):
    rig = make_rig(name="<b>Line</b>")
    rig.feed(HOLED)
    until(rig.desktop.header.simulated.isVisible)
    size = rig.window.minimumSizeHint()
    assert size.width() <= 1280
    assert size.height() <= 680
    assert rig.desktop.header.station.textFormat() == Qt.TextFormat.PlainText
