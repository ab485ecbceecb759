"""The coil's map, which zooms from the whole coil to its defects' pictures."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from inspector.analytics.coil_sheet import ID, RANK, CoilSheet
from inspector.link.messages import CloseUp
from inspector.ui.common import theme
from inspector.ui.common.map_painter import RANK_COLOURS, SCREEN, MapView, paint_map
from inspector.ui.common.overlay import Overlay, paint_close_up

_SHORTEST_M = 0.25
_MAX_PICTURES = 12
_PICTURES_FROM_PX_PER_M = 25
_REACH_PX = 30


class CoilMap(QWidget):
    chosen = Signal(object)  # With the defect's `Evidence`.

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(380, 130)
        self.sheet: CoilSheet | None = None
        self._span: tuple[float, float] | None = None  # None is the whole coil, as it grows.
        self._pressed_at = self._dragged_from = QPointF()
        self._close_ups: dict[float, CloseUp | None] = {}
        self._chosen: float | None = None

    @property
    def view(self) -> MapView | None:
        if self.sheet is None:
            return None
        whole = (0.0, max(self.sheet.record.coil.length_m, _SHORTEST_M))
        return MapView(self.sheet, QRectF(self.rect()), *(self._span or whole))

    def show_sheet(self, sheet: CoilSheet | None) -> None:
        if not (sheet and self.sheet and sheet.record.coil.key == self.sheet.record.coil.key):
            self._span, self._close_ups, self._chosen = None, {}, None
        self.sheet = sheet
        self.update()

    def choose(self, row: int) -> None:
        assert self.sheet is not None
        self._chosen = self.sheet.defects[row, ID]
        self.chosen.emit(self.sheet.evidence(row))
        self.update()

    def show_span(self, from_m: float, length_m: float) -> None:
        if self.sheet:
            whole_m, length_m = self.sheet.record.coil.length_m, max(length_m, _SHORTEST_M)
            from_m = min(max(from_m, 0.0), whole_m - length_m)
            self._span = (from_m, from_m + length_m) if length_m < whole_m else None
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if view := self.view:
            about_m, factor = (
                view.position_m(event.position().x()),
                2 ** (-event.angleDelta().y() / 180),
            )
            factor = max(factor, _SHORTEST_M / (view.to_m - view.from_m))
            self.show_span(
                about_m - (about_m - view.from_m) * factor, (view.to_m - view.from_m) * factor
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if view := self.view:
            moved_m = (event.position().x() - self._dragged_from.x()) / view.px_per_m
            self._dragged_from = event.position()
            self.show_span(view.from_m - moved_m, view.to_m - view.from_m)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point, view = event.position(), self.view
        if view is None or (point - self._pressed_at).manhattanLength() > 4:
            return
        index, boxes = (
            np.concatenate(p) for p in zip(*map(view.placed, view.sheet.gaps), strict=True)
        )
        apart = np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - (point.x(), point.y())) - boxes[:, 2:] / 2
        # Among near ones, the worse is meant.
        distance = np.hypot(*np.maximum(apart, 0).T) - 1.5 * view.sheet.defects[index, RANK]
        if len(index) and distance.min() < _REACH_PX:
            self.choose(int(index[distance.argmin()]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_span(0, np.inf)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if (view := self.view) is None:
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No coil")
                return
            paint_map(painter, view, SCREEN)
            for side in view.sheet.gaps:
                self._paint_over(painter, view, side)

    def _paint_over(self, painter: QPainter, view: MapView, side: str) -> None:
        """Once zoomed in, the pictures that fit, worst first; and the chosen one's frame."""
        (index, boxes), band = view.placed(side), view.band(side)
        rows, taken = view.sheet.defects[index], list[QRectF]()
        pictures = (
            self._span and len(index) <= _MAX_PICTURES and view.px_per_m >= _PICTURES_FROM_PX_PER_M
        )
        painter.setClipRect(band)
        for place in (
            np.argsort(-rows[:, RANK]) if pictures else np.flatnonzero(rows[:, ID] == self._chosen)
        ):
            number, box = rows[place, ID], QRectF(*boxes[place].tolist()).adjusted(-9, -9, 9, 9)
            frame = _picture_frame(box.center(), band, view.px_per_m)
            if pictures and not any(frame.intersects(other) for other in taken):
                if number not in self._close_ups:
                    self._close_ups[number] = view.sheet.close_up(int(index[place]))
                if close_up := self._close_ups[number]:
                    taken.append(box := frame)
                    paint_close_up(painter, frame, close_up, Overlay(filled=False))
            if (chosen := number == self._chosen) or box is frame:
                colour = theme.ACCENT if chosen else RANK_COLOURS[int(rows[place, RANK])]
                painter.setPen(QPen(QColor(colour), 2 if chosen else 1))
                painter.drawRect(box)


def _picture_frame(middle: QPointF, band: QRectF, px_per_m: float) -> QRectF:
    height = min(max(px_per_m / 4, 44), band.height() * 0.7)
    top = min(max(middle.y() - height / 2, band.top()), band.bottom() - height)
    return QRectF(middle.x() - 0.75 * height, top, 1.5 * height, height)
