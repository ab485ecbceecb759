"""Makes one measure's control chart, and describes its signals in plain words."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from inspector.analytics import spc
from inspector.analytics.baselines import MIN_BASELINE, Baseline, EarlierHistory, own_baseline
from inspector.analytics.frozen_limits import FrozenLimits, read_frozen_limits, save_frozen_limits
from inspector.analytics.measures import MEASURES, ChartQuery, Measurements
from inspector.analytics.selection import Filter, Selection
from inspector.analytics.subgroups import Subgroups
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Floats
from inspector.domain.readings import format_value
from inspector.sessions.notebook import Notebook
from inspector.sessions.queries.about import ModelUse
from inspector.sessions.rulings import NoteSubject
from inspector.sessions.session import Session

MAX_SIGNALS = 200
_PATTERN_RULES = (4, 7, 8)  # These of Nelson's rules say nothing about the level.
# These are the states of a chart's point.
_QUIET = 0
_ABOVE = 1
_BELOW = 2
_SPREAD = 3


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
    """One product's control chart. `chart` is None until there are enough subgroups."""

    query: ChartQuery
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
        label = self.query.label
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
    trends = []
    for product in products:
        rows = measured.rows_of(product)
        key = _chart_key(product, question, wanted)
        trend = Trend(
            query=question,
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


def _chart_key(product: str | None, question: ChartQuery, wanted: Filter) -> str:
    """Returns the key of a chart's frozen limits. It is stored, so its form never changes."""
    parts: list[object] = [product, question.measure, question.by_coil]
    if question.measure in MEASURES:
        parts += [wanted.side, wanted.type, wanted.min_severity]
    return "|".join(map(str, parts))


def _with_chart(trend: Trend, groups: Subgroups, rows: Floats) -> Trend:
    source = trend.frozen or trend.baseline
    if source is None or not len(rows):
        return trend
    question = trend.query
    chart = spc.draw(question.kind, trend.series, source.limits, question.rules)
    return replace(
        trend,
        chart=chart,
        signals=_signals(trend, chart, source.limits, groups, rows),
        capability=_capability(groups.selection, trend),
    )


def freeze(trend: Trend, first: int, last: int, who: str, place: Path) -> FrozenLimits:
    """Saves the limits that these subgroups give, for this product, measure and filter."""
    chosen = slice(max(first, 0), last + 1)
    baseline = trend.series[chosen]
    if len(baseline.values) < MIN_BASELINE:
        raise InspectorError(f"A baseline needs at least {MIN_BASELINE} subgroups.")
    times = trend.times[chosen]
    frozen = FrozenLimits(
        limits=spc.fit_limits(baseline),
        who=who,
        time=time.time(),
        since=float(times[0]),
        until=float(times[-1]),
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
    question = trend.query
    _, product = selection.station.quality.rule_set(trend.product)
    wanted = product.specifications.get(question.measure)
    if wanted is None:
        return {}
    now = spc.fit_limits(trend.series)
    within = {spc.Kind.XBAR_R: now.sigma_by_range, spc.Kind.XBAR_S: now.sigma_by_deviation}
    sigma = within.get(question.kind, now.sigma)
    return spc.capability(now.centre, sigma, wanted.low, wanted.high)


def _signals(
    trend: Trend,
    chart: spc.Chart,
    limits: spc.Limits,
    groups: Subgroups,
    shown: Floats,
) -> tuple[ChartSignal, ...]:
    """Returns the signals, newest first."""
    broken = chart.broken.astype(int)
    for companion in chart.companions:
        broken = np.where(broken > 0, broken, -companion.broken)
    question = trend.query
    coil_ids = {record.coil.key: record.coil.id for record in groups.selection.coils}
    notes: dict[Session, dict[NoteSubject, str]] = {}
    signals = []
    for first, end in _signalling_runs(chart, broken)[::-1][:MAX_SIGNALS].tolist():
        group = shown[first]
        session = groups.session_of(group)
        if session not in notes:
            notes[session] = Notebook(session).notes()
        subject = NoteSubject(int(groups.coil[group]), int(groups.segment[group]), question.measure)
        run = trend.series[first:end]
        level = float(np.average(run.values, weights=run.sizes))
        change = _change(int(broken[first]), level, limits.centre)
        position_m = subject.segment * session.settings.quality.subgroup_m
        where = f"from {position_m:g} m of coil {coil_ids[subject.coil_key]}"
        signal = ChartSignal(
            first=first,
            last=end - 1,
            time=float(groups.time[group]),
            text=f"{question.label} {change}, {where}.",
            subject=subject,
            note=notes[session].get(subject, ""),
            session=session,
            product=trend.product,
        )
        signals.append(signal)
    return tuple(signals)


def _signalling_runs(chart: spc.Chart, broken: Floats) -> Floats:
    """Returns a row for each run of signalling points: its first index, and the one after it.

    A run also ends where its points change sides, or its mean would say nothing.
    """
    states = np.full(len(broken), _QUIET)
    states[broken < 0] = _SPREAD
    sides = np.where(chart.signalling > chart.centre, _ABOVE, _BELOW)
    states[broken > 0] = sides[broken > 0]
    changes = np.flatnonzero(np.diff(states, prepend=_QUIET, append=_QUIET))
    runs = np.column_stack([changes[:-1], changes[1:]])
    return np.asarray(runs[states[changes[:-1]] != _QUIET])


def _change(rule: int, level: float, usual: float) -> str:
    """Describes a signal. A negative rule is one that the chart of the spread has broken."""
    now = _figure_text(level)
    was = _figure_text(usual)
    if rule < 0:
        return f"varies unusually, at {now} against a usual {was}"
    if rule in _PATTERN_RULES:
        return f"behaves unusually ({spc.NELSON_RULES[rule]})"
    verb = "rose" if level > usual else "fell"
    moved = f"{verb} to {now} from a usual {was}"
    return moved if rule == 1 else f"{moved} ({spc.NELSON_RULES[rule]})"


def _figure_text(figure: float) -> str:
    digits = 4 if abs(figure) >= 100 else 3
    return format_value(float(f"{figure:.{digits}g}"))
