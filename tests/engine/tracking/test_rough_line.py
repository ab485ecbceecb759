"""The engine on a simulated plant that knows the truth. `run_rough_shifts` runs more seeds."""

from dataclasses import replace

import pytest

from inspector import verdicts
from inspector.engine.outputs.rejects import RejectQueue
from inspector.engine.recording.crash_note import CrashNoteWriter
from inspector.engine.tracking.coils.tracker import CoilTracker
from tools.rough_line.scenario import FIRST_WELDED_SEED, CameraPlan, Episode, FeedPlan, Scenario
from tools.rough_line.story import outcome_of, run_seed

GAUGE = FeedPlan(0.1, True, True, gauge_resets=False, id_on_change=False, speed_error=1.0)
SPEED = replace(GAUGE, has_gauge=False)
SCANS = ["area", "line"]


def camera(scan, name="top", downstream_m=0.0, encoder="forward_only"):
    return CameraPlan(name, name, scan, 0, downstream_m, 1.0, encoder, 0.005, has_noise=False)


def shift(scan, *episodes, feed=GAUGE, holes=(33.0,), **changes):
    """At 2 m/s, the first camera is at 10 m + 2 m/s × t. K101 runs from 20 to 50 m."""
    moves = tuple(e for e in episodes if e.kind in ("stop", "reverse"))
    scenario = Scenario(
        seed=0,
        m_per_s=2.0,
        cameras=(camera(scan),),
        feed=feed,
        marker_m=8.0,
        margin_m=0.5,
        clock_step_s=0.0,
        moves=moves,
        disturbances=tuple(e for e in episodes if e not in moves),
        coil_ends_m=(20.0, 50.0, 65.0, 120.0),
        holes=tuple(("top", place_m) for place_m in holes),
    )
    return outcome_of(replace(scenario, **changes))


def alarms(outcome):
    return {event.alarm.title for event in outcome.events}


def marks(outcome):
    return [(pulse.low_m, pulse.high_m) for pulse in outcome.shift.observed.pulses]


def assert_right(outcome, k101="hold"):
    assert outcome.complaints() == []
    assert (outcome.certified["K101"], outcome.certified["K102"]) == (k101, "release")


def assert_marked(outcome):
    assert_right(outcome)
    assert marks(outcome) == [pytest.approx((32.5, 33.55), abs=0.2)]
    (defect,) = outcome.defects[1]
    assert defect.position_m == pytest.approx(13.0, abs=0.2)
    assert "Rejects not marked" not in alarms(outcome)


# Each of these has a rare overlap of disturbances that the first 80 seeds do not have.
RARE_SEEDS = [
    531,
    6138,
    6187,
    6273,
    6353,
    6393,
    6935,
    7148,
    7935,
    7992,
    8698,
    9329,
    9601,
    10066,
    11652,
    20352,
    20563,
    30203,
    30910,
]
WELDED_SEEDS = [FIRST_WELDED_SEED + number for number in (*range(16), 110, 117, 10057, 10247)]


@pytest.mark.parametrize("seed", [*range(80), *RARE_SEEDS, *WELDED_SEEDS])
def test_a_random_rough_shift(seed):
    result = run_seed(seed)
    assert not result.complaints, result.story


def test_a_seed_replays_exactly():
    assert run_seed(18).story == run_seed(18).story


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("clock_step_s", [0.0, 0.0156])
def test_a_clean_coil_is_released_through_a_stop_and_a_reversal(scan, clock_step_s):
    moves = Episode("stop", 7, 11, 0.0), Episode("reverse", 14, 19, -1.0)
    outcome = shift(scan, *moves, holes=(), clock_step_s=clock_step_s, coil_ends_m=(15, 45, 55))
    assert_right(outcome, k101="release")
    assert alarms(outcome) == set()


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("period_s", [0.5, 1.0])
@pytest.mark.parametrize("has_gauge", [False, True])
def test_a_stop_holds_no_coil_on_a_slow_feed(scan, period_s, has_gauge):
    feed = replace(GAUGE, period_s=period_s, has_gauge=has_gauge)
    outcome = shift(scan, Episode("stop", 9.1, 15, 0.0), feed=feed, holes=())
    assert (outcome.certified["K101"], alarms(outcome)) == ("release", set())


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("feed", [GAUGE, SPEED], ids=["gauge", "speed"])
def test_a_reject_stays_with_its_hole_while_the_line_backs_up(scan, feed):
    outcome = shift(scan, Episode("reverse", 12, 18, -1.0), feed=feed, coil_ends_m=(20, 50, 60))
    assert_marked(outcome)


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("kind", ["feed_silent", "feed_drops", "kill", "restart"])
def test_a_reject_survives_an_outage_in_which_the_line_stops(scan, kind):
    episodes = Episode("stop", 12, 22, 0.0), Episode(kind, 12.2, 20)
    assert_marked(shift(scan, *episodes, coil_ends_m=(20, 50, 60)))


@pytest.mark.parametrize("kind", ["kill", "restart"])
def test_an_area_camera_knows_a_standing_strip_again_without_a_gauge(kind):
    episodes = Episode("stop", 12, 22, 0.0), Episode(kind, 15, 20)
    outcome = shift("area", *episodes, feed=SPEED, coil_ends_m=(20, 50, 60))
    assert_marked(outcome)
    assert [r.coil.gap_m for r in outcome.records.values() if r.coil.id == "K101"] == [0]


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("kind", ["stall", "kill", "output_fails"])
def test_a_hole_that_passes_the_marker_unmarked_is_named_and_gets_no_late_pulse(scan, kind):
    outcome = shift(scan, Episode(kind, 13.5, 17.5))
    assert_right(outcome)
    (detail,) = (e.alarm.detail for e in outcome.events if e.alarm.name == "rejects_lost")
    assert detail in {f"Coil K101 is not marked at {metre} m" for metre in (12.9, 13.0, 13.1)}
    assert marks(outcome) == []


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("factor", [1 / 60, 0.5, 2.0])
def test_a_wrongly_scaled_feed_is_doubted_and_the_pictures_place_the_reject(scan, factor):
    outcome = shift(scan, Episode("feed_scaled", 7, 17, factor), feed=SPEED)
    assert_marked(outcome)
    assert "Speed signal doubted" in alarms(outcome)


@pytest.mark.parametrize("kind", ["id_blip", "id_blank"])
@pytest.mark.parametrize("on_change", [False, True])
def test_a_blip_of_the_id_makes_no_new_coil(kind, on_change):
    feed = replace(GAUGE, id_on_change=on_change)
    outcome = shift("area", Episode(kind, 11, 12.2), feed=feed)
    assert_marked(outcome)
    assert [record.coil.id for record in outcome.records.values()][1:] == ["K101", "K102", "K103"]


def test_a_coil_that_has_no_id_is_kept_apart_and_held():
    outcome = shift("area", Episode("id_blank", 20, 27.5), holes=(57.0,))
    assert outcome.complaints() == []
    (unnamed,) = (record for record in outcome.records.values() if not record.coil.named)
    assert (unnamed.coil.length_m, unnamed.coil.critical) == (pytest.approx(15, abs=0.5), 1)
    assert "Coil id doubted" in alarms(outcome)


def test_a_start_in_mid_coil_with_ids_only_on_change_holds_that_coil_and_not_the_next():
    outcome = shift("area", feed=replace(GAUGE, id_on_change=True), holes=(14.0,))
    assert_right(outcome, k101="release")
    first = next(iter(outcome.records.values()))
    assert (first.coil.named, first.coil.critical, first.verdict) == (False, 1, "hold")


def test_every_part_of_a_repeated_id_is_held():
    outcome = shift("area", Episode("id_repeats", 21, 21), coil_ends_m=(20, 35, 55, 70, 85))
    assert outcome.complaints() == []
    assert [verdict for name, verdict in outcome.exported if name == "K101"] == ["hold", "hold"]


def test_a_rule_fires_once_for_a_camera_that_stands_downstream():
    cameras = camera("area"), camera("line", "bottom", downstream_m=5.0)
    outcome = shift("area", cameras=cameras, marker_m=12.0)
    holes = tuple(("bottom", place_m) for place_m in (30.0, 31.0, 32.0, 33.0))
    outcome = outcome_of(replace(outcome.shift.scenario, holes=holes))
    assert_right(outcome)
    raised = [event.alarm.title for event in outcome.events if event.alarm.name != "hole"]
    assert sorted(raised) == ["Large area", "Many holes"]


def test_a_hole_and_its_alarm_survive_a_kill_on_a_full_disk():
    outcome = shift("line", Episode("disk_fails", 9, 14), Episode("kill", 12.5, 13.5))
    assert_marked(outcome)
    assert "Hole" in alarms(outcome)


def _ignore_gaps(coil, station, judge=verdicts.judge, **options):
    return judge(replace(coil, gap_m=0.0), station, **options)


@pytest.mark.parametrize(
    ("target", "fault", "episodes", "rule"),
    [
        (
            "inspector.engine.booking.coil_judge.judge",
            _ignore_gaps,
            [("dark", 22, 23)],
            "bad coil released",
        ),
        (
            f"{RejectQueue.__module__}.RejectQueue._report",
            None,
            [("stall", 13, 17)],
            "reject missed",
        ),
        (
            f"{CrashNoteWriter.__module__}.CrashNoteWriter.write",
            None,
            [("disk_fails", 9, 14), ("kill", 12.5, 13.5)],
            "hole miscounted",
        ),
        (f"{CoilTracker.__module__}.CoilTracker.settle", None, [], "good coil held"),
    ],
)
def test_the_checks_find_a_fault_that_is_put_into_the_engine(
    monkeypatch, target, fault, episodes, rule
):
    monkeypatch.setattr(target, fault or (lambda *_: None))
    outcome = shift("line", *(Episode(*episode) for episode in episodes))
    assert rule in {complaint.rule for complaint in outcome.complaints()}
