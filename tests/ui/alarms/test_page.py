from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from inspector.config.secrets import hash_pin
from inspector.ui.alarms.page import AlarmsPage
from inspector.ui.common import theme
from tests.support import strip
from tests.ui.rig import answering, click_button, drawn, pixels, until

CLEAN = strip()
HOLED = strip(holes=[(300, 160)])


def test_one_click_shows_an_alarms_image_and_place_even_long_after(rig):
    rig.feed(CLEAN, HOLED, CLEAN, HOLED)
    rig.close()
    rig.open()
    until(rig.desktop.banner.show_image.isVisible)
    rig.engine.state.close_ups = []
    rig.engine.state.last_critical = None
    QTest.mouseClick(rig.desktop.banner.show_image, Qt.MouseButton.LeftButton)
    panel = rig.desktop.page(AlarmsPage).defect
    until(panel.replay.isVisible)
    assert (panel.title.text(), panel.coil.length_m) == ("Hole", 0.512)
    assert "At 0.45 m" in panel.facts.text()
    until(lambda: (pixels(panel).max(axis=2) < 12).sum() > 3000 and drawn(panel, theme.ALARM) > 30)
    click_button(panel, "◀")
    until(lambda: "At 0.20 m" in panel.facts.text())


def test_the_image_is_of_the_latest_defect_that_the_row_counts(rig):
    def feed_hole(count):
        rig.feed(CLEAN, HOLED)
        until(lambda: [alarm.count for alarm in page.current.items] == [count])

    def click_first_row(table):
        middle = table.visualRect(table.model().index(0, 0)).center()
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=middle)

    rig.feed(CLEAN, HOLED)
    until(rig.desktop.banner.show_image.isVisible)
    rig.desktop.banner.show_image.click()
    page = rig.desktop.page(AlarmsPage)
    assert "At 0.20 m" in page.defect.facts.text()
    feed_hole(2)
    assert "At 0.45 m" in page.defect.facts.text()
    click_button(page.defect, "◀")
    feed_hole(3)
    assert "At 0.20 m" in page.defect.facts.text()
    click_first_row(page.current)
    assert "At 0.71 m" in page.defect.facts.text()
    until(lambda: page.history.items)
    click_first_row(page.history)
    feed_hole(4)
    assert "At 0.20 m" in page.defect.facts.text()
    rig.desktop.banner.show_image.click()
    assert "At 0.97 m" in page.defect.facts.text()
    rig.desktop.banner.button.click()
    until(lambda: not page.current.items)
    feed_hole(1)
    assert "At 1.22 m" in page.defect.facts.text()


def test_silence_and_shelve_go_into_the_history_with_who(make_rig):
    rig = make_rig(engineer_pin=hash_pin("4711"))
    rig.feed(HOLED)
    rig.context.operator.name = "<b>Kim</b>"
    rig.desktop.banner.silence.click()
    until(lambda: not rig.desktop.horn.sounding)
    assert rig.desktop.banner.title.text() == "HOLE"
    page = rig.desktop.page(AlarmsPage)
    until(lambda: page.current.items)
    page.current.selectRow(0)
    refusals = answering(["4711"], [""])
    click_button(page, "Shelve…")
    assert "needs a reason" in refusals[0]
    answering(["4711"], ["Weld holes"])
    click_button(page, "Shelve…")
    until(lambda: rig.desktop.banner.others.text() == "Shelved: Hole")
    rig.feed(CLEAN)
    until(lambda: len(page.history.items) == 3)
    assert {(line.what, line.who) for line in page.history.items} == {
        ("raised", ""),
        ("silenced", "<b>Kim</b>"),
        ("shelved", "<b>Kim</b>"),
    }


def test_states_and_events_have_the_words_of_isa_18_2(rig):
    def states():
        column = list(page.current.columns).index("State")
        return [page.current.cell(row, column) for row in range(len(page.current.items))]

    rig.feed(CLEAN)
    page = rig.desktop.page(AlarmsPage)
    rig.pipeline.camera_lost(0, "unplugged")
    until(lambda: states() == ["Unacknowledged, active"])
    rig.feed(CLEAN, CLEAN)
    until(lambda: states() == ["Unacknowledged, returned to normal"])
    assert rig.desktop.banner.title.text() == "CAMERA LOST (RETURNED TO NORMAL)"
    assert rig.window.minimumSizeHint().width() <= 1280
    until(lambda: page.history.items and page.history.cell(0, 1) == "Returned to normal")
