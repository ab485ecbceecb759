import pytest
from PySide6.QtWidgets import QApplication

from inspector.ui.client.jobs import JobDialog
from inspector.ui.teach.page import TeachPage
from tests.support import frames
from tests.ui.rig import answering, until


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
    until(lambda: "unknown" in rig.engine.state.setup.model.types)


@pytest.mark.parametrize("can_train", [False, True])
def test_the_fine_tune_time_belongs_to_its_page_with_and_without_training(
    rig, monkeypatch, can_train
):
    monkeypatch.setattr("inspector.ui.teach.tune_tab.find_spec", lambda name: can_train or None)
    rig.window.activateWindow()
    until(rig.window.isActiveWindow)
    step = rig.desktop.page(TeachPage).tune
    QApplication.processEvents()
    assert rig.window.isActiveWindow()  # The banner's keys work only in the active window.
    assert step.isAncestorOf(step.minutes)
    assert step.minutes.isVisibleTo(step) == can_train
