"""One measure's control chart, with its signals in plain words."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from inspector.analytics import spc
from inspector.analytics.baselines import MIN_BASELINE, Baseline, EarlierHistory, own_baseline
from inspector.analytics.frozen_limits import FrozenLimits, read_frozen_limits, save_frozen_limits
from inspector.analytics.measures import AREA, MEASURES, MIX, RATE, ChartQuery, Measurements
from inspector.analytics.selection import Selection
from inspector.analytics.subgroups import Subgroups
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Floats
from inspector.domain.readings import format_value
from inspector.sessions.notebook import Notebook
from inspector.sessions.queries.about import ModelUse
from inspector.sessions.rulings import NoteSubject
from inspector.sessions.session import Session

__all__ = [
    "AREA",
    "MIX",
    "RATE",
    "ChartQuery",
    "ChartSignal",
    "Trend",
    "freeze",
    "trend_of",
    "trends_of",
]

MAX_SIGNALS = 200


@dataclass(frozen=True)
class ChartSignal:
    """A run of points that signal, from `first` to `last`."""

    first: int
    last: int
    time: float
    text: str
    subject: NoteSubject  # What a note on it is filed under.
    note: str
    session: Session
    product: str


@dataclass(frozen=True, eq=False)
class Trend:
    """There is no `chart` until there are enough subgroups for limits."""

    question: ChartQuery
    product: str
    key: str
    series: spc.Series
    times: Floats
    coils: Floats
    model_changes: dict[int, str]
    frozen: FrozenLimits | None = None
    baseline: Baseline | None = None  # It gives the limits if none are frozen.
    chart: spc.Chart | None = None
    signals: tuple[ChartSignal, ...] = ()
    capability: dict[str, float] | None = None

    @property
    def product_name(self) -> str:
        return self.product or "No product"

    @property
    def is_signalling(self) -> bool:
        return bool(self.signals) and self.signals[0].last == len(self.times) - 1

    @property
    def longest_signal(self) -> ChartSignal | None:
        return max(self.signals, key=lambda signal: signal.last - signal.first, default=None)

    @property
    def headline(self) -> str:
        label = self.question.label
        if self.chart is None:
            return f"Too early to say: {len(self.times)} of {MIN_BASELINE} subgroups so far."
        longest = self.longest_signal
        if longest is None:
            return f"{label} is steady."
        if self.is_signalling:
            return self.signals[0].text
        if len(self.signals) == 1:
            return f"{longest.text} It is within its limits now."
        return f"{longest.text} It is within its limits now, after {len(self.signals)} signals."

    def basis(self, time_text: Callable[[float], str]) -> str:
        """Says what the chart was judged against. It is empty if there is no chart."""
        source = self.frozen or self.baseline
        if source is None or self.chart is None:
            return ""
        span = f"{time_text(source.since)} to {time_text(source.until)}"
        count = source.limits.count
        if isinstance(source, FrozenLimits):
            return f"Limits frozen by {source.who}, from {span}"
        if source.is_earlier:
            return f"Judged against earlier history: {count:,} subgroups, from {span}"
        return f"Judged against its own first {count} subgroups, as there is too little history"


def trend_of(selection: Selection, question: ChartQuery, place: Path) -> Trend:
    """Returns one chart of the whole selection, which should be of one product."""
    return _trends(selection, question, place, [selection.filter.product])[0]


def trends_of(selection: Selection, question: ChartQuery, place: Path) -> list[Trend]:
    """Returns a chart for each product, against that product's own limits.

    The chart that most needs attention is first. There is always at least one.
    """
    latest_first = dict.fromkeys(record.coil.product for record in reversed(selection.coils))
    products = list(latest_first) or [selection.filter.product or ""]
    return sorted(_trends(selection, question, place, products), key=_urgency, reverse=True)


def _urgency(trend: Trend) -> tuple[bool, int, bool]:
    signalled = sum(signal.last - signal.first + 1 for signal in trend.signals)
    return trend.is_signalling, signalled, trend.chart is not None


def _trends(
    selection: Selection, question: ChartQuery, place: Path, products: Sequence[str | None]
) -> list[Trend]:
    wanted = selection.filter
    question = replace(question, of=wanted.in_words)
    measured = Measurements(selection, question)
    groups = measured.groups
    start = float(groups.time.min()) if len(groups) else selection.start
    history = EarlierHistory(selection, question, before=start)
    frozen_limits = read_frozen_limits(place)
    model_uses = [use for session in selection.sessions for use in session.models().values()]
    of = (wanted.side, wanted.type, wanted.min_severity) if question.measure in MEASURES else ()
    trends = []
    for product in products:
        rows = measured.rows_of(product)
        key = "|".join(map(str, (product, question.measure, question.by_coil, *of)))
        trend = Trend(
            question=question,
            product=product or "",
            key=key,
            series=measured.series[rows],
            times=groups.time[rows],
            coils=groups.coil[rows],
            model_changes=_model_changes(model_uses, groups.time[rows]),
            frozen=frozen_limits.get(key),
        )
        if len(rows) and trend.frozen is None:
            baseline = history.baseline(product) or own_baseline(trend.series, trend.times)
            trend = replace(trend, baseline=baseline)
        trends.append(_with_chart(trend, groups, rows))
    return trends


def _with_chart(trend: Trend, groups: Subgroups, rows: Floats) -> Trend:
    source = trend.frozen or trend.baseline
    if source is None or not len(rows):
        return trend
    question = trend.question
    chart = spc.draw(question.kind, trend.series, source.limits, question.rules)
    return replace(
        trend,
        chart=chart,
        signals=_signals(trend, chart, source.limits, groups, rows),
        capability=_capability(groups.selection, trend),
    )


def freeze(trend: Trend, first: int, last: int, who: str, place: Path) -> FrozenLimits:
    """Keeps the limits that these subgroups give, for this product, measure and filter."""
    baseline = trend.series[max(first, 0) : last + 1]
    if len(baseline.values) < MIN_BASELINE:
        raise InspectorError(f"A baseline needs at least {MIN_BASELINE} subgroups.")
    times = trend.times[max(first, 0) : last + 1]
    frozen = FrozenLimits(
        spc.fit_limits(baseline), who, time.time(), float(times[0]), float(times[-1])
    )
    save_frozen_limits(place, trend.key, frozen)
    return frozen


def _model_changes(uses: list[ModelUse], times: Floats) -> dict[int, str]:
    """Returns each new model's name, by the first subgroup that it inspected."""
    changes = {}
    for (_, before), (since, model) in pairwise(uses):
        index = int(np.searchsorted(times, since))
        if model.sha256 != before.sha256 and 0 < index < len(times):
            changes[index] = model.name
    return changes


def _capability(selection: Selection, trend: Trend) -> dict[str, float]:
    question = trend.question
    _, product = selection.station.quality.rule_set(trend.product)
    if (wanted := product.specifications.get(question.measure)) is None:
        return {}
    now = spc.fit_limits(trend.series)
    within = {spc.Kind.XBAR_R: now.sigma_by_range, spc.Kind.XBAR_S: now.sigma_by_deviation}
    return spc.capability(now.centre, within.get(question.kind, now.sigma), wanted.low, wanted.high)


def _signals(
    trend: Trend,
    chart: spc.Chart,
    limits: spc.Limits,
    groups: Subgroups,
    shown: Floats,
) -> tuple[ChartSignal, ...]:
    """Returns the signals, newest first."""
    question, series = trend.question, trend.series
    broken = chart.broken.astype(int)
    for companion in chart.companions:
        broken = np.where(broken > 0, broken, -companion.broken)
    # A run ends where its points change sides, or its mean would say nothing.
    way = np.where(broken > 0, np.where(chart.signalling > chart.centre, 1, -1), 2 * (broken < 0))
    turns = np.flatnonzero(np.diff(way, prepend=0, append=0))
    edges = np.column_stack([turns[:-1], turns[1:]])[way[turns[:-1]] != 0]
    names = {record.coil.key: record.coil.id for record in groups.selection.coils}
    notes: dict[Session, dict[NoteSubject, str]] = {}
    signals = []
    for first, end in edges[::-1][:MAX_SIGNALS].tolist():
        at, part = shown[first], series[first:end]
        session, coil, segment = (
            groups.session_of(at),
            int(groups.coil[at]),
            int(groups.segment[at]),
        )
        if session not in notes:
            notes[session] = Notebook(session).notes()
        level = float(np.average(part.values, weights=part.sizes))
        where = f"from {segment * session.settings.quality.subgroup_m:g} m of coil {names[coil]}"
        text = f"{question.label} {_change(int(broken[first]), level, limits.centre)}, {where}."
        subject = NoteSubject(coil, segment, question.measure)
        note = notes[session].get(subject, "")
        began = float(groups.time[at])
        signals.append(
            ChartSignal(first, end - 1, began, text, subject, note, session, trend.product)
        )
    return tuple(signals)


def _change(rule: int, level: float, usual: float) -> str:
    """A rule below zero is one that the chart of the spread has broken."""
    now, was = (
        format_value(float(f"{figure:.4g}" if abs(figure) >= 100 else f"{figure:.3g}"))
        for figure in (level, usual)
    )
    if rule < 0:
        return f"varies unusually, at {now} against a usual {was}"
    moved = f"{'rose' if level > usual else 'fell'} to {now} from a usual {was}"
    if rule == 1:
        return moved
    return f"{'behaves unusually' if rule in (4, 7, 8) else moved} ({spc.NELSON_RULES[rule]})"
