"""A page of the window. It works only while it is visible."""

import time
from dataclasses import dataclass

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from inspector.sessions.session import Session
from inspector.ui.client.context import PageContext


@dataclass(frozen=True)
class Bookmark:
    """Says where a replay starts: at a defect, or else at a time, or else at the start."""

    session: Session
    defect: int | None = None
    time: float | None = None


class Page(QWidget):
    every_s = 1.0

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self.context = context
        self._due = 0.0
        context.ticked.connect(self._tick)

    def animate(self, elapsed_s: float) -> None:
        """Moves what moves. It is called thirty times a second."""

    def refresh(self) -> None:
        """Renews the content. It is called every `every_s`, and when the page is shown."""

    def showEvent(self, event: QShowEvent) -> None:
        self._due = 0.0

    def _tick(self, elapsed_s: float) -> None:
        if not self.isVisible():
            return
        self.animate(elapsed_s)
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self.every_s
            self.refresh()
