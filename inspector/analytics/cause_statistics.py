"""Where to look for a cause: defects that repeat, and parameters that move with a type."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats

_LANE_MM = 30.0
_PERIODS_M = (0.15, 16.0)
_NEIGHBOURS = 8
_MIN_REPEATS = 5
_CHANCE = 1e-8  # For one lane, period and coil, of which there are very many.
_ROLL_TOLERANCE = 0.02
_FALSE_LEADS = 0.005  # The chance of naming any parameter where none matters.
_MOVES = 2.5
MIN_BLOCKS = 8


@dataclass(frozen=True)
class Repeat:
    period_m: float
    across_mm: float
    side: str
    count: int
    coils: int = 1

    def describe(self, rolls_mm: Mapping[str, float]) -> str:
        diameter_mm = 1000 * self.period_m / math.pi
        misfits = {name: abs(mm / diameter_mm - 1) for name, mm in rolls_mm.items()}
        fitting = sorted(
            (n for n in misfits if misfits[n] <= _ROLL_TOLERANCE), key=misfits.__getitem__
        )
        rolls = " or ".join(f"{name} ({rolls_mm[name]:g} mm)" for name in fitting)
        return (
            f"A mark repeats every {self.period_m:.3f} m on the {self.side} side, "
            f"{self.across_mm:.0f} mm from the left edge: {self.count} times on {self.coils} "
            f"coil{'s' * (self.coils > 1)}. That fits {rolls or f'a roll of {diameter_mm:.0f} mm'}."
        )


@dataclass(frozen=True)
class Association:
    type: str
    parameter: str
    correlation: float
    low_rate: float  # For each 100 m, in the parameter's lowest third.
    high_rate: float

    def describe(self) -> str:
        way = "higher" if self.correlation > 0 else "lower"
        return (
            f"{type_label(self.type)} was more common where {type_label(self.parameter).lower()} "
            f"was {way}: {self.low_rate:.2g} per 100 m at its lowest third, and "
            f"{self.high_rate:.2g} at its highest (rank correlation {self.correlation:+.2f})."
        )


def find_repeats(coils: Iterable[tuple[str, Floats, Floats]]) -> list[Repeat]:
    """Takes each side of each coil: its name, and its defects' positions and places across."""
    found: list[Repeat] = []
    for side, position_m, across_mm in coils:
        for repeat in _repeats_on(side, position_m, across_mm):
            for index, known in enumerate(found):
                if known.side == side and abs(known.period_m / repeat.period_m - 1) < 0.01:
                    found[index] = replace(
                        known, count=known.count + repeat.count, coils=known.coils + 1
                    )
                    break
            else:
                found.append(repeat)
    return sorted(found, key=lambda repeat: -repeat.count)


def _repeats_on(side: str, position_m: Floats, across_mm: Floats) -> Iterator[Repeat]:
    """Lanes overlap by half, so that no mark falls between two."""
    found = []
    for left_mm in np.unique(across_mm // (_LANE_MM / 2)) * _LANE_MM / 2:
        inside = (across_mm >= left_mm - _LANE_MM / 2) & (across_mm < left_mm + _LANE_MM / 2)
        if inside.sum() > _MIN_REPEATS and (period := _period(np.sort(position_m[inside]))):
            found.append(
                Repeat(period[0], float(np.median(across_mm[inside])), side, period[1] + 1)
            )
    periods: list[float] = []
    for repeat in sorted(found, key=lambda repeat: -repeat.count):
        # One roll shows in two lanes, and where marks are missed, at multiples of its period.
        turns = [repeat.period_m / period for period in periods]
        if not any(abs(turn - max(round(turn), 1)) < 0.01 for turn in turns):
            periods.append(repeat.period_m)
            yield repeat


def _period(position_m: Floats) -> tuple[float, int] | None:
    """The shortest distance that far more pairs lie apart than lie a little more or less apart."""
    position_m = position_m[
        np.diff(position_m, prepend=-1) > _PERIODS_M[0] / 2
    ]  # Parts of one mark.
    apart = np.concatenate([position_m[n:] - position_m[:-n] for n in range(1, _NEIGHBOURS + 1)])
    apart = np.sort(apart[apart < 1.5 * _PERIODS_M[1]])
    tried = apart[(apart >= _PERIODS_M[0]) & (apart <= _PERIODS_M[1])]
    tried = tried[np.unique(np.round(tried / 0.002), return_index=True)[1]]
    slack = 0.006 + 0.002 * tried

    def within(reach: Floats) -> Floats:
        return np.asarray(apart.searchsorted(tried + reach) - apart.searchsorted(tried - reach))

    pairs, around = within(slack), np.maximum(0.4 * tried, 8 * slack)
    expected = (within(around) - pairs + 1) * slack / (around - slack)
    # Chernoff's bound on a Poisson count.
    surprise = pairs * np.log(pairs / expected) - pairs + expected
    real = (pairs >= _MIN_REPEATS) & (pairs > 2 * expected) & (surprise > -math.log(_CHANCE))
    if not real.any():
        return None
    best = np.flatnonzero(real & (pairs >= 0.6 * pairs[real].max()))[0]
    near = apart[np.abs(apart - tried[best]) <= 2 * slack[best]]
    period_m = float(np.median(near))
    # A roll's marks come three in a row, too. Pairs that lie so far apart by chance do not.
    on_either_side = np.ones(len(position_m), bool)
    for due_m in (position_m - period_m, position_m + period_m):
        first, last = (position_m.searchsorted(due_m + side * slack[best]) for side in (-2, 2))
        on_either_side &= last > first
    return (period_m, len(near)) if on_either_side.sum() >= 2 else None


def find_associations(
    counts: Mapping[str, Floats],
    inspected_m: Floats,
    levels: Mapping[str, Floats],
    model_takes: Collection[str] = (),
) -> list[Association]:
    """Over blocks of strip in their order, strongest first. A level is NaN where it is missing.

    A model that takes a parameter may use it to choose between two names for the same marks.
    So a type must still move when it is added to one that moves against it.
    """
    types = {name: 100 * count / inspected_m for name, count in counts.items() if count.sum() >= 10}
    needed = NormalDist().inv_cdf(1 - _FALSE_LEADS / 2 / max(len(types) * len(levels), 1))
    found = []
    for parameter, level in levels.items():
        known = np.isfinite(level)
        if known.sum() < MIN_BLOCKS or not np.ptp(level[known]):
            continue
        x, thirds = _ranks(level[known]), np.array_split(np.argsort(level[known]), 3)
        rates = {name: rate[known] for name, rate in types.items()}
        evidence = {name: _evidence(x, rate) for name, rate in rates.items()}
        for name, z in ((name, z) for name, z in evidence.items() if abs(z) > needed):
            rate, way = rates[name], math.copysign(1, z)
            against, rival = max((-way * other_z, other) for other, other_z in evidence.items())
            renamed = parameter in model_takes and against > _MOVES
            if not renamed or way * _evidence(x, rate + rates[rival]) > _MOVES:
                low, _, high = (float(rate[third].mean()) for third in thirds)
                found.append(
                    (abs(z), Association(name, parameter, float(x @ _ranks(rate)), low, high))
                )
    return [association for _, association in sorted(found, key=lambda pair: -pair[0])]


def _evidence(x: Floats, values: Floats) -> float:
    """A rank correlation with the ranks `x`, in standard errors."""
    y = _ranks(values)
    # Two things that both drift slowly go together by chance, so they count for less.
    alike = max(float(x[1:] @ x[:-1]) * float(y[1:] @ y[:-1]), 0.0)
    independent = len(x) * (1 - alike) / (1 + alike)
    return math.atanh(0.999 * float(x @ y)) * math.sqrt(max(independent - 3, 0) / 1.06)


def _ranks(values: Floats) -> Floats:
    """Centred, and of unit length. Ties share their mean rank."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[place]
    ranks -= ranks.mean()
    return np.asarray(ranks / max(float(np.linalg.norm(ranks)), 1e-12))
