"""Paints a coil from head to tail, both for the window and for a certificate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from inspector.analytics import coil_sheet as sheets
from inspector.analytics.coil_sheet import CoilSheet
from inspector.domain.palette import SEVERITY_COLOURS, WELD_COLOUR
from inspector.domain.pixels import Floats
from inspector.ui.common import theme
from inspector.ui.live.viewport import tick_step, ticks

_LEFT_PX = 62
_BOTTOM_PX = 22
_BETWEEN_PX = 10
_PIECES_PX = 9
_MIN_TICK_GAP_PX = 80
_HATCH_PX = 8
_MIN_LANE_PX = 2
_PIECE_COLOUR = "#00a878"
_MAX_SHAPES = 1500  # More defects than this are drawn as cells of an image.
_CELL_PX = 3
RANK_COLOURS = {
    sheets.WELD_RANK: WELD_COLOUR,
    **SEVERITY_COLOURS,
    sheets.CRITICAL_RANK: SEVERITY_COLOURS[3],
}


class Ink(NamedTuple):
    steel: str
    text: str
    ring: str


SCREEN = Ink(theme.LINE, theme.MUTED, "#ffffff")
PAPER = Ink("#8d96a1", "#444b54", "#000000")


@dataclass(frozen=True)
class MapView:
    """Places a coil in a box. Each side is a band, with the strip's left edge at its top."""

    sheet: CoilSheet
    box: QRectF
    from_m: float
    to_m: float

    @property
    def area(self) -> QRectF:
        return self.box.adjusted(_LEFT_PX, _PIECES_PX, -6, -_BOTTOM_PX)

    @property
    def px_per_m(self) -> float:
        return self.area.width() / (self.to_m - self.from_m)

    def band(self, side: str) -> QRectF:
        area = self.area
        sides = list(self.sheet.gaps)
        height = (area.height() + _BETWEEN_PX) / len(sides)
        return QRectF(
            area.left(), area.top() + sides.index(side) * height, area.width(), height - _BETWEEN_PX
        )

    def x(self, position_m: float) -> float:
        return self.area.left() + (position_m - self.from_m) * self.px_per_m

    def position_m(self, x: float) -> float:
        return self.from_m + (x - self.area.left()) / self.px_per_m

    def placed(self, side: str) -> tuple[Floats, Floats]:
        """Returns the row numbers of the defects in view, and each one's box on the screen.

        A box is its left, top, width and height.
        """
        rows = self.sheet.defects
        band = self.band(side)
        rows = rows[: np.searchsorted(rows[:, sheets.POSITION_M], self.to_m)]
        seen = rows[:, sheets.POSITION_M] + rows[:, sheets.LENGTH_MM] / 1000 >= self.from_m
        index = np.flatnonzero(seen & (rows[:, sheets.IS_TOP] == (side == "top")))
        position_m, length_mm, across_mm, width_mm = rows[index, :4].T
        px_per_mm = band.height() / self.sheet.width_mm
        left = band.left() + (position_m - self.from_m) * self.px_per_m
        top = band.top() + (across_mm - width_mm / 2) * px_per_mm
        return index, np.column_stack(
            [left, top, length_mm / 1000 * self.px_per_m, width_mm * px_per_mm]
        )


def paint_map(painter: QPainter, view: MapView, ink: Ink) -> None:
    painter.save()
    painter.setFont(theme.font(11))
    _paint_ruler(painter, view, ink)
    for side, gaps in view.sheet.gaps.items():
        band = view.band(side)
        painter.setClipping(False)
        painter.setPen(QColor(ink.text))
        label = QRectF(view.box.left(), band.top(), _LEFT_PX - 6, band.height())
        for text, place in (
            ("0 mm", Qt.AlignmentFlag.AlignTop),
            (side.capitalize(), Qt.AlignmentFlag.AlignVCenter),
            (f"{view.sheet.width_mm:.0f} mm", Qt.AlignmentFlag.AlignBottom),
        ):
            painter.drawText(label, Qt.AlignmentFlag.AlignRight | place, text)
        painter.setClipRect(band.adjusted(-6, -6, 6, 6))
        painter.fillRect(band, QColor(ink.steel))
        _paint_ignored_lanes(painter, view, side)
        _paint_gaps(painter, view, band, gaps)
        _paint_defects(painter, view, side, ink)
    painter.setClipRect(view.box.adjusted(_LEFT_PX, 0, -6, 0))
    for from_m, to_m in view.sheet.pieces:
        piece = QRectF(
            QPointF(view.x(from_m), view.box.top()), QPointF(view.x(to_m), view.box.top() + 5)
        )
        painter.fillRect(piece, QColor(_PIECE_COLOUR))
    painter.restore()


def _paint_ruler(painter: QPainter, view: MapView, ink: Ink) -> None:
    painter.setPen(QColor(ink.text))
    bottom = view.area.bottom()
    for metres, whole in ticks(view.from_m, view.to_m, tick_step(_MIN_TICK_GAP_PX / view.px_per_m)):
        x = view.x(metres)
        painter.drawLine(QLineF(x, bottom + 1, x, bottom + (6 if whole else 3)))
        if whole and x < view.area.right() - 22:
            label = QRectF(x - 45, bottom + 6, 90, 15)
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, f"{metres:.8g} m")


def _paint_ignored_lanes(painter: QPainter, view: MapView, side: str) -> None:
    band = view.band(side)
    px_per_mm = band.height() / view.sheet.width_mm
    for lane in view.sheet.ignored:
        if lane.view.side == side:
            height = max((lane.to_mm - lane.from_mm) * px_per_mm, _MIN_LANE_PX)
            box = QRectF(band.left(), band.top() + lane.from_mm * px_per_mm, band.width(), height)
            painter.fillRect(box.intersected(band), QColor(theme.IGNORED))


def _paint_gaps(painter: QPainter, view: MapView, band: QRectF, gaps: Floats) -> None:
    """Paints gaps in whole pixels, so that the shortest shows, and many cost no more than few."""
    columns = int(band.width())
    in_view = gaps[(gaps[:, 1] > view.from_m) & (gaps[:, 0] < view.to_m)]
    spans = (in_view - view.from_m) * view.px_per_m
    first, last = np.clip(spans, 0, columns - 1).astype(int).T
    starts = np.bincount(first, minlength=columns + 1)
    ends = np.bincount(last + 1, minlength=columns + 1)
    covered = np.cumsum(starts - ends) > 0
    borders = np.flatnonzero(np.diff(covered, prepend=False))
    for left, right in borders.reshape(-1, 2).tolist():
        box = QRectF(band.left() + left, band.top(), right - left, band.height())
        painter.fillRect(box, QColor(theme.RAISED if box.width() > 5 else theme.WARNING))
        painter.save()
        painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
        painter.setPen(QColor(theme.WARNING))
        # The hatching is drawn as lines, since a PDF draws a pattern at its own resolution.
        slant = box.height()
        feet = range(int(box.left() - slant), int(box.right()), _HATCH_PX)
        painter.drawLines([QLineF(x, box.bottom(), x + slant, box.top()) for x in feet])
        painter.restore()


def _paint_defects(painter: QPainter, view: MapView, side: str, ink: Ink) -> None:
    index, boxes = view.placed(side)
    ranks = view.sheet.defects[index, sheets.RANK].astype(np.uint8)
    if len(index) > _MAX_SHAPES:
        _paint_cells(painter, view.band(side), boxes, ranks)
        critical = np.flatnonzero(ranks == sheets.CRITICAL_RANK)
        critical = critical[:: 1 + len(critical) // _MAX_SHAPES]
        as_shapes = np.r_[critical, np.flatnonzero(ranks == sheets.WELD_RANK)]
        boxes = boxes[as_shapes]
        ranks = ranks[as_shapes]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for place in np.argsort(ranks, kind="stable"):
        box = QRectF(*boxes[place].tolist())
        rank = int(ranks[place])
        box = box.intersected(view.band(side).adjusted(-9, 0, 9, 0)) or box
        middle = box.center()
        min_side_px = 2.5 + max(rank, 1)
        box.setSize(box.size().expandedTo(QSizeF(min_side_px, min_side_px)))
        box.moveCenter(middle)
        painter.fillRect(box, QColor(RANK_COLOURS[rank]))
        if rank == sheets.CRITICAL_RANK:
            painter.setPen(QPen(QColor(ink.ring), 1))
            painter.drawEllipse(box.adjusted(-4, -4, 4, 4))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _paint_cells(painter: QPainter, band: QRectF, boxes: Floats, ranks: Floats) -> None:
    """Paints a grid in which each cell has the colour of its worst defect."""
    rows = max(int(band.height() / _CELL_PX), 1)
    columns = max(int(band.width() / _CELL_PX), 1)
    x = np.clip((boxes[:, 0] - band.left()) / band.width() * columns, 0, columns - 1)
    y = np.clip((boxes[:, 1] + boxes[:, 3] / 2 - band.top()) / band.height() * rows, 0, rows - 1)
    worst = np.zeros(rows * columns, np.uint8)
    np.maximum.at(worst, y.astype(int) * columns + x.astype(int), ranks)
    colours = np.array([QColor(colour).rgba() for colour in RANK_COLOURS.values()], np.uint32)
    colours[sheets.WELD_RANK] = 0  # A cell with no defect has this rank too, and stays clear.
    pixels = colours[worst].tobytes()
    painter.drawImage(band, QImage(pixels, columns, rows, QImage.Format.Format_ARGB32).copy())
