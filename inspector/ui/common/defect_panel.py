"""Shows one defect: its image, its figures, and its place on the coil."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from inspector.domain.alarms import Evidence
from inspector.domain.coils import Coil
from inspector.domain.defects import Defect, type_label
from inspector.domain.palette import SEVERITY_NAMES
from inspector.link.messages import CloseUp
from inspector.ui.client.catalog import SessionCatalog
from inspector.ui.client.context import PageContext
from inspector.ui.client.state import LiveState
from inspector.ui.common import theme
from inspector.ui.common.overlay import Overlay, paint_close_up
from inspector.ui.common.page import Bookmark
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, ElidedText, Panel, Paragraph, Text, column, row
from inspector.ui.live.strip_painter import paint_text

_COIL_PX = 74


class _Found(NamedTuple):
    close_up: CloseUp
    coil: Coil | None
    bookmark: Bookmark | None  # It is None for a defect that is only in memory.


class DefectPanel(Panel):
    """Shows a defect, and steps through several, such as those that one alarm counts."""

    def __init__(self, context: PageContext, empty_text: str) -> None:
        super().__init__()
        self._catalog = context.catalog
        self._state = context.engine.state
        self._empty_text = empty_text
        self._evidence: Sequence[Evidence] = ()
        self._index = 0
        self._bookmark: Bookmark | None = None
        self._reading = Task(self, self._show_fault)
        self.close_up: CloseUp | None = None
        self.coil: Coil | None = None
        self.title = ElidedText(role="station")
        self.facts = Paragraph()
        self._count = Text(role="muted")
        self._steps = (Button("◀", lambda: self._step(-1)), Button("▶", lambda: self._step(1)))
        self.replay = Button("Replay", lambda: context.replay_wanted.emit(self._bookmark))
        heading = row((self.title, 1), self._count, *self._steps, self.replay, spacing=6)
        layout = column(heading, self.facts, (_Canvas(self), 1))
        layout.setContentsMargins(12, 9, 12, 10)
        self.setLayout(layout)
        self.show_evidence(())

    def show_evidence(self, evidence: Sequence[Evidence]) -> None:
        """Shows the latest of these defects."""
        self._evidence = evidence
        self._go_to(len(evidence) - 1)

    def update_evidence(self, evidence: Sequence[Evidence]) -> None:
        """Moves on to the latest defect, unless the user has stepped back to an earlier one."""
        if evidence == self._evidence:
            # A new defect reaches its session a little later than its alarm reaches the window.
            if evidence and self._bookmark is None and not self._reading.is_running:
                self._read()
            return
        has_stepped_back = self._index < len(self._evidence) - 1
        if has_stepped_back and self._evidence[self._index] in evidence:
            shown = self._evidence[self._index]
            self._evidence = evidence
            self._go_to(evidence.index(shown))
        else:
            self.show_evidence(evidence)

    def _step(self, direction: int) -> None:
        if self._evidence:
            self._go_to((self._index + direction) % len(self._evidence))

    def _go_to(self, index: int) -> None:
        self._index = index
        count = len(self._evidence)
        self._count.setText(f"{index + 1} of {count}" if count > 1 else "")
        for button in self._steps:
            button.setVisible(count > 1)
        if count:
            self._show(self._in_memory(), "Reading its record…")
            self._read()
        else:
            self._show(None, self._empty_text)

    def _read(self) -> None:
        read = partial(_find_stored, self._catalog, self._evidence[self._index])
        self._reading.start(read, self._show_stored)

    def _show_stored(self, stored: _Found | None) -> None:
        """Prefers the stored record. Memory serves if that is too new, or the disk has failed."""
        if not self._evidence:
            return
        found = stored
        recent = self._in_memory()
        if recent and stored is None:
            found = recent
        elif recent and stored and not stored.close_up.preview.data:
            found = _Found(recent.close_up, stored.coil or recent.coil, stored.bookmark)
        self._show(found, "Its record is no longer stored.")

    def _show_fault(self, text: str) -> None:
        if self._evidence:
            self._show(self._in_memory(), text)

    def _in_memory(self) -> _Found | None:
        return _find_recent(self._state, self._evidence[self._index])

    def _show(self, found: _Found | None, missing_text: str) -> None:
        self.close_up = found.close_up if found else None
        self.coil = found.coil if found else None
        self._bookmark = found.bookmark if found else None
        self.replay.setVisible(self._bookmark is not None)
        if found:
            self.title.setText(type_label(found.close_up.defect.type))
            self.facts.setText(_describe(found.close_up.defect))
        else:
            self.title.clear()
            self.facts.setText(missing_text)
        self.update()


def _find_stored(catalog: SessionCatalog, evidence: Evidence) -> _Found | None:
    session = catalog.find(evidence.session)
    defect = session.defects.by_id(evidence.defect) if session else None
    if session is None or defect is None:
        return None
    result = session.coils.by_key(defect.coil_key)
    coil = result.coil if result else None
    return _Found(session.defects.close_up(defect), coil, Bookmark(session, defect.id))


def _find_recent(state: LiveState, evidence: Evidence) -> _Found | None:
    status = state.status
    if status is None or status.session != evidence.session:
        return None
    for close_up in (state.last_critical, *state.close_ups):
        if close_up and evidence.defect in (close_up.defect.id, *close_up.absorbed):
            is_on_coil = status.coil and status.coil.key == close_up.defect.coil_key
            return _Found(close_up, status.coil if is_on_coil else None, None)
    return None


def _describe(defect: Defect) -> str:
    rank = SEVERITY_NAMES[defect.severity] if defect.counts else "Expected at a weld"
    return (
        f"{rank}, {defect.length_mm:.0f} × "
        f"{defect.width_mm:.0f} mm, {defect.confidence:.0%} sure. "
        f"At {defect.position_m:.2f} m on the {defect.side} "
        f"side, {defect.across_mm:.0f} mm from the left edge."
    )


class _Canvas(QWidget):
    def __init__(self, panel: DefectPanel) -> None:
        super().__init__()
        self.setMinimumSize(240, 110)
        self._panel = panel

    def paintEvent(self, event: QPaintEvent) -> None:
        close_up = self._panel.close_up
        if close_up is None:
            return
        height = min(self.height() - _COIL_PX, self.width() / 1.5)
        with QPainter(self) as painter:
            frame = QRectF(0, 0, self.width(), height)
            paint_close_up(painter, frame, close_up, Overlay(opacity=0.4, filled=False))
            if coil := self._panel.coil:
                box = QRectF(0, height + 12, self.width(), _COIL_PX - 32)
                _paint_place(painter, box, close_up, coil)


def _paint_place(painter: QPainter, box: QRectF, close_up: CloseUp, coil: Coil) -> None:
    """Marks the defect on the coil, which runs from head to tail with its left edge on top."""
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
    length = f"{length_m:.1f} m" if coil.ended_at else f"{length_m:.1f} m so far"
    painter.drawText(caption, Qt.AlignmentFlag.AlignRight, length)
