"""The stored form of the figures that were on screen in one second."""

from dataclasses import replace
from typing import NamedTuple

from inspector.domain.coils import Coil
from inspector.link.messages import Activity
from inspector.sessions.records import StatusSample
from inspector.sessions.stored_forms.json_text import from_json, to_json

_STORED_ACTIVITIES = {
    Activity.STARTING: "starting",
    Activity.INSPECTING: "inspecting",
    Activity.STOPPED: "stopped",
    Activity.BLIND: "blind",
    Activity.FINISHED: "finished",
}
_ACTIVITIES = {text: activity for activity, text in _STORED_ACTIVITIES.items()}


class MomentRow(NamedTuple):
    """The fields from `coil` on are the totals of the running coil. They are None without one."""

    time: float
    activity: str
    area_percent: float | None
    has_gap: int
    speed_m_per_min: float | None
    frames_per_s: float | None
    coil: int | None
    inspected_m: float | None
    gap_m: float | None
    strip_mm2: float | None
    defect_mm2: float | None
    defects: int | None
    critical: int | None
    hits: str  # A JSON object with the count of defects that meet each grading rule.


def status_sample_to_row(sample: StatusSample) -> MomentRow:
    coil = sample.coil
    return MomentRow(
        time=sample.time,
        activity=_STORED_ACTIVITIES[sample.activity],
        area_percent=sample.area_percent,
        has_gap=sample.has_gap,
        speed_m_per_min=sample.speed_m_per_min,
        frames_per_s=sample.frames_per_s,
        coil=coil.key if coil else None,
        inspected_m=coil.inspected_m if coil else None,
        gap_m=coil.gap_m if coil else None,
        strip_mm2=coil.strip_mm2 if coil else None,
        defect_mm2=coil.defect_mm2 if coil else None,
        defects=coil.defects if coil else None,
        critical=coil.critical if coil else None,
        hits=to_json(coil.rule_counts if coil else {}),
    )


def activity_of(row: MomentRow) -> Activity:
    return _ACTIVITIES[row.activity]


def with_totals_of(row: MomentRow | None, coil: Coil) -> Coil:
    """Returns the coil with the totals that the row holds. With no row they are zero."""
    if row is None:
        return replace(
            coil,
            inspected_m=0.0,
            gap_m=0.0,
            strip_mm2=0.0,
            defect_mm2=0.0,
            defects=0,
            critical=0,
            rule_counts={},
        )
    return replace(
        coil,
        inspected_m=row.inspected_m or 0.0,
        gap_m=row.gap_m or 0.0,
        strip_mm2=row.strip_mm2 or 0.0,
        defect_mm2=row.defect_mm2 or 0.0,
        defects=row.defects or 0,
        critical=row.critical or 0,
        rule_counts=from_json(row.hits, dict[str, int]),
    )
