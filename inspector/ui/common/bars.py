"""Paints bar charts, both for the window and for reports."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats
from inspector.ui.common import theme
from inspector.ui.live.strip_painter import paint_text

_MIN_ROW_PX = 17
_MAX_ROW_PX = 26
_NAME_PX = 104
_TEXTS_PX = 215  # This is the part of a row's width that is not for its bar.


def paint_pareto(
    painter: QPainter, box: QRectF, pareto: Sequence[tuple[str, int]], bar: str, text: str
) -> None:
    """Paints as many types as fit, each with its count and the running share of the total."""
    total = sum(count for _, count in pareto)
    so_far = 0
    room = max(int(box.height() // _MIN_ROW_PX), 2)
    rest = [("others", sum(count for _, count in pareto[room - 1 :]))]
    shown = pareto if len(pareto) <= room else [*pareto[: room - 1], *rest]
    height = min(box.height() / max(len(shown), 1), _MAX_ROW_PX)
    painter.setFont(theme.font(11))
    for place, (name, count) in enumerate(shown):
        line = QRectF(box.left(), box.top() + place * height, _NAME_PX, height)
        paint_text(painter, line, type_label(name), text)
        so_far += count
        length = max((box.width() - _TEXTS_PX) * count / max(n for _, n in shown), 1)
        painter.fillRect(QRectF(line.right() + 4, line.top() + 3, length, height - 6), QColor(bar))
        label = QRectF(line.right() + length + 10, line.top(), 100, height)
        paint_text(painter, label, f"{count:,}  (Σ {so_far / total:.0%})", text)


def paint_profile(painter: QPainter, box: QRectF, counts: Floats, bar: str, text: str) -> None:
    """Paints the number of defects in each band across the strip."""
    area = box.adjusted(0, 18, 0, -20)
    max_count = max(int(counts.max()), 1)
    width = area.width() / len(counts)
    for place, count in enumerate(counts.tolist()):
        height = area.height() * count / max_count
        painter.fillRect(
            QRectF(area.left() + place * width, area.bottom() - height, width - 1.5, height),
            QColor(bar),
        )
    painter.setFont(theme.font(11))
    painter.setPen(QColor(text))
    painter.drawLine(area.bottomLeft(), area.bottomRight())
    flags = Qt.AlignmentFlag
    painter.drawText(
        box, flags.AlignLeft | flags.AlignTop, f"Up to {int(counts.max()):,} in a lane"
    )
    for label, side in (
        ("Left edge", flags.AlignLeft),
        ("Centre", flags.AlignHCenter),
        ("Right edge", flags.AlignRight),
    ):
        painter.drawText(box, side | flags.AlignBottom, label)
