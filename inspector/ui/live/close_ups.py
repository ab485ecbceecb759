"""The latest defects, each as a labelled close-up."""

from dataclasses import replace

from PySide6.QtCore import QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from inspector.domain.defects import Defect, type_label
from inspector.domain.palette import SEVERITY_COLOURS
from inspector.link.messages import CloseUp
from inspector.ui.client.state import LiveState
from inspector.ui.common import theme
from inspector.ui.common.overlay import Overlay, paint_close_up
from inspector.ui.live.strip_painter import chip_box, paint_chip, paint_text

_MIN_CARD = QSizeF(165, 150)  # Cards stretch to fill the grid.
_GAP_PX = 8
_CAPTION_PX = 56
_IMAGE_ASPECT = 0.6  # This is the height that is wanted for each unit of width.


class CloseUps(QWidget):
    """A grid of close-ups. The last critical defect keeps the first place."""

    chosen = Signal(object)

    def __init__(self, state: LiveState) -> None:
        super().__init__()
        self.setMinimumSize(_MIN_CARD.toSize())
        self._state = state
        self._overlay = Overlay()
        self._coil_key: int | None = None
        self.shown: list[CloseUp] = []

    def set_overlay(self, overlay: Overlay) -> None:
        # A close-up is for seeing the steel, so its fill is lighter.
        self._overlay = replace(overlay, opacity=overlay.opacity / 2)
        self.update()

    def refresh(self) -> None:
        first = self._state.last_critical
        latest = [first] if first else []
        latest += [close_up for close_up in self._state.close_ups if close_up is not first]
        status = self._state.status
        coil_key = status.coil.key if status and status.coil else None
        if (latest, coil_key) != (self.shown, self._coil_key):
            self.shown = latest
            self._coil_key = coil_key
            self.update()

    def cells(self) -> list[QRectF]:
        columns = max(int((self.width() + _GAP_PX) // (_MIN_CARD.width() + _GAP_PX)), 1)
        width = (self.width() + _GAP_PX) / columns
        wanted_height = _IMAGE_ASPECT * width + _CAPTION_PX + _GAP_PX
        rows = max(round((self.height() + _GAP_PX) / wanted_height), 1)
        height = (self.height() + _GAP_PX) / rows
        return [
            QRectF(
                round(column * width),
                round(row * height),
                int(width) - _GAP_PX,
                int(height) - _GAP_PX,
            )
            for row in range(rows)
            for column in range(columns)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.shown:
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "None so far")
            for cell, close_up in zip(self.cells(), self.shown, strict=False):
                self._paint_card(painter, cell, close_up)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for cell, close_up in zip(self.cells(), self.shown, strict=False):
            if cell.contains(event.position()):
                self.chosen.emit(close_up)

    def _label(self, defect: Defect) -> str:
        parts = []
        if len(self._state.sides) > 1:
            parts.append(defect.side.upper())
        if self._coil_key not in (None, defect.coil_key):
            parts.append("EARLIER COIL")
        return " · ".join(parts)

    def _paint_card(self, painter: QPainter, cell: QRectF, close_up: CloseUp) -> None:
        defect = close_up.defect
        image_box = cell.adjusted(0, 0, 0, -_CAPTION_PX)
        painter.fillRect(cell, QColor(theme.RAISED))
        paint_close_up(painter, image_box, close_up, self._overlay)

        line = QRectF(cell.left() + 7, image_box.bottom() + 4, cell.width() - 14, 18)
        painter.setFont(theme.font(13, bold=True))
        badge = QRectF(line.right() - 18, line.top(), 18, 18)
        ink = "#ffffff" if defect.severity == max(SEVERITY_COLOURS) else theme.INK
        if defect.counts:
            paint_chip(painter, badge, str(defect.severity), SEVERITY_COLOURS[defect.severity], ink)
        paint_text(painter, line.adjusted(0, 0, -22, 0), type_label(defect.type), theme.TEXT)
        place = f"{defect.position_m:.2f} m · {defect.across_mm:.0f} mm across"
        painter.setFont(theme.font(10, bold=True))
        label = self._label(defect)
        chip = chip_box(painter, label)
        chip.moveBottomLeft(image_box.bottomLeft())
        if label:
            paint_chip(painter, chip, label, theme.INK, theme.TEXT)
        painter.setFont(theme.font(11))
        extent = f"{defect.length_mm:.0f} × {defect.width_mm:.0f} mm · {defect.confidence:.0%} sure"
        paint_text(painter, line.translated(0, 17), place, theme.MUTED)
        paint_text(painter, line.translated(0, 32), extent, theme.MUTED)
        if defect.critical:
            painter.setPen(QPen(QColor(theme.ALARM), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(cell.adjusted(1, 1, -1, -1))
            painter.setFont(theme.font(11, bold=True))
            paint_chip(
                painter, QRectF(cell.left(), cell.top(), 68, 18), "CRITICAL", theme.ALARM, "#ffffff"
            )
