"""Shows a camera's image at any zoom, with its edges, its lanes and the points of a scale."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF

from inspector.domain.pixels import Box, Floats, Mask, Span, spans_of
from inspector.ui.cameras.measures import Measures
from inspector.ui.common import theme
from inspector.ui.common.zoom_view import ZoomView
from inspector.ui.live.strip_painter import chip_box, paint_chip

Tool = Literal["points", "lanes"]
EDGE_COLOUR = "#5ee08a"
_MAX_EDGE_POINTS = 256
_MAX_CLICK_TRAVEL_PX = 4
_CROSS_PX = 9
_MIN_BAND_PX = 2
_BAND_ALPHA = 70
_MARGIN_PX = 6


class Band(NamedTuple):
    """Some columns that are tinted, in the image and in the profile."""

    columns: Span
    colour: str
    label: str


class ImageView(ZoomView):
    """A drag pans. With the tool for lanes, the left button draws a lane and the others pan."""

    changed = Signal()  # Other columns are in view.
    point_chosen = Signal(QPointF)
    lane_drawn = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(320, 140)
        self.setMouseTracking(True)
        self.measures: Measures | None = None
        self.bands: Sequence[Band] = ()
        self.points: Sequence[QPointF] = ()
        self.note = ""  # It says why the image is missing or old.
        self._tool: Tool | None = None
        self._pointer: QPointF | None = None
        self._pressed_at: QPointF | None = None
        self._held = QPointF()  # This is the point of the frame on which the button went down.
        self._is_drawing = False

    def show_measures(self, measures: Measures | None) -> None:
        self.measures = measures
        size = QSizeF() if measures is None else QSizeF(measures.columns, len(measures.image))
        if size != self.frame_size:
            self.frame_size = size
            self.fit()
        self.update()

    def set_tool(self, tool: Tool | None) -> None:
        self._tool = tool
        self.setCursor(Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.OpenHandCursor)

    def fit(self) -> None:
        self.look_at(self.middle, zoom=1.0)

    def set_scale(self, scale: float) -> None:
        self.look_at(self.middle, zoom=scale / self.fitting_scale)

    def look_at(self, centre: QPointF, zoom: float) -> None:
        super().look_at(centre, zoom)
        self.changed.emit()

    @property
    def in_view(self) -> Box:
        """The part of the frame that is on the screen."""
        if self.measures is None:
            return Box(0, 0, 0, 0)
        shown = self.onto_screen.inverted()[0].mapRect(QRectF(self.rect())).toAlignedRect()
        box = Box.sized(shown.x(), shown.y(), shown.width(), shown.height())
        return box.clipped(self.measures.image.shape)

    @property
    def pointed_pixel(self) -> tuple[int, int] | None:
        """The column and the row under the pointer."""
        if self._pointer is None or not self._is_on_frame(self._pointer):
            return None
        point = self.in_frame(self._pointer)
        return int(point.x()), int(point.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()
        self._held = self.in_frame(event.position())
        self._is_drawing = self._tool == "lanes" and event.button() == Qt.MouseButton.LeftButton

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._is_drawing:
            self.update()
        elif self._pressed_at is not None:
            self.drag(self._held, event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed_at = self._pressed_at
        was_drawing = self._is_drawing
        self._pressed_at = None
        self._is_drawing = False
        self.update()
        if pressed_at is None or self.measures is None:
            return
        is_click = (event.position() - pressed_at).manhattanLength() <= _MAX_CLICK_TRAVEL_PX
        if was_drawing and not is_click:
            self.lane_drawn.emit(*self._lane_to(event.position()))
        elif is_click and self._tool == "points" and self._is_on_frame(pressed_at):
            self.point_chosen.emit(self._held)

    def leaveEvent(self, event: object) -> None:
        self._pointer = None

    def resizeEvent(self, event: object) -> None:
        self.changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.WINDOW))
            painter.setFont(theme.font(12, bold=True))
            if self.measures:
                self._paint_image(painter, self.measures)
                self._paint_bands(painter)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_edges(painter, self.measures)
                self._paint_ends(painter, self.measures)
                self._paint_points(painter)
            if self.note:
                room = self.width() - 4 * _MARGIN_PX
                note = painter.fontMetrics().elidedText(
                    self.note, Qt.TextElideMode.ElideRight, room
                )
                chip = chip_box(painter, note)
                chip.moveBottomLeft(QPointF(_MARGIN_PX, self.height() - _MARGIN_PX))
                paint_chip(painter, chip, note, theme.WARNING, theme.INK)

    def band_box(self, columns: Span, top: float, height: float) -> QRectF:
        """Returns where some columns are on the screen. Even one column can be seen."""
        left = self.onto_screen.map(QPointF(columns[0], 0)).x()
        return QRectF(left, top, max((columns[1] - columns[0]) * self.scale, _MIN_BAND_PX), height)

    def _is_on_frame(self, pointer: QPointF) -> bool:
        point = self.in_frame(pointer)
        size = self.frame_size
        return 0 <= point.x() < size.width() and 0 <= point.y() < size.height()

    def _lane_to(self, pointer: QPointF) -> Span:
        ends = np.clip([self._held.x(), self.in_frame(pointer).x()], 0, self.frame_size.width())
        return math.floor(ends.min()), math.ceil(ends.max())

    def _paint_image(self, painter: QPainter, measures: Measures) -> None:
        """Paints only the part in view, from the smallest reduction that has enough pixels."""
        halvings = math.floor(-math.log2(self.scale))
        pixels = measures.reductions[min(max(halvings, 0), len(measures.reductions) - 1)]
        across = measures.columns / pixels.shape[1]
        along = len(measures.image) / len(pixels)
        view = self.in_view
        box = Box(
            left=math.floor(view.left / across),
            top=math.floor(view.top / along),
            right=math.ceil(view.right / across),
            bottom=math.ceil(view.bottom / along),
        ).clipped(pixels.shape)
        data = pixels[box.slices].tobytes()
        image = QImage(data, box.width, box.height, box.width, QImage.Format.Format_Grayscale8)
        place = QRectF(box.left * across, box.top * along, box.width * across, box.height * along)
        target = self.onto_screen.mapRect(place)
        # An enlarged image keeps its square pixels, which show how sharp it really is.
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.scale < 1)
        painter.drawImage(target, image)
        painter.setPen(QColor(theme.LINE))
        painter.drawRect(self._frame_box.adjusted(-1, -1, 0, 0))

    @property
    def _frame_box(self) -> QRectF:
        return self.onto_screen.mapRect(QRectF(QPointF(), self.frame_size))

    def _paint_bands(self, painter: QPainter) -> None:
        bands = list(self.bands)
        if self._is_drawing and self._pointer is not None:
            bands.append(Band(self._lane_to(self._pointer), theme.ACCENT, ""))
        frame = self._frame_box.intersected(QRectF(self.rect()))
        for band in bands:
            box = self.band_box(band.columns, frame.top(), frame.height())
            painter.fillRect(box, tint(band.colour))
            if band.label:
                chip = chip_box(painter, band.label)
                chip.moveTo(box.left(), max(frame.top() - chip.height() - 2, 0))
                paint_chip(painter, chip, band.label, band.colour, theme.INK)

    def _paint_edges(self, painter: QPainter, measures: Measures) -> None:
        strip = measures.strip
        view = self.in_view
        step = max(view.height // _MAX_EDGE_POINTS, 1)
        rows = np.arange(view.top, view.bottom, step)
        has_steel = strip.right[rows] > strip.left[rows]
        painter.setPen(QPen(QColor(EDGE_COLOUR), 2))
        for edge in (strip.left, strip.right):
            in_view = has_steel & (edge[rows] > 0) & (edge[rows] < measures.columns)
            if strip.ends:
                columns = np.minimum(edge[rows], measures.columns - 1)
                in_view &= (strip.ends.top[columns] <= rows) & (rows < strip.ends.bottom[columns])
            self._paint_line(painter, np.column_stack([edge[rows], rows + 0.5]), in_view)

    def _paint_ends(self, painter: QPainter, measures: Measures) -> None:
        """Paints the outline of a head or a tail."""
        ends = measures.strip.ends
        if ends is None:
            return
        view = self.in_view
        columns = np.arange(view.left, view.right, max(view.width // _MAX_EDGE_POINTS, 1))
        has_steel = ends.top[columns] < ends.bottom[columns]
        for end in (ends.top[columns], ends.bottom[columns]):
            in_view = has_steel & (end > 0) & (end < len(measures.image))
            self._paint_line(painter, np.column_stack([columns + 0.5, end]), in_view)

    def _paint_line(self, painter: QPainter, points: Floats, is_shown: Mask) -> None:
        for first, stop in spans_of(is_shown):
            line = QPolygonF([QPointF(x, y) for x, y in points[first:stop].tolist()])
            painter.drawPolyline(self.onto_screen.map(line))

    def _paint_points(self, painter: QPainter) -> None:
        points = [self.onto_screen.map(point) for point in self.points]
        lines = [QLineF(*points)] if len(points) > 1 else []
        for point in points:
            for arm in (QPointF(_CROSS_PX, 0), QPointF(0, _CROSS_PX)):
                lines.append(QLineF(point - arm, point + arm))
        for colour, width in ((theme.INK, 3.5), (theme.ACCENT, 1.5)):
            painter.setPen(QPen(QColor(colour), width))
            for line in lines:
                painter.drawLine(line)


def tint(colour: str) -> QColor:
    tinted = QColor(colour)
    tinted.setAlpha(_BAND_ALPHA)
    return tinted
