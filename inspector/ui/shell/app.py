"""Starts Qt and the window."""

import signal
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QLoggingCategory, Qt, QTimer
from PySide6.QtWidgets import QApplication

from inspector.domain.errors import InspectorError
from inspector.launcher.engine_handle import EngineHandle
from inspector.sessions.folders import session_folders
from inspector.sessions.session import Session
from inspector.ui.common.page import Bookmark
from inspector.ui.common.theme import apply_theme
from inspector.ui.common.widgets import message
from inspector.ui.replay.page import ReplayPage
from inspector.ui.shell.window import MainWindow

_MAX_TIMER_MS = 2**31 - 1


def run_window(subject: EngineHandle | Path, duration_s: float | None, *, full_screen: bool) -> int:
    """Shows a station, a session or a data folder until the window closes. Returns the status."""
    # The header reports a missing sound device, and the rest is Qt's chatter about codecs.
    QLoggingCategory.setFilterRules("qt.multimedia*=false")
    # Qt starts before the station, so that a display that fails leaves no engine behind.
    application = QApplication(["inspector"])
    apply_theme(application)
    # This collects garbage only on Qt's thread. Freeing a widget on another could crash Qt.
    collector = GarbageCollector()
    refusal = ""
    try:
        if not isinstance(subject, Path):
            subject.start()  # No window exists yet, so this holds up no banner.
    except InspectorError as error:
        if not full_screen:
            raise
        refusal = str(error)  # At log-on nobody sees a terminal, so the window must say it.
    window = MainWindow(subject)
    if isinstance(subject, Path):
        page = window.desktop.page(ReplayPage)
        folders = session_folders(subject)
        if len(folders) == 1:
            page.play(Bookmark(Session(folders[0])))
    window.setGeometry(application.primaryScreen().availableGeometry())
    window.showMaximized()
    if full_screen:
        window.full_screen.trigger()
    if refusal:
        message(window, "The station did not start", refusal)
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.leave))
    if duration_s:
        timer = QTimer(window, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(window.leave)
        timer.start(min(round(duration_s * 1000), _MAX_TIMER_MS))
    status = application.exec()
    collector.timer.stop()
    window.wait_until_stopped()
    return status
