"""Shows a stored frame with its marks, on which a missed defect can be boxed or painted."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
)

from inspector.domain.pixels import Box, Mask, Pixels
from inspector.link.messages import Preview
from inspector.link.previews import outlines_of, preview_of
from inspector.ui.common import theme
from inspector.ui.common.overlay import paint_preview
from inspector.ui.common.zoom_view import ZoomView
from inspector.ui.live.strip_painter import chip_box, paint_chip

Tool = Literal["box", "paint"]
_BRUSH_PX = 14  # On the screen, so that zooming in makes it finer.
_MAX_FIRST_ZOOM = 4
_MIN_FIRST_COLUMNS = 640  # A frame opens with at least this many columns in view.
_ROOM_AROUND_FOCUS = 2.5


class Outline(NamedTuple):
    box: Box
    mask: Mask
    colour: str
    label: str = ""


class FrameView(ZoomView):
    drawn = Signal(object, object)  # It carries a box, and the mask within that box.

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(320, 160)
        self.tool: Tool | None = None
        self._preview: Preview | None = None
        self._outlines: Sequence[Outline] = ()
        self._stroke: list[QPointF] = []  # It is in the frame's pixels.

    def show_frame(self, image: Pixels | None, focus: Box | None = None) -> None:
        self._outlines = ()
        self._preview = None if image is None else preview_of(image)
        if image is not None:
            rows, columns = image.shape
            focus = focus or Box(0, 0, columns, rows)
            self.frame_size = QSizeF(columns, rows)
            centre = QPointF(focus.left + focus.right, focus.top + focus.bottom) / 2
            shown_columns = max(_ROOM_AROUND_FOCUS * focus.width, _MIN_FIRST_COLUMNS)
            self.look_at(centre, zoom=min(columns / shown_columns, _MAX_FIRST_ZOOM))
        self.update()

    def show_outlines(self, outlines: Sequence[Outline]) -> None:
        self._outlines = outlines
        self.update()

    def set_tool(self, tool: Tool | None) -> None:
        self.tool = tool
        self.setCursor(Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.ArrowCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        preview = self._preview
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.INK))
            if preview is None:
                return
            transform = self.onto_screen
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            target = transform.mapRect(QRectF(0, 0, preview.width, preview.height))
            paint_preview(painter, preview, target)
            painter.setFont(theme.font(12, bold=True))
            for outline in self._outlines:
                self._paint_outline(painter, outline, transform)
            self._paint_stroke(painter, transform.map(QPolygonF(self._stroke)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._stroke = [self.in_frame(event.position())]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._stroke and self.tool:
            self._stroke.append(self.in_frame(event.position()))
        elif self._stroke:
            self.drag(self._stroke[0], event.position())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stroke = [*self._stroke, self.in_frame(event.position())]
        self._stroke = []
        self.update()
        if not (self.tool and self._preview):
            return
        mask = np.zeros((self._preview.height, self._preview.width), np.uint8)
        points = np.array([(round(point.x()), round(point.y())) for point in stroke], np.int32)
        if self.tool == "box":
            cv2.rectangle(mask, points[0], points[-1], color=1, thickness=cv2.FILLED)
        else:
            thickness = max(round(_BRUSH_PX / self.onto_screen.m11()), 1)
            cv2.polylines(mask, [points], isClosed=False, color=1, thickness=thickness)
        box = Box.sized(*cv2.boundingRect(mask))
        if min(box.width, box.height) > 1:
            self.drawn.emit(box, mask[box.slices] > 0)

    def _paint_outline(self, painter: QPainter, outline: Outline, transform: QTransform) -> None:
        box, mask, colour, label = outline
        painter.setPen(QColor(colour))
        for packed in outlines_of(mask, (box.left, box.top)):
            pixel_centres = np.frombuffer(packed, np.int32).reshape(-1, 2) + 0.5
            polygon = QPolygonF([QPointF(x, y) for x, y in pixel_centres.tolist()])
            painter.drawPolygon(transform.map(polygon))
        if label:
            chip = chip_box(painter, label)
            corner = transform.map(QPointF(box.right, box.top))
            chip.moveTo(min(corner.x() + 5, self.width() - chip.width()), max(corner.y(), 0))
            paint_chip(painter, chip, label, colour, theme.INK)

    def _paint_stroke(self, painter: QPainter, stroke: QPolygonF) -> None:
        if self.tool == "box" and stroke.size():
            painter.setPen(QColor(theme.ACCENT))
            painter.drawRect(QRectF(stroke.first(), stroke.last()))
        elif self.tool:
            round_ends = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
            painter.setPen(QPen(QColor(111, 208, 255, 130), _BRUSH_PX, *round_ends))
            painter.drawPolyline(stroke)
