"""Writes a coil's certificate."""

from pathlib import Path

from inspector.analytics.cause_analysis import analyse_causes
from inspector.analytics.coil_sheet import CoilSheet, sheet_of
from inspector.analytics.selection import Filter, Selection
from inspector.domain.coils import coverage_text
from inspector.domain.defects import type_label
from inspector.sessions.history import StoredCoil
from inspector.sessions.settings import SessionSettings
from inspector.ui.reports import parts
from inspector.ui.reports.document import MUTED, Document, writing

_MAX_GAPS = 12
_MAX_REPEATS = 2
_MAX_WORST = 4


def write_certificate(record: StoredCoil, out: Path) -> None:
    coil = record.coil
    settings = record.sessions[-1].settings
    selection = Selection(record.sessions, Filter(coil_key=coil.key), settings)
    sheet = sheet_of(record)
    title = f"Coil {coil.id}"
    with writing(out, f"{title} · {settings.name}", simulated=selection.simulated) as document:
        subtitle = f"Surface inspection certificate · {settings.name}"
        document.title(title, subtitle, verdict=record.verdict)
        document.figures(_figures(record, settings))
        _verdict(document, sheet, settings)
        document.heading("Map")
        sides = len(sheet.gaps)
        parts.coil_map(document, sheet, band_px=130 // sides + 20)
        parts.map_key(document)
        _gaps(document, sheet)
        _ignored_lanes(document, sheet)
        _welds(document, sheet)
        analysis = analyse_causes(selection)
        parts.distributions(document, analysis)
        for repeat in analysis.repeats[:_MAX_REPEATS]:
            document.paragraph(repeat)
        close_ups = map(sheet.close_up, sheet.worst(_MAX_WORST))
        parts.worst_defects(document, [(None, close_up) for close_up in close_ups if close_up])
        parts.method(
            document,
            selection,
            settings,
            lambda session: session.frames.model_ids_of_coil(coil.key),
        )
        document.paragraph(_rule_set_text(coil.product, settings), MUTED)


def _figures(record: StoredCoil, settings: SessionSettings) -> dict[str, str]:
    coil = record.coil
    end = parts.when(coil.ended_at, settings, "%H:%M, UTC%z") if coil.ended_at else "Not seen"
    area = "Not known" if coil.area_percent is None else f"{coil.area_percent:.3f}%"
    return {
        "Start": parts.when(coil.started_at, settings),
        "End": end,
        "Product": coil.product or "Not given",
        "Length": f"{coil.length_m:,.1f} m",
        "Area grade": record.judgement.grade,
        "Defect area": area,
        "Defects": f"{coil.defects:,}, {coil.critical:,} critical",
        "Inspected": f"{coverage_text(coil)}%",
    }


def _verdict(document: Document, sheet: CoilSheet, settings: SessionSettings) -> None:
    judgement = sheet.record.judgement
    reasons = ". ".join(judgement.reasons) or "It meets every rule"
    document.paragraph(f"The station's verdict is {judgement.verdict}. {reasons}.")
    if override := sheet.record.override:
        document.paragraph(
            f"{override.who} changed it to {override.verdict} on "
            f"{parts.when(override.time, settings)}: {override.why}"
        )
    if sheet.cutting:
        document.paragraph(sheet.cutting)


def _gaps(document: Document, sheet: CoilSheet) -> None:
    for _, to_m in sheet.unstored:
        document.paragraph(
            f"The first {to_m:.1f} m are in a session that is not here. They count "
            "above, but not below."
        )
    gaps = [
        f"{from_m:.1f} to {to_m:.1f} m ({side})"
        for side, spans in sheet.gaps.items()
        for from_m, to_m in spans
        if (from_m, to_m) not in sheet.unstored
    ]
    if gaps:
        more = f", and {len(gaps) - _MAX_GAPS} more" if len(gaps) > _MAX_GAPS else ""
        document.paragraph(f"Not inspected: {', '.join(gaps[:_MAX_GAPS])}{more}.")


def _ignored_lanes(document: Document, sheet: CoilSheet) -> None:
    lanes = [
        f"{max(lane.from_mm, 0):.0f} to {lane.to_mm:.0f} mm ({lane.view.side})"
        for lane in sheet.ignored
        if lane.to_mm > 0 and lane.from_mm < sheet.width_mm
    ]
    if lanes:
        document.paragraph(
            f"Ignored lanes, from the left edge: {', '.join(lanes)}. They were checked only for "
            "openings, and only where the camera could see. Their area is not in the figures."
        )


def _welds(document: Document, sheet: CoilSheet) -> None:
    places = dict.fromkeys(
        f"{type_label(part.type).lower()} at {part.position_m:.1f} m" for part in sheet.weld_parts()
    )
    if places:
        document.paragraph(
            f"Pale green on the map, and not counted as defects: {', '.join(places)}."
        )


def _rule_set_text(product: str, settings: SessionSettings) -> str:
    name, rule_set = settings.quality.rule_set(product)
    limits = rule_set.grades or settings.grades
    grades = ", ".join(f"{grade} up to {limit:g}%" for grade, limit in limits.items())
    coverage = f"at least {rule_set.min_coverage_percent:g}% inspected"
    rules = [f"{rule.name}: {rule.allowed} allowed" for rule in rule_set.rules]
    return f"Rule set {name}: {'; '.join([grades, coverage, *rules])}."
