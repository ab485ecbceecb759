"""Paints pictures and their marks, for the strip, the close-ups and the legend alike."""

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

from inspector.domain.palette import SEVERITY_COLOURS, type_style
from inspector.link.messages import CloseUp, Mark, Preview
from inspector.ui.common import theme

_PATTERNS = {
    "stripes": Qt.BrushStyle.BDiagPattern,
    "grid": Qt.BrushStyle.CrossPattern,
    "lines": Qt.BrushStyle.HorPattern,
}


class Mode(Enum):
    TYPE = "Type"
    SEVERITY = "Severity"
    BOTH = "Both"


@dataclass(frozen=True)
class Overlay:
    """With both, the fill gives the type and the outline the severity."""

    types: tuple[str, ...] = ()
    mode: Mode = Mode.BOTH
    opacity: float = 0.4
    filled: bool = True

    def paint(self, painter: QPainter, path: QPainterPath, type_name: str, severity: int) -> None:
        style = type_style(self.types.index(type_name) if type_name in self.types else 0)
        by_severity = QColor(SEVERITY_COLOURS[severity])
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
        outline = (
            QPen(fill, 1) if self.mode is Mode.TYPE else QPen(by_severity, 0.4 + 0.6 * severity)
        )
        outline.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(path, outline)
        painter.restore()

    def paint_marks(
        self, painter: QPainter, marks: Iterable[Mark], picture: Preview, target: QRectF
    ) -> list[tuple[Mark, QRectF]]:
        """Returns where each mark landed."""
        onto = QTransform.fromTranslate(target.left(), target.top())
        onto.scale(target.width() / picture.width, target.height() / picture.height)
        placed = []
        painter.save()
        painter.setClipRect(target, Qt.ClipOperation.IntersectClip)
        for mark in marks:
            path = onto.map(_path(mark, picture.height, 3 / max(onto.m22(), 1e-3)))
            self.paint(painter, path, mark.type, mark.severity)
            placed.append((mark, path.boundingRect().intersected(target)))
        painter.restore()
        return placed


def paint_picture(painter: QPainter, picture: Preview, target: QRectF) -> None:
    if not picture.data:
        _paint_not_kept(painter, target)
        return
    size = (picture.columns, picture.rows, picture.columns)
    painter.drawImage(target, QImage(picture.data, *size, QImage.Format.Format_Grayscale8))


def paint_close_up(painter: QPainter, frame: QRectF, close_up: CloseUp, overlay: Overlay) -> None:
    """It fills the frame if that cuts little off."""
    picture = close_up.picture
    painter.fillRect(frame, QColor(theme.INK))
    size = QSizeF(picture.width, picture.height).scaled(
        frame.size(), Qt.AspectRatioMode.KeepAspectRatio
    )
    if size.width() * size.height() > 0.75 * frame.width() * frame.height():
        size = size.scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding)
    target = QRectF(frame.topLeft(), size)
    target.moveCenter(frame.center())
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setClipRect(frame.intersected(target))
    paint_picture(painter, picture, target)
    overlay.paint_marks(painter, [close_up.mark], picture, target)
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
    """A mark that the picture cuts off runs on past it, so that no line is drawn along the cut."""
    path = QPainterPath()
    for outline in mark.outlines:
        points = np.frombuffer(outline, np.int32).reshape(-1, 2) + 0.5
        along = points[:, 1]
        along += overhang * ((along > rows - 2).astype(int) - (along < 2))
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
        path.closeSubpath()
    return path
