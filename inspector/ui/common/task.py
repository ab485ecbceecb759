"""Does slow work on another thread, and hands its result to Qt's thread. Nothing waits for it."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from inspector.domain.errors import InspectorError
from inspector.ui.common.widgets import reporting
from inspector.ui.dialogs.waiting import POLL_MS, start_thread

T = TypeVar("T")


class Task(QObject):
    """Runs one piece of work at a time. A newer piece replaces an older one, and its result.

    A fault that the user can put right is shown in a message. Work that repeats would open one
    message after another, so it gives `show_fault`, which then gets the fault's text.
    """

    def __init__(self, owner: QWidget, show_fault: Callable[[str], object] | None = None) -> None:
        super().__init__(owner)
        self._owner = owner
        self._show_fault = show_fault
        self._future: Future[Any] | None = None
        self._next_work: Callable[[], Any] | None = None
        self._handle: Callable[[Any], object] = lambda _: None
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._check)

    @property
    def is_running(self) -> bool:
        return self._future is not None

    def start(self, work: Callable[[], T], handle: Callable[[T], object]) -> None:
        """Calls `handle` with the result of `work`, which must touch no widget."""
        self._handle = handle
        if self.is_running:
            self._next_work = work
        else:
            self._future = start_thread(work)
            self._timer.start()

    def _check(self) -> None:
        future = self._future
        if future is None or not future.done():
            return
        if self._next_work:
            self._future = start_thread(self._next_work)
            self._next_work = None
            return
        self._future = None
        self._timer.stop()
        error = future.exception()
        if self._show_fault and isinstance(error, InspectorError | OSError):
            self._show_fault(str(error))
            return
        with reporting(self._owner):
            self._handle(future.result())
