"""A shift's report."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from inspector.analytics.cause_analysis import analyse_causes
from inspector.analytics.coil_sheet import sheet_of
from inspector.analytics.measures import ChartQuery
from inspector.analytics.selection import Filter, Selection
from inspector.analytics.shifts import Shift, shift_at
from inspector.analytics.trend import trends_of
from inspector.domain.coils import Coil, coverage_text
from inspector.domain.errors import InspectorError
from inspector.link.messages import CloseUp
from inspector.sessions.session import Session
from inspector.ui.reports import parts
from inspector.ui.reports.document import MUTED, Document, writing

_MAX_WORST = 8
_MAX_MAPS = 4
MAX_STEADY_CHARTS = 3
MAX_SIGNALS = 5


def write_shift_report(sessions: Sequence[Session], at: float, place: Path, out: Path) -> None:
    station = sessions[-1].settings
    shift = shift_at(at, station.quality)
    selection = Selection(sessions, Filter(shift.start, shift.end - 1e-6), station)
    start, end = (parts.when(time, station) for time in (shift.start, shift.end))
    if not selection.coils:
        raise InspectorError(f"no strip was recorded in the {shift.name} shift from {start}")
    coils = selection.coils
    with writing(
        out, f"{shift.name} shift, {start} · {station.name}", simulated=selection.simulated
    ) as document:
        hours = f"{(shift.end - shift.start) / 3600:.3g} hours"
        document.title(f"{shift.name} shift", f"{station.name} · {start} to {end} ({hours})")
        strip = _strip(selection, shift)
        verdicts = Counter(r.verdict if r.coil.ended_at or r.override else "open" for r in coils)
        document.figures(
            {
                "Recorded": " to ".join(
                    parts.when(t, station, "%H:%M") for t in (selection.start, selection.end)
                ),
                "Strip": f"{strip.length_m:,.0f} m",
                "Inspected": f"{coverage_text(strip)}%",
                "Defects": f"{strip.defects:,}, {strip.critical:,} critical",
                "Coils released": f"{verdicts['release']}",
                "Held": f"{verdicts['hold']}",
                "Rejected": f"{verdicts['reject']}",
                "Not finished": f"{verdicts['open']}",
            }
        )
        _trends(document, selection, place)
        leads = analyse_causes(selection)
        parts.distributions(document, leads)
        for lead in (*leads.repeats[:2], *leads.associations[:3]):
            document.paragraph(lead)
        if leads.associations:
            document.paragraph(
                "These went together. That does not show that one caused the other.", MUTED
            )
        parts.worst_defects(document, _worst(selection, shift))
        _coils(document, selection)
        _alarms(document, selection, shift)
        parts.method(
            document,
            selection,
            station,
            lambda s: s.frames.model_ids(since=shift.start, until=shift.end),
        )


def _strip(selection: Selection, shift: Shift) -> Coil:
    """Returns the totals of the shift's own strip, whatever coils it belongs to."""
    inspected_m = 0.0
    gap_m = 0.0
    defects = 0
    critical = 0
    for session in selection.sessions:
        cameras = len(session.views)
        inspected_m += session.frames.length_m(since=shift.start, until=shift.end) / cameras
        gap_m += session.gaps.length_m(since=shift.start, until=shift.end) / cameras
        counts = session.defects.counts(since=shift.start, until=shift.end)
        defects += counts.defects
        critical += counts.critical
    return Coil("", inspected_m=inspected_m, gap_m=gap_m, defects=defects, critical=critical)


def _trends(document: Document, selection: Selection, place: Path) -> None:
    """Judges every product. One that has a signal always gets a chart."""
    station = selection.station
    trends = trends_of(selection, ChartQuery(), place)
    for number, trend in enumerate(trends):
        has_chart = number < MAX_STEADY_CHARTS or bool(trend.signals)
        title = trend.query.label
        if trend.product or len(trends) > 1:
            title += f", {trend.product_name}"
        document.heading(title, 160 if has_chart else 40)
        if has_chart:
            parts.control_chart(document, trend, station)
        document.paragraph(trend.headline)
        if trend.chart:
            basis = trend.basis(lambda time: parts.when(time, station))
            document.paragraph(f"{basis}.", MUTED)
        if trend.baseline and not trend.baseline.is_earlier:
            document.paragraph("A change that lasted the whole shift would not show.", MUTED)
        longest_first = sorted(trend.signals, key=lambda signal: signal.first - signal.last)
        for signal in sorted(longest_first[:MAX_SIGNALS], key=lambda signal: signal.time):
            if signal.note or len(trend.signals) > 1:
                at = parts.when(signal.time, station, "%H:%M")
                document.paragraph(f"{at}: {signal.text} {signal.note}", MUTED)


def _worst(selection: Selection, shift: Shift) -> list[tuple[str, CloseUp]]:
    names = {record.coil.key: record.coil.id for record in selection.coils}
    found = [
        (defect, session)
        for session in selection.sessions
        for defect in session.defects.worst(since=shift.start, until=shift.end, limit=_MAX_WORST)
    ]
    found.sort(
        key=lambda pair: (pair[0].critical, pair[0].severity, pair[0].area_mm2), reverse=True
    )
    return [
        (f"{names.get(d.coil_key, '')},", session.defects.close_up(d))
        for d, session in found[:_MAX_WORST]
    ]


def _coils(document: Document, selection: Selection) -> None:
    document.heading("Coils")
    document.table(
        {
            "Coil": 14,
            "Start": 6,
            "Length": 9,
            "Inspected": 9,
            "Grade": 7,
            "Defects": 8,
            "Verdict": 8,
            "Reasons": 39,
        },
        (
            (
                r.coil.id,
                parts.when(r.coil.started_at, selection.station, "%H:%M"),
                f"{r.coil.length_m:,.0f} m",
                f"{coverage_text(r.coil)}%",
                r.judgement.grade.capitalize()
                if r.judgement.grade.islower()
                else r.judgement.grade,
                f"{r.coil.defects:,}",
                r.verdict,
                f"Overridden by {r.override.who}: {r.override.why}"
                if r.override
                else "; ".join(r.judgement.reasons),
            )
            for r in selection.coils
        ),
    )
    worst = sorted(
        selection.coils, key=lambda r: (r.verdict == "release", -r.coil.critical, -r.coil.defects)
    )
    for record in worst[:_MAX_MAPS]:
        document.heading(f"Coil {record.coil.id}: {record.verdict}", 180)
        parts.coil_map(document, sheet := sheet_of(record), 60)
        if sheet.cutting:
            document.paragraph(sheet.cutting, MUTED)
    parts.map_key(document)


def _alarms(document: Document, selection: Selection, shift: Shift) -> None:
    events = [
        event
        for session in selection.sessions
        for event in session.alarms.events_between(since=shift.start, until=shift.end)
    ]
    counts = Counter[tuple[str, str]]((event.alarm.title, event.action) for event in events)
    if titles := {e.alarm.title: e.alarm.priority for e in events}:
        actions = ("raised", "repeated", "acknowledged", "shelved")
        document.heading("Alarms")
        document.table(
            {"Alarm": 4, "Priority": 2, **{action.capitalize(): 2 for action in actions}},
            (
                (title, priority, *(str(counts[title, a]) for a in actions))
                for title, priority in titles.items()
            ),
        )
