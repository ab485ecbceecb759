"""Where to look for the cause."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.analytics.cause_analysis import CauseAnalysis
from inspector.ui.common import theme
from inspector.ui.common.bars import paint_pareto, paint_profile
from inspector.ui.common.widgets import Paragraph, card, column, row


class _Drawing(QWidget):
    def __init__(self, draw: Callable[[QPainter, QRectF], None]) -> None:
        super().__init__()
        self.setMinimumHeight(110)
        self._draw = draw

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw(painter, QRectF(self.rect()))


class CausesTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.leads: CauseAnalysis | None = None
        self.repeats, self.associations = Paragraph(role=""), Paragraph(role="")
        for text in (self.repeats, self.associations):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            text.setMinimumHeight(40)
        caveat = Paragraph("These went together. That does not show that one caused the other.")
        pareto = card("DEFECTS BY TYPE", (_Drawing(self._pareto), 1))
        profile = card("ACROSS THE WIDTH", (_Drawing(self._profile), 1))
        repeats = card("REPEATING DEFECTS", (self.repeats, 1))
        parameters = card("PARAMETERS THAT MOVED WITH A TYPE", (self.associations, 1), caveat)
        self.setLayout(
            row((column((pareto, 3), (profile, 2)), 1), (column((repeats, 1), (parameters, 2)), 1))
        )

    def show_leads(self, leads: CauseAnalysis) -> None:
        self.leads = leads
        self.repeats.setText("\n\n".join(leads.repeats[:3]) or "None stands out.")
        ranked = [f"{place}. {text}" for place, text in enumerate(leads.associations[:6], 1)]
        self.associations.setText("\n\n".join(ranked) or leads.no_associations)
        self.update()

    def _pareto(self, painter: QPainter, box: QRectF) -> None:
        if self.leads:
            paint_pareto(painter, box, self.leads.pareto, theme.ACCENT, theme.TEXT)

    def _profile(self, painter: QPainter, box: QRectF) -> None:
        if self.leads:
            paint_profile(painter, box, self.leads.profile, theme.ACCENT, theme.MUTED)
