"""How the tracker reads feeds that are coarse, late, garbled or silent."""

import pytest

from inspector.engine.tracking.motion.feed_timing import FeedTiming
from inspector.engine.tracking.motion.travel import StripKind, Travel, TravelState


def gauged(values_m, period_s=0.1):
    """Returns the travel, and whether the line counted as stopped after each value."""
    travel, timing, stopped = Travel(StripKind.REAL, 1.0, TravelState(), 0, 0), FeedTiming(), []
    for step, value_m in enumerate(values_m):
        travel.advance(step * period_s)
        timing.hear(travel.now_s)
        travel.read_gauge(value_m, timing)
        stopped.append(travel.plant.is_stopped)
    return travel, stopped


def test_a_gauge_gives_travel_through_a_reset_and_a_reversal():
    before = [500 + step / 10 for step in range(21)]
    after = [step / 10 for step in (*range(1, 31), *range(29, 19, -1))]
    travel, _ = gauged(before + after)
    assert travel.head_m == pytest.approx(2 + 3 - 1, abs=0.01)
    assert travel.m_per_s == pytest.approx(-1)


def test_a_coarse_gauge_does_not_flap_and_a_garbled_one_moves_no_strip():
    travel, stopped = gauged([100 + step // 30 + 90 * (step == 200) for step in range(300)])
    assert not any(stopped[30:])
    assert travel.head_m == pytest.approx(10, abs=0.1)


def test_a_lost_speed_is_never_taken_for_a_stop():
    travel = Travel(StripKind.REAL, 1.0, TravelState(), 0, 0)
    for second, speed in enumerate([3.0, 0.0]):
        travel.advance(second)
        travel.read_speed(speed, FeedTiming())
    travel.plant.lose_speed()
    travel.advance(2)
    assert (travel.plant.is_stopped, travel.m_per_s) == (False, 3)


def heard(times_s):
    timing = FeedTiming()
    for time_s in times_s:
        timing.hear(time_s)
    return timing


STEADY_S = [step / 10 for step in range(50)]


def test_a_pause_that_a_burst_makes_up_for_has_lost_nothing():
    assert heard([*STEADY_S, 8.0]).behind_s == pytest.approx(3)
    timing = heard([*STEADY_S, *[8.0] * 31, 8.1])
    assert (timing.behind_s, timing.missing_s) == (0, -float("inf"))


def test_a_pause_with_no_burst_may_be_a_delay_for_a_while_and_is_then_a_loss():
    after_s = [8 + step / 10 for step in range(200)]
    assert heard([*STEADY_S, *after_s[:50]]).behind_s == pytest.approx(3)
    timing = heard([*STEADY_S, *after_s])
    assert (timing.behind_s, timing.missing_s) == (0, 8.0)
