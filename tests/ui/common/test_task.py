import threading

from PySide6.QtWidgets import QWidget

from inspector.ui.common.task import Task
from tests.ui.rig import until


def test_only_the_newest_result_is_handed_over_and_starting_does_not_wait(qtbot):
    owner = QWidget()
    qtbot.addWidget(owner)
    may_end = threading.Event()
    results = []
    task = Task(owner)
    task.start(may_end.wait, results.append)
    task.start(lambda: "replaced", results.append)
    task.start(lambda: "newest", results.append)
    may_end.set()
    until(lambda: not task.is_running)
    assert results == ["newest"]
