"""Scores control charts on the simulated line's true defect counts.

python tools/score_charts.py [--runs 200] [--seed 1000]
"""

import argparse

import numpy as np

from inspector.analytics import spc
from inspector.domain.pixels import Floats
from inspector.simulation.line import SimulatedLine

_SUBGROUP_M = 100
_PLACES_PER_SUBGROUP = 4
_SUBGROUPS_PER_COIL = 4
# A run has a baseline, then subgroups that are in control, and then some at twice the defect rate.
_MAX_BASELINE = 200
_IN_CONTROL = 100
_CAUGHT_WITHIN = 10
_AFTER_BASELINE = _IN_CONTROL + _CAUGHT_WITHIN + _SUBGROUPS_PER_COIL


def expected_counts(seed: int, subgroups: int) -> Floats:
    """Returns the expected number of defects in each subgroup of one simulated line."""
    line = SimulatedLine(seed, columns=512)
    places = np.arange(subgroups * _PLACES_PER_SUBGROUP) + 0.5
    places_m = places * _SUBGROUP_M / _PLACES_PER_SUBGROUP
    rates = [line.flaws_per_100_m(int(metres / line.frame_m)).sum() for metres in places_m]
    return np.asarray(np.reshape(rates, (subgroups, _PLACES_PER_SUBGROUP)).mean(axis=1))


def score(kind: spc.Kind, runs: list[Floats], baseline: int) -> tuple[float, float]:
    """Returns the share of in-control points that signal, and of doublings that are caught soon."""
    false_signals = []
    caught = []
    for run_number, expected in enumerate(runs):
        # Each run doubles its rate at another place in a coil.
        doubled_subgroups = _CAUGHT_WITHIN + run_number % _SUBGROUPS_PER_COIL
        rates = expected.copy()
        rates[-doubled_subgroups:] *= 2
        counts = np.random.default_rng(run_number).poisson(rates).astype(float)
        counts = counts[-(baseline + _AFTER_BASELINE) :]
        series = spc.Series("count", counts, np.ones(len(counts)))
        chart = spc.draw(kind, series, spc.fit_limits(series[:baseline]))
        first_doubled = len(counts) - doubled_subgroups
        signals = chart.broken > 0
        false_signals += list(signals[baseline:first_doubled])
        high_signals = signals & (chart.points > chart.centre)
        caught.append(high_signals[first_doubled : first_doubled + _CAUGHT_WITHIN].any())
    return float(np.mean(false_signals)), float(np.mean(caught))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    runs = [expected_counts(seed, _MAX_BASELINE + _AFTER_BASELINE) for seed in seeds]
    for kind in (spc.Kind.DEFAULT, spc.Kind.LANEY_U, spc.Kind.U, spc.Kind.EWMA):
        baselines = (20, 50, 100, _MAX_BASELINE) if kind is spc.Kind.DEFAULT else (100,)
        for baseline in baselines:
            false_share, caught_share = score(kind, runs, baseline)
            print(
                f"{kind.value}, baseline {baseline}: "
                f"{200 * false_share:.2f} false in 200, {caught_share:.1%} caught"
            )


if __name__ == "__main__":
    main()
