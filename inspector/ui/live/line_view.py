"""The strip, its figures, its process and its latest defects: live, and in replay."""

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QToolTip, QWidget

from inspector.link.messages import CloseUp
from inspector.ui.client.context import PageContext
from inspector.ui.client.state import LiveState
from inspector.ui.common.page import Page
from inspector.ui.common.widgets import card, column, row
from inspector.ui.live.close_ups import CloseUps
from inspector.ui.live.figures import Figures
from inspector.ui.live.manual_entry import enter_by_hand
from inspector.ui.live.process_panel import ProcessPanel
from inspector.ui.live.strip_panel import StripPanel
from inspector.ui.live.trend_panel import TrendPanel

READABLE_S = 0.25  # Figures and close-ups change no faster than they can be read.


class LineView(QWidget):
    def __init__(self, state: LiveState) -> None:
        super().__init__()
        self._state = state
        self.strip = StripPanel(state)
        self.trend = TrendPanel(state)
        self.process = ProcessPanel(state)
        self.figures = Figures()
        self.close_ups = CloseUps(state)
        self.strip.overlay_changed.connect(self.close_ups.set_overlay)
        left = column((self.strip, 73), (row((self.trend, 34), (self.process, 66)), 27))
        right = column(self.figures, (card("LATEST DEFECTS", (self.close_ups, 1)), 1))
        self.setLayout(row((left, 71), (right, 29)))

    def refresh(self) -> None:
        self.figures.show_status(self._state.status)
        self.trend.refresh()
        self.process.refresh()
        if self._state.is_replay or not self.strip.is_held:
            self.close_ups.refresh()


class LivePage(Page):
    every_s = READABLE_S

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.view = LineView(context.engine.state)
        self.view.close_ups.chosen.connect(self._show_defect)
        self.view.process.entry_wanted.connect(
            lambda name: enter_by_hand(self, context.engine, name)
        )
        self.setLayout(column(self.view))

    def animate(self, elapsed_s: float) -> None:
        self.view.strip.refresh(elapsed_s)

    def refresh(self) -> None:
        self.view.refresh()

    def _show_defect(self, close_up: CloseUp) -> None:
        if not self.view.strip.show_defect(close_up):
            text = "This stretch is no longer in memory. It is in Replay."
            QToolTip.showText(QCursor.pos(), text)
