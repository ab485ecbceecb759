"""The Fine-tune tab, and the comparison that follows it."""

import sys

import pytest
from PySide6.QtTest import QTest

from inspector.ui.teach import tune_tab
from inspector.ui.teach.page import TeachPage
from tests.support import frames
from tests.ui.rig import top_dialog, until

# It takes the arguments of `inspector-train fit`, and gives a copy of a bundled model.
QUICK_TRAINING = """
import shutil
import sys
from pathlib import Path
from inspector.jobs import channel
from inspector.jobs.messages import ModelWritten
from inspector.resources import RESOURCES

channel.open_if_wanted()
fit, recipe, _, run, _, minutes = sys.argv[1:]
assert fit == "fit" and Path(recipe).is_file()
Path(run).mkdir()
model = shutil.copy(RESOURCES / "models" / "steel.onnx", Path(run, f"tuned-{minutes}.onnx"))
channel.send(ModelWritten(str(model)))
"""


@pytest.fixture
def open_tab(rig, monkeypatch):
    """Opens the tab after four coils, each with a hole, have been recorded and reviewed."""
    images = frames(8, [(300, 128 + 512 * coil) for coil in range(4)])
    for coil in range(4):
        rig.feed(*images[2 * coil : 2 * coil + 2], coil_id=f"C{coil}")

    def open_page(*, can_train):
        monkeypatch.setattr(tune_tab, "find_spec", lambda name: can_train or None)
        page = rig.desktop.page(TeachPage)
        page.tabs.setCurrentWidget(page.review)
        until(lambda: len(page.review.gallery.items) == 4)
        rig.window.activateWindow()
        until(rig.window.isActiveWindow)
        QTest.keyClicks(page.review.gallery, "cccc")
        page.tabs.setCurrentWidget(page.tune)
        until(lambda: "Reviewed: 4 defects" in page.tune.reviewed.text())
        return page

    return open_page


def test_with_no_training_extra_it_writes_the_data_set_and_gives_the_command(open_tab, tmp_path):
    open_tab(can_train=False).tune.start.click()
    dialog = top_dialog()
    until(dialog.progress.isHidden)
    (recipe,) = tmp_path.glob("models/*/recipe.yaml")
    assert "inspector-train fit" in dialog.output.toPlainText()
    assert str(recipe) in dialog.output.toPlainText()


def test_the_tuned_model_is_offered_and_compared_with_the_one_in_use(open_tab, monkeypatch):
    monkeypatch.setattr(tune_tab, "TRAINING_COMMAND", (sys.executable, "-c", QUICK_TRAINING))
    page = open_tab(can_train=True)
    page.tune.minutes.setValue(3)
    page.tune.start.click()
    until(lambda: page.switch.scores.items and top_dialog() is None)
    assert page.tabs.currentWidget() is page.switch
    assert page.switch.models.selected.path.name == "tuned-3.onnx"
    assert "not better: it makes no fewer mistakes" in page.switch.verdict.text()
