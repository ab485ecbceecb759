"""Writes a shift's report."""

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
from inspector.domain.defects import Defect
from inspector.domain.errors import InspectorError
from inspector.link.messages import CloseUp
from inspector.sessions.history import StoredCoil
from inspector.sessions.session import Session
from inspector.ui.reports import parts
from inspector.ui.reports.control_chart import control_chart
from inspector.ui.reports.document import MUTED, Document, writing
from inspector.verdicts import GradingSettings

_MAX_WORST = 8
_MAX_MAPS = 4
MAX_STEADY_CHARTS = 3
MAX_SIGNALS = 5
_MAX_REPEATS = 2
_MAX_ASSOCIATIONS = 3
_TINY_S = 1e-6
_COUNTED_ACTIONS = ("raised", "repeated", "acknowledged", "shelved")
# Each heading has its share of the width.
_COIL_COLUMNS: dict[str, float] = {
    "Coil": 14,
    "Start": 6,
    "Length": 9,
    "Inspected": 9,
    "Grade": 7,
    "Defects": 8,
    "Verdict": 8,
    "Reasons": 39,
}


def write_shift_report(sessions: Sequence[Session], at: float, place: Path, out: Path) -> None:
    """Writes the report of the shift that includes the time `at`."""
    settings = sessions[-1].settings
    shift = shift_at(at, settings.quality)
    selection = Selection(sessions, Filter(since=shift.start, until=shift.end - _TINY_S), settings)
    start = parts.when(shift.start, settings)
    end = parts.when(shift.end, settings)
    if not selection.coils:
        raise InspectorError(f"no strip was recorded in the {shift.name} shift from {start}")

    def model_ids_of(session: Session) -> list[int]:
        return session.frames.model_ids(since=shift.start, until=shift.end)

    title = f"{shift.name} shift"
    footer = f"{title}, {start} · {settings.name}"
    hours = (shift.end - shift.start) / 3600
    with writing(out, footer, simulated=selection.simulated) as document:
        document.title(title, f"{settings.name} · {start} to {end} ({hours:.3g} hours)")
        document.figures(_figures(selection, shift))
        _trends(document, selection, place)
        _causes(document, selection)
        parts.worst_defects(document, _worst(selection, shift))
        _coils(document, selection)
        _alarms(document, selection, shift)
        parts.method(document, selection, settings, model_ids_of)


def _figures(selection: Selection, shift: Shift) -> dict[str, str]:
    strip = _strip(selection, shift)
    finished = [record for record in selection.coils if record.coil.ended_at or record.override]
    verdicts = Counter(record.verdict for record in finished)
    first = parts.when(selection.start, selection.station, "%H:%M")
    last = parts.when(selection.end, selection.station, "%H:%M")
    return {
        "Recorded": f"{first} to {last}",
        "Strip": f"{strip.length_m:,.0f} m",
        "Inspected": f"{coverage_text(strip)}%",
        "Defects": f"{strip.defects:,}, {strip.critical:,} critical",
        "Coils released": str(verdicts["release"]),
        "Held": str(verdicts["hold"]),
        "Rejected": str(verdicts["reject"]),
        "Not finished": str(len(selection.coils) - len(finished)),
    }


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
    settings = selection.station
    trends = trends_of(selection, ChartQuery(), place)
    for number, trend in enumerate(trends):
        has_chart = number < MAX_STEADY_CHARTS or bool(trend.signals)
        title = trend.query.label
        if trend.product or len(trends) > 1:
            title += f", {trend.product_name}"
        document.heading(title, room=160 if has_chart else 40)
        if has_chart:
            control_chart(document, trend, settings)
        document.paragraph(trend.headline)
        if trend.chart:
            basis = trend.basis(lambda time: parts.when(time, settings))
            document.paragraph(f"{basis}.", MUTED)
        if trend.baseline and not trend.baseline.is_earlier:
            document.paragraph("A change that lasted the whole shift would not show.", MUTED)
        longest_first = sorted(trend.signals, key=lambda signal: signal.first - signal.last)
        for signal in sorted(longest_first[:MAX_SIGNALS], key=lambda signal: signal.time):
            if signal.note or len(trend.signals) > 1:
                at = parts.when(signal.time, settings, "%H:%M")
                document.paragraph(f"{at}: {signal.text} {signal.note}", MUTED)


def _causes(document: Document, selection: Selection) -> None:
    analysis = analyse_causes(selection)
    parts.distributions(document, analysis)
    for text in (*analysis.repeats[:_MAX_REPEATS], *analysis.associations[:_MAX_ASSOCIATIONS]):
        document.paragraph(text)
    if analysis.associations:
        caveat = "These went together. That does not show that one caused the other."
        document.paragraph(caveat, MUTED)


def _worst(selection: Selection, shift: Shift) -> list[tuple[str | None, CloseUp]]:
    """Returns the shift's worst defects, each with its coil's id."""
    coil_ids = {record.coil.key: record.coil.id for record in selection.coils}
    found = [
        (defect, session)
        for session in selection.sessions
        for defect in session.defects.worst(since=shift.start, until=shift.end, limit=_MAX_WORST)
    ]
    found.sort(key=lambda pair: _badness(pair[0]), reverse=True)
    return [
        (coil_ids.get(defect.coil_key), session.defects.close_up(defect))
        for defect, session in found[:_MAX_WORST]
    ]


def _badness(defect: Defect) -> tuple[bool, int, float]:
    return defect.critical, defect.severity, defect.area_mm2


def _coils(document: Document, selection: Selection) -> None:
    document.heading("Coils")
    rows = [_coil_row(record, selection.station) for record in selection.coils]
    document.table(_COIL_COLUMNS, rows)
    for record in sorted(selection.coils, key=_worst_first)[:_MAX_MAPS]:
        sheet = sheet_of(record)
        document.heading(f"Coil {record.coil.id}: {record.verdict}", room=180)
        parts.coil_map(document, sheet, band_px=60)
        if sheet.cutting:
            document.paragraph(sheet.cutting, MUTED)
    parts.map_key(document)


def _worst_first(record: StoredCoil) -> tuple[bool, int, int]:
    return record.verdict == "release", -record.coil.critical, -record.coil.defects


def _coil_row(record: StoredCoil, settings: GradingSettings) -> list[str]:
    coil = record.coil
    grade = record.judgement.grade
    if override := record.override:
        reasons = f"Overridden by {override.who}: {override.why}"
    else:
        reasons = "; ".join(record.judgement.reasons)
    return [
        coil.id,
        parts.when(coil.started_at, settings, "%H:%M"),
        f"{coil.length_m:,.0f} m",
        f"{coverage_text(coil)}%",
        # The table would colour the grade "reject" as if it were the verdict.
        grade.capitalize() if grade.islower() else grade,
        f"{coil.defects:,}",
        record.verdict,
        reasons,
    ]


def _alarms(document: Document, selection: Selection, shift: Shift) -> None:
    events = [
        event
        for session in selection.sessions
        for event in session.alarms.events_between(since=shift.start, until=shift.end)
    ]
    if not events:
        return
    counts = Counter[tuple[str, str]]((event.alarm.title, event.action) for event in events)
    priorities = {event.alarm.title: event.alarm.priority for event in events}
    rows = []
    for title, priority in priorities.items():
        numbers = [str(counts[title, action]) for action in _COUNTED_ACTIONS]
        rows.append([title, priority, *numbers])
    action_columns = {action.capitalize(): 2 for action in _COUNTED_ACTIONS}
    document.heading("Alarms")
    document.table({"Alarm": 4, "Priority": 2, **action_columns}, rows)
