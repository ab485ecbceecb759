"""Charts, causes, verdicts, cuts and shifts."""

from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.analytics.associations import find_associations
from inspector.analytics.cause_analysis import analyse_causes
from inspector.analytics.coil_sheet import sheet_of
from inspector.analytics.cuts import MARGIN_M, longest_rest
from inspector.analytics.measures import AREA, MIX, ChartQuery
from inspector.analytics.repeats import find_repeats
from inspector.analytics.selection import Filter, Selection
from inspector.analytics.shifts import shift_at, shifts_between
from inspector.analytics.spc import Kind
from inspector.analytics.subgroups import load_subgroups
from inspector.analytics.trend import freeze, trends_of
from inspector.config.quality import QualitySettings
from inspector.domain.coils import Coil
from inspector.sessions.history import coil_records
from inspector.sessions.notebook import Notebook
from inspector.sessions.replay import Replay
from inspector.sessions.session import Sessions
from inspector.simulation.line import SimulatedLine
from inspector.verdicts import judge
from tests.support import Line, frames, make_station
from tools.made_history import History


def history(folder, coils=40, seed=1, causes=(), quality=None, **how):
    station = make_station(data_dir=folder, quality=quality or {})
    History(station, SimulatedLine(seed, 512, causes=causes), 400, **how).write(2, coils // 2)
    return lambda **wanted: Selection(Sessions(folder), Filter(**wanted), station)


def trend_of(selection, question, place):
    (only,) = trends_of(selection, question, place)
    return only


def test_a_doubling_is_said_in_words_against_frozen_limits_and_takes_a_note(tmp_path):
    select = history(tmp_path, factor=lambda coil: 2 if coil >= 30 else 1)
    freeze(trend_of(select(), ChartQuery(), tmp_path), 0, 99, "Kim", tmp_path)
    trend = trend_of(select(since=1_800_000_000 + 80 * 26), ChartQuery(), tmp_path)
    (signal,) = trend.signals
    assert (trend.frozen.who, trend.is_signalling) == ("Kim", True)
    assert signal.text.startswith("Defects per 100 m rose to 6")
    assert signal.text.endswith("of coil C30.")
    Notebook(signal.session).note(signal.subject, "Kim", "New rolls")
    assert trend_of(select(), ChartQuery(), tmp_path).signals[0].note == "New rolls (Kim)"
    assert trend_of(select(type="pit"), ChartQuery(), tmp_path).frozen is None


def test_a_gap_does_not_look_like_an_improvement(tmp_path):
    select = history(tmp_path, unseen=lambda coil, metres: coil >= 30 and metres % 100 >= 40)
    for question in (
        ChartQuery(),
        ChartQuery(AREA),
        ChartQuery(MIX),
        ChartQuery(kind=Kind.LANEY_U),
        ChartQuery(by_coil=True),
    ):
        trend = trend_of(select(), question, tmp_path)
        values = trend.series.values
        assert values[len(values) * 3 // 4 :].mean() == pytest.approx(values.mean(), rel=0.15)
        assert len(trend.signals) <= (question.kind is Kind.LANEY_U)


def test_filters_and_sums_agree_with_the_defects_themselves(tmp_path):
    select = history(
        tmp_path, coils=8, quality={"shifts": {"A": "08:00", "B": "08:05"}, "time_zone": "UTC"}
    )
    sessions = Sessions(tmp_path)
    coil = coil_records(sessions)[5].coil.key
    for wanted, is_wanted in (
        ({}, lambda _: True),
        ({"type": "pit", "min_severity": 2}, lambda d: d.type == "pit" and d.severity > 1),
        ({"coil_key": coil}, lambda d: d.coil == coil),
        ({"shift": "A"}, lambda d: d.time < 1_800_000_300),
        ({"side": "bottom"}, lambda _: False),
        ({"since": 1_800_000_400}, lambda d: d.time >= 1_800_000_400),
    ):
        expected = sum(is_wanted(d) for session in sessions for d in session.defects.summaries())
        leads = analyse_causes(select(**wanted))
        assert load_subgroups(select(**wanted)).defect_counts().sum() == expected
        assert sum(count for _, count in leads.pareto) == leads.profile.sum() == expected


def test_a_parameter_has_means_and_capability(tmp_path):
    quality = {"products": {"default": {"specifications": {"tension": {"low": 20, "high": 60}}}}}
    trend = trend_of(
        history(tmp_path, 8, quality=quality)(), ChartQuery("tension", Kind.XBAR_R), tmp_path
    )
    assert trend.series.samples.shape == (32, 5)
    assert trend.series.values == pytest.approx(trend.series.samples.mean(axis=1))
    assert trend.capability["Cp"] >= trend.capability["Cpk"] > 0


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_planted_parameter_comes_first_and_an_in_control_run_names_nothing(tmp_path, seed):
    planted = analyse_causes(history(tmp_path / "a", seed=seed, causes=["casting_speed"])())
    assert planted.associations[0].startswith(
        "Linear was more common where casting speed was higher"
    )
    quiet = analyse_causes(history(tmp_path / "b", seed=seed, factor=lambda _: 4)())
    assert (quiet.associations, quiet.repeats, planted.repeats) == ([], [], [])


@pytest.mark.parametrize("seen", [1.0, 0.6])
def test_the_planted_roll_comes_first_even_with_marks_missed(seen):
    line, rng = SimulatedLine(4, 800, defect_rate=10, damaged_roll_mm=560), np.random.default_rng(0)
    boxes = [f.box for n in range(700) for f in line.flaws_starting_in(n) if rng.random() < seen]
    left, top, right, _ = np.array(boxes).T
    (repeat,) = find_repeats(
        [("top", top / 2000 + rng.normal(0, 0.001, len(top)), (left + right) / 4)]
    )
    assert repeat.describe({"Pinch": 400, "Work": 560, "Other": 590}).endswith(
        "That fits Work (560 mm)."
    )


GOOD = Coil("A", inspected_m=100, strip_mm2=1e8, defect_mm2=1e5, ended_at=1.0)
PRODUCTS = {"Exposed": {"grades": {"A": 0.05}, "min_coverage_percent": 90}}


@pytest.mark.parametrize(
    ("changes", "grade", "verdict"),
    [
        ({}, "A", "release"),
        ({"defect_mm2": 1e6}, "B", "release"),
        ({"defect_mm2": 2.1e6, "critical": 1}, "reject", "reject"),
        ({"critical": 1}, "A", "hold"),
        ({"gap_m": 3}, "A", "hold"),
        ({"inspected_m": 0, "gap_m": 9, "strip_mm2": 0}, "ungraded", "hold"),
        ({"partial": True}, "A", "hold"),
        ({"ended_at": None}, "A", "hold"),
        ({"products_m": {"exposed": 99, "next": 1}}, "reject", "reject"),
        ({"products_m": {"EXPOSED": 1}, "defect_mm2": 0, "gap_m": 3}, "A", "release"),
    ],
)
def test_verdicts(changes, grade, verdict):
    judged = judge(replace(GOOD, **changes), make_station(quality={"products": PRODUCTS}))
    assert (judged.grade, judged.verdict, bool(judged.reasons)) == (
        grade,
        verdict,
        verdict != "release",
    )


def test_a_customers_rule_rejects_is_cut_around_and_can_be_overridden(steel, tmp_path):
    rule = {"name": "Centre holes", "zone": "centre", "allowed": 1, "verdict": "reject"}
    quality = {
        "product_from": "customer",
        "products": {"ACME": {"rules": [rule], "min_piece_m": 1}},
    }
    line = Line(steel, tmp_path, quality=quality, alarms={"critical_types": []})
    line.feed(*frames(40, [(300, 256), (300, 5120)]), readings={"customer": "ACME"})
    line.stop()
    (record,) = coil_records(sessions := Sessions(tmp_path))
    assert (record.verdict, record.judgement.reasons) == (
        "reject",
        ("Centre holes: 2, with 1 allowed",),
    )
    assert np.ravel(sheet_of(record).pieces) == pytest.approx([0.64, 2.05, 3.07, 5.12], abs=0.01)
    replay = Replay(sessions[0])
    assert [replay.seek_run(m) or replay.poll().status.judgement.verdict for m in (2, 2.7, 5)] == [
        "release",
        "reject",
        "reject",
    ]
    Notebook(sessions[0]).override(record.coil.key, "release", "Kim", "Pilot holes")
    (record,) = coil_records(sessions)
    assert (record.verdict, record.judgement.verdict, record.override.who) == (
        "release",
        "reject",
        "Kim",
    )


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 10))), st.integers(1, 30))
def test_cuts_leave_every_good_stretch_that_is_long_enough_and_nothing_bad(spans, least_m):
    bad = [(start, start + length) for start, length in spans]
    halves = np.arange(0.25, 100, 0.5)
    good = np.all(
        [halves > -1, *((halves < a - MARGIN_M) | (halves > b + MARGIN_M) for a, b in bad)], axis=0
    )
    runs = np.flatnonzero(np.diff(good, prepend=False, append=False)).reshape(-1, 2) / 2
    assert longest_rest(100, bad, least_m) == [(a, b) for a, b in runs if b - a >= least_m]


@pytest.mark.parametrize(
    ("night", "hours"), [("2027-03-28 01:30", 7), ("2027-10-31 05:59", 9), ("2027-01-01 00:00", 8)]
)
def test_a_night_shift_goes_by_the_wall_clock(night, hours):
    settings = QualitySettings(time_zone="Europe/Berlin")
    at = datetime.fromisoformat(night).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()
    shift = shift_at(at, settings)
    assert (shift.name, (shift.end - shift.start) / 3600) == ("Night", hours)
    assert shift_at(shift.end, settings).name == "Early"
    assert all(
        a.end == b.start for a, b in pairwise(shifts_between(at - 10**6, at + 10**6, settings))
    )


def test_a_parameter_that_only_renames_marks_is_not_a_lead():
    rng = np.random.default_rng(0)
    wear, marks = rng.random(40), rng.poisson(20, 40)
    counts = {"roll_mark": marks * (wear > 0.5), "dent": marks * (wear <= 0.5)}
    found = [
        find_associations(counts, np.full(40, 400), {"wear": wear}, takes)
        for takes in ([], ["wear"])
    ]
    assert [len(associations) for associations in found] == [2, 0]


def test_a_shift_that_ends_within_a_subgroup_counts_only_its_own_defects(steel, tmp_path):
    line = Line(steel, tmp_path)
    line.feed(*frames(6, [(300, 100), (300, 900), (300, 1200)]), step_s=1)
    line.stop()
    halves = Filter(until=1_800_000_002), Filter(since=1_800_000_002)
    counts = [
        analyse_causes(Selection(Sessions(tmp_path), half, line.pipeline.station)).pareto
        for half in halves
    ]
    assert counts == [[("hole", 1)], [("hole", 2)]]


def test_no_signal_runs_across_the_centre_line(tmp_path):
    trend = trend_of(history(tmp_path)(), ChartQuery("tension", Kind.XBAR_R), tmp_path)
    above = trend.chart.points > trend.chart.centre
    assert len(trend.signals) > 5
    assert all(
        len(set(above[s.first : s.last + 1])) == 1 for s in trend.signals if "varies" not in s.text
    )
