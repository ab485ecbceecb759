"""Strip that may not have been seen, or may belong to another coil, is never released."""

import pytest
from pydantic import ValidationError

from inspector.domain.frames import Frame
from tests.support import frames, make_pipeline, make_station, titles

CLEAN = frames(6)
(HOLE,) = frames(1, [(320, 128)])
CRITICAL = {"critical_types": ["hole"]}


def camera(**settings):
    return {"source": {"kind": "pylon", "transport": "gige"}, **settings}


def reject(**settings):
    return {"kind": "serial", "port": "loop://", "pin": "rts", "signal": "reject", **settings}


def run(pipeline, images, first=0, step_s=0.128):
    for number, image in enumerate(images, first):
        pipeline._clock.now += step_s
        pipeline.step(Frame(number, image))
        pipeline.tick()


def test_an_area_camera_that_sends_only_damaged_frames_is_blind(demo):
    pipeline = make_pipeline(demo, cameras=[camera(scan="area")])
    run(pipeline, [*CLEAN[:3], *[None] * 200])
    status = pipeline.status()
    assert (status.activity.name, titles(pipeline)) == ("BLIND", ["Frame unreadable"])
    assert status.coil.length_m == pytest.approx(pipeline.line.travel_m(), abs=0.3)
    assert status.judgement.verdict == "hold"


@pytest.mark.parametrize(("m_per_min", "verdict"), [(7.5, "release"), (8, "release"), (15, "hold")])
def test_a_line_scan_camera_is_held_to_the_measured_travel(demo, m_per_min, verdict):
    pipeline = make_pipeline(demo, cameras=[camera()])
    pipeline.line.put({"line_speed": m_per_min}, "plc", 999)
    run(pipeline, (CLEAN * 6)[:32], step_s=1.024)  # Which is 7.5 m/min.
    status = pipeline.status()
    assert status.judgement.verdict == verdict
    assert titles(pipeline) == ["Frames lost"] * (verdict == "hold")
    assert status.coil.length_m == pytest.approx(pipeline.line.travel_m(), rel=0.1)


@pytest.mark.parametrize(("outage", "verdict"), [(False, "release"), (True, "hold")])
def test_both_coils_are_held_if_they_changed_while_the_feed_was_lost(demo, outage, verdict):
    pipeline = make_pipeline(demo, cameras=[camera()])
    verdicts = {}
    for index, name in enumerate("ABCDE"):
        if outage and name == "C":
            pipeline.line.lose("plc")
        pipeline.line.put({"coil_id": name}, "plc", 5)
        run(pipeline, CLEAN, first=6 * index)
        if closed := pipeline._ledger.last_closed:
            verdicts[closed.coil.id] = closed.judgement.verdict
    assert verdicts == {"A": "hold", "B": verdict, "C": verdict, "D": "release"}


def test_a_band_that_no_camera_sees_holds_the_coil(demo):
    cameras = [camera(name="a"), camera(name="b", offset_mm={"across": 600})]
    pipeline = make_pipeline(demo, cameras=cameras)
    for number, image in enumerate(CLEAN):
        pipeline._clock.now += 0.128
        pipeline.step(Frame(number, image[:, :320].copy(), camera=0))
        pipeline.step(Frame(number, image[:, 320:].copy(), camera=1))
    assert pipeline.status().judgement.reasons == ("Cameras do not meet",)


def test_a_tear_holds_the_coil_and_is_marked(demo):
    outputs = [reject(alarms=["torn"], distance_m=5, margin_m=0)]
    pipeline = make_pipeline(demo, cameras=[camera()], outputs=outputs)
    torn = CLEAN[0].copy()
    torn[:, 420:] = torn[:, -1:]
    run(pipeline, [*CLEAN * 4, torn])
    assert "Strip torn or ended" in pipeline.status().judgement.reasons
    assert pipeline.drain()[1].rejects == {0: [pytest.approx((3.072, 3.2))]}


def test_a_reject_output_for_a_fault_with_no_place_is_refused():
    with pytest.raises(ValidationError, match="'feed_lost' is not about a place"):
        make_station(outputs=[reject(alarms=["feed_lost"])])


def test_runs_flagged_out_of_order_leave_the_strip_between_them(demo):
    pipeline = make_pipeline(demo, cameras=[camera()], alarms=CRITICAL, outputs=[reject()])
    for start_m in (50, 20, 35, 21):
        pipeline._ledger.signalling.flag("hole", start_m, start_m + 1)
    assert pipeline.drain()[1].rejects == {0: [(19.5, 22.5), (34.5, 36.5), (49.5, 51.5)]}


def test_a_line_that_stood_at_a_crash_does_not_use_up_its_reject(demo):
    settings = {
        "cameras": [camera()],
        "alarms": CRITICAL,
        "outputs": [reject(distance_m=4)],
        "feeds": [{"kind": "serial", "port": "loop://"}],
        "line": {"speed_m_per_min": 300},
    }
    first = make_pipeline(demo, **settings)
    first.line.put({"line_speed": 60.0}, "plc", 999)
    run(first, [CLEAN[1], HOLE, CLEAN[2]])
    first.line.put({"line_speed": 0.0}, "plc", 999)
    saved = first.drain()[1]
    before = saved.resumed(first.station, saved.saved_at + 3, trial=False)
    second = make_pipeline(demo, before=before, **settings)
    pulsed_s = []
    for second._clock.now in (step / 10 for step in range(60)):
        second.tick()
        pulsed_s += [second._clock.now] * second.level(second.station.outputs[0])
    # The feed never speaks, so after three seconds the line is taken to run.
    assert 3 < pulsed_s[0] < 4.5
