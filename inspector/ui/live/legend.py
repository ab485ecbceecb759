"""The key to the overlay."""

from dataclasses import replace

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.domain.defects import type_label
from inspector.domain.palette import SEVERITY_NAMES
from inspector.ui.common import theme
from inspector.ui.common.overlay import Mode, Overlay

_ROW_PX = 21
_SWATCH_PX = 20
_STEEL = "#555555"


class Legend(QWidget):
    """Lists the colours. The overlay itself paints the swatches, so the two cannot disagree."""

    def __init__(self) -> None:
        super().__init__()
        self.setFont(theme.font(12))
        self._overlay = Overlay()
        self._entries: list[tuple[QRectF, str, Mode, str, int]] = []

    @property
    def labels(self) -> list[str]:
        return [label for _, label, *_ in self._entries]

    def set_overlay(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.TEXT))
            for box, label, mode, type_name, severity in self._entries:
                swatch = QRectF(box.left() + 1.5, box.top() + 3.5, _SWATCH_PX, 13)
                painter.fillRect(swatch, QColor(_STEEL))
                path = QPainterPath()
                path.addRect(swatch)
                outline_only = mode is Mode.SEVERITY and self._overlay.mode is Mode.BOTH
                overlay = replace(self._overlay, mode=mode, opacity=0.7)
                overlay.paint(painter, path, type_name, severity)
                if outline_only:
                    painter.fillRect(swatch.adjusted(1.5, 1.5, -1.5, -1.5), QColor(theme.PANEL))
                painter.drawText(
                    box.adjusted(_SWATCH_PX + 7, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, label
                )

    def _lay_out(self) -> None:
        overlay = self._overlay
        items: list[tuple[str, Mode, str, int]] = []
        if overlay.mode is not Mode.TYPE:
            items += [(f"{n} {name}", Mode.SEVERITY, "", n) for n, name in SEVERITY_NAMES.items()]
        if overlay.mode is not Mode.SEVERITY:
            items += [(type_label(name), Mode.TYPE, name, 1) for name in overlay.types]
        self._entries = []
        x = 0
        y = 0
        for item in items:
            width = _SWATCH_PX + 18 + self.fontMetrics().horizontalAdvance(item[0])
            if x and x + width > self.width():
                x = 0
                y += _ROW_PX
            self._entries.append((QRectF(x, y, width, _ROW_PX), *item))
            x += width
        self.setFixedHeight(max(y + _ROW_PX, 2 * _ROW_PX))
        self.update()
