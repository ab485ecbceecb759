"""The supervisor's three questions: is it drifting, which coils to hold, and where to look."""

from dataclasses import dataclass, replace
from pathlib import Path

from inspector.quality.shifts import Shift, shifts_between
from inspector.sessions.history import CoilRecord
from inspector.supervision.leads import reading_names
from inspector.supervision.selection import Selection
from inspector.supervision.trend import Question, Trend, trend_of

_NAMED_COILS = 4


@dataclass(frozen=True, eq=False)
class Overview:
    """With what there is to filter by."""

    trend: Trend
    charted_product: str
    coils: list[CoilRecord]
    every_coil: list[CoilRecord]
    shifts: list[str]
    products: list[str]
    sides: list[str]
    types: list[str]
    readings: list[str]
    simulated: bool
    recorded_shifts: list[Shift]  # Newest first.

    @property
    def drift(self) -> str:
        return f"{self.charted_product}: " * bool(self.charted_product) + self.trend.headline

    @property
    def held(self) -> str:
        ended = [record for record in self.coils if record.coil.ended_at or record.override]
        stopped = [record for record in reversed(ended) if record.verdict != "release"]
        if not stopped:
            return f"None, of {len(ended):,} finished." if ended else "No coil has finished."
        names = ", ".join(record.coil.id for record in stopped[:_NAMED_COILS])
        more = "…" * (len(stopped) > _NAMED_COILS)
        return f"{len(stopped):,} of {len(ended):,} held or rejected: {names}{more}"


def overview_of(selection: Selection, question: Question, place: Path) -> Overview:
    """Products differ, so a chart is of one: the one that is asked for, or else the latest."""
    coils, recent = selection.coils, selection.sessions[-3:]
    product = coils[-1].coil.product if coils else ""
    charted = selection.narrowed(replace(selection.filter, product=product))
    types = (
        name for session in recent for _, model in session.models().values() for name in model.types
    )
    return Overview(
        trend_of(charted, question, place),
        product,
        coils,
        selection.every_coil,
        list(selection.station.quality.shifts),
        sorted({record.coil.product for record in selection.every_coil} - {""}),
        sorted({view.side for session in recent for view in session.views}, reverse=True),
        sorted(set(types)),
        reading_names(selection),
        selection.simulated,
        _recorded_shifts(selection),
    )


def _recorded_shifts(selection: Selection) -> list[Shift]:
    spans = (
        (max(s.started_at, selection.start), min(s.last_time, selection.end))
        for s in selection.sessions
    )
    shifts = {shift for span in spans for shift in shifts_between(*span, selection.station.quality)}
    return sorted(shifts, key=lambda shift: -shift.start)
