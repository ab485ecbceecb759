"""Paints one view of the strip: previews, gaps, marks, tags and rulers."""

import math
from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from inspector.domain.defects import WELD_TYPES, type_label
from inspector.domain.frames import View
from inspector.link.messages import Mark, Preview, Slice, StationInfo
from inspector.ui.common import theme
from inspector.ui.common.overlay import Overlay, paint_preview
from inspector.ui.live.viewport import Viewport, tick_step, ticks

LEFT_RULER_PX = 66
TOP_RULER_PX = 24
_MAX_TAGS = 24
_MIN_LANE_PX = 2
_LANE_OPACITY = 0.4  # A hole in the lane must show through.
_MIN_LENGTH_TICK_GAP_PX = 56
_MIN_WIDTH_TICK_GAP_PX = 76


def paint_strip(
    painter: QPainter,
    view: Viewport,
    slices: Sequence[Slice],
    overlay: Overlay,
    setup: StationInfo,
    *,
    smooth: bool,
) -> None:
    """Paints the strip from the painter's origin. The rulers lie above and left of that."""
    area = QRectF(0, 0, view.width, view.height)
    start_m = view.run_m(0)
    shown = [s for s in slices if s.stretch.run_m < view.end_m and s.stretch.end_m > start_m]
    shown.sort(key=lambda piece: piece.stretch.run_m)
    on_coils = [piece for piece in shown if piece.stretch.coil_id]  # Not the empty line.
    _paint_length_ruler(painter, view, on_coils)
    _paint_width_ruler(painter, view, shown)
    painter.save()
    painter.setClipRect(area)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    placed = [(s, s.preview, _place(view, s, s.preview, setup)) for s in shown if s.preview]
    for _, preview, target in placed:
        paint_preview(painter, preview, target)
    for camera in {piece.camera for piece in shown}:
        of_camera = [piece for piece in shown if piece.camera == camera]
        _paint_ignored_lanes(painter, view, setup.cameras[camera])
        _paint_gaps(painter, view, of_camera, _camera_span(view, camera, setup))
    defects: dict[int, tuple[Mark, QRectF]] = {}
    for piece, preview, target in placed:
        for mark, box in overlay.paint_marks(painter, piece.marks, preview, target):
            _, earlier_box = defects.get(mark.defect_id, (mark, box))
            defects[mark.defect_id] = (mark, box.united(earlier_box))
    coil_starts = {s.stretch.coil_id: s for s in on_coils if not s.stretch.position_m}
    for piece in coil_starts.values():
        _paint_coil_start(painter, view, piece)
    if placed and not on_coils:
        _paint_empty_line(painter, area)
    if overlay.opacity:
        in_view = [defect for defect in defects.values() if defect[1].intersects(area)]
        _paint_tags(painter, area, in_view, setup.critical_types)
    painter.restore()


def paint_chip(painter: QPainter, box: QRectF, text: str, background: str, colour: str) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(background))
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def paint_text(painter: QPainter, box: QRectF, text: str, colour: str) -> None:
    painter.setPen(QColor(colour))
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, fitted)


def chip_box(painter: QPainter, text: str) -> QRectF:
    metrics = painter.fontMetrics()
    return QRectF(0, 0, metrics.horizontalAdvance(text) + 14, metrics.height() + 6)


def _place(view: Viewport, piece: Slice, preview: Preview, setup: StationInfo) -> QRectF:
    """Returns a preview's box, on whole pixels so that no thin line shows between frames."""
    camera = setup.cameras[piece.camera]
    top = round(view.y(piece.stretch.run_m))
    bottom = round(view.y(piece.stretch.end_m))
    width = preview.width * camera.scale.across * view.px_per_mm
    return QRectF(view.x(camera.left_mm), top, width, bottom - top)


def _camera_span(view: Viewport, index: int, setup: StationInfo) -> tuple[float, float]:
    """Returns the left and right of a camera's part of the view, up to the next camera's part."""
    camera = setup.cameras[index]
    lefts = [other.left_mm for other in setup.cameras if other.side == camera.side]
    left = view.x(camera.left_mm) if camera.left_mm > min(lefts) else 0
    right = min((view.x(mm) for mm in lefts if mm > camera.left_mm), default=view.width)
    return left, right


def _paint_ignored_lanes(painter: QPainter, view: Viewport, camera: View) -> None:
    tint = QColor(theme.IGNORED)
    tint.setAlphaF(_LANE_OPACITY)
    painter.setFont(theme.font(11, bold=True))
    text = "Ignored"
    labelled_to = -math.inf
    for columns in camera.ignored_columns:
        left, right = (view.x(camera.across_mm(column)) for column in columns)
        lane = QRectF(left, 0, max(right - left, _MIN_LANE_PX), view.height)
        painter.fillRect(lane, tint)
        chip = chip_box(painter, text)
        chip.moveCenter(QPointF(lane.center().x(), chip.height()))
        if lane.right() > 0 and lane.left() < view.width:
            chip.moveLeft(min(max(chip.left(), 0), view.width - chip.width()))
        if chip.left() > labelled_to:
            paint_chip(painter, chip, text, theme.IGNORED, theme.INK)
            labelled_to = chip.right()


def _paint_gaps(
    painter: QPainter, view: Viewport, shown: Sequence[Slice], span: tuple[float, float]
) -> None:
    left, right = span
    painter.setFont(theme.font(15, bold=True))
    for reason, run in groupby(shown, lambda piece: None if piece.preview else piece.note):
        if reason is None:
            continue
        pieces = list(run)
        top = view.y(pieces[0].stretch.run_m)
        bottom = view.y(pieces[-1].stretch.end_m)
        box = QRectF(QPointF(left, max(top, 0)), QPointF(right, min(bottom, view.height)))
        painter.fillRect(box, QColor(theme.RAISED))
        painter.fillRect(box, QBrush(QColor(theme.WARNING), Qt.BrushStyle.BDiagPattern))
        text = f"NOT INSPECTED: {reason.lower()}"
        chip = chip_box(painter, text)
        if box.height() > chip.height():
            chip.moveCenter(box.center())
            paint_chip(painter, chip, text, theme.WARNING, theme.INK)


def _paint_empty_line(painter: QPainter, area: QRectF) -> None:
    painter.setFont(theme.font(15))
    painter.setPen(QColor(theme.MUTED))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "The line is empty")


def _paint_coil_start(painter: QPainter, view: Viewport, piece: Slice) -> None:
    y = view.y(piece.stretch.run_m)
    painter.setPen(QPen(QColor(theme.TEXT), 1, Qt.PenStyle.DashLine))
    painter.drawLine(QLineF(0, y, view.width, y))
    painter.setFont(theme.font(12, bold=True))
    text = f"Coil {piece.stretch.coil_id}"
    chip = chip_box(painter, text)
    paint_chip(painter, chip.translated(6, y + 4), text, theme.TEXT, theme.INK)


def _paint_tags(
    painter: QPainter, area: QRectF, defects: list[tuple[Mark, QRectF]], critical: Sequence[str]
) -> None:
    """Names the defects, the worst first. A tag that would cover another is left out."""
    painter.setFont(theme.font(12, bold=True))
    taken: list[QRectF] = []
    defects.sort(key=lambda defect: (defect[0].type not in critical, -defect[0].severity))
    for mark, box in defects[:_MAX_TAGS]:
        text = type_label(mark.type)
        if mark.type not in WELD_TYPES:
            text += f" · {mark.severity}"
        tag = chip_box(painter, text)
        right = box.right() + 6
        left = right if right + tag.width() < area.width() else max(box.left() - 6 - tag.width(), 0)
        middle = box.intersected(area).center().y()
        tag.moveTo(left, min(max(middle - tag.height() / 2, 0), area.height() - tag.height()))
        if not any(tag.intersects(other) for other in taken):
            taken.append(tag)
            paint_chip(
                painter, tag, text, theme.ALARM if mark.type in critical else theme.INK, "#ffffff"
            )


def _paint_length_ruler(painter: QPainter, view: Viewport, shown: Sequence[Slice]) -> None:
    """Paints the metres from the start of each coil in view."""
    painter.setFont(theme.font(11))
    painter.setPen(QColor(theme.MUTED))
    step = tick_step(_MIN_LENGTH_TICK_GAP_PX / view.px_per_m)
    decimals = max(-math.floor(math.log10(step) + 1e-6), 0)
    for _, run in groupby(shown, lambda piece: piece.stretch.coil_id):
        pieces = list(run)
        origin = pieces[0].stretch.run_m - pieces[0].stretch.position_m
        first = max(view.run_m(0), pieces[0].stretch.run_m)
        last = min(view.end_m, pieces[-1].stretch.end_m)
        for position, whole in ticks(first - origin, last - origin, step):
            y = view.y(origin + position)
            painter.drawLine(QLineF(-8 if whole else -4, y, -1, y))
            if whole and 6 < y < view.height - 6:
                box = QRectF(-LEFT_RULER_PX, y - 8, LEFT_RULER_PX - 11, 16)
                align = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(box, align, f"{position:.{decimals}f} m")


def _paint_width_ruler(painter: QPainter, view: Viewport, shown: Sequence[Slice]) -> None:
    """Paints the millimetres from the strip's left edge, as in a defect's position."""
    zero = view.x(next((piece.edge_mm for piece in reversed(shown) if piece.preview), 0))
    right = min(view.width, view.left + view.span_px)
    step = tick_step(_MIN_WIDTH_TICK_GAP_PX / view.px_per_mm)
    first_mm = max(-zero / view.px_per_mm, 0)
    last_mm = (right - zero) / view.px_per_mm
    for mm, whole in ticks(first_mm, last_mm, step):
        x = zero + mm * view.px_per_mm
        painter.drawLine(QLineF(x, -8 if whole else -4, x, -1))
        if whole and x < view.width - 24:
            painter.drawText(
                QRectF(x - 40, -TOP_RULER_PX, 80, 15), Qt.AlignmentFlag.AlignCenter, f"{mm:g} mm"
            )
