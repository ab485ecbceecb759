"""Answers the supervisor's questions: is the line drifting, and which coils are held?"""

from dataclasses import dataclass
from pathlib import Path

from inspector.analytics.cause_analysis import reading_names
from inspector.analytics.measures import ChartQuery
from inspector.analytics.selection import Selection
from inspector.analytics.shifts import Shift, shifts_between
from inspector.analytics.trend import Trend, trends_of
from inspector.sessions.history import StoredCoil

_MAX_NAMED_COILS = 4
MAX_NAMED_PRODUCTS = 3


@dataclass(frozen=True, eq=False)
class Overview:
    """Holds the answers, and what there is to filter by."""

    trends: list[Trend]  # There is one for each product, and the most urgent is first.
    coils: list[StoredCoil]
    every_coil: list[StoredCoil]
    shifts: list[str]
    products: list[str]
    sides: list[str]
    types: list[str]
    readings: list[str]
    simulated: bool
    recorded_shifts: list[Shift]  # Newest first.

    @property
    def trend(self) -> Trend:
        return self.trends[0]

    @property
    def drift(self) -> str:
        """Answers for every product. It names each one that has a signal."""
        first = self.trend
        if len(self.trends) == 1:
            return f"{first.product}: {first.headline}" if first.product else first.headline
        judged = [trend for trend in self.trends if trend.chart]
        too_few = [trend for trend in self.trends if trend.chart is None]
        also = [trend for trend in self.trends[1:] if trend.signals]
        sentences = []
        if first.signals:
            sentences.append(f"{first.product_name}: {first.headline}")
        elif judged:
            sentences.append(f"{first.query.label} is steady for {_names(judged)}.")
        if also:
            names = ", ".join(trend.product_name for trend in also)
            sentences.append(f"Signals also for {names}.")
        if too_few:
            sentences.append(f"Too few subgroups to judge {_names(too_few)}.")
        return " ".join(sentences)

    @property
    def held(self) -> str:
        ended = [record for record in self.coils if record.coil.ended_at or record.override]
        stopped = [record for record in reversed(ended) if record.verdict != "release"]
        if not stopped:
            return f"None, of {len(ended):,} finished." if ended else "No coil has finished."
        names = ", ".join(record.coil.id for record in stopped[:_MAX_NAMED_COILS])
        more = "…" if len(stopped) > _MAX_NAMED_COILS else ""
        return f"{len(stopped):,} of {len(ended):,} held or rejected: {names}{more}"


def overview_of(selection: Selection, question: ChartQuery, place: Path) -> Overview:
    recent = selection.recent_sessions
    models = [use.model for session in recent for use in session.models().values()]
    return Overview(
        trends=trends_of(selection, question, place),
        coils=selection.coils,
        every_coil=selection.every_coil,
        shifts=list(selection.station.quality.shifts),
        products=sorted({record.coil.product for record in selection.every_coil} - {""}),
        sides=sorted({view.side for session in recent for view in session.views}, reverse=True),
        types=sorted({name for model in models for name in model.types}),
        readings=reading_names(selection),
        simulated=selection.simulated,
        recorded_shifts=_recorded_shifts(selection),
    )


def _names(trends: list[Trend]) -> str:
    if len(trends) > MAX_NAMED_PRODUCTS:
        return f"{len(trends)} products"
    return ", ".join(trend.product_name for trend in trends)


def _recorded_shifts(selection: Selection) -> list[Shift]:
    shifts: set[Shift] = set()
    for session in selection.sessions:
        since = max(session.started_at, selection.start)
        until = min(session.last_time, selection.end)
        shifts.update(shifts_between(since, until, selection.station.quality))
    return sorted(shifts, key=lambda shift: -shift.start)
