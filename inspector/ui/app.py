"""Starts Qt and the window."""

import signal

from PySide6.QtCore import QLoggingCategory, Qt, QTimer
from PySide6.QtWidgets import QApplication

from inspector.ui.station import OpenTrial, Station
from inspector.ui.theme import apply_theme
from inspector.ui.window import MainWindow


def run_window(station: Station, open_trial: OpenTrial, duration_s: float | None) -> int:
    # The header reports a missing sound device, and the rest is Qt's chatter about codecs.
    QLoggingCategory.setFilterRules("qt.multimedia*=false")
    # Before the station, so that a display that fails leaves no engine behind.
    application = QApplication(["inspector"])
    apply_theme(application)
    station.start()
    window = MainWindow(station, open_trial)
    window.setGeometry(application.primaryScreen().availableGeometry())
    window.showMaximized()
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.leave))
    if duration_s:
        timer = QTimer(window, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(window.leave)
        timer.start(min(round(duration_s * 1000), 2**31 - 1))
    return application.exec()
