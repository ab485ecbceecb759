"""Scores control charts on the simulated line's true defect counts.

python tools/score_charts.py [--runs 200] [--seed 1000]
"""

import argparse

import numpy as np

from inspector.analytics import spc
from inspector.domain.pixels import Floats
from inspector.simulation.line import SimulatedLine

_SUBGROUP_M, _STEPS = 100, 4
_WATCHED = 100
_SOON = 10


def expected_counts(seed: int, subgroups: int) -> Floats:
    line = SimulatedLine(seed, 512)
    places_m = (np.arange(subgroups * _STEPS) + 0.5) * _SUBGROUP_M / _STEPS
    rates = [line.flaws_per_100_m(int(metres / line.frame_m)).sum() for metres in places_m]
    return np.asarray(np.reshape(rates, (-1, _STEPS)).mean(axis=1))


def score(kind: spc.Kind, runs: list[Floats], baseline: int) -> tuple[float, float]:
    """The share of in-control points that signal, and of doublings that are signalled soon."""
    false, caught = [], []
    for number, expected in enumerate(runs):
        rng = np.random.default_rng(number)
        # Each run doubles at another place in its coil.
        watched = np.arange(len(expected)) < len(expected) - _SOON - number % 4
        counts = rng.poisson(expected * np.where(watched, 1, 2)).astype(float)
        series = spc.Series("count", counts, np.ones(len(counts)))[
            -baseline - _WATCHED - _SOON - 4 :
        ]
        chart = spc.draw(kind, series, spc.fit_limits(series[:baseline]))
        change = int(watched[-len(series.values) :].sum())
        false += list(chart.broken[baseline:change] > 0)
        caught.append(
            ((chart.broken > 0) & (chart.points > chart.centre))[change : change + _SOON].any()
        )
    return float(np.mean(false)), float(np.mean(caught))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    runs = [
        expected_counts(options.seed + n, 200 + _WATCHED + _SOON + 4) for n in range(options.runs)
    ]
    for kind in (spc.Kind.DEFAULT, spc.Kind.LANEY_U, spc.Kind.U, spc.Kind.EWMA):
        for baseline in (20, 50, 100, 200) if kind is spc.Kind.DEFAULT else (100,):
            false, caught = score(kind, runs, baseline)
            print(
                f"{kind.value}, baseline {baseline}: "
                f"{200 * false:.2f} false in 200, {caught:.1%} caught"
            )


if __name__ == "__main__":
    main()
