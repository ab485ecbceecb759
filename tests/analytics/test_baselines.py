"""A period is judged against earlier history, and each product against its own."""

import numpy as np
import pytest

from inspector.analytics.measures import ChartQuery
from inspector.analytics.overview import overview_of
from inspector.analytics.selection import Filter, Selection
from inspector.analytics.spc import Series, usual_subgroups
from inspector.analytics.trend import freeze
from inspector.sessions.session import Sessions
from inspector.simulation.line import SimulatedLine
from tests.support import make_station
from tools.made_history import History

START = 1_800_000_000
COIL_S = 80  # A coil has four subgroups.


def write_history(folder, coils=100, **how):
    station = make_station(data_dir=folder)
    History(station, SimulatedLine(1, 512), 400, **how).write(2, coils // 2)


def overview(folder, from_coil=0, **wanted):
    period = Filter(since=START + COIL_S * from_coil, **wanted)
    selection = Selection(Sessions(folder), period, make_station(data_dir=folder))
    return overview_of(selection, ChartQuery(), folder)


@pytest.mark.parametrize(("first_bad", "from_coil"), [(75, 75), (50, 75), (75, 97), (50, 97)])
def test_a_period_that_is_bad_throughout_is_named(tmp_path, first_bad, from_coil):
    write_history(tmp_path, factor=lambda coil: 2.5 if coil >= first_bad else 1)
    found = overview(tmp_path, from_coil)
    assert found.drift.startswith("Defects per 100 m rose to")
    assert found.trend.basis(str).startswith("Judged against earlier history")
    assert found.trend.baseline.until < found.trend.times[0]


def test_a_usual_period_after_a_bad_one_is_steady(tmp_path):
    write_history(tmp_path, factor=lambda coil: 2.5 if 50 <= coil < 75 else 1)
    assert overview(tmp_path, 75).drift == "Defects per 100 m is steady."


def test_one_coil_is_judged_against_the_coils_before_it(tmp_path):
    write_history(tmp_path, factor=lambda coil: 4 if coil == 80 else 1)
    key = 1000 * (START + 80 * COIL_S)
    assert "rose to" in overview(tmp_path, coil_key=key).drift


def test_history_is_found_after_a_long_stop(tmp_path):
    write_history(tmp_path, 50, started_at=START - 60 * 86_400)
    for folder in tmp_path.glob("made-*"):
        folder.rename(folder.with_name(f"earlier-{folder.name}"))
    write_history(tmp_path, 10, factor=lambda _: 2.5)
    assert "rose to" in overview(tmp_path).drift


def test_with_no_history_it_says_so_and_finds_a_change_in_the_second_half(tmp_path):
    write_history(tmp_path, 26, factor=lambda coil: 2.5 if coil >= 14 else 1)
    found = overview(tmp_path)
    assert "rose to" in found.drift
    assert found.trend.basis(str).startswith("Judged against its own first 52 subgroups")


def test_a_rare_defect_stays_in_the_baseline():
    counts = np.zeros(1000)
    counts[::97] = 1
    assert usual_subgroups(Series("count", counts, np.ones(1000))).all()


def three_products(coil):
    return "Trial" if coil == 119 else ("Panel", "Tube")[coil // 5 % 2]


def usual_factor(coil):
    return 4 if three_products(coil) == "Tube" else 1


def test_products_with_different_rates_make_no_signal(tmp_path):
    write_history(tmp_path, 120, product=three_products, factor=usual_factor)
    assert overview(tmp_path, 90).drift == (
        "Defects per 100 m is steady for Tube, Panel. Too few subgroups to judge Trial."
    )


@pytest.mark.parametrize("from_coil", [0, 90])
def test_a_drift_is_named_whichever_product_ran_last(tmp_path, from_coil):
    def factor(coil):
        return 2.5 if coil >= 90 and three_products(coil) == "Panel" else usual_factor(coil)

    write_history(tmp_path, 120, product=three_products, factor=factor)
    found = overview(tmp_path, from_coil)
    assert found.drift.startswith("Panel: Defects per 100 m rose to")
    assert {trend.product for trend in found.trends} == {"Panel", "Tube", "Trial"}


def test_limits_frozen_for_a_product_hold_for_it_alone_under_all_products(tmp_path):
    write_history(tmp_path, 40, product=three_products)
    freeze(overview(tmp_path, product="Panel").trend, 0, 59, "Kim", tmp_path)
    assert b'"Panel|defects_per_100_m|False|None|None|1"' in (
        (tmp_path / "control-limits.json").read_bytes()
    )
    frozen = {trend.product: bool(trend.frozen) for trend in overview(tmp_path).trends}
    assert frozen == {"Panel": True, "Tube": False}
