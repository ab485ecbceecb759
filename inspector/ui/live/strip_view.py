"""The scrolling strip, with zoom and hold."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from inspector.domain.frames import Side
from inspector.link.messages import Activity, CloseUp, Slice
from inspector.ui.client.state import LiveState
from inspector.ui.common import theme
from inspector.ui.common.overlay import Overlay
from inspector.ui.live.strip_painter import (
    LEFT_RULER_PX,
    TOP_RULER_PX,
    chip_box,
    paint_chip,
    paint_strip,
)
from inspector.ui.live.viewport import Viewport

_MIN_ZOOM = 1 / 8
_MAX_ZOOM = 16.0
_WHEEL_TO_DOUBLE = 360  # This is three notches, in Qt's units.
# Fitting compresses the length until strip stays in view for this long, down to `_MIN_FIT_ZOOM`.
_FIT_SHOWS_S = 0.8
_MIN_FIT_ZOOM = 1 / 2
_FIT_ZOOM_STEP = 1 / 4
_MIN_FIT_CHANGE = 0.15  # A smaller change is ignored, so that the zoom does not flicker.
_MAX_SMOOTH_FRAMES_PER_S = 70
_GLIDE_S = 0.15
_RECENT_SLICES_PER_CAMERA = 12
_MAX_SLICES_OUT_OF_ORDER = 32
_DEFAULT_COLUMNS = 1600


class StripView(QWidget):
    hold_changed = Signal(bool)

    def __init__(self, state: LiveState, side: Side) -> None:
        super().__init__()
        self.setMinimumSize(260, 150)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._state = state
        self.side = side
        self._overlay = Overlay()
        self._held: tuple[Slice, ...] | None = None
        self._zoom: float | None = None  # None leaves it to `fit`.
        self._fitted_zoom = 1.0
        self._end_m = 0.0
        self._centre = 0.5
        self._dragged_from: QPointF | None = None
        self._painted: object = None

    @property
    def is_held(self) -> bool:
        return self._held is not None

    @property
    def viewport(self) -> Viewport | None:
        setup = self._state.setup
        if not (setup and self._slices):
            return None
        cameras = {i: camera for i, camera in enumerate(setup.cameras) if camera.side == self.side}
        newest_first = (piece for piece in reversed(self._slices) if piece.preview)
        columns = dict.fromkeys(cameras, 0)
        for piece in islice(newest_first, _RECENT_SLICES_PER_CAMERA * len(cameras)):
            assert piece.preview is not None
            columns[piece.camera] = max(columns[piece.camera], piece.preview.width)
        usual_columns = max(columns.values()) or _DEFAULT_COLUMNS
        right_edges_mm = [
            camera.left_mm + (columns[index] or usual_columns) * camera.scale.across
            for index, camera in cameras.items()
        ]
        return Viewport(
            width=self.width() - LEFT_RULER_PX,
            height=self.height() - TOP_RULER_PX,
            span_mm=max(right_edges_mm),
            mm_per_px=min(camera.scale.across for camera in cameras.values()),
            zoom=self._zoom or self._fitted_zoom,
            end_m=self._end_m,
            centre=self._centre,
        )

    @property
    def _slices(self) -> Sequence[Slice]:
        return self._state.slices(self.side) if self._held is None else self._held

    @property
    def _newest_m(self) -> float:
        newest = islice(reversed(self._slices), _MAX_SLICES_OUT_OF_ORDER)
        return max(piece.stretch.end_m for piece in newest)

    @property
    def _is_too_fast_to_smooth(self) -> bool:
        """It is true if each painting shows only new strip, so that smoothing cannot be seen."""
        status = self._state.status
        fast = bool(status and (status.frames_per_s or 0) > _MAX_SMOOTH_FRAMES_PER_S)
        return fast and not (self.is_held or self._state.is_replay)

    @property
    def _is_stale(self) -> bool:
        """It is true if frames are due and none comes, unless a gap is drawn for that."""
        status = self._state.status
        setup = self._state.setup
        slices = self._state.slices(self.side)
        shows_steel = not slices or slices[-1].preview is not None
        if status and setup and len(setup.cameras) > 1:
            return False  # The others go on, and the lost one's gap is drawn.
        return status is None or (status.activity is Activity.BLIND and shows_steel)

    def set_overlay(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self.update()

    def set_held(self, held: bool) -> None:
        if held != self.is_held:
            self._held = tuple(self._state.slices(self.side)) if held else None
            self.setCursor(Qt.CursorShape.OpenHandCursor if held else Qt.CursorShape.ArrowCursor)
            self.hold_changed.emit(held)
            self.update()

    def fit(self) -> None:
        self._zoom = None
        self._centre = 0.5
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zooms so that what lies under the point `about` stays there."""
        before = self.viewport
        if before is None:
            return
        point = about or QPointF(before.width / 2, before.height / 2)
        self._zoom = min(max(before.zoom * factor, _MIN_ZOOM), _MAX_ZOOM)
        after = replace(before, zoom=self._zoom)
        under = (point.x() - before.left) / before.span_px
        self._centre = under - (point.x() - after.width / 2) / after.span_px
        if self.is_held:
            self._scroll_to(self._end_m + before.run_m(point.y()) - after.run_m(point.y()))
        self.update()

    def show_defect(self, close_up: CloseUp) -> bool:
        """Holds the view on a defect. Returns False if that stretch is no longer in memory."""
        middle_m = close_up.defect.run_m + close_up.defect.length_mm / 1000 / 2
        for slices in (self._slices, self._state.slices(self.side)):
            defect_ids = (mark.defect_id for piece in slices for mark in piece.marks)
            if close_up.defect.id in defect_ids:
                self.set_held(True)
                self._held = tuple(slices)
                self._zoom = 1.0
                self._centre = 0.5
                if view := self.viewport:
                    self._scroll_to(middle_m + view.length_m / 2)
                return True
        return False

    def advance(self, elapsed_s: float) -> None:
        """Glides towards the newest strip, and repaints only if something has changed."""
        status = self._state.status
        view = None if self.is_held else self.viewport
        if view:
            behind_m = self._newest_m - self._end_m
            glides = 1 / view.px_per_m < behind_m < view.length_m
            share = 1 - math.exp(-elapsed_s / _GLIDE_S) if glides else 1
            self._end_m += behind_m * share
            if status and status.speed_m_per_min:
                self._fit_zoom(view, status.speed_m_per_min)
        newest_id = id(self._slices[-1]) if self._slices else None
        content = (self._end_m, self._fitted_zoom, self._is_stale, newest_id)
        if content != self._painted:
            self._painted = content
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.PANEL))
            painter.translate(LEFT_RULER_PX, TOP_RULER_PX)
            area = QRectF(0, 0, self.width() - LEFT_RULER_PX, self.height() - TOP_RULER_PX)
            painter.fillRect(area, QColor(theme.INK))
            view = self.viewport
            setup = self._state.setup
            if view and setup:
                smooth = not self._is_too_fast_to_smooth
                paint_strip(painter, view, self._slices, self._overlay, setup, smooth=smooth)
            if self._is_stale:
                painter.fillRect(area, QColor(13, 15, 18, 170))
                self._paint_flag(painter, area, "NO LIVE PICTURE", theme.MUTED)
            elif self._state.is_replay:
                self._paint_flag(painter, area, "REPLAY · not live", theme.REPLAY)
            elif self.is_held:
                self._paint_flag(painter, area, "PICTURE HELD · inspection goes on", theme.ACCENT)
            if len(self._state.sides) > 1:
                painter.setFont(theme.font(12, bold=True))
                text = f"{self.side.upper()} SIDE"
                chip = chip_box(painter, text)
                chip.moveBottomLeft(area.bottomLeft() + QPointF(6, -6))
                paint_chip(painter, chip, text, theme.INK, theme.TEXT)

    def wheelEvent(self, event: QWheelEvent) -> None:
        about = event.position() - QPointF(LEFT_RULER_PX, TOP_RULER_PX)
        self.zoom_by(2 ** (event.angleDelta().y() / _WHEEL_TO_DOUBLE), about)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        view = self.viewport
        if self._dragged_from is not None and view:
            moved = event.position() - self._dragged_from
            self._dragged_from = event.position()
            self._centre = view.limited_centre - moved.x() / view.span_px
            if self.is_held:
                self._scroll_to(self._end_m - moved.y() / view.px_per_m)
            self.update()

    def _fit_zoom(self, view: Viewport, speed_m_per_min: float) -> None:
        in_view_s = view.length_m * view.zoom / (speed_m_per_min / 60)
        wanted = min(max(in_view_s / _FIT_SHOWS_S, _MIN_FIT_ZOOM), 1)
        if abs(wanted - self._fitted_zoom) > _MIN_FIT_CHANGE:
            self._fitted_zoom = round(wanted / _FIT_ZOOM_STEP) * _FIT_ZOOM_STEP

    def _scroll_to(self, end_m: float) -> None:
        if view := self.viewport:
            first_m = self._slices[0].stretch.run_m
            self._end_m = min(max(end_m, first_m + view.length_m), self._newest_m)
            self.update()

    def _paint_flag(self, painter: QPainter, area: QRectF, text: str, colour: str) -> None:
        painter.setPen(QPen(QColor(colour), 2))
        painter.drawRect(area.adjusted(1, 1, -1, -1))
        painter.setFont(theme.font(14, bold=True))
        chip = chip_box(painter, text)
        paint_chip(
            painter, chip.translated((area.width() - chip.width()) / 2, 0), text, colour, theme.INK
        )
