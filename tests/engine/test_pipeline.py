import numpy as np
import pytest

from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.engine.checkpoint import Checkpoint
from inspector.link.messages import Activity, Request
from tests.support import HandClock, make_pipeline, strip

CLEAN = strip()
HOLED = strip(holes=[(300, 100)])


def titles(pipeline):
    return [alarm.title for alarm in pipeline.answer(Request()).status.alarms]


def test_a_hole_across_two_frames_is_one_defect_and_alarms_at_first_sight(steel):
    pipeline = make_pipeline(steel)
    first, second = np.split(strip(frames=2, holes=[(300, 256)]), 2)
    pipeline.step(Frame(0, first))
    assert titles(pipeline) == ["Hole"]
    pipeline.step(Frame(1, second))
    update = pipeline.answer(Request())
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
        (Frame(2, CLEAN), "Frames lost"),
        (Frame(1, None, "b.png: damaged"), "Frame unreadable"),
        (Frame(1, np.full_like(CLEAN, 4)), "No strip in view"),
        (Frame(1, CLEAN.astype(np.float32)), "Inspection failed"),
    ],
)
def test_what_was_not_inspected_is_a_gap_and_an_alarm(steel, frame, title):
    pipeline = make_pipeline(steel)
    pipeline.step(Frame(0, CLEAN))
    pipeline.step(frame)
    update = pipeline.answer(Request())
    assert titles(pipeline) == [title]
    assert update.status.coil.gap_m == pytest.approx(0.128)
    assert update.status.coil.coverage_percent < 70
    assert (update.slices[1].picture, update.slices[1].note) == (None, title)


def test_a_coil_that_was_never_seen_has_no_grade(steel):
    pipeline = make_pipeline(steel)
    pipeline.step(Frame(0, np.zeros_like(CLEAN)))
    status = pipeline.answer(Request()).status
    assert (status.activity, status.grade) == (Activity.BLIND, "ungraded")


def test_a_gap_over_a_coil_change_is_shared_between_the_coils(steel):
    pipeline = make_pipeline(steel)
    pipeline.step(Frame(0, CLEAN, coil="A"))
    pipeline.step(Frame(11, CLEAN, coil="B", coil_position_m=0.384))
    stretches = [piece.stretch for piece in pipeline.answer(Request()).slices]
    assert [s.coil for s in stretches] == ["A", "A", "B", "B"]
    assert [s.position_m for s in stretches] == pytest.approx([0, 0.128, 0, 0.384])
    assert stretches[-1].run_m == pytest.approx(11 * 0.128)


def test_rates_and_trend_are_measured(steel):
    pipeline = make_pipeline(steel, clock := HandClock())
    for number in range(41):
        clock.now = number / 8
        pipeline.step(Frame(number, HOLED if number == 12 else CLEAN))
        pipeline.tick()
    update = pipeline.answer(Request())
    assert (update.status.frames_per_s, update.status.speed_m_per_min) == pytest.approx((8, 61.44))
    assert [point.area_percent > 0 for point in update.trend] == [False, True, False, False, False]


def test_a_restart_keeps_the_alarm_and_the_coil_and_books_the_gap(steel, tmp_path):
    crashed = make_pipeline(steel)
    crashed.step(Frame(0, HOLED, coil="A"))
    crashed.checkpoint(running=True).save(tmp_path)
    pipeline = make_pipeline(steel, before=Checkpoint.load(tmp_path))
    pipeline.step(Frame(11, CLEAN, coil="A"))
    coil = pipeline.answer(Request()).status.coil
    assert sorted(titles(pipeline)) == ["Engine restarted", "Hole"]
    assert (coil.inspected_m, coil.gap_m, coil.critical) == pytest.approx((0.256, 1.28, 1))


def test_a_damaged_checkpoint_is_set_aside(tmp_path):
    (tmp_path / "engine-state.json").write_text('{"alarms": [')
    assert Checkpoint.load(tmp_path) is None
    assert (tmp_path / "engine-state.damaged").is_file()


@pytest.mark.parametrize(("steady", "expected"), [(25, ["Strip torn or ended"]), (3, [])])
def test_a_steady_strip_that_loses_an_edge_alarms(steel, steady, expected):
    pipeline = make_pipeline(steel)
    torn = CLEAN.copy()
    torn[:, :300] = 7
    for number, image in enumerate([*[CLEAN] * steady, torn]):
        pipeline.step(Frame(number, image))
    assert titles(pipeline) == expected


def test_a_new_window_is_told_of_the_newest_hole_last(steel):
    pipeline = make_pipeline(steel)
    for number in range(3):
        pipeline.step(Frame(number, HOLED))
    assert [close_up.defect.id for close_up in pipeline.answer(Request()).close_ups] == [1, 2, 3]
