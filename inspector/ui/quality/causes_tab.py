"""Shows where to look for the cause of defects."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.analytics.cause_analysis import CauseAnalysis
from inspector.ui.common import theme
from inspector.ui.common.bars import paint_pareto, paint_profile
from inspector.ui.common.widgets import Paragraph, card, column, row

_MAX_REPEATS = 3
_MAX_ASSOCIATIONS = 6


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
        self.analysis: CauseAnalysis | None = None
        self.repeats = Paragraph(role="")
        self.associations = Paragraph(role="")
        for text in (self.repeats, self.associations):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            text.setMinimumHeight(40)
        caveat = Paragraph("These went together. That does not show that one caused the other.")
        pareto = card("DEFECTS BY TYPE", (_Drawing(self._paint_pareto), 1))
        profile = card("ACROSS THE WIDTH", (_Drawing(self._paint_profile), 1))
        repeats = card("REPEATING DEFECTS", (self.repeats, 1))
        parameters = card("PARAMETERS THAT MOVED WITH A TYPE", (self.associations, 1), caveat)
        left = column((pareto, 3), (profile, 2))
        right = column((repeats, 1), (parameters, 2))
        self.setLayout(row((left, 1), (right, 1)))

    def show_analysis(self, analysis: CauseAnalysis) -> None:
        self.analysis = analysis
        self.repeats.setText("\n\n".join(analysis.repeats[:_MAX_REPEATS]) or "None stands out.")
        strongest = analysis.associations[:_MAX_ASSOCIATIONS]
        ranked = [f"{rank}. {text}" for rank, text in enumerate(strongest, 1)]
        self.associations.setText("\n\n".join(ranked) or analysis.no_associations)
        self.update()

    def _paint_pareto(self, painter: QPainter, box: QRectF) -> None:
        if self.analysis:
            paint_pareto(painter, box, self.analysis.pareto, theme.ACCENT, theme.TEXT)

    def _paint_profile(self, painter: QPainter, box: QRectF) -> None:
        if self.analysis:
            paint_profile(painter, box, self.analysis.profile, theme.ACCENT, theme.MUTED)
