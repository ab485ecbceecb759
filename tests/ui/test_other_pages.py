"""Replay, quality, reports and teaching, on what a real pipeline has recorded."""

import shutil
import subprocess

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from inspector.sessions.notebook import Notebook, Review
from inspector.simulation.line import SimulatedLine
from inspector.ui.client.jobs import JobDialog
from inspector.ui.common import theme
from inspector.ui.common.page import Bookmark
from inspector.ui.quality.page import QualityPage
from inspector.ui.replay.page import ReplayPage
from inspector.ui.shell.window import MainWindow
from inspector.ui.teach.page import TeachPage
from tests.support import frames, make_station, run_inspector
from tests.ui.rig import answering, drawn, until
from tools.made_history import History

IMAGES = frames(24, [(300, 900), (200, 4000)])


def made_history(folder):
    line = SimulatedLine(1, 512, causes=["casting_speed"])
    how = {
        "factor": lambda coil: 2 if coil >= 30 else 1,
        "unseen": lambda coil, m: coil == 39 and m < 60,
    }
    History(make_station(data_dir=folder), line, 400, started_at=1_799_994_000, **how).write(2, 20)


def test_replay_is_marked_jumps_to_defects_and_lets_live_alarms_through(rig):
    rig.feed(*IMAGES[:12])
    until(lambda: rig.desktop.banner.button.click() or not rig.console.state.alarms)
    rig.desktop.replay(Bookmark(rig.console.sessions()[0], time=1.0))
    player = rig.desktop.page(ReplayPage).player
    view = player.view.strip.views["top"]
    until(
        lambda: (
            drawn(view, theme.REPLAY) > 2000 and player.view.figures.coil.text() != theme.UNKNOWN
        )
    )
    assert not drawn(view, theme.ALARM)
    player._next_defect(1)
    until(lambda: drawn(view, theme.ALARM) > 300 and "alarms then: Hole" in player.then.text())
    assert (rig.desktop.banner.title.text(), rig.console.horn.sounding) == ("INSPECTING", False)
    rig.feed(*IMAGES[12:])
    assert (rig.desktop.banner.title.text(), rig.console.horn.sounding) == ("HOLE", True)
    player.metre.setText("2,5")
    player._go_to_metre()
    until(lambda: player.state.status.coil.length_m == pytest.approx(2.56))


def test_the_supervisor_sees_drift_coils_and_cause_and_follows_a_signal(rig, tmp_path):
    made_history(tmp_path)
    page = rig.desktop.page(QualityPage)
    page.filters.period.choose("all")
    until(lambda: "casting speed" in page.lead.text())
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
            page.look()
            until(lambda: page.trend.trend.question == page.trend.question)
    page.trend.measure.setCurrentIndex(0)
    page.trend.measure.activated.emit(0)
    until(lambda: page.trend.trend.question == page.trend.question)
    page.trend.signals.selectRow(0)
    signal = page.trend.signals.selected
    page.trend._replay()
    player = rig.desktop.page(ReplayPage).player
    until(lambda: player.state.status and player.state.status.time == signal.time)


def test_the_map_hatches_gaps_zooms_to_a_picture_and_takes_an_override(rig):
    rig.feed(*IMAGES[:6], coil="A")
    rig.number += 6
    rig.feed(*IMAGES[12:], coil="A")
    rig.feed(IMAGES[0], coil="B")
    page = rig.desktop.page(QualityPage)
    page.filters.period.choose("all")
    page.tabs.setCurrentWidget(tab := page.coils)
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
    assert "At 0.44 m" in tab.defect.facts.text()
    assert drawn(tab.map, "#080808") > 300
    refusals = answering(["Release", "Kim", ""])
    tab._override()
    answering(["Release", "Kim", "Cut out at the slitter"])
    tab._override()
    until(lambda: "Kim changed it from hold" in tab.story.text())
    assert "a reason" in refusals[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], ["shift", "rose to", "C39", "casting speed"]),
        (["--coil", "c39"], ["Coil C39", "HOLD", "85.0%", "0.0 to 60.0 m"]),
    ],
)
def test_reports(tmp_path, options, said):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is needed to read a report")
    made_history(tmp_path)
    result = run_inspector(
        "report", tmp_path, "--out", tmp_path / "r.pdf", *options, env={"TZ": "UTC"}
    )
    assert result.returncode == 0, result.stderr
    text = subprocess.run(
        ["pdftotext", "-layout", tmp_path / "r.pdf", "-"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert [
        words
        for words in [*said, "SIMULATED", "Model made-up"]
        if words not in " ".join(text.split())
    ] == []


def test_review_goes_by_the_keyboard(rig):
    rig.feed(*IMAGES)
    page = rig.desktop.page(TeachPage)
    page.tabs.setCurrentWidget(tab := page.review)
    until(lambda: len(tab.gallery.items) == 2)
    rig.window.activateWindow()
    assert QTest.qWaitForWindowActive(rig.window)
    first, second = (item.defect.id for item in tab.gallery.items)
    for key in "2cx":
        QTest.keyClick(tab.gallery, key)
    book = Notebook(page.session.value)
    assert book.reviews() == {
        first: Review("confirmed", "hole", 2),
        second: Review("rejected", "hole", 3),
    }
    QTest.keyClick(tab.gallery, "z", Qt.KeyboardModifier.ControlModifier)
    assert list(book.reviews()) == [first]
    for key, filled in (("b", True), ("p", False)):
        QTest.keyClick(tab.gallery, key)
        middle = tab.frame.rect().center()
        QTest.mousePress(tab.frame, Qt.MouseButton.LeftButton, pos=middle)
        QTest.mouseRelease(tab.frame, Qt.MouseButton.LeftButton, pos=middle + QPoint(40, 30))
        region = book.drawn()[tab.gallery.current.frame][-1]
        assert region.mask.all() == filled
    answering(["Weld seam"])
    tab._add_type()
    answering(["Weld seam"])
    tab._retype()
    assert book.reviews()[second].type == "weld_seam"


def test_clean_strip_is_learnt_and_switched_to_from_the_window(make_rig):
    rig = make_rig(recording={"frames": "all"})
    rig.feed(*frames(24))
    page = rig.desktop.page(TeachPage)
    until(lambda: "24" in page.learn.kept.text())
    page.learn.learn.click()
    until(lambda: page.switch.models.selected)
    job = rig.window.findChild(JobDialog)
    assert "Of 24 frames" in job.output.toPlainText()
    job.close()
    answering([])
    page.switch.switch.click()
    until(lambda: "unknown" in rig.console.state.setup.model.types)


@pytest.mark.parametrize("can_train", [False, True])
def test_the_fine_tune_time_belongs_to_its_page_with_and_without_training(
    rig, monkeypatch, can_train
):
    monkeypatch.setattr("inspector.ui.teach.steps.find_spec", lambda name: can_train or None)
    step = rig.desktop.page(TeachPage).tune
    assert step.isAncestorOf(step.minutes)
    assert step.minutes.isVisibleTo(step) == can_train


@pytest.mark.parametrize("has_station", [False, True])
def test_no_page_makes_a_widget_that_belongs_to_no_window(rig, qt, tmp_path, has_station):
    window = MainWindow(rig.station if has_station else tmp_path, None)
    for index in range(window.desktop.header.tabs.count()):
        window.desktop.header.tabs.setCurrentIndex(index)
    # pyqtgraph keeps a plain QWidget with no parent for each plot.
    windows = [widget for widget in qt.topLevelWidgets() if type(widget) is not QWidget]
    orphans = {widget for widget in windows if widget.parent() is None}
    window.leave()
    window.deleteLater()
    assert orphans == {window, rig.window}


def test_every_page_fits_a_small_screen(rig):
    rig.feed(*IMAGES[:5])
    for index in range(rig.desktop.header.tabs.count()):
        rig.desktop.header.tabs.setCurrentIndex(index)
        QTest.qWait(400)
    least = rig.window.minimumSizeHint()
    assert (max(least.width(), 1280), max(least.height(), 700)) == (1280, 700)
