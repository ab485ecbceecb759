"""One measure's control chart, with its signals in plain words."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Floats
from inspector.domain.readings import spelt
from inspector.files import replace_file
from inspector.quality import spc
from inspector.sessions.notebook import Notebook
from inspector.sessions.session import Session
from inspector.supervision.selection import Selection
from inspector.supervision.subgroups import Subgroups, load_subgroups

RATE, AREA, MIX = "defects_per_100_m", "defect_area_percent", "major_or_severe_share"
MEASURES: dict[str, tuple[str, spc.Nature]] = {
    RATE: ("Defects per 100 m", "count"),
    AREA: ("Defect area, %", "amount"),
    MIX: ("Share of defects that are major or severe", "share"),
}
LEAST_BASELINE = 20
PROVISIONAL_BASELINE = 100
_MOST_SIGNALS = 200


@dataclass(frozen=True)
class Question:
    """`measure` is one of `MEASURES`, or a reading's name."""

    measure: str = RATE
    kind: spc.Kind = spc.Kind.DEFAULT
    by_coil: bool = False
    rules: Collection[int] = (1,)
    of: str = ""  # Which defects, if not all.

    @property
    def label(self) -> str:
        if self.measure not in MEASURES:
            return type_label(self.measure)
        return MEASURES[self.measure][0] + f" ({self.of})" * bool(self.of)

    @property
    def nature(self) -> spc.Nature:
        return MEASURES[self.measure][1] if self.measure in MEASURES else "level"


@dataclass(frozen=True)
class Frozen:
    limits: spc.Limits
    who: str
    time: float
    since: float
    until: float


@dataclass(frozen=True)
class Signal:
    """A run of points that signal, from `first` to `last`."""

    first: int
    last: int
    time: float
    text: str
    subject: str  # What a note on it is filed under.
    note: str
    session: Session


@dataclass(frozen=True, eq=False)
class Trend:
    """There is no `chart` until there are enough subgroups for limits."""

    question: Question
    key: str
    series: spc.Series
    times: Floats
    coils: Floats
    model_changes: dict[int, str]
    frozen: Frozen | None = None
    chart: spc.Chart | None = None
    signals: tuple[Signal, ...] = ()
    capability: dict[str, float] | None = None

    @property
    def is_signalling(self) -> bool:
        return bool(self.signals) and self.signals[0].last == len(self.times) - 1

    @property
    def headline(self) -> str:
        if self.chart is None:
            return f"Too early to say: {len(self.times)} of {LEAST_BASELINE} subgroups so far."
        if not self.signals:
            return f"{self.question.label} is steady."
        if self.is_signalling:
            return self.signals[0].text
        count = len(self.signals)
        return f"{self.question.label} is steady now, after {count} signal{'s' * (count > 1)}."


@dataclass(frozen=True)
class _Book:
    limits: dict[str, Frozen]
    format: Literal[1] = 1


def trend_of(selection: Selection, question: Question, place: Path) -> Trend:
    question = replace(question, of=selection.filter.in_words)
    groups = load_subgroups(selection, segments_each=None if question.by_coil else 1)
    series = _series(groups, question)
    shown = np.flatnonzero(series.sizes > 0)
    series, times, wanted = series[shown], groups.time[shown], selection.filter
    of = (wanted.side, wanted.type, wanted.min_severity) if question.measure in MEASURES else ()
    key = "|".join(map(str, (wanted.product, question.measure, question.by_coil, *of)))
    frozen = _read(place).get(key)
    known = (
        question,
        key,
        series,
        times,
        groups.coil[shown],
        _model_changes(selection, times),
        frozen,
    )
    if not len(shown) or (frozen is None and len(shown) < LEAST_BASELINE):
        return Trend(*known)
    limits = frozen.limits if frozen else spc.fit_limits(series[:PROVISIONAL_BASELINE])
    chart = spc.draw(question.kind, series, limits, question.rules)
    signals = _signals(question, series, chart, limits, groups, shown)
    return Trend(*known, chart, signals, _capability(selection, question, series))


def freeze(trend: Trend, first: int, last: int, who: str, place: Path) -> Frozen:
    """Keeps the limits that these subgroups give, for this product, measure and filter."""
    baseline = trend.series[max(first, 0) : last + 1]
    if len(baseline.values) < LEAST_BASELINE:
        raise InspectorError(f"A baseline needs at least {LEAST_BASELINE} subgroups.")
    times = trend.times[max(first, 0) : last + 1]
    frozen = Frozen(spc.fit_limits(baseline), who, time.time(), float(times[0]), float(times[-1]))
    replace_file(_file(place), msgspec.json.encode(_Book({**_read(place), trend.key: frozen})))
    return frozen


def _file(place: Path) -> Path:
    return place / "control-limits.json"


def _read(place: Path) -> dict[str, Frozen]:
    try:
        return msgspec.json.decode(_file(place).read_bytes(), type=_Book).limits
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except msgspec.DecodeError as error:
        raise InspectorError(f"{_file(place)}: is damaged, or from a later version") from error


def _series(groups: Subgroups, question: Question) -> spc.Series:
    """A subgroup that has no value has the size 0."""
    samples = None
    if question.measure == RATE:
        amounts, sizes = groups.tally("count"), groups.inspected_m / 100
    elif question.measure == AREA:
        amounts, sizes = groups.tally("area_mm2"), groups.strip_mm2 / 100
    elif question.measure == MIX:
        amounts, sizes = groups.tally("count", "severity > 1"), groups.tally("count")
    else:
        samples = groups.samples(question.measure)
        amounts, sizes = np.nansum(samples, axis=1), np.isfinite(samples).sum(axis=1).astype(float)
    return spc.Series(question.nature, amounts / np.where(sizes > 0, sizes, 1), sizes, samples)


def _model_changes(selection: Selection, times: Floats) -> dict[int, str]:
    changes, last = {}, None
    for since, model in (
        use for session in selection.sessions for use in session.models().values()
    ):
        if last not in (None, model.sha256) and 0 < (
            at := int(np.searchsorted(times, since))
        ) < len(times):
            changes[at] = model.name
        last = model.sha256
    return changes


def _capability(selection: Selection, question: Question, series: spc.Series) -> dict[str, float]:
    _, product = selection.station.quality.rule_set(selection.filter.product or "")
    if (wanted := product.specifications.get(question.measure)) is None:
        return {}
    now = spc.fit_limits(series)
    within = {spc.Kind.XBAR_R: now.sigma_by_range, spc.Kind.XBAR_S: now.sigma_by_deviation}
    return spc.capability(now.centre, within.get(question.kind, now.sigma), wanted.low, wanted.high)


def _signals(
    question: Question,
    series: spc.Series,
    chart: spc.Chart,
    limits: spc.Limits,
    groups: Subgroups,
    shown: Floats,
) -> tuple[Signal, ...]:
    """Newest first."""
    broken = chart.broken.astype(int)
    for companion in chart.companions:
        broken = np.where(broken > 0, broken, -companion.broken)
    # A run ends where its points change sides, or its mean would say nothing.
    way = np.where(broken > 0, np.where(chart.signalling > chart.centre, 1, -1), 2 * (broken < 0))
    turns = np.flatnonzero(np.diff(way, prepend=0, append=0))
    edges = np.column_stack([turns[:-1], turns[1:]])[way[turns[:-1]] != 0]
    names = {record.coil.key: record.coil.id for record in groups.selection.coils}
    notes: dict[Session, dict[str, str]] = {}
    signals = []
    for first, end in edges[::-1][:_MOST_SIGNALS].tolist():
        at, part = shown[first], series[first:end]
        session, coil, segment = (
            groups.session_of(at),
            int(groups.coil[at]),
            int(groups.segment[at]),
        )
        if session not in notes:
            notes[session] = Notebook(session).notes()
        level = float(np.average(part.values, weights=part.sizes))
        where = f"from {segment * session.station.quality.subgroup_m:g} m of coil {names[coil]}"
        text = f"{question.label} {_change(int(broken[first]), level, limits.centre)}, {where}."
        subject = f"{coil}/{segment}/{question.measure}"
        note = notes[session].get(subject, "")
        signals.append(Signal(first, end - 1, float(groups.time[at]), text, subject, note, session))
    return tuple(signals)


def _change(rule: int, level: float, usual: float) -> str:
    """A rule below zero is one that the chart of the spread has broken."""
    now, was = (
        spelt(float(f"{figure:.4g}" if abs(figure) >= 100 else f"{figure:.3g}"))
        for figure in (level, usual)
    )
    if rule < 0:
        return f"varies unusually, at {now} against a usual {was}"
    moved = f"{'rose' if level > usual else 'fell'} to {now} from a usual {was}"
    if rule == 1:
        return moved
    return f"{'behaves unusually' if rule in (4, 7, 8) else moved} ({spc.NELSON_RULES[rule]})"
