"""Waits for slow work while the banner goes on showing and acknowledging alarms."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from inspector.ui.common.widgets import Paragraph, column
from inspector.ui.dialogs.host import run_dialog

T = TypeVar("T")
MAX_UNSHOWN_WAIT_S = 0.3
_POLL_MS = 20


class WaitDialog(QDialog):
    """It says what is being waited for, and closes itself when `is_done` returns true."""

    def __init__(self, parent: QWidget, text: str, is_done: Callable[[], bool]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Please wait")
        self.setMinimumWidth(460)
        layout = column(Paragraph(text, ""), QProgressBar(maximum=0, textVisible=False), spacing=14)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self._is_done = is_done
        timer = QTimer(self, interval=_POLL_MS)
        timer.timeout.connect(self._check)
        self.finished.connect(timer.stop)
        timer.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Ignores Escape, because closing this dialog does not cancel the work."""

    def _check(self) -> None:
        if self._is_done():
            self.accept()


def wait_until(parent: QWidget, text: str, is_done: Callable[[], bool]) -> None:
    """Returns when `is_done` returns true, or when the user closes the dialog.

    A short wait shows no dialog. Input is delayed during that time, and is not lost.
    """
    show_at = time.monotonic() + MAX_UNSHOWN_WAIT_S
    while not is_done() and time.monotonic() < show_at:
        loop = QEventLoop()
        QTimer.singleShot(_POLL_MS, loop, loop.quit)
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    if not is_done():
        run_dialog(WaitDialog(parent, text, is_done))


def run_in_thread(parent: QWidget, text: str, work: Callable[[], T]) -> T:
    """Runs `work` on another thread, and returns its result. It must touch no widget."""
    with ThreadPoolExecutor(1, "work") as thread:
        future = thread.submit(work)
        run_dialog(WaitDialog(parent, text, future.done), closable=False)
        return future.result()
