"""One defect: its picture, its figures, and its place on the coil."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from inspector.domain.alarms import Evidence
from inspector.domain.coils import Coil
from inspector.domain.defects import type_label
from inspector.domain.palette import SEVERITY_NAMES
from inspector.link.messages import CloseUp
from inspector.ui.client.console import Console
from inspector.ui.common import theme
from inspector.ui.common.overlay import Overlay, paint_close_up
from inspector.ui.common.page import Bookmark
from inspector.ui.common.widgets import Button, ElidedText, Panel, Paragraph, Text, column, row
from inspector.ui.live.strip_painter import paint_text

_COIL_PX = 74


class DefectPanel(Panel):
    """Steps through several, such as those that one alarm counts."""

    def __init__(self, console: Console, empty: str) -> None:
        super().__init__()
        self._console, self._empty = console, empty
        self._evidence: Sequence[Evidence] = ()
        self._place = 0
        self._bookmark: Bookmark | None = None
        self.close_up: CloseUp | None = None
        self.coil: Coil | None = None
        self.title, self.facts, self._count = (
            ElidedText(role="station"),
            Paragraph(),
            Text(role="muted"),
        )
        self._steps = (Button("◀", lambda: self._step(-1)), Button("▶", lambda: self._step(1)))
        self.replay = Button("Replay", lambda: console.replay_wanted.emit(self._bookmark))
        heading = row((self.title, 1), self._count, *self._steps, self.replay, spacing=6)
        self.setLayout(layout := column(heading, self.facts, (_Canvas(self), 1)))
        layout.setContentsMargins(12, 9, 12, 10)
        self.show_evidence(())

    def show_evidence(self, evidence: Sequence[Evidence]) -> None:
        self._evidence, self._place = evidence, len(evidence) - 1
        self._step(0)

    def update_evidence(self, evidence: Sequence[Evidence]) -> None:
        """Moves on to the latest defect, unless the user has stepped back to an earlier one."""
        if evidence == self._evidence and (self._bookmark is not None or not evidence):
            return
        has_stepped_back = self._place < len(self._evidence) - 1
        if has_stepped_back and self._evidence[self._place] in evidence:
            self._place = evidence.index(self._evidence[self._place])
            self._evidence = evidence
            self._step(0)
        else:
            self.show_evidence(evidence)

    def _step(self, by: int) -> None:
        count = len(self._evidence)
        self._place = (self._place + by) % max(count, 1)
        self._count.setText(f"{self._place + 1} of {count}" if count > 1 else "")
        for button in self._steps:
            button.setVisible(count > 1)
        self.close_up = self.coil = self._bookmark = None
        if count:
            self._find(self._evidence[self._place])
        self.replay.setVisible(self._bookmark is not None)
        defect = self.close_up and self.close_up.defect
        self.title.setText(type_label(defect.type) if defect else "")
        self.facts.setText("Its record is no longer stored." if count else self._empty)
        if defect:
            self.facts.setText(
                f"{SEVERITY_NAMES[defect.severity]}, {defect.length_mm:.0f} × "
                f"{defect.width_mm:.0f} mm, {defect.confidence:.0%} sure. "
                f"At {defect.position_m:.2f} m on the {defect.side} "
                f"side, {defect.across_mm:.0f} mm from the left edge."
            )
        self.update()

    def _find(self, evidence: Evidence) -> None:
        """In its session, or in memory if it is too new for that or the disk has failed."""
        state = self._console.state
        for session in (s for s in self._console.sessions() if s.name == evidence.session):
            if defect := session.defects.by_id(evidence.defect):
                self.close_up = session.defects.close_up(defect)
                self._bookmark = Bookmark(session, defect.id)
                result = session.coils.by_key(defect.coil_key)
                self.coil = result.coil if result else None
        if (self.close_up and self.close_up.preview.data) or state.status is None:
            return
        for close_up in filter(None, (*state.close_ups, state.last_critical)):
            defect_ids = (close_up.defect.id, *close_up.absorbed)
            if evidence.session == state.status.session and evidence.defect in defect_ids:
                self.close_up = close_up
                coil = state.status.coil
                self.coil = self.coil or (
                    coil if coil and coil.key == close_up.defect.coil_key else None
                )


class _Canvas(QWidget):
    def __init__(self, panel: DefectPanel) -> None:
        super().__init__()
        self.setMinimumSize(240, 110)
        self._panel = panel

    def paintEvent(self, event: QPaintEvent) -> None:
        if (close_up := self._panel.close_up) is None:
            return
        height = min(self.height() - _COIL_PX, self.width() / 1.5)
        with QPainter(self) as painter:
            frame = QRectF(0, 0, self.width(), height)
            paint_close_up(painter, frame, close_up, Overlay(opacity=0.4, filled=False))
            if coil := self._panel.coil:
                _paint_place(
                    painter, QRectF(0, height + 12, self.width(), _COIL_PX - 32), close_up, coil
                )


def _paint_place(painter: QPainter, box: QRectF, close_up: CloseUp, coil: Coil) -> None:
    """The coil from head to tail, with its left edge on top."""
    defect = close_up.defect
    length_m = max(coil.length_m, defect.position_m, 1e-3)
    painter.fillRect(box, QColor(theme.LINE))
    across = min(max(defect.across_mm / max(defect.strip_mm, 1), 0), 1)
    inner = box.adjusted(5, 5, -5, -5)
    point = inner.topLeft() + QPointF(
        defect.position_m / length_m * inner.width(), across * inner.height()
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(theme.TEXT), 1))
    painter.drawLine(QPointF(point.x(), box.top()), QPointF(point.x(), box.bottom()))
    painter.setBrush(QColor(theme.ALARM if defect.critical else theme.ACCENT))
    painter.drawEllipse(point, 5, 5)
    painter.setFont(theme.font(11))
    caption = QRectF(box.left(), box.bottom() + 2, box.width(), 16)
    paint_text(painter, caption.adjusted(0, 0, -110, 0), f"Head of coil {coil.id}", theme.MUTED)
    painter.drawText(
        caption, Qt.AlignmentFlag.AlignRight, f"{length_m:.1f} m{' so far' * (not coil.ended_at)}"
    )
