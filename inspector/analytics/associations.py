"""Finds process parameters that rise and fall with a type of defect."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats

MIN_BLOCKS = 8
_MIN_DEFECTS = 10  # A rarer type is not tested.
_FALSE_ASSOCIATION_CHANCE = 0.005  # The chance of naming any parameter where none matters.
_CLEAR_Z = 2.5  # A type clearly moves with a parameter beyond this many standard errors.
_RANK_VARIANCE_FACTOR = 1.06  # Fisher's z has this much more variance for ranks than for values.


@dataclass(frozen=True)
class Association:
    type: str
    parameter: str
    correlation: float
    low_rate: float  # Defects per 100 m, in the parameter's lowest third.
    high_rate: float

    def describe(self) -> str:
        way = "higher" if self.correlation > 0 else "lower"
        return (
            f"{type_label(self.type)} was more common where {type_label(self.parameter).lower()} "
            f"was {way}: {self.low_rate:.2g} per 100 m at its lowest third, and "
            f"{self.high_rate:.2g} at its highest (rank correlation {self.correlation:+.2f})."
        )


def find_associations(
    counts: Mapping[str, Floats],
    inspected_m: Floats,
    levels: Mapping[str, Floats],
    model_takes: Collection[str] = (),
) -> list[Association]:
    """Returns the associations, strongest first.

    Each array has an entry for each block of strip, in order. A missing level is NaN.
    `model_takes` names the parameters that the model was given.
    """
    rates = {
        name: 100 * count / inspected_m
        for name, count in counts.items()
        if count.sum() >= _MIN_DEFECTS
    }
    test_count = max(len(rates) * len(levels), 1)
    min_z = NormalDist().inv_cdf(1 - _FALSE_ASSOCIATION_CHANCE / 2 / test_count)
    found: list[tuple[float, Association]] = []
    for parameter, level in levels.items():
        is_known = np.isfinite(level)
        if is_known.sum() < MIN_BLOCKS or np.ptp(level[is_known]) == 0:
            continue
        known_rates = {name: rate[is_known] for name, rate in rates.items()}
        found += _associations_of(
            parameter, level[is_known], known_rates, min_z, is_model_input=parameter in model_takes
        )
    found.sort(key=lambda pair: -pair[0])
    return [association for _, association in found]


def _associations_of(
    parameter: str,
    level: Floats,
    rates: Mapping[str, Floats],
    min_z: float,
    *,
    is_model_input: bool,
) -> Iterator[tuple[float, Association]]:
    """Yields each association of one parameter, after its strength."""
    level_ranks = _ranks(level)
    lowest_third, _, highest_third = np.array_split(np.argsort(level), 3)
    z_scores = {name: _z_score(level_ranks, rate) for name, rate in rates.items()}
    for name, z in z_scores.items():
        if abs(z) <= min_z:
            continue
        rate = rates[name]
        sign = math.copysign(1, z)
        rival_z, rival = max((-sign * other_z, other) for other, other_z in z_scores.items())
        # A model may use the parameter to choose between two names for the same marks.
        # So a type must still move when it is added to one that moves against it.
        may_be_renamed = is_model_input and rival_z > _CLEAR_Z
        if may_be_renamed and sign * _z_score(level_ranks, rate + rates[rival]) <= _CLEAR_Z:
            continue
        association = Association(
            type=name,
            parameter=parameter,
            correlation=float(level_ranks @ _ranks(rate)),
            low_rate=float(rate[lowest_third].mean()),
            high_rate=float(rate[highest_third].mean()),
        )
        yield abs(z), association


def _z_score(level_ranks: Floats, values: Floats) -> float:
    """Returns the rank correlation of the values with a level, in standard errors."""
    ranks = _ranks(values)
    # Two things that both drift slowly go together by chance, so they count for less.
    drift = max(_autocorrelation(level_ranks) * _autocorrelation(ranks), 0.0)
    independent_count = len(ranks) * (1 - drift) / (1 + drift)
    fisher_z = math.atanh(0.999 * float(level_ranks @ ranks))  # The factor keeps it finite.
    return fisher_z * math.sqrt(max(independent_count - 3, 0) / _RANK_VARIANCE_FACTOR)


def _autocorrelation(ranks: Floats) -> float:
    return float(ranks[1:] @ ranks[:-1])


def _ranks(values: Floats) -> Floats:
    """Returns the ranks, centred and scaled to unit length. Ties share their mean rank."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[place]
    ranks -= ranks.mean()
    return np.asarray(ranks / max(float(np.linalg.norm(ranks)), 1e-12))
