"""Strip that may not have been seen, or may belong to another coil, is never released."""

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from inspector.domain.frames import Frame
from inspector.link.commands import AcceptView
from inspector.sessions.records import ReadingsSample
from tests.support import HandClock, frames, make_pipeline, make_station, order, titles

CLEAN = frames(70)


def camera(**settings):
    return {"source": {"kind": "pylon", "transport": "gige"}, **settings}


def reject(**settings):
    return {"kind": "serial", "port": "loop://", "pin": "rts", "signal": "reject", **settings}


def run(pipeline, images, first=0, **readings):
    for number, image in enumerate(images, first):
        pipeline.clock.now += 0.128
        if readings:
            pipeline.line.put(readings, "plc", 5)
        pipeline.step(Frame(number, image))
        pipeline.tick()


def test_an_area_camera_that_sends_only_damaged_frames_is_blind(demo):
    pipeline = make_pipeline(demo, cameras=[camera(scan="area")])
    run(pipeline, [*CLEAN[:3], *[None] * 200])
    status = pipeline.status()
    assert (status.activity.name, "Frame unreadable" in titles(pipeline)) == ("BLIND", True)
    assert status.coil.length_m == pytest.approx(203 * 0.128, abs=1)
    assert status.judgement.verdict == "hold"


@pytest.mark.parametrize(
    ("m_per_min", "verdict"), [(60, "release"), (64, "release"), (120, "hold"), (30, "hold")]
)
def test_a_line_scan_camera_is_compared_with_the_measured_travel(demo, m_per_min, verdict):
    pipeline = make_pipeline(demo, cameras=[camera()])
    run(pipeline, CLEAN[:40], line_speed=float(m_per_min))
    assert pipeline.status().judgement.verdict == verdict
    assert titles(pipeline) == ["Speed signal doubted"] * (verdict == "hold")


def test_lengths_follow_the_gauge_where_the_cameras_scale_is_a_little_off(demo):
    pipeline = make_pipeline(demo, cameras=[camera()])
    for number, image in enumerate(CLEAN):
        run(pipeline, [image], first=number, line_position=number * 0.128 * 1.05)
    coil = pipeline.status().coil
    assert (coil.length_m, titles(pipeline)) == (pytest.approx(70 * 0.128 * 1.05, abs=0.1), [])


@pytest.mark.parametrize(("allowed", "verdict"), [(None, "hold"), (98, "release"), (99, "hold")])
def test_any_gap_holds_a_coil_unless_the_mill_allows_it(demo, allowed, verdict):
    products = {"default": {"min_coverage_percent": allowed}} if allowed else {}
    pipeline = make_pipeline(demo, quality={"products": products})
    run(pipeline, [*CLEAN[:30], None, *CLEAN[31:]])
    assert pipeline.status().judgement.verdict == verdict


def test_a_band_that_no_camera_sees_holds_the_coil(demo):
    played = {"kind": "folder", "path": "."}
    cameras = [camera(name="a", source=played), camera(name="b", source=played)]
    cameras[1]["offset_mm"] = {"across": 600}
    pipeline = make_pipeline(demo, cameras=cameras)
    for number, image in enumerate(CLEAN[:6]):
        pipeline.step(Frame(number, image[:, :320].copy(), camera=0))
        pipeline.step(Frame(number, image[:, 320:].copy(), camera=1))
    assert pipeline.status().judgement.reasons == ("Cameras do not meet",)


def test_a_tear_holds_the_coil_and_is_marked(demo):
    outputs = [reject(alarms=["torn"], distance_m=5, margin_m=0)]
    pipeline = make_pipeline(demo, cameras=[camera()], outputs=outputs)
    torn = CLEAN[24].copy()
    torn[:, 420:] = torn[:, -1:]
    run(pipeline, [*CLEAN[:24], torn])
    assert "Strip torn or ended" in pipeline.status().judgement.reasons
    (pending,) = pipeline.drain()[1].pending_rejects
    assert (pending.position_m, pending.end_m - pending.start_m) == pytest.approx((3.072, 0.128))


def test_a_reject_output_for_a_fault_with_no_place_is_refused():
    with pytest.raises(ValidationError, match="'feed_lost' is not about a place"):
        make_station(outputs=[reject(alarms=["feed_lost"])])


def dimmed(images):
    return [(image * 0.3).astype(np.uint8) for image in images]


@pytest.mark.parametrize(
    ("spoil", "title"),
    [
        (lambda images: [cv2.GaussianBlur(i, (0, 0), 6) for i in images], "Picture out of focus"),
        (dimmed, "Lighting failed"),
        (lambda images: images[:2] * 10, "Picture frozen"),
    ],
)
def test_a_camera_that_stops_seeing_is_a_gap_and_an_alarm(demo, spoil, title):
    pipeline = make_pipeline(demo, cameras=[camera()])
    run(pipeline, [*CLEAN[:40], *spoil(CLEAN[40:60])])
    status = pipeline.status()
    assert (titles(pipeline), status.judgement.verdict) == ([title], "hold")
    assert status.coil.gap_m > 1.3


def test_a_hole_in_a_badly_lit_picture_still_alarms_once(steel):
    pipeline = make_pipeline(steel, cameras=[camera()])
    images = frames(50, [(450, 45 * 256)])
    for image in images[40:]:
        image[:, 150:260] = 255
    run(pipeline, images)
    assert sorted(titles(pipeline)) == ["Hole", "Lighting failed"]
    assert pipeline.status().coil.critical == 1


def test_a_dim_lamp_stays_a_fault_over_a_restart_until_the_view_is_accepted(demo):
    first = make_pipeline(demo, cameras=[camera()])
    run(first, CLEAN[:40])
    saved = first.drain()[1]
    clock = HandClock(first.clock.now + 1)
    before = saved.resumed(first.station, clock.time(), trial=False)
    second = make_pipeline(demo, clock, before, cameras=[camera()])
    run(second, dimmed(CLEAN[40:60]), first=40)
    assert ("Lighting failed" in titles(second), second.status().activity.name) == (True, "BLIND")
    assert not order(second, AcceptView()).refusals
    run(second, dimmed(CLEAN[60:]), first=60)
    assert second.status().activity.name == "INSPECTING"


@pytest.mark.parametrize(("share", "expected"), [(1.0, []), (1.1, ["Strip width wrong"])])
def test_the_width_is_compared_with_the_plants(demo, share, expected):
    pipeline = make_pipeline(demo, cameras=[camera()])
    width_mm = np.count_nonzero(CLEAN[0][128] > 30) / 2
    run(pipeline, CLEAN[:20], strip_width=share * width_mm)
    assert titles(pipeline) == expected


def test_a_cameras_health_is_recorded_for_the_charts(demo):
    pipeline = make_pipeline(demo)
    run(pipeline, CLEAN[:2])
    (sample,) = (record for record in pipeline.drain()[0] if isinstance(record, ReadingsSample))
    assert sample.values["camera top brightness"] == pytest.approx(np.median(CLEAN[0]), rel=0.1)
    assert {"camera top sharpness", "camera top texture"} < sample.values.keys()
