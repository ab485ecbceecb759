"""A stored frame with its marks, on which a missed defect can be boxed or painted."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from inspector.domain.pixels import Box, Mask, Pixels
from inspector.link.messages import Preview
from inspector.link.previews import outlines_of, preview_of
from inspector.ui.common import theme
from inspector.ui.common.overlay import paint_preview
from inspector.ui.live.strip_painter import chip_box, paint_chip

Tool = Literal["box", "paint"]
_BRUSH_PX = 14  # On the screen, so that zooming in makes it finer.


class Outline(NamedTuple):
    box: Box
    mask: Mask
    colour: str
    label: str = ""


class FrameView(QWidget):
    drawn = Signal(object, object)  # A box, and the mask within it.

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(320, 160)
        self.tool: Tool | None = None
        self._picture: Preview | None = None
        self._outlines: Sequence[Outline] = ()
        self._zoom, self._centre = 1.0, QPointF()
        self._stroke: list[QPointF] = []

    def show_frame(self, image: Pixels | None, focus: Box | None = None) -> None:
        self._picture, self._outlines = None if image is None else preview_of(image), ()
        if image is not None:
            rows, columns = image.shape
            near = focus or Box(0, 0, columns, rows)
            self._centre = QPointF(near.left + near.right, near.top + near.bottom) / 2
            self._zoom = max(min(columns / max(2.5 * near.width, 640), 4), 1)
        self.update()

    def show_outlines(self, outlines: Sequence[Outline]) -> None:
        self._outlines = outlines
        self.update()

    def set_tool(self, tool: Tool | None) -> None:
        self.tool = tool
        self.setCursor(Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.ArrowCursor)

    @property
    def onto_screen(self) -> QTransform:
        if (picture := self._picture) is None:
            return QTransform()
        scale = self._zoom * min(self.width() / picture.width, self.height() / picture.height)

        def shift(room: int, size: int, centre: float) -> float:
            spare = room - size * scale
            return spare / 2 if spare > 0 else min(max(room / 2 - centre * scale, spare), 0)

        x, y = (
            shift(self.width(), picture.width, self._centre.x()),
            shift(self.height(), picture.height, self._centre.y()),
        )
        return QTransform.fromTranslate(x, y).scale(scale, scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.INK))
            if (picture := self._picture) is None:
                return
            onto = self.onto_screen
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            paint_preview(
                painter, picture, onto.mapRect(QRectF(0, 0, picture.width, picture.height))
            )
            painter.setFont(theme.font(12, bold=True))
            for box, mask, colour, label in self._outlines:
                painter.setPen(QColor(colour))
                for outline in outlines_of(mask, (box.left, box.top)):
                    points = np.frombuffer(outline, np.int32).reshape(-1, 2) + 0.5
                    painter.drawPolygon(
                        onto.map(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
                    )
                if label:
                    chip, corner = chip_box(painter, label), onto.map(QPointF(box.right, box.top))
                    chip.moveTo(
                        min(corner.x() + 5, self.width() - chip.width()), max(corner.y(), 0)
                    )
                    paint_chip(painter, chip, label, colour, theme.INK)
            self._paint_stroke(painter, onto.map(QPolygonF(self._stroke)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        under = self._in_frame(event.position())
        self._zoom = min(max(self._zoom * 2 ** (event.angleDelta().y() / 360), 1), 32)
        self._centre = (
            under - (event.position() - QRectF(self.rect()).center()) / self.onto_screen.m11()
        )
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._stroke = [self._in_frame(event.position())]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._stroke and self.tool:
            self._stroke.append(self._in_frame(event.position()))
        elif self._stroke:
            middle = self._in_frame(QRectF(self.rect()).center())
            self._centre = middle + self._stroke[0] - self._in_frame(event.position())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stroke, self._stroke = [*self._stroke, self._in_frame(event.position())], []
        self.update()
        if not (self.tool and self._picture):
            return
        mask = np.zeros((self._picture.height, self._picture.width), np.uint8)
        points = np.array([(round(point.x()), round(point.y())) for point in stroke], np.int32)
        if self.tool == "box":
            cv2.rectangle(mask, points[0], points[-1], 1, cv2.FILLED)
        else:
            cv2.polylines(
                mask, [points], False, 1, max(round(_BRUSH_PX / self.onto_screen.m11()), 1)
            )
        if min((box := Box.sized(*cv2.boundingRect(mask))).width, box.height) > 1:
            self.drawn.emit(box, mask[box.slices] > 0)

    def _in_frame(self, point: QPointF) -> QPointF:
        return self.onto_screen.inverted()[0].map(point)

    def _paint_stroke(self, painter: QPainter, stroke: QPolygonF) -> None:
        if self.tool == "box" and stroke.size():
            painter.setPen(QColor(theme.ACCENT))
            painter.drawRect(QRectF(stroke.first(), stroke.last()))
        elif self.tool:
            round_ends = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
            painter.setPen(QPen(QColor(111, 208, 255, 130), _BRUSH_PX, *round_ends))
            painter.drawPolyline(stroke)
