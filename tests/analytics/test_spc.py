import json

import numpy as np
import pytest

from inspector.analytics import spc
from inspector.analytics.spc import Kind, Series
from tools.score_charts import expected_counts, score


@pytest.fixture(scope="module")
def book(real_data):
    if not (real_data.parent / "spc").is_dir():
        pytest.skip("the textbook tables are not beside the real images")
    return real_data.parent / "spc"


@pytest.fixture(scope="module")
def answers(book):
    return json.loads((book / "known_answers.json").read_text())


def table(book, name):
    rows = np.genfromtxt(book / f"{name}.txt", names=True, dtype=None, encoding="utf-8")
    return rows[rows["trial"]] if "trial" in rows.dtype.names else rows


def single(values):
    return Series("level", np.array(values, float), np.ones(len(values)))


def lines(chart):
    return [chart.centre[-1], chart.lower[-1], chart.upper[-1]]


def drawn(kind, series):
    return spc.draw(kind, series, spc.fit_limits(series))


def rings(book):
    samples = table(book, "pistonrings")["diameter"].reshape(-1, 5)
    return Series("level", samples.mean(axis=1), np.full(25, 5.0), samples)


def test_every_published_limit(book, answers):
    def counted(nature, name, column, without=(), unit=None):
        rows = np.delete(table(book, name), [sample - 1 for sample in without])
        sizes = rows["size"] / (unit or 1)
        return Series(nature, rows[column] / sizes, sizes)

    by_range, by_deviation = (drawn(kind, rings(book)) for kind in (Kind.XBAR_R, Kind.XBAR_S))
    ours = {
        "pistonrings_xbar_1to25": by_range,
        "pistonrings_R": by_range.companions[0],
        "pistonrings_S": by_deviation.companions[0],
        "orangejuice_p_trial": drawn(Kind.P, counted("share", "orangejuice", "D")),
        "orangejuice_p_without_15_23": drawn(
            Kind.P, counted("share", "orangejuice", "D", (15, 23))
        ),
        "orangejuice_np": drawn(Kind.NP, counted("share", "orangejuice", "D")),
        "orangejuice2_p": drawn(Kind.P, counted("share", "orangejuice2", "D")),
        "circuit_c_trial": drawn(Kind.C, counted("count", "circuit", "x")),
        "circuit_c_without_6_20": drawn(Kind.C, counted("count", "circuit", "x", (6, 20))),
        "pcmanufact_u": drawn(Kind.U, counted("count", "pcmanufact", "x")),
        "viscosity_individuals_trial": drawn(
            Kind.INDIVIDUALS, single(table(book, "viscosity")["viscosity"])
        ),
    }
    assert {name: pytest.approx(lines(chart), rel=2e-5) for name, chart in ours.items()} == answers[
        "qcc_center_lcl_ucl"
    ]
    assert (np.flatnonzero(ours["orangejuice_p_trial"].broken) + 1).tolist() == [15, 23]


def test_published_capability(book, answers):
    known, limits = answers["qcc_pistonrings_capability"], spc.fit_limits(rings(book))
    ours = spc.capability(limits.centre, limits.sigma_by_range, known["lsl"], known["usl"])
    assert limits.sigma_by_range == pytest.approx(known["sigma"])
    assert {name.lower(): round(value, 2) for name, value in ours.items()} == {
        k: known[k] for k in ("cp", "cpk", "cpm")
    }
    assert spc.capability(1.0, 1.0, None, 4.0) == {"Cpk": 1}


def test_published_individuals_ewma_and_cusum(answers):
    known = answers["nist_6.3.2.2_individuals"]
    chart = drawn(Kind.INDIVIDUALS, single(known["x"]))
    assert [*lines(chart), chart.companions[0].centre[0]] == pytest.approx(
        [known[k] for k in ("center", "lcl", "ucl", "mr_bar")], abs=1e-4
    )
    known = answers["nist_6.3.2.4_ewma"]
    chart = spc.ewma_chart(np.array(known["x"]), known["start"], known["s"], known["lam"])
    assert chart.points == pytest.approx(known["ewma"], abs=0.006)
    assert lines(chart)[1:] == pytest.approx([known["lcl"], known["ucl"]], abs=2e-4)
    known = answers["nist_6.3.2.3_cusum"]
    chart = spc.cusum_chart(np.array(known["x"]), known["target"], known["k"], known["h"])
    assert [*chart.points, *-chart.mirror] == pytest.approx(
        known["s_hi"] + known["s_lo"], abs=0.006
    )
    assert chart.broken.argmax() + 1 == known["first_signal_1based"]


@pytest.mark.parametrize(
    ("rule", "z"),
    [
        (1, [0, -3.1]),
        (2, [0.5] * 9),
        (3, [-1, -0.6, -0.2, 0.2, 0.6, 1]),
        (4, [0.5, -0.5] * 7),
        (5, [2.1, 0, 2.1]),
        (6, [-1.1, -1.1, 0, -1.1, -1.1]),
        (7, [0.1] * 15),
        (8, [1.5, -1.5] * 4),
    ],
)
def test_each_nelson_rule_fires_at_the_point_that_completes_it(rule, z):
    assert spc.nelson(np.array(z), [rule]).tolist() == [0] * (len(z) - 1) + [rule]
    assert not spc.nelson(np.array(z), []).any()


def test_laney_widens_limits_and_never_narrows_them():
    sizes = np.ones(40)
    for values, wider in ((np.tile([20.0, 60], 20), True), (np.tile([39.0, 41], 20), False)):
        plain, laney = (
            drawn(kind, Series("count", values, sizes)).upper[0] for kind in (Kind.U, Kind.LANEY_U)
        )
        assert laney == pytest.approx(40 + 3 * 40 / 1.128 if wider else plain)


@pytest.mark.parametrize("nature", ["count", "share", "amount", "level"])
def test_a_baseline_with_nothing_in_it_is_steady_in_every_chart(nature):
    series = Series(nature, np.zeros(30), np.ones(30), np.zeros((30, 5)))
    assert not any(drawn(kind, series).broken.any() for kind in spc.kinds_for(nature))


def test_the_default_chart_is_quiet_in_control_and_catches_a_doubling():
    runs = [expected_counts(seed, 214) for seed in range(500, 560)]
    false, caught = score(Kind.DEFAULT, runs, 100)
    assert (false <= 1 / 200, caught >= 0.9) == (True, True)
    assert score(Kind.U, runs, 100)[0] > 5 / 200
