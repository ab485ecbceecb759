import numpy as np
import pytest

from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.link.messages import Activity, Request
from tests.support import HandClock, frames, make_pipeline, strip, titles

CLEAN, NEXT = frames(2)
HOLED = strip(holes=[(300, 100)])


def test_a_hole_across_two_frames_is_one_defect_and_alarms_at_first_sight(steel):
    pipeline = make_pipeline(steel)
    first, second = np.split(strip(frames=2, holes=[(300, 256)]), 2)
    pipeline.step(Frame(0, first))
    assert titles(pipeline) == ["Hole"]
    pipeline.step(Frame(1, second))
    update = pipeline.update(Request())
    (defect,) = (close_up.defect for close_up in update.close_ups)
    assert (
        update.status.alarms[0].count,
        update.status.coil.defects,
        update.status.coil.critical,
    ) == (1, 1, 1)
    assert defect.position_m == pytest.approx(0.118, abs=0.003)
    assert defect.across_mm == pytest.approx((300 - (first[-1] > 30).argmax()) / 2, abs=3)
    assert (defect.length_mm, defect.width_mm) == pytest.approx((20.5, 20.5), abs=3)
    assert defect.area_mm2 == pytest.approx(np.pi * 100, rel=0.2)


def test_only_critical_types_alarm_and_they_must_exist(steel):
    pipeline = make_pipeline(steel, alarms={"critical_types": ["dent"]})
    pipeline.step(Frame(0, HOLED))
    assert titles(pipeline) == []
    with pytest.raises(InspectorError, match=r"critical_types: .* no type 'hoel'; choose from"):
        make_pipeline(steel, alarms={"critical_types": ["hoel"]})


@pytest.mark.parametrize(
    ("frame", "title"),
    [
        (Frame(2, NEXT), "Frames lost"),
        (Frame(1, None, "b.png: damaged"), "Frame unreadable"),
        (Frame(1, np.full_like(CLEAN, 4)), "No strip in view"),
        (Frame(1, CLEAN[:, :600].astype(np.float32)), "Inspection failed"),
        (Frame(1, CLEAN), "Picture frozen"),
        (Frame(1, np.maximum(NEXT, 252 * (NEXT > 30)).astype(np.uint8)), "Picture saturated"),
    ],
)
def test_what_was_not_inspected_is_a_gap_and_an_alarm(steel, frame, title):
    pipeline = make_pipeline(steel)
    pipeline.step(Frame(0, CLEAN))
    pipeline.step(frame)
    update = pipeline.update(Request())
    assert titles(pipeline) == [title]
    assert update.status.coil.gap_m == pytest.approx(0.128)
    assert update.status.coil.coverage_percent < 70
    assert (update.slices[1].preview, update.slices[1].note) == (None, title)


def test_a_coil_that_was_never_seen_has_no_grade(steel):
    pipeline = make_pipeline(steel)
    pipeline.step(Frame(0, np.zeros_like(CLEAN)))
    status = pipeline.update(Request()).status
    assert (status.activity, status.judgement.grade) == (Activity.BLIND, "ungraded")


def test_a_gap_over_a_coil_change_is_shared_between_the_coils(steel):
    pipeline = make_pipeline(steel)
    pipeline.step(Frame(0, CLEAN, coil_id="A"))
    pipeline.step(Frame(11, NEXT, coil_id="B", coil_position_m=0.384))
    stretches = [piece.stretch for piece in pipeline.update(Request()).slices]
    assert [s.coil_id for s in stretches] == ["A", "A", "B", "B"]
    assert [s.position_m for s in stretches] == pytest.approx([0, 0.128, 0, 0.384])
    assert stretches[-1].run_m == pytest.approx(11 * 0.128)


def test_rates_and_trend_are_measured(steel):
    pipeline = make_pipeline(steel, clock := HandClock())
    for number, image in enumerate(frames(41, [(300, 12 * 256 + 100)])):
        clock.now = number / 8
        pipeline.step(Frame(number, image))
        pipeline.tick()
    update = pipeline.update(Request())
    assert (update.status.frames_per_s, update.status.speed_m_per_min) == pytest.approx((8, 61.44))
    assert [point.area_percent > 0 for point in update.trend] == [False, True, False, False, False]


@pytest.mark.parametrize(("steady", "expected"), [(25, ["Strip torn or ended"]), (3, [])])
def test_a_steady_strip_that_loses_an_edge_alarms(steel, steady, expected):
    pipeline = make_pipeline(steel)
    torn = CLEAN.copy()
    torn[:, :300] = 7
    for number, image in enumerate([*frames(steady), torn]):
        pipeline.step(Frame(number, image))
    assert titles(pipeline) == expected


def test_a_new_window_is_told_of_the_newest_hole_last(steel):
    pipeline = make_pipeline(steel)
    for number, image in enumerate(frames(3, [(300, 100), (300, 356), (300, 612)])):
        pipeline.step(Frame(number, image))
    assert [close_up.defect.id for close_up in pipeline.update(Request()).close_ups] == [1, 2, 3]
