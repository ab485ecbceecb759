"""Waits for slow work while the banner goes on showing and acknowledging alarms."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from inspector.domain.errors import InspectorError
from inspector.ui.common.widgets import Paragraph, column
from inspector.ui.dialogs.host import run_dialog

T = TypeVar("T")
MAX_UNSHOWN_WAIT_S = 0.3
POLL_MS = 20


class WaitDialog(QDialog):
    """It says what is being waited for, and closes itself when `is_done` returns true."""

    def __init__(self, parent: QWidget, text: str, is_done: Callable[[], bool]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Please wait")
        self.setMinimumWidth(460)
        busy = QProgressBar(maximum=0, textVisible=False)
        self.setLayout(column(Paragraph(text, ""), busy, spacing=14, margin=14))
        self._is_done = is_done
        timer = QTimer(self, interval=POLL_MS)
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
        QTimer.singleShot(POLL_MS, loop, loop.quit)
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    if not is_done():
        run_dialog(WaitDialog(parent, text, is_done))


def run_in_thread(parent: QWidget, text: str, work: Callable[[], T]) -> T:
    """Returns the result of `work`. Until then, neither its dialog nor the window can close."""
    future = start_thread(work)
    run_dialog(WaitDialog(parent, text, future.done), closable=False)
    return future.result()


def read_in_thread(parent: QWidget, text: str, work: Callable[[], T]) -> T:
    """Returns the result of `work` that changes nothing, so that the user may stop waiting."""
    future = start_thread(work)
    wait_until(parent, text, future.done)
    if not future.done():
        raise InspectorError("This was cancelled before it had ended.")
    return future.result()


def start_thread(work: Callable[[], T]) -> Future[T]:
    """Runs `work` on a thread of its own, so it must touch no widget."""
    pool = ThreadPoolExecutor(1, "work")
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future
