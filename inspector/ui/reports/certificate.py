"""A coil's certificate."""

from pathlib import Path

from inspector.analytics.cause_analysis import analyse_causes
from inspector.analytics.coil_sheet import sheet_of
from inspector.analytics.selection import Filter, Selection
from inspector.domain.coils import coverage_text
from inspector.sessions.history import StoredCoil
from inspector.ui.reports import parts
from inspector.ui.reports.document import MUTED, writing

_MAX_GAPS = 12


def write_certificate(record: StoredCoil, out: Path) -> None:
    coil, judged, station = record.coil, record.judgement, record.sessions[-1].settings
    selection, sheet = (
        Selection(record.sessions, Filter(coil_key=coil.key), station),
        sheet_of(record),
    )
    rule_set, product = station.quality.rule_set(coil.product)
    with writing(
        out, f"Coil {coil.id} · {station.name}", simulated=selection.simulated
    ) as document:
        document.title(
            f"Coil {coil.id}", f"Surface inspection certificate · {station.name}", record.verdict
        )
        document.figures(
            {
                "Start": parts.when(coil.started_at, station),
                "End": parts.when(coil.ended_at, station, "%H:%M, UTC%z")
                if coil.ended_at
                else "Not seen",
                "Product": coil.product or "Not given",
                "Length": f"{coil.length_m:,.1f} m",
                "Area grade": judged.grade,
                "Defect area": "Not known"
                if coil.area_percent is None
                else f"{coil.area_percent:.3f}%",
                "Defects": f"{coil.defects:,}, {coil.critical:,} critical",
                "Inspected": f"{coverage_text(coil)}%",
            }
        )
        reasons = ". ".join(judged.reasons) or "It meets every rule"
        document.paragraph(f"The station's verdict is {judged.verdict}. {reasons}.")
        if done := record.override:
            document.paragraph(
                f"{done.who} changed it to {done.verdict} on "
                f"{parts.when(done.time, station)}: {done.why}"
            )
        if sheet.cutting:
            document.paragraph(sheet.cutting)
        document.heading("Map")
        parts.coil_map(document, sheet, 130 // len(sheet.gaps) + 20)
        parts.map_key(document)
        gaps = [
            f"{a:.1f} to {b:.1f} m ({side})"
            for side, spans in sheet.gaps.items()
            for a, b in spans
            if (a, b) not in sheet.unstored
        ]
        for _, to_m in sheet.unstored:
            document.paragraph(
                f"The first {to_m:.1f} m are in a session that is not here. They count "
                f"above, but not below."
            )
        if gaps:
            more = f", and {len(gaps) - _MAX_GAPS} more" * (len(gaps) > _MAX_GAPS)
            document.paragraph(f"Not inspected: {', '.join(gaps[:_MAX_GAPS])}{more}.")
        leads = analyse_causes(selection)
        parts.distributions(document, leads)
        for repeat in leads.repeats[:2]:
            document.paragraph(repeat)
        parts.worst_defects(document, [("", c) for c in map(sheet.close_up, sheet.worst(4)) if c])
        parts.method(document, selection, station, lambda s: s.frames.model_ids_of_coil(coil.key))
        grades = ", ".join(
            f"{name} up to {limit:g}%" for name, limit in (product.grades or station.grades).items()
        )
        rules = "".join(f"; {rule.name}: {rule.allowed} allowed" for rule in product.rules)
        least = f"at least {product.min_coverage_percent:g}% inspected"
        document.paragraph(f"Rule set {rule_set}: {grades}; {least}{rules}.", MUTED)
