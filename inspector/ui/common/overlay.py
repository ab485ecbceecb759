"""Paints previews and their marks, for the strip, the close-ups and the legend."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
    QTransform,
)

from inspector.domain.defects import WELD_TYPES
from inspector.domain.palette import SEVERITY_COLOURS, WELD_COLOUR, TypeStyle, type_style
from inspector.link.messages import CloseUp, Mark, Preview
from inspector.ui.common import theme

_PATTERNS = {
    "stripes": Qt.BrushStyle.BDiagPattern,
    "grid": Qt.BrushStyle.CrossPattern,
    "lines": Qt.BrushStyle.HorPattern,
}
_OVERHANG_PX = 3
_MIN_SHARE_TO_FILL = 0.75  # A close-up that covers this much of its box is cropped to fill it.


class Mode(Enum):
    TYPE = "Type"
    SEVERITY = "Severity"
    BOTH = "Both"


@dataclass(frozen=True)
class Overlay:
    """Paints marks. In `Mode.BOTH` the fill gives the type, and the outline the severity."""

    types: tuple[str, ...] = ()
    mode: Mode = Mode.BOTH
    opacity: float = 0.4
    filled: bool = True

    def paint(self, painter: QPainter, path: QPainterPath, type_name: str, severity: int) -> None:
        style = type_style(self.types.index(type_name) if type_name in self.types else 0)
        by_severity = QColor(SEVERITY_COLOURS[severity])
        if type_name in WELD_TYPES:
            style = TypeStyle(WELD_COLOUR, "solid")
            by_severity = QColor(WELD_COLOUR)
        fill = by_severity if self.mode is Mode.SEVERITY else QColor(style.colour)
        pattern = None if self.mode is Mode.SEVERITY else _PATTERNS.get(style.pattern)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(self.opacity * (0.45 if pattern else 1))
        if self.filled:
            painter.fillPath(path, fill)
        painter.setOpacity(min(2.5 * self.opacity, 1))
        if pattern and self.filled:
            painter.fillPath(path, QBrush(fill, pattern))
        if self.mode is Mode.TYPE:
            outline = QPen(fill, 1)
        else:
            outline = QPen(by_severity, 0.4 + 0.6 * severity)
        outline.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(path, outline)
        painter.restore()

    def paint_marks(
        self, painter: QPainter, marks: Iterable[Mark], preview: Preview, target: QRectF
    ) -> list[tuple[Mark, QRectF]]:
        """Paints the marks of a preview that lies at `target`. Returns the box of each."""
        onto = QTransform.fromTranslate(target.left(), target.top())
        onto.scale(target.width() / preview.width, target.height() / preview.height)
        overhang_rows = _OVERHANG_PX / max(onto.m22(), 1e-3)
        placed = []
        painter.save()
        painter.setClipRect(target, Qt.ClipOperation.IntersectClip)
        for mark in marks:
            path = onto.map(_path(mark, preview.height, overhang_rows))
            self.paint(painter, path, mark.type, mark.severity)
            placed.append((mark, path.boundingRect().intersected(target)))
        painter.restore()
        return placed


def paint_preview(painter: QPainter, preview: Preview, target: QRectF) -> None:
    if not preview.data:
        _paint_not_kept(painter, target)
        return
    bytes_per_row = preview.columns
    grey = QImage.Format.Format_Grayscale8
    image = QImage(preview.data, preview.columns, preview.rows, bytes_per_row, grey)
    painter.drawImage(target, image)


def paint_close_up(painter: QPainter, box: QRectF, close_up: CloseUp, overlay: Overlay) -> None:
    """Paints a close-up and its mark. It fills the box if that cuts little off."""
    preview = close_up.preview
    painter.fillRect(box, QColor(theme.INK))
    size = QSizeF(preview.width, preview.height).scaled(
        box.size(), Qt.AspectRatioMode.KeepAspectRatio
    )
    if size.width() * size.height() > _MIN_SHARE_TO_FILL * box.width() * box.height():
        size = size.scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding)
    target = QRectF(box.topLeft(), size)
    target.moveCenter(box.center())
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setClipRect(box.intersected(target))
    paint_preview(painter, preview, target)
    overlay.paint_marks(painter, [close_up.mark], preview, target)
    painter.restore()


def _paint_not_kept(painter: QPainter, target: QRectF) -> None:
    painter.save()
    painter.fillRect(target, QColor(theme.RAISED))
    if target.height() > 24:
        painter.setPen(QColor(theme.MUTED))
        painter.setFont(theme.font(12))
        painter.drawText(target, Qt.AlignmentFlag.AlignCenter, "Inspected · picture not kept")
    painter.restore()


def _path(mark: Mark, rows: int, overhang: float) -> QPainterPath:
    """Returns a mark's outline. It runs on past a border that cuts it, so no line shows there."""
    path = QPainterPath()
    for outline in mark.outlines:
        points = np.frombuffer(outline, np.int32).reshape(-1, 2) + 0.5
        along = points[:, 1]
        direction = (along > rows - 2).astype(int) - (along < 2)
        along += overhang * direction
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
        path.closeSubpath()
    return path
