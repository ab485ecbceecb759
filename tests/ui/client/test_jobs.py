import sys
from unittest.mock import Mock

import pytest
from PySide6.QtWidgets import QWidget

from inspector import own_command
from inspector.jobs.messages import ModelDescribed, ModelWritten
from inspector.ui.client.jobs import JobDialog
from tests.ui.rig import until

# It prints what looks like a progress bar, reports other progress, and never ends.
ENDLESS_JOB = """
import time
from inspector.jobs import channel
from inspector.jobs.messages import Progress

channel.open_if_wanted()
print("Text:  90%|")
channel.send(Progress("Counting", 0.25))
time.sleep(3600)
"""


@pytest.fixture
def start(qtbot):
    window = QWidget()
    qtbot.addWidget(window)
    return lambda command: JobDialog(window, "Job", command)


def wait_for_end(dialog):
    until(dialog.progress.isHidden)


def test_progress_is_shown_text_is_not_parsed_and_cancel_ends_the_process(start):
    dialog = start([sys.executable, "-c", ENDLESS_JOB])
    until(lambda: dialog.stage.text() and dialog.output.toPlainText())
    assert (dialog.stage.text(), dialog.progress.value()) == ("Counting", 25)
    assert dialog.output.toPlainText() == "Text:  90%|"
    dialog.reject()  # The check for leaks fails this test if the process lives on.


def test_a_result_goes_only_to_the_handler_of_its_kind(start, steel):
    described = Mock()
    written = Mock()
    dialog = start(own_command("model", "steel"))
    dialog.on_result(ModelDescribed, described)
    dialog.on_result(ModelWritten, written)
    wait_for_end(dialog)
    described.assert_called_once_with(ModelDescribed(steel.card.region_types))
    written.assert_not_called()


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (own_command("model", "absent.onnx"), "absent.onnx"),
        ([sys.executable, "-c", "1 / 0"], "ZeroDivisionError"),
        ([f"{sys.executable}-absent"], "The job did not start"),
    ],
    ids=["refused", "crashed", "not started"],
)
def test_a_job_that_fails_says_why_and_gives_no_result(start, command, shown):
    dialog = start(command)
    wait_for_end(dialog)
    assert shown in dialog.output.toPlainText()
    assert dialog.job.result is None
