"""Draws the parts that certificates and shift reports both have."""

from collections.abc import Callable, Sequence
from datetime import datetime

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from inspector.analytics.cause_analysis import CauseAnalysis
from inspector.analytics.coil_sheet import CoilSheet
from inspector.analytics.selection import Selection
from inspector.domain.defects import Defect, type_label
from inspector.domain.models import ModelIdentity
from inspector.domain.palette import SEVERITY_NAMES
from inspector.link.messages import CloseUp
from inspector.sessions.session import Session
from inspector.sessions.settings import SessionSettings
from inspector.ui.common import theme
from inspector.ui.common.bars import paint_pareto, paint_profile
from inspector.ui.common.map_painter import PAPER, RANK_COLOURS, MapView, paint_map
from inspector.ui.common.overlay import Overlay, paint_close_up
from inspector.ui.live.strip_painter import paint_text
from inspector.ui.reports.document import BAR, MUTED, TEXT, Document
from inspector.verdicts import GradingSettings

_CLOSE_UPS_PER_LINE = 4
_CLOSE_UP_ASPECT = 1.5
_CLOSE_UP_SPACING_PX = 10


def when(time: float, settings: GradingSettings, form: str = "%Y-%m-%d %H:%M") -> str:
    """Formats a Unix time in the station's time zone."""
    return format(datetime.fromtimestamp(time).astimezone(settings.quality.time_zone), form)


def coil_map(document: Document, sheet: CoilSheet, *, band_px: int) -> None:
    """Draws the whole coil. `band_px` is the height of each side."""
    box = document.block(31 + band_px * len(sheet.gaps), after=2)
    length_m = max(sheet.record.coil.length_m, 0.1)
    paint_map(document.painter, MapView(sheet, box, from_m=0, to_m=length_m), PAPER)


def map_key(document: Document) -> None:
    painter = document.painter
    box = document.block(16, after=4).adjusted(62, 0, 0, 0)
    painter.setFont(theme.font(10))
    for rank, name in SEVERITY_NAMES.items():
        painter.fillRect(QRectF(box.left(), box.top() + 3, 10, 10), QColor(PAPER.steel))
        painter.fillRect(QRectF(box.left() + 2, box.top() + 5, 6, 6), QColor(RANK_COLOURS[rank]))
        paint_text(painter, box.adjusted(14, 0, 0, 0), name, MUTED)
        box.setLeft(box.left() + 66)
    other_marks = (
        "Ringed: critical · hatched: not inspected · green bar: prime piece · blue: ignored"
    )
    paint_text(painter, box, other_marks, MUTED)


def worst_defects(document: Document, close_ups: Sequence[tuple[str | None, CloseUp]]) -> None:
    """Draws the close-ups. Each comes with its coil's id, or with None in a coil's own report."""
    if not close_ups:
        return
    pitch = (document.width + _CLOSE_UP_SPACING_PX) / _CLOSE_UPS_PER_LINE
    width = pitch - _CLOSE_UP_SPACING_PX
    document.heading("Worst defects", room=150)
    for index, (coil_id, close_up) in enumerate(close_ups):
        column = index % _CLOSE_UPS_PER_LINE
        if column == 0:
            line = document.block(pitch / _CLOSE_UP_ASPECT + 42, after=4)
        box = QRectF(line.left() + column * pitch, line.top(), width, width / _CLOSE_UP_ASPECT)
        paint_close_up(document.painter, box, close_up, Overlay(filled=False))
        caption = QRectF(box.left(), box.bottom() + 3, box.width(), 14)
        _paint_caption(document.painter, caption, close_up.defect, coil_id)


def _paint_caption(painter: QPainter, line: QRectF, defect: Defect, coil_id: str | None) -> None:
    rank = "critical" if defect.critical else SEVERITY_NAMES[defect.severity].lower()
    colour = theme.ALARM if defect.critical else TEXT
    painter.setFont(theme.font(10, bold=True))
    paint_text(painter, line, f"{type_label(defect.type)}, {rank}", colour)
    place = f"{defect.position_m:.2f} m, {defect.side}"
    if coil_id:
        place = f"{coil_id}, {place}"
    size = f"{defect.length_mm:.0f} × {defect.width_mm:.0f} mm, {defect.across_mm:.0f} mm across"
    painter.setFont(theme.font(10))
    paint_text(painter, line.translated(0, 13), place, MUTED)
    paint_text(painter, line.translated(0, 26), size, MUTED)


def distributions(document: Document, analysis: CauseAnalysis) -> None:
    if not analysis.pareto:
        return
    document.heading("Defects by type, and across the width", room=140)
    box = document.block(140, after=4)
    half = document.width / 2
    left = box.adjusted(0, 0, 40 - half, 0)
    right = box.adjusted(half + 60, 0, 0, 0)
    paint_pareto(document.painter, left, analysis.pareto, BAR, TEXT)
    paint_profile(document.painter, right, analysis.profile, BAR, MUTED)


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
        taught = ", taught on simulated strip" if model.simulated else ""
        document.paragraph(f"Model {model.name}{taught}, SHA-256 {model.sha256}", MUTED)
    cameras = "; ".join(
        f"{view.name} ({view.side} side, {view.scale.across:g} × {view.scale.along:g} mm a pixel)"
        for view in settings.views
    )
    critical = ", ".join(map(type_label, settings.critical_types)).lower() or "none"
    document.paragraph(f"Cameras: {cameras}. Critical types: {critical}.", MUTED)
