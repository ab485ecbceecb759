"""Control charts: limits from a baseline, and the points that signal against them."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inspector.domain.pixels import Floats, Mask

# The mean and the deviation of the range of n normal values, for n from 2, as tables give them.
_D2 = (1.128, 1.693, 2.059, 2.326, 2.534, 2.704, 2.847, 2.970, 3.078)
_D3 = (0.8525, 0.8884, 0.8798, 0.8641, 0.8480, 0.8332, 0.8198, 0.8078, 0.7971)
_WEIGHT = 0.2
_CUSUM_K, _CUSUM_H = 0.5, 5.0
_DEFAULT_WEIGHT = 0.25
_DEFAULT_WIDTH = 3.3
SPELL_SUBGROUPS = 20
MIN_SPELLS = 5
MAX_SPELL_SIGMAS = 3.5
_SIGMAS_PER_MAD = 1.4826  # For normal values. MAD is the median distance from the median.
NELSON_RULES = {
    1: "one point is beyond a limit",
    2: "nine in a row are on one side of the centre",
    3: "six in a row rise or fall",
    4: "fourteen in a row alternate",
    5: "two of three are beyond 2σ",
    6: "four of five are beyond 1σ",
    7: "fifteen in a row are within 1σ",
    8: "eight in a row are beyond 1σ, on both sides",
}
Nature = Literal["count", "share", "amount", "level"]


class Kind(Enum):
    DEFAULT = "Default"
    INDIVIDUALS = "Individuals and moving range"
    XBAR_R = "x̄ and R"
    XBAR_S = "x̄ and s"
    P = "p"
    NP = "np"
    LANEY_P = "p′ (Laney)"
    C = "c"
    U = "u"
    LANEY_U = "u′ (Laney)"
    EWMA = "EWMA"
    CUSUM = "CUSUM"

    @property
    def takes_run_rules(self) -> bool:
        """The others' points are not independent."""
        return self not in (Kind.DEFAULT, Kind.EWMA, Kind.CUSUM)


def kinds_for(nature: Nature) -> list[Kind]:
    own = {
        "count": [Kind.LANEY_U, Kind.U, Kind.C],
        "share": [Kind.LANEY_P, Kind.P, Kind.NP],
        "level": [Kind.XBAR_R, Kind.XBAR_S],
    }
    return [Kind.DEFAULT, *own.get(nature, []), Kind.INDIVIDUALS, Kind.EWMA, Kind.CUSUM]


@dataclass(frozen=True, eq=False)
class Series:
    """A value for each subgroup: a count for each unit of `sizes`, a share of them, or a mean.

    `samples` has a level's single values, a row for each subgroup, with NaN where one is missing.
    """

    nature: Nature
    values: Floats
    sizes: Floats
    samples: Floats | None = None

    def __getitem__(self, part: slice | Mask) -> "Series":
        samples = None if self.samples is None else self.samples[part]
        return Series(self.nature, self.values[part], self.sizes[part], samples)


@dataclass(frozen=True)
class Limits:
    """All that any chart needs of a baseline, so that it is frozen once for all of them."""

    count: int
    centre: float
    size: float  # A subgroup's usual size.
    sigma: float  # Between subgroups, from their moving range.
    sigma_by_range: float = 0.0  # Within subgroups.
    sigma_by_deviation: float = 0.0
    overdispersion: float = 1.0
    steady_centre: float = 0.0  # These two are the default chart's, on its own scale.
    steady_margin: float = 0.0


@dataclass(frozen=True, eq=False)
class Chart:
    """`broken` has the number of the first rule that each point breaks, or 0."""

    title: str
    points: Floats
    centre: Floats
    lower: Floats
    upper: Floats
    broken: Floats
    companions: list["Chart"] = field(default_factory=list)
    mirror: Floats | None = None  # A CUSUM's lower sum, drawn below zero.

    @property
    def signalling(self) -> Floats:
        """For each subgroup, the point that a signal would be about."""
        return (
            self.points
            if self.mirror is None
            else np.where(self.points > -self.mirror, self.points, self.mirror)
        )


def fit_limits(series: Series) -> Limits:
    values, sizes = series.values, series.sizes
    centre, size = float(np.average(values, weights=sizes)), float(np.median(sizes))
    floor = _chance_sigma(series.nature, centre, sizes)
    by_range = by_deviation = 0.0
    if series.samples is not None and (counts := _counts(series.samples)).max() > 1:
        several, counts = series.samples[counts > 1], counts[counts > 1]
        by_range = float((_ranges(several) / np.take(_D2, counts - 2)).mean())
        by_deviation = float((np.nanstd(several, axis=1, ddof=1) / _c4(counts)).mean())
    # Laney's correction widens limits, and is never let narrow them below chance alone.
    widening = max(_moving_sigma((values - centre) / floor), 1.0) if floor.all() else 1.0
    steady = _steady_limits(series, size)
    return Limits(
        len(values), centre, size, _moving_sigma(values), by_range, by_deviation, widening, *steady
    )


def usual_subgroups(series: Series) -> Mask:
    """Marks the subgroups that are not in a spell far from the series' usual level.

    A bad shift in a baseline would widen its limits, and so hide the next bad shift.
    """
    values = _steadied(series)
    count = len(values) // SPELL_SUBGROUPS
    if count < MIN_SPELLS:
        return np.ones(len(values), bool)
    spell_of = np.arange(len(values)) * count // len(values)
    levels = np.bincount(spell_of, values * series.sizes) / np.bincount(spell_of, series.sizes)
    # The latest quarter has no say in what is usual, since a change may have begun there.
    reference = levels[: max(count * 3 // 4, MIN_SPELLS)]
    # A long change inflates the spread of the levels, but not the steps between them.
    max_sigma = 2 * float(np.median(np.abs(np.diff(levels))))
    # Spells can agree closely by chance, above all if most of them have no defect.
    min_sigma = math.sqrt(float(np.mean(np.diff(values) ** 2)) / 2) / 3
    if min_sigma == 0:
        return np.ones(len(values), bool)
    for _ in range(2):  # The second estimate is made without the spells that the first rejects.
        centre = float(np.median(reference))
        sigma = _SIGMAS_PER_MAD * float(np.median(np.abs(reference - centre)))
        margin = MAX_SPELL_SIGMAS * max(min(sigma, max_sigma), min_sigma)
        reference = reference[np.abs(reference - centre) <= margin]
        if len(reference) == 0:
            return np.ones(len(values), bool)
    return np.asarray(np.abs(levels - centre)[spell_of] <= margin)


def draw(kind: Kind, series: Series, limits: Limits, rules: Collection[int] = (1,)) -> Chart:
    values, sizes, centre = series.values, series.sizes, limits.centre
    least = -math.inf if series.nature == "level" else 0.0
    match kind:
        case Kind.DEFAULT:
            return _default(series, limits)
        case Kind.INDIVIDUALS:
            moving = np.abs(np.diff(values, prepend=np.nan))
            spread = _shewhart(
                "Moving range", moving, _D2[0] * limits.sigma, _D3[0] * limits.sigma, 0
            )
            return _shewhart("Value", values, centre, limits.sigma, least, rules, [spread])
        case Kind.XBAR_R | Kind.XBAR_S:
            return _means(kind, series, limits, rules)
        case Kind.EWMA:
            return ewma_chart(values, centre, limits.sigma, _WEIGHT)
        case Kind.CUSUM:
            return cusum_chart(values, centre, _CUSUM_K * limits.sigma, _CUSUM_H * limits.sigma)
    sigma = _chance_sigma(series.nature, centre, sizes)
    sigma *= limits.overdispersion if kind in (Kind.LANEY_P, Kind.LANEY_U) else 1
    by = sizes if kind in (Kind.C, Kind.NP) else 1.0
    return _shewhart(kind.value, values * by, centre * by, sigma * by, 0, rules)


def capability(
    centre: float, sigma: float, low: float | None, high: float | None
) -> dict[str, float]:
    """Cp and Cpm need both specification limits. Cpm's target is their middle."""
    if not sigma:
        return {}
    sides = [
        gap
        for gap in (low is not None and centre - low, high is not None and high - centre)
        if gap is not False
    ]
    indices = {"Cpk": min(sides) / (3 * sigma)} if sides else {}
    if low is not None and high is not None:
        off_target = math.hypot(sigma, centre - (low + high) / 2)
        return {"Cp": (high - low) / (6 * sigma), **indices, "Cpm": (high - low) / (6 * off_target)}
    return indices


def _ewma(values: Floats, start: float, weights: float | Floats) -> Floats:
    smooth = []
    for value, weight in zip(
        values.tolist(), np.broadcast_to(weights, len(values)).tolist(), strict=True
    ):
        smooth.append(start := start + weight * (value - start))
    return np.array(smooth)


def ewma_chart(values: Floats, target: float, sigma: float, weight: float) -> Chart:
    settled = sigma * math.sqrt(weight / (2 - weight))
    return _shewhart("EWMA", _ewma(values, target, weight), target, settled, -math.inf)


def cusum_chart(values: Floats, target: float, slack: float, limit: float) -> Chart:
    walks = (np.cumsum(side * (values - target) - slack) for side in (1, -1))
    high, low = (walk - np.minimum(np.minimum.accumulate(walk), 0) for walk in walks)
    upper = np.full(len(values), limit)
    return Chart(
        "CUSUM", high, 0 * upper, -upper, upper, 1 * (np.maximum(high, low) > limit), [], -low
    )


def nelson(z: Floats, rules: Collection[int]) -> Floats:
    """`z` is in sigmas from the centre. A run is marked at the point that completes it."""

    def among(flags: Mask, length: int, needed: int | None = None) -> Mask:
        padded = np.concatenate([np.zeros(length - 1, bool), flags])
        return np.asarray(
            flags & (sliding_window_view(padded, length).sum(axis=1) >= (needed or length))
        )

    step = np.sign(np.diff(z, prepend=np.nan))
    tests: dict[int, Callable[[], Mask]] = {
        1: lambda: np.abs(z) > 3,
        2: lambda: among(z > 0, 9) | among(z < 0, 9),
        3: lambda: among(step > 0, 5) | among(step < 0, 5),
        4: lambda: among(np.r_[False, step[1:] * step[:-1] < 0], 12),
        5: lambda: among(z > 2, 3, 2) | among(z < -2, 3, 2),
        6: lambda: among(z > 1, 5, 4) | among(z < -1, 5, 4),
        7: lambda: among(np.abs(z) < 1, 15),
        8: lambda: among(np.abs(z) > 1, 8) & ~among(z > 1, 8) & ~among(z < -1, 8),
    }
    broken = np.zeros(len(z), int)
    for rule in sorted(rules, reverse=True):
        broken[tests[rule]()] = rule
    return broken


def _shewhart(
    title: str,
    points: Floats,
    centre: float | Floats,
    sigma: float | Floats,
    least: float,
    rules: Collection[int] = (1,),
    companions: list[Chart] | None = None,
) -> Chart:
    centre, sigma = (np.broadcast_to(figure, len(points)) for figure in (centre, sigma))
    z = (points - centre) / np.maximum(sigma, 1e-9 * np.abs(centre) + 1e-12)
    lower = np.maximum(centre - 3 * sigma, least)
    return Chart(
        title, points, centre, lower, centre + 3 * sigma, nelson(z, rules), companions or []
    )


def _means(kind: Kind, series: Series, limits: Limits, rules: Collection[int]) -> Chart:
    assert series.samples is not None
    several = (counts := _counts(series.samples)) > 1
    n, spreads = np.maximum(counts, 2), np.full(len(counts), np.nan)
    if kind is Kind.XBAR_R:
        spreads[several], sigma = _ranges(series.samples[several]), limits.sigma_by_range
        spread = _shewhart(
            "Range", spreads, np.take(_D2, n - 2) * sigma, np.take(_D3, n - 2) * sigma, 0
        )
    else:
        spreads[several] = np.nanstd(series.samples[several], axis=1, ddof=1)
        sigma, c4 = limits.sigma_by_deviation, _c4(n)
        spread = _shewhart("Deviation", spreads, c4 * sigma, np.sqrt(1 - c4**2) * sigma, 0)
    return _shewhart(
        "Mean", series.values, limits.centre, sigma / np.sqrt(counts), -math.inf, rules, [spread]
    )


def _default(series: Series, limits: Limits) -> Chart:
    """An EWMA of square roots, in the measure's own unit. A short subgroup moves it less."""
    weights = 1 - (1 - _DEFAULT_WEIGHT) ** np.minimum(series.sizes / limits.size, 1)
    smooth = _ewma(_steadied(series), limits.steady_centre, weights)
    least = -math.inf if series.nature == "level" else 0.0
    chart = _shewhart("Trend", smooth, limits.steady_centre, limits.steady_margin / 3, least)
    if series.nature == "level":
        return chart
    return Chart(
        chart.title, smooth**2, chart.centre**2, chart.lower**2, chart.upper**2, chart.broken
    )


def _steadied(series: Series) -> Floats:
    """A square root gives counts and amounts much the same spread at any level."""
    return series.values if series.nature == "level" else np.sqrt(series.values)


def _steady_limits(series: Series, size: float) -> tuple[float, float]:
    """Defects clump and coils differ, so the margin comes from how the baseline wanders."""
    values, count, keep = _steadied(series), len(series.values), 1 - _DEFAULT_WEIGHT
    centre = float(np.average(values, weights=series.sizes))
    apart = (values - centre) * np.sqrt(np.minimum(series.sizes / size, 1))
    variance = float(apart @ apart) / max(count - 1, 1)
    # A short baseline shows less likeness between neighbours than there is.
    alike = float(apart[1:] @ apart[:-1]) / max(float(apart @ apart), 1e-300)
    alike = min(max(alike + (1 + 3 * alike) / count, 0.0), 0.95)
    if series.nature in ("count", "share"):
        variance = max(variance, 0.25 / size * (series.nature == "count" or 1 - centre**2))
    wander = variance * _DEFAULT_WEIGHT / (1 + keep) * (1 + alike * keep) / (1 - alike * keep)
    independent = max(count * (1 - alike) / (1 + alike), 3)
    # Its centre and its spread are both only estimates.
    width = _DEFAULT_WIDTH * (1 + 2.5 / independent)
    return centre, width * math.sqrt(wander + variance / independent)


def _chance_sigma(nature: Nature, centre: float, sizes: Floats) -> Floats:
    variance = {"count": centre, "share": centre * (1 - centre)}.get(nature, 0.0)
    return np.asarray(np.sqrt(variance / sizes))


def _moving_sigma(values: Floats) -> float:
    return float(np.abs(np.diff(values)).mean()) / _D2[0] if len(values) > 1 else 0.0


def _counts(samples: Floats) -> Floats:
    return np.asarray(np.isfinite(samples).sum(axis=1))


def _ranges(samples: Floats) -> Floats:
    return np.asarray(np.nanmax(samples, axis=1) - np.nanmin(samples, axis=1))


def _c4(counts: Floats) -> Floats:
    table = [
        math.sqrt(2 / (n - 1)) * math.gamma(n / 2) / math.gamma((n - 1) / 2) for n in range(2, 11)
    ]
    return np.take(table, counts - 2)
