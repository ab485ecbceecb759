"""What certificates and shift reports both hold."""

from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from inspector.analytics.cause_analysis import CauseAnalysis
from inspector.analytics.coil_sheet import CoilSheet
from inspector.analytics.selection import Selection
from inspector.analytics.trend import Trend
from inspector.domain.defects import type_label
from inspector.domain.models import ModelIdentity
from inspector.domain.palette import SEVERITY_NAMES
from inspector.domain.pixels import Floats
from inspector.domain.readings import format_value
from inspector.link.messages import CloseUp
from inspector.sessions.session import Session
from inspector.sessions.settings import SessionSettings
from inspector.ui.common import theme
from inspector.ui.common.bars import paint_pareto, paint_profile
from inspector.ui.common.map_painter import PAPER, RANK_COLOURS, MapView, paint_map
from inspector.ui.common.overlay import Overlay, paint_close_up
from inspector.ui.live.strip_painter import paint_text
from inspector.ui.reports.document import BAR, MUTED, RULE, TEXT, Document
from inspector.verdicts import GradingSettings

_ACROSS = 4


def when(time: float, station: GradingSettings, form: str = "%Y-%m-%d %H:%M") -> str:
    return format(datetime.fromtimestamp(time).astimezone(station.quality.time_zone), form)


def coil_map(document: Document, sheet: CoilSheet, band_px: int) -> None:
    box = document.block(31 + band_px * len(sheet.gaps), 2)
    paint_map(document.painter, MapView(sheet, box, 0, max(sheet.record.coil.length_m, 0.1)), PAPER)


def map_key(document: Document) -> None:
    painter, box = document.painter, document.block(16, 4).adjusted(62, 0, 0, 0)
    painter.setFont(theme.font(10))
    for rank, name in SEVERITY_NAMES.items():
        painter.fillRect(QRectF(box.left(), box.top() + 3, 10, 10), QColor(PAPER.steel))
        painter.fillRect(QRectF(box.left() + 2, box.top() + 5, 6, 6), QColor(RANK_COLOURS[rank]))
        paint_text(painter, box.adjusted(14, 0, 0, 0), name, MUTED)
        box.setLeft(box.left() + 66)
    paint_text(
        painter, box, "Ringed: critical · hatched: not inspected · green bar: prime piece", MUTED
    )


def worst_defects(document: Document, close_ups: Sequence[tuple[str, CloseUp]]) -> None:
    """Each comes with its coil's id, or with nothing if there is only one coil."""
    if not close_ups:
        return
    painter, width = document.painter, (document.width + 10) / _ACROSS
    document.heading("Worst defects", 150)
    for place, (coil, close_up) in enumerate(close_ups):
        if not place % _ACROSS:
            line = document.block(width / 1.5 + 42, 4)
        frame = QRectF(
            line.left() + place % _ACROSS * width, line.top(), width - 10, (width - 10) / 1.5
        )
        paint_close_up(painter, frame, close_up, Overlay(filled=False))
        defect, text = close_up.defect, QRectF(frame.left(), frame.bottom() + 3, frame.width(), 14)
        painter.setFont(theme.font(10, bold=True))
        rank = "critical" if defect.critical else SEVERITY_NAMES[defect.severity].lower()
        paint_text(
            painter,
            text,
            f"{type_label(defect.type)}, {rank}",
            theme.ALARM if defect.critical else TEXT,
        )
        painter.setFont(theme.font(10))
        lines = (
            f"{coil} {defect.position_m:.2f} m, {defect.side}".strip(),
            f"{defect.length_mm:.0f} × {defect.width_mm:.0f} mm, {defect.across_mm:.0f} mm across",
        )
        for number, words in enumerate(lines, 1):
            paint_text(painter, text.translated(0, 13 * number), words, MUTED)


def distributions(document: Document, leads: CauseAnalysis) -> None:
    if not leads.pareto:
        return
    document.heading("Defects by type, and across the width", 140)
    box, half = document.block(140, 4), document.width / 2
    paint_pareto(document.painter, box.adjusted(0, 0, 40 - half, 0), leads.pareto, BAR, TEXT)
    paint_profile(document.painter, box.adjusted(half + 60, 0, 0, 0), leads.profile, BAR, MUTED)


def control_chart(document: Document, trend: Trend, station: GradingSettings) -> None:
    if len(trend.times) < 2:
        return
    painter, chart = document.painter, trend.chart
    box = document.block(130, 22).adjusted(44, 6, 0, 0)
    lines = [(trend.series.values, QPen(QColor("#aab2bc" if chart else BAR)))]
    if chart:
        limit = QPen(QColor("#b86200"), 1, Qt.PenStyle.DashLine)
        lines += [(chart.lower, limit), (chart.upper, limit), (chart.centre, QPen(QColor(MUTED)))]
        lines.append((chart.points, QPen(QColor(BAR), 1.5)))
    most = max(float(values.max()) for values, _ in lines) * 1.05 or 1.0

    def points(values: Floats) -> list[QPointF]:
        xs = np.linspace(box.left(), box.right(), len(values))
        return list(
            map(QPointF, xs.tolist(), (box.bottom() - values / most * box.height()).tolist())
        )

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(RULE))
    painter.drawRect(box)
    for values, pen in lines:
        painter.setPen(pen)
        painter.drawPolyline(points(values))
    if chart:
        painter.setPen(QPen(QColor(theme.ALARM), 4, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(
            [point for point, rule in zip(points(chart.points), chart.broken, strict=True) if rule]
        )
    painter.setFont(theme.font(10))
    painter.setPen(QColor(MUTED))
    flags, side, under = (
        Qt.AlignmentFlag,
        box.adjusted(-44, 0, -box.width() - 5, 0),
        box.adjusted(0, 0, 0, 16),
    )
    painter.drawText(side, flags.AlignRight | flags.AlignTop, format_value(float(f"{most:.3g}")))
    painter.drawText(side, flags.AlignRight | flags.AlignBottom, "0")
    for time, flag in ((trend.times[0], flags.AlignLeft), (trend.times[-1], flags.AlignRight)):
        painter.drawText(under, flag | flags.AlignBottom, when(time, station, "%H:%M"))


def method(
    document: Document,
    selection: Selection,
    settings: SessionSettings,
    model_ids_of: Callable[[Session], list[int]],
) -> None:
    """Names the cameras, and each model that inspected the frames that the report is about."""
    document.heading("How it was inspected")
    used: dict[str, ModelIdentity] = {}
    for session in selection.sessions:
        models = session.models()
        # Finding the ids reads many frames, and a session usually has only one model.
        model_ids = model_ids_of(session) if len(models) > 1 else list(models)
        for model_id in model_ids:
            model = models[model_id].model
            used[model.sha256] = model
    for model in used.values():
        taught = ", taught on simulated strip" * model.simulated
        document.paragraph(f"Model {model.name}{taught}, SHA-256 {model.sha256}", MUTED)
    cameras = "; ".join(
        f"{c.name} ({c.side} side, {c.scale.across:g} × {c.scale.along:g} mm a pixel)"
        for c in settings.views
    )
    critical = ", ".join(map(type_label, settings.critical_types)).lower() or "none"
    document.paragraph(f"Cameras: {cameras}. Critical types: {critical}.", MUTED)
