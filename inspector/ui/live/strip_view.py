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

_ZOOMS = (1 / 8, 16.0)
_FIT_SHOWS_S = 0.8  # How long the eye is given, as far as compressing by `_FIT_MIN_ZOOM` allows.
_FIT_MIN_ZOOM = 1 / 2
_RUSH_FRAMES_PER_S = 70
_GLIDE_S = 0.15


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
        if not ((setup := self._state.setup) and self._slices):
            return None
        cameras = {i: camera for i, camera in enumerate(setup.cameras) if camera.side == self.side}
        recent = islice((s for s in reversed(self._slices) if s.picture), 12 * len(cameras))
        columns = dict.fromkeys(cameras, 0)
        for piece in recent:
            columns[piece.camera] = max(
                columns[piece.camera], piece.picture.width if piece.picture else 0
            )
        usual = max(columns.values()) or 1600
        return Viewport(
            self.width() - LEFT_RULER_PX,
            self.height() - TOP_RULER_PX,
            max(c.left_mm + (columns[i] or usual) * c.scale.across for i, c in cameras.items()),
            min(camera.scale.across for camera in cameras.values()),
            self._zoom or self._fitted_zoom,
            self._end_m,
            self._centre,
        )

    @property
    def _slices(self) -> Sequence[Slice]:
        return self._state.slices(self.side) if self._held is None else self._held

    @property
    def _newest_m(self) -> float:
        return max(piece.stretch.end_m for piece in islice(reversed(self._slices), 32))

    @property
    def _rushes(self) -> bool:
        """Each painting then shows new strip, and smoothing it would cost more than it shows."""
        status = self._state.status
        fast = bool(status and (status.frames_per_s or 0) > _RUSH_FRAMES_PER_S)
        return fast and not (self.is_held or self._state.is_replay)

    @property
    def _picture_is_stale(self) -> bool:
        """Frames are due and none comes. A gap that is being drawn speaks for itself."""
        status, slices = self._state.status, self._state.slices(self.side)
        shows_steel = not slices or slices[-1].picture is not None
        if status and (setup := self._state.setup) and len(setup.cameras) > 1:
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
        self._zoom, self._centre = None, 0.5
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """What lies under `about` stays there."""
        if (before := self.viewport) is None:
            return
        point = about or QPointF(before.width / 2, before.height / 2)
        self._zoom = min(max(before.zoom * factor, _ZOOMS[0]), _ZOOMS[1])
        after = replace(before, zoom=self._zoom)
        under = (point.x() - before.left) / before.picture_width
        self._centre = under - (point.x() - after.width / 2) / after.picture_width
        if self.is_held:
            self._scroll_to(self._end_m + before.run_m(point.y()) - after.run_m(point.y()))
        self.update()

    def show_defect(self, close_up: CloseUp) -> bool:
        """Holds the picture on a defect. False if that stretch is no longer in memory."""
        middle_m = close_up.defect.run_m + close_up.defect.length_mm / 2000
        for slices in (self._slices, self._state.slices(self.side)):
            if any(
                mark.defect_id == close_up.defect.id for piece in slices for mark in piece.marks
            ):
                self.set_held(True)
                self._held, self._zoom, self._centre = tuple(slices), 1.0, 0.5
                if view := self.viewport:
                    self._scroll_to(middle_m + view.length_m / 2)
                return True
        return False

    def advance(self, elapsed_s: float) -> None:
        """Glides towards the newest strip, and repaints only if something has changed."""
        status = self._state.status
        if not self.is_held and (view := self.viewport):
            behind_m = self._newest_m - self._end_m
            jump = not 1 / view.px_per_m < behind_m < view.length_m
            self._end_m += behind_m * (1 if jump else 1 - math.exp(-elapsed_s / _GLIDE_S))
            if status and status.speed_m_per_min:
                passes_s = view.length_m * view.zoom / (status.speed_m_per_min / 60)
                wanted = min(max(passes_s / _FIT_SHOWS_S, _FIT_MIN_ZOOM), 1)
                if abs(wanted - self._fitted_zoom) > 0.15:
                    self._fitted_zoom = round(wanted * 4) / 4
        if (
            now := (
                self._end_m,
                self._fitted_zoom,
                self._picture_is_stale,
                *map(id, islice(reversed(self._slices), 1)),
            )
        ) != self._painted:
            self._painted = now
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.PANEL))
            painter.translate(LEFT_RULER_PX, TOP_RULER_PX)
            area = QRectF(0, 0, self.width() - LEFT_RULER_PX, self.height() - TOP_RULER_PX)
            painter.fillRect(area, QColor(theme.INK))
            if (view := self.viewport) and (setup := self._state.setup):
                paint_strip(
                    painter, view, self._slices, self._overlay, setup, smooth=not self._rushes
                )
            if self._picture_is_stale:
                painter.fillRect(area, QColor(13, 15, 18, 170))
                self._paint_flag(painter, area, "NO LIVE PICTURE", theme.MUTED)
            elif self._state.is_replay:
                self._paint_flag(painter, area, "REPLAY · not live", theme.REPLAY)
            elif self.is_held:
                self._paint_flag(painter, area, "PICTURE HELD · inspection goes on", theme.ACCENT)
            if len(self._state.sides) > 1:
                painter.setFont(theme.font(12, bold=True))
                chip = chip_box(painter, text := f"{self.side.upper()} SIDE")
                chip.moveBottomLeft(area.bottomLeft() + QPointF(6, -6))
                paint_chip(painter, chip, text, theme.INK, theme.TEXT)

    def wheelEvent(self, event: QWheelEvent) -> None:
        about = event.position() - QPointF(LEFT_RULER_PX, TOP_RULER_PX)
        self.zoom_by(2 ** (event.angleDelta().y() / 360), about)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_from is not None and (view := self.viewport):
            moved, self._dragged_from = event.position() - self._dragged_from, event.position()
            self._centre = view.held_centre - moved.x() / view.picture_width
            if self.is_held:
                self._scroll_to(self._end_m - moved.y() / view.px_per_m)
            self.update()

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
