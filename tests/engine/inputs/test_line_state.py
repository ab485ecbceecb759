"""Motion, readings, and where frames fall on the coil."""

import cv2
import numpy as np
import pytest

from inspector.domain.frames import Frame
from inspector.link.commands import Enter
from inspector.link.messages import Activity, Request
from inspector.sessions.records import CoilResult
from tests.support import HandClock, frames, make_pipeline, order, strip, titles

FEED = {"feeds": [{"kind": "serial", "port": "x"}]}
PYLON = {"kind": "pylon", "transport": "gige"}


def send(pipeline, **values):
    pipeline.line.put(values, "x", 5)


def in_force(pipeline, ago_s=0):
    at_s = pipeline.clock.now - ago_s
    return pipeline.line.in_force(at_s, pipeline.line.travel_m())


def test_a_frame_gets_what_was_in_force_when_it_was_taken_and_nothing_stale(demo):
    pipeline = make_pipeline(demo, clock := HandClock(), **FEED)
    for clock.now, tension in ((1, "30"), (2, "40"), (3, "nan"), (4, "50")):
        send(pipeline, Tension=tension)
    clock.now = 10
    pipeline.tick()
    assert [in_force(pipeline, ago).get("tension") for ago in (9.5, 8.5, 7.5, 6.5, 5.5, 0)] == [
        None,
        30,
        40,
        None,
        50,
        None,
    ]


def test_an_upstream_value_meets_its_own_steel_across_a_stop(demo):
    pipeline = make_pipeline(
        demo, clock := HandClock(), parameters={"tension": {"upstream_m": 10}}, **FEED
    )
    seen = {}
    for clock.now in range(130):
        send(
            pipeline,
            line_speed=0.0 if 7 <= clock.now < 107 else 60.0,
            tension=30.0 if clock.now < 5 else 50.0,
        )
        seen[round(pipeline.line.travel_m())] = in_force(pipeline).get("tension")
    assert [seen[metre] for metre in (9, 10, 14, 15, 20)] == [None, 30, 30, 50, 50]


def test_entries_by_hand_stand_in_for_the_feed_and_are_checked(demo):
    pipeline = make_pipeline(demo, **FEED)
    send(pipeline, tension=30.0, coil_id="A")
    pipeline.step(Frame(0, frames(3)[0]))
    assert not order(
        pipeline, Enter("tension", "45,5"), Enter("steel_grade", "dc04"), Enter("coil_id", "B")
    ).refusals
    send(pipeline, tension=31.0, coil_id="A")
    pipeline.step(Frame(1, frames(3)[1]))
    assert (in_force(pipeline)["tension"], in_force(pipeline)["steel_grade"]) == (45.5, "DC04")
    assert (pipeline.status().coil.id, pipeline.status().coil.length_m) == ("B", 0.128)
    wrong = (
        Enter("tension", "high"),
        Enter("steel_grade", "X"),
        Enter("line_speed", "0"),
        Enter("coil_id", " "),
    )
    assert len(order(pipeline, *wrong, Enter("tension", "")).refusals) == 4
    assert in_force(pipeline)["tension"] == 31


def test_a_free_running_camera_inspects_a_stopped_strip_once_but_a_stuck_speed_hides_no_hole(steel):
    pipeline = make_pipeline(steel, clock := HandClock(), cameras=[{"source": PYLON}], **FEED)
    send(pipeline, line_speed=0.0)
    still, rng = strip().astype(int), np.random.default_rng(0)
    for number in range(8):
        clock.now += 0.2
        pipeline.step(
            Frame(
                number, np.clip(still + rng.integers(-3, 4, still.shape), 0, 255).astype(np.uint8)
            )
        )
    status = pipeline.status()
    assert (status.activity, status.coil.length_m, status.alarms) == (Activity.STOPPED, 0.128, ())
    pipeline.step(Frame(8, strip(holes=[(300, 100)])))
    assert titles(pipeline) == ["Hole"]


def test_a_lost_cameras_gap_is_the_strip_that_passed_and_spans_a_coil_change(steel):
    pipeline = make_pipeline(steel, clock := HandClock(), cameras=[{"source": PYLON}], **FEED)
    first, second = frames(2)
    send(pipeline, line_speed=120.0, coil_id="A")
    pipeline.step(Frame(1, first, resumed=True))
    for tick in range(1, 41):
        clock.now = tick / 10
        send(pipeline, line_speed=120.0, coil_id="A" if tick < 30 else "B")
        pipeline.camera_lost(0, "unplugged")
        pipeline.tick()
    pipeline.step(Frame(2, second, resumed=True))
    pipeline.finish()
    gaps_m = [r.coil.gap_m for r in pipeline.drain()[0] if isinstance(r, CoilResult)]
    assert sum(gaps_m) == pytest.approx(8 - 0.128, abs=0.064)
    assert gaps_m[0] == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize(("rows_a_frame", "covered"), [(40, True), (300, True), (600, False)])
def test_an_area_camera_inspects_each_row_once_or_books_a_gap(steel, rows_a_frame, covered):
    cameras = [{"source": {"kind": "usb"}}]
    pipeline = make_pipeline(steel, clock := HandClock(), cameras=cameras)
    whole = strip(12, holes=[(300, 1500)])
    for number, top in enumerate(range(0, 2500, rows_a_frame)):
        clock.now = top / 2000
        pipeline.step(Frame(number, whole[top : top + 480]))
    pipeline.finish()
    update = pipeline.update(Request())
    (hole,) = (close_up.defect for close_up in update.close_ups)
    assert hole.length_mm == pytest.approx(20, abs=3)
    assert hole.position_m == pytest.approx(0.74, abs=0.004)
    assert update.status.coil.gap_m == pytest.approx(0 if covered else 4 * 0.06)
    assert ("Frames lost" in titles(pipeline)) != covered


def camera(name, across=0, along=0, side="top"):
    return {
        "name": name,
        "side": side,
        "source": {"kind": "folder", "path": "."},
        "offset_mm": {"across": across, "along": along},
    }


@pytest.mark.parametrize("x", [330, 385, 400, 415, 470])
@pytest.mark.parametrize("lag", [0, 2])
def test_a_hole_in_or_near_the_overlap_is_one_defect_in_the_right_place(steel, x, lag):
    images = frames(3, [(x, 256)], columns=800)
    alone = make_pipeline(steel)
    pair = make_pipeline(steel, cameras=[camera("left"), camera("right", across=175)])
    for number in range(3 + lag):
        if number < 3:
            alone.step(Frame(number, images[number]))
            pair.step(Frame(number, images[number][:, :450], camera=0))
        if number >= lag:
            pair.step(Frame(number - lag, images[number - lag][:, 350:], camera=1))
    one, two = (pipeline.update(Request()) for pipeline in (alone, pair))
    (whole,), (joined,) = (
        [close_up.defect for close_up in update.close_ups] for update in (one, two)
    )
    assert (two.status.coil.defects, two.status.coil.critical, two.status.alarms[0].count) == (
        1,
        1,
        1,
    )
    assert (joined.across_mm, joined.width_mm) == pytest.approx(
        (whole.across_mm, whole.width_mm), abs=2
    )
    assert joined.area_mm2 == pytest.approx(whole.area_mm2, rel=0.12)
    assert two.status.coil.length_m == pytest.approx(one.status.coil.length_m)


def test_both_sides_share_one_axis_and_a_blind_side_lowers_the_coverage(steel):
    pipeline = make_pipeline(
        steel, cameras=[camera("top"), camera("under", along=256, side="bottom")]
    )
    images = frames(6, [(300, 3 * 256 + 100)])
    for number in range(4):  # The first camera is two frames further along the strip.
        pipeline.step(Frame(number, images[number + 2], camera=0))
        pipeline.step(Frame(number, images[number] if number else images[0] * 0, camera=1))
    pipeline.finish()
    update = pipeline.update(Request())
    assert {c.defect.side: round(c.defect.position_m, 2) for c in update.close_ups} == {
        "top": 0.42,
        "bottom": 0.42,
    }
    assert (update.status.coil.length_m, update.status.coil.coverage_percent) == pytest.approx(
        (0.768, 700 / 12)
    )


def test_a_camera_beside_a_narrow_strip_is_no_fault_but_a_band_that_none_sees_is(steel):
    pipeline = make_pipeline(steel, cameras=[camera("left"), camera("right", across=300)])
    pipeline.step(Frame(0, strip(), camera=0))
    pipeline.step(Frame(0, np.full((256, 640), 5, np.uint8), camera=1))
    assert (titles(pipeline), pipeline.status().coil.gap_m) == ([], 0)
    apart = make_pipeline(steel, cameras=[camera("left"), camera("right", across=330)])
    apart.step(Frame(0, strip(), camera=0))
    assert titles(apart) == ["Cameras do not meet"]


@pytest.mark.parametrize("m_per_min", [0.0, -9.0, 0.15, 4.5, 18.0])
def test_an_area_camera_measures_the_strip_itself_and_doubts_a_wrong_speed(steel, m_per_min):
    cameras = [{"source": {"kind": "usb"}}]
    pipeline = make_pipeline(steel, clock := HandClock(), cameras=cameras, **FEED)
    whole = strip(22, holes=[(300, 3000)])
    for number in range(80):  # The true speed is 9 m/min.
        clock.now = number / 5
        send(pipeline, line_speed=m_per_min)
        pipeline.step(Frame(number, whole[60 * number :][:480]))
    pipeline.finish()
    status = pipeline.status()
    assert sorted(titles(pipeline)) == ["Hole", "Speed signal doubted"]
    assert status.coil.inspected_m == pytest.approx((79 * 60 + 480) / 2000, abs=0.01)
    assert (status.coil.critical, status.coil.gap_m) == (1, 0)
    assert "Speed signal doubted" in status.judgement.reasons


def area_line(model):
    cameras = [{"source": {"kind": "usb"}}]
    return make_pipeline(model, HandClock(), cameras=cameras, **FEED)


@pytest.mark.parametrize("signal", ["line_speed", "line_position"])
@pytest.mark.parametrize("lost", [5, 6, 8])
def test_a_dropout_is_a_gap_even_on_strip_that_repeats_itself(demo, signal, lost):
    """The strip repeats every 512 rows, and moves 100 rows from one picture to the next."""
    pipeline, random = area_line(demo), np.random.default_rng(0)
    whole = np.vstack([strip(2)] * 20)
    for number in range(80):
        pipeline.clock.now = number / 20
        send(pipeline, **{signal: 60.0 if signal == "line_speed" else number / 20})
        if not 30 <= number < 30 + lost:
            noise = random.integers(0, 8, (480, 640), np.uint8)
            pipeline.step(Frame(number, whole[100 * number :][:480] + noise))
        pipeline.tick()
    pipeline.finish()
    coil = pipeline.status().coil
    assert coil.gap_m > 0
    assert coil.length_m == pytest.approx((79 * 100 + 480) / 2000, abs=0.05)


@pytest.mark.parametrize("share", [0.5, 0.68])
def test_pictures_that_never_overlap_are_not_released_on_a_speed_that_reads_low(demo, share):
    pipeline, random = area_line(demo), np.random.default_rng(0)
    for number in range(30):  # The true step is 660 rows.
        pipeline.clock.now = number / 5
        send(pipeline, line_speed=share * 660 * 5 * 60 / 2000)
        grain = cv2.GaussianBlur(random.normal(120, 30, (480, 640)), (0, 0), 1)
        pipeline.step(Frame(number, grain.astype(np.uint8)))
        pipeline.tick()
    assert pipeline.status().judgement.verdict == "hold"
