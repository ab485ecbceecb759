"""Shows a coil's map, which zooms from the whole coil to the close-ups of its defects."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from inspector.analytics.coil_sheet import ID, RANK, CoilSheet
from inspector.link.messages import CloseUp
from inspector.ui.common import theme
from inspector.ui.common.map_painter import RANK_COLOURS, SCREEN, MapView, paint_map
from inspector.ui.common.overlay import Overlay, paint_close_up

_MIN_SPAN_M = 0.25
_MAX_CLOSE_UPS = 12
_MIN_CLOSE_UP_PX_PER_M = 25
_MAX_CLICK_MOVE_PX = 4
_MAX_CLICK_DISTANCE_PX = 30
_PX_PER_RANK = 1.5  # A click between defects takes the worse, which counts as this much nearer.
_WHEEL_PER_DOUBLING = 180  # One notch of a wheel is 120.


class CoilMap(QWidget):
    chosen = Signal(object)  # It carries the defect's `Evidence`.

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(380, 130)
        self.sheet: CoilSheet | None = None
        self._span: tuple[float, float] | None = None  # None is the whole coil, as it grows.
        self._pressed_at = QPointF()
        self._dragged_from = QPointF()
        self._close_ups: dict[float, CloseUp | None] = {}
        self._chosen_id: float | None = None

    @property
    def view(self) -> MapView | None:
        if self.sheet is None:
            return None
        whole = (0.0, max(self.sheet.record.coil.length_m, _MIN_SPAN_M))
        return MapView(self.sheet, QRectF(self.rect()), *(self._span or whole))

    def show_sheet(self, sheet: CoilSheet | None) -> None:
        if not (sheet and self.sheet and sheet.record.coil.key == self.sheet.record.coil.key):
            self._span = None
            self._close_ups = {}
            self._chosen_id = None
        self.sheet = sheet
        self.update()

    def choose(self, row: int) -> None:
        assert self.sheet is not None
        self._chosen_id = self.sheet.defects[row, ID]
        self.chosen.emit(self.sheet.evidence(row))
        self.update()

    def show_span(self, from_m: float, length_m: float) -> None:
        if self.sheet:
            whole_m = self.sheet.record.coil.length_m
            length_m = max(length_m, _MIN_SPAN_M)
            from_m = min(max(from_m, 0.0), whole_m - length_m)
            self._span = (from_m, from_m + length_m) if length_m < whole_m else None
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        view = self.view
        if view is None:
            return
        pointer_m = view.position_m(event.position().x())
        span_m = view.to_m - view.from_m
        factor = 2 ** (-event.angleDelta().y() / _WHEEL_PER_DOUBLING)
        factor = max(factor, _MIN_SPAN_M / span_m)
        self.show_span(pointer_m - (pointer_m - view.from_m) * factor, span_m * factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()
        self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if view := self.view:
            moved_m = (event.position().x() - self._dragged_from.x()) / view.px_per_m
            self._dragged_from = event.position()
            self.show_span(view.from_m - moved_m, view.to_m - view.from_m)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        view = self.view
        moved_px = (event.position() - self._pressed_at).manhattanLength()
        if view is None or moved_px > _MAX_CLICK_MOVE_PX:
            return
        row = _nearest_defect(view, event.position())
        if row is not None:
            self.choose(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_span(0, np.inf)

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self.view
        with QPainter(self) as painter:
            if view is None:
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No coil")
                return
            paint_map(painter, view, SCREEN)
            for side in view.sheet.gaps:
                self._paint_side(painter, view, side)

    def _paint_side(self, painter: QPainter, view: MapView, side: str) -> None:
        """Frames the chosen defect. Zoomed in, it also paints the close-ups that fit."""
        rows, boxes = view.placed(side)
        band = view.band(side)
        defects = view.sheet.defects[rows]
        is_zoomed_in = self._span is not None and view.px_per_m >= _MIN_CLOSE_UP_PX_PER_M
        shows_close_ups = is_zoomed_in and len(rows) <= _MAX_CLOSE_UPS
        if shows_close_ups:
            indices = np.argsort(-defects[:, RANK])  # The worst get their room first.
        else:
            indices = np.flatnonzero(defects[:, ID] == self._chosen_id)
        painter.setClipRect(band)
        taken: list[QRectF] = []
        for index in indices:
            box = QRectF(*boxes[index].tolist()).adjusted(-9, -9, 9, 9)
            image_box = _close_up_box(box.center(), band, view.px_per_m)
            has_room = shows_close_ups and not any(map(image_box.intersects, taken))
            close_up = self._close_up(view.sheet, int(rows[index])) if has_room else None
            if close_up:
                taken.append(image_box)
                paint_close_up(painter, image_box, close_up, Overlay(filled=False))
            if defects[index, ID] == self._chosen_id:
                painter.setPen(QPen(QColor(theme.ACCENT), 2))
                painter.drawRect(image_box if close_up else box)
            elif close_up:
                painter.setPen(QPen(QColor(RANK_COLOURS[int(defects[index, RANK])]), 1))
                painter.drawRect(image_box)

    def _close_up(self, sheet: CoilSheet, row: int) -> CloseUp | None:
        defect_id = sheet.defects[row, ID]
        if defect_id not in self._close_ups:
            self._close_ups[defect_id] = sheet.close_up(row)
        return self._close_ups[defect_id]


def _nearest_defect(view: MapView, point: QPointF) -> int | None:
    """Returns the sheet's row for the defect that a click means, or None if none is near."""
    placed = [view.placed(side) for side in view.sheet.gaps]
    rows = np.concatenate([side_rows for side_rows, _ in placed])
    boxes = np.concatenate([side_boxes for _, side_boxes in placed])
    if len(rows) == 0:
        return None
    half_sizes = boxes[:, 2:] / 2
    centres = boxes[:, :2] + half_sizes
    outside_px = np.maximum(np.abs(centres - (point.x(), point.y())) - half_sizes, 0)
    distances_px = np.hypot(*outside_px.T) - _PX_PER_RANK * view.sheet.defects[rows, RANK]
    nearest = distances_px.argmin()
    return int(rows[nearest]) if distances_px[nearest] < _MAX_CLICK_DISTANCE_PX else None


def _close_up_box(middle: QPointF, band: QRectF, px_per_m: float) -> QRectF:
    height = min(max(px_per_m / 4, 44), band.height() * 0.7)
    width = 1.5 * height
    top = min(max(middle.y() - height / 2, band.top()), band.bottom() - height)
    return QRectF(middle.x() - width / 2, top, width, height)
