"""Fits control limits to a baseline, and finds the points that signal against them."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inspector.domain.pixels import Floats, Mask

# The mean and the deviation of the range of n normal values, for n from 2, as tables give them.
_D2 = (1.128, 1.693, 2.059, 2.326, 2.534, 2.704, 2.847, 2.970, 3.078)
_D3 = (0.8525, 0.8884, 0.8798, 0.8641, 0.8480, 0.8332, 0.8198, 0.8078, 0.7971)
_EWMA_WEIGHT = 0.2
_CUSUM_SLACK_SIGMAS = 0.5
_CUSUM_LIMIT_SIGMAS = 5.0
_MAX_CORRELATION = 0.95
_ROOT_COUNT_VARIANCE = 0.25  # The square root of a Poisson count has this variance.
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
        """Says whether run rules apply. They need points that are independent."""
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
    """Holds all that any chart needs of a baseline, so that one freeze serves all of them."""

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
        """Returns, for each subgroup, the point that a signal would be about."""
        if self.mirror is None:
            return self.points
        return np.where(self.points > -self.mirror, self.points, self.mirror)


def fit_limits(series: Series) -> Limits:
    values = series.values
    centre = float(np.average(values, weights=series.sizes))
    size = float(np.median(series.sizes))
    sigma_by_range, sigma_by_deviation = _sigmas_within(series.samples)
    chance_sigma = _chance_sigma(series.nature, centre, series.sizes)
    overdispersion = 1.0
    if chance_sigma.all():
        # Laney's correction may widen limits, but never makes them narrower than chance alone.
        overdispersion = max(_moving_sigma((values - centre) / chance_sigma), 1.0)
    steady_centre, steady_margin = _steady_limits(series, size)
    return Limits(
        count=len(values),
        centre=centre,
        size=size,
        sigma=_moving_sigma(values),
        sigma_by_range=sigma_by_range,
        sigma_by_deviation=sigma_by_deviation,
        overdispersion=overdispersion,
        steady_centre=steady_centre,
        steady_margin=steady_margin,
    )


def _sigmas_within(samples: Floats | None) -> tuple[float, float]:
    """Returns the sigma within subgroups, from their ranges and from their deviations."""
    if samples is None or _counts(samples).max() <= 1:
        return 0.0, 0.0
    several = samples[_counts(samples) > 1]
    counts = _counts(several)
    by_range = _ranges(several) / np.take(_D2, counts - 2)
    by_deviation = np.nanstd(several, axis=1, ddof=1) / _c4(counts)
    return float(by_range.mean()), float(by_deviation.mean())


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
    """Returns the series as a chart of this kind. `rules` are numbers of `NELSON_RULES`."""
    match kind:
        case Kind.DEFAULT:
            return _default(series, limits)
        case Kind.INDIVIDUALS:
            return _individuals(series, limits, rules)
        case Kind.XBAR_R | Kind.XBAR_S:
            return _means(kind, series, limits, rules)
        case Kind.EWMA:
            return ewma_chart(series.values, limits.centre, limits.sigma, _EWMA_WEIGHT)
        case Kind.CUSUM:
            slack = _CUSUM_SLACK_SIGMAS * limits.sigma
            limit = _CUSUM_LIMIT_SIGMAS * limits.sigma
            return cusum_chart(series.values, limits.centre, slack, limit)
    return _attributes(kind, series, limits, rules)


def capability(
    centre: float, sigma: float, low: float | None, high: float | None
) -> dict[str, float]:
    """Returns the indices by name. Cp and Cpm need both limits, and Cpm aims at their middle."""
    distances = []
    if low is not None:
        distances.append(centre - low)
    if high is not None:
        distances.append(high - centre)
    if not sigma or not distances:
        return {}
    cpk = min(distances) / (3 * sigma)
    if low is None or high is None:
        return {"Cpk": cpk}
    off_target = math.hypot(sigma, centre - (low + high) / 2)
    return {"Cp": (high - low) / (6 * sigma), "Cpk": cpk, "Cpm": (high - low) / (6 * off_target)}


def _ewma(values: Floats, start: float, weights: float | Floats) -> Floats:
    each_weight = np.broadcast_to(weights, len(values))
    level = start
    smooth = []
    for value, weight in zip(values.tolist(), each_weight.tolist(), strict=True):
        level += weight * (value - level)
        smooth.append(level)
    return np.array(smooth)


def ewma_chart(values: Floats, target: float, sigma: float, weight: float) -> Chart:
    settled_sigma = sigma * math.sqrt(weight / (2 - weight))
    return _shewhart("EWMA", _ewma(values, target, weight), target, settled_sigma, -math.inf)


def cusum_chart(values: Floats, target: float, slack: float, limit: float) -> Chart:
    high = _one_sided_sum(values - target - slack)
    low = _one_sided_sum(target - values - slack)
    upper = np.full(len(values), limit)
    return Chart(
        title="CUSUM",
        points=high,
        centre=np.zeros(len(values)),
        lower=-upper,
        upper=upper,
        broken=(np.maximum(high, low) > limit).astype(int),
        mirror=-low,
    )


def _one_sided_sum(steps: Floats) -> Floats:
    """Returns the running sum, which starts again from zero whenever it would fall below it."""
    walk = np.cumsum(steps)
    return np.asarray(walk - np.minimum(np.minimum.accumulate(walk), 0))


def nelson(z: Floats, rules: Collection[int]) -> Floats:
    """Returns the first rule that each point breaks, or 0. `z` is in sigmas from the centre.

    A run is marked at the point that completes it.
    """

    def among(flags: Mask, length: int, needed: int | None = None) -> Mask:
        """Marks each flagged point that ends a window with enough flags. By default, all are."""
        padded = np.concatenate([np.zeros(length - 1, bool), flags])
        counts = sliding_window_view(padded, length).sum(axis=1)
        return np.asarray(flags & (counts >= (needed or length)))

    step = np.sign(np.diff(z, prepend=np.nan))
    tests: dict[int, Callable[[], Mask]] = {
        1: lambda: np.abs(z) > 3,
        2: lambda: among(z > 0, 9) | among(z < 0, 9),
        3: lambda: among(step > 0, 5) | among(step < 0, 5),
        4: lambda: among(np.r_[False, step[1:] * step[:-1] < 0], 12),
        5: lambda: among(z > 2, 3, needed=2) | among(z < -2, 3, needed=2),
        6: lambda: among(z > 1, 5, needed=4) | among(z < -1, 5, needed=4),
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
    min_value: float,
    rules: Collection[int] = (1,),
    companions: list[Chart] | None = None,
) -> Chart:
    centres = np.broadcast_to(centre, len(points))
    sigmas = np.broadcast_to(sigma, len(points))
    # The floor keeps a rounding error from being a signal when sigma is zero.
    z = (points - centres) / np.maximum(sigmas, 1e-9 * np.abs(centres) + 1e-12)
    return Chart(
        title=title,
        points=points,
        centre=centres,
        lower=np.maximum(centres - 3 * sigmas, min_value),
        upper=centres + 3 * sigmas,
        broken=nelson(z, rules),
        companions=companions or [],
    )


def _individuals(series: Series, limits: Limits, rules: Collection[int]) -> Chart:
    sigma = limits.sigma
    moving_ranges = np.abs(np.diff(series.values, prepend=np.nan))
    spread = _shewhart("Moving range", moving_ranges, _D2[0] * sigma, _D3[0] * sigma, min_value=0)
    min_value = _min_value(series.nature)
    return _shewhart("Value", series.values, limits.centre, sigma, min_value, rules, [spread])


def _attributes(kind: Kind, series: Series, limits: Limits, rules: Collection[int]) -> Chart:
    """Returns a p, np, c or u chart, or Laney's form of one."""
    sigma = _chance_sigma(series.nature, limits.centre, series.sizes)
    if kind in (Kind.LANEY_P, Kind.LANEY_U):
        sigma *= limits.overdispersion
    scale = series.sizes if kind in (Kind.C, Kind.NP) else 1.0
    points = series.values * scale
    centre = limits.centre * scale
    return _shewhart(kind.value, points, centre, sigma * scale, min_value=0, rules=rules)


def _means(kind: Kind, series: Series, limits: Limits, rules: Collection[int]) -> Chart:
    assert series.samples is not None
    counts = _counts(series.samples)
    has_several = counts > 1
    table_counts = np.maximum(counts, 2)
    spreads = np.full(len(counts), np.nan)
    if kind is Kind.XBAR_R:
        sigma = limits.sigma_by_range
        spreads[has_several] = _ranges(series.samples[has_several])
        d2 = np.take(_D2, table_counts - 2)
        d3 = np.take(_D3, table_counts - 2)
        spread = _shewhart("Range", spreads, d2 * sigma, d3 * sigma, min_value=0)
    else:
        sigma = limits.sigma_by_deviation
        spreads[has_several] = np.nanstd(series.samples[has_several], axis=1, ddof=1)
        c4 = _c4(table_counts)
        spread_sigma = np.sqrt(1 - c4**2) * sigma
        spread = _shewhart("Deviation", spreads, c4 * sigma, spread_sigma, min_value=0)
    mean_sigma = sigma / np.sqrt(counts)
    return _shewhart("Mean", series.values, limits.centre, mean_sigma, -math.inf, rules, [spread])


def _default(series: Series, limits: Limits) -> Chart:
    """Returns an EWMA of square roots, in the measure's unit. A short subgroup moves it less."""
    weights = 1 - (1 - _DEFAULT_WEIGHT) ** np.minimum(series.sizes / limits.size, 1)
    smooth = _ewma(_steadied(series), limits.steady_centre, weights)
    sigma = limits.steady_margin / 3
    chart = _shewhart("Trend", smooth, limits.steady_centre, sigma, _min_value(series.nature))
    if series.nature == "level":
        return chart
    return replace(
        chart, points=smooth**2, centre=chart.centre**2, lower=chart.lower**2, upper=chart.upper**2
    )


def _min_value(nature: Nature) -> float:
    return -math.inf if nature == "level" else 0.0


def _steadied(series: Series) -> Floats:
    """Returns a level as it is, and square roots of the rest, whose spread is then constant."""
    return series.values if series.nature == "level" else np.sqrt(series.values)


def _steady_limits(series: Series, size: float) -> tuple[float, float]:
    """Returns the default chart's centre and margin.

    Defects come in clusters and coils differ, so the margin comes from how the baseline wanders.
    """
    values = _steadied(series)
    count = len(values)
    centre = float(np.average(values, weights=series.sizes))
    deviations = (values - centre) * np.sqrt(np.minimum(series.sizes / size, 1))
    squares = float(deviations @ deviations)
    variance = squares / max(count - 1, 1)
    correlation = float(deviations[1:] @ deviations[:-1]) / max(squares, 1e-300)
    # A short baseline shows less correlation between neighbours than there is.
    correlation += (1 + 3 * correlation) / count
    correlation = min(max(correlation, 0.0), _MAX_CORRELATION)
    if series.nature == "count":
        variance = max(variance, _ROOT_COUNT_VARIANCE / size)
    elif series.nature == "share":
        variance = max(variance, _ROOT_COUNT_VARIANCE / size * (1 - centre**2))
    memory = 1 - _DEFAULT_WEIGHT
    carried = correlation * memory
    ewma_variance = variance * _DEFAULT_WEIGHT / (1 + memory) * (1 + carried) / (1 - carried)
    independent_count = max(count * (1 - correlation) / (1 + correlation), 3)
    # The margin is wider for a short baseline, whose centre and spread are only estimates.
    width = _DEFAULT_WIDTH * (1 + 2.5 / independent_count)
    return centre, width * math.sqrt(ewma_variance + variance / independent_count)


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
