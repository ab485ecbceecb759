from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel

from tests.leaks import LeakCheck


def test_a_widget_and_a_running_timer_are_found(qtbot):
    check = LeakCheck()
    label = QLabel()
    qtbot.addWidget(label)
    timer = QTimer(label, interval=60_000)
    timer.start()
    assert check.finish(grace_s=0) == ["widget QLabel", "timer of 60000 ms"]
