from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from inspector.ui.common import theme
from inspector.ui.quality.page import QualityPage
from inspector.ui.replay.page import ReplayPage
from tests.support import frames
from tests.ui.history import made_history
from tests.ui.rig import answering, click_button, drawn, until

IMAGES = frames(24, [(300, 900), (200, 4000)])


def test_the_supervisor_sees_drift_coils_and_cause_and_follows_a_signal(rig, tmp_path):
    made_history(tmp_path)
    page = rig.desktop.page(QualityPage)
    page.filters.period.choose("all")
    until(lambda: "casting speed" in page.likely_cause.text())
    assert "rose to" in page.drift.text()
    assert "held or rejected: C39" in page.held.text()
    until(
        lambda: (
            drawn(page.trend.plot.widget, "#ff5a60") > 200
            and drawn(page.trend.plot.widget, theme.ACCENT) > 100
        )
    )
    page.trend.pick.click()
    page.trend.freeze.click()
    until(lambda: "Limits frozen by" in page.trend.caption.text())
    for measure in range(page.trend.measure.count() - 7):
        page.trend.measure.setCurrentIndex(measure)
        page.trend.measure.activated.emit(measure)
        for kind in range(page.trend.kind.count()):
            page.trend.kind.setCurrentIndex(kind)
            page.reload()
            until(lambda: page.trend.trend.query == page.trend.query)
    page.trend.measure.setCurrentIndex(0)
    page.trend.measure.activated.emit(0)
    until(lambda: page.trend.trend.query == page.trend.query)
    page.trend.signals.selectRow(0)
    signal = page.trend.signals.selected
    click_button(page.trend, "Replay the strip")
    player = rig.desktop.page(ReplayPage).player
    until(lambda: player.state.status and player.state.status.time == signal.time)


def test_the_map_hatches_gaps_zooms_to_an_image_and_takes_an_override(rig):
    rig.feed(*IMAGES[:6], coil_id="A")
    rig.number += 6
    rig.feed(*IMAGES[12:], coil_id="A")
    rig.feed(IMAGES[0], coil_id="B")
    page = rig.desktop.page(QualityPage)
    page.filters.period.choose("all")
    tab = page.coils
    page.tabs.setCurrentWidget(tab)
    until(lambda: len(tab.table.items) == 2)
    tab.table.selectRow(1)
    until(
        lambda: (
            tab.map.sheet
            and tab.map.sheet.record.coil.id == "A"
            and drawn(tab.map, theme.WARNING) > 1000
        )
    )
    tab.map.show_span(0.3, 0.3)
    left, top, width, height = tab.map.view.placed("top")[1][0]
    QTest.mouseClick(
        tab.map, Qt.MouseButton.LeftButton, pos=QPoint(int(left + width / 2), int(top + height / 2))
    )
    until(lambda: "At 0.44 m" in tab.defect.facts.text())
    assert drawn(tab.map, "#080808") > 300
    refusals = answering(["Release", "Kim", ""])
    click_button(tab, "Override…")
    answering(["Release", "Kim", "Cut out at the slitter"])
    click_button(tab, "Override…")
    until(lambda: "Kim changed it from hold" in tab.summary.text())
    assert "a reason" in refusals[0]
