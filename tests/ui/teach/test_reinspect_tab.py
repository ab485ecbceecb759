import cv2
import numpy as np
import pytest

from inspector.ui.common import theme
from inspector.ui.teach.page import TeachPage
from tests.support import frames
from tests.ui.rig import drawn, top_dialog, until


@pytest.fixture
def tab(rig):
    images = frames(4, [(300, 400)])
    # The two bundled models give this grey spot different types.
    spot = cv2.circle(np.zeros(images[2].shape, np.float32), (200, 100), 10, 1, cv2.FILLED)
    images[2] = (images[2] * (1 - 0.4 * cv2.GaussianBlur(spot, (0, 0), 1.5))).astype(np.uint8)
    rig.feed(*images)
    page = rig.desktop.page(TeachPage)
    until(lambda: page.session.value)
    page.tabs.setCurrentWidget(page.reinspect)
    return page.reinspect


def test_the_sessions_own_model_changes_nothing_and_another_shows_its_changes(tab):
    tab.start.click()
    until(lambda: "0 gained, 0 lost, 0 retyped, 2 unchanged" in tab.summary.text())
    assert not tab.changes.items
    top_dialog().close()
    tab.model.choose("demo")
    tab.start.click()
    until(lambda: tab.summary.text().startswith("demo"))
    top_dialog().close()
    assert tab.changes.selected.change == "retyped"
    until(lambda: drawn(tab.frame, theme.ACCENT) > 50)


def test_a_threshold_for_no_type_is_refused_with_its_reason(tab):
    tab.thresholds.setText("nothing=0.5")
    tab.start.click()
    dialog = top_dialog()
    until(dialog.progress.isHidden)
    assert "nothing" in dialog.output.toPlainText()
    assert tab.summary.text() == "The session's own results are never changed."
