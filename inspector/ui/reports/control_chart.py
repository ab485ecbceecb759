"""Draws a control chart in a report."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from inspector.analytics.trend import Trend
from inspector.domain.pixels import Floats
from inspector.domain.readings import format_value
from inspector.ui.common import theme
from inspector.ui.reports.document import BAR, MUTED, RULE, Document
from inspector.ui.reports.parts import when
from inspector.verdicts import GradingSettings

_AXIS_PX = 44
_HEADROOM = 1.05


def control_chart(document: Document, trend: Trend, settings: GradingSettings) -> None:
    if len(trend.times) < 2:
        return
    painter = document.painter
    box = document.block(130, after=22).adjusted(_AXIS_PX, 6, 0, 0)
    lines = _lines(trend)
    highest = max(float(values.max()) for values, _ in lines)
    top_value = highest * _HEADROOM or 1.0
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(RULE))
    painter.drawRect(box)
    for values, pen in lines:
        painter.setPen(pen)
        painter.drawPolyline(_points(values, box, top_value))
    if chart := trend.chart:
        points = _points(chart.points, box, top_value)
        signalling = [point for point, rule in zip(points, chart.broken, strict=True) if rule]
        painter.setPen(QPen(QColor(theme.ALARM), 4, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(signalling)
    first = when(trend.times[0], settings, "%H:%M")
    last = when(trend.times[-1], settings, "%H:%M")
    _label_axes(painter, box, top_value=top_value, first=first, last=last)


def _lines(trend: Trend) -> list[tuple[Floats, QPen]]:
    chart = trend.chart
    if chart is None:
        return [(trend.series.values, QPen(QColor(BAR)))]
    limit_pen = QPen(QColor("#b86200"), 1, Qt.PenStyle.DashLine)
    return [
        (trend.series.values, QPen(QColor("#aab2bc"))),
        (chart.lower, limit_pen),
        (chart.upper, limit_pen),
        (chart.centre, QPen(QColor(MUTED))),
        (chart.points, QPen(QColor(BAR), 1.5)),
    ]


def _points(values: Floats, box: QRectF, top_value: float) -> list[QPointF]:
    xs = np.linspace(box.left(), box.right(), len(values))
    ys = box.bottom() - values / top_value * box.height()
    return [QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]


def _label_axes(painter: QPainter, box: QRectF, *, top_value: float, first: str, last: str) -> None:
    painter.setFont(theme.font(10))
    painter.setPen(QColor(MUTED))
    align = Qt.AlignmentFlag
    beside = box.adjusted(-_AXIS_PX, 0, -box.width() - 5, 0)
    rounded = float(f"{top_value:.3g}")
    painter.drawText(beside, align.AlignRight | align.AlignTop, format_value(rounded))
    painter.drawText(beside, align.AlignRight | align.AlignBottom, "0")
    under = box.adjusted(0, 0, 0, 16)
    painter.drawText(under, align.AlignLeft | align.AlignBottom, first)
    painter.drawText(under, align.AlignRight | align.AlignBottom, last)
