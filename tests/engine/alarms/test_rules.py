"""Alarm rules, and the outputs that follow from them."""

import numpy as np
import pytest

from inspector.config.secrets import hash_pin
from inspector.domain.frames import Frame
from inspector.link.commands import Acknowledge, Enter, Shelve
from tests.support import HandClock, frames, make_pipeline, order, strip, titles

PORT = {"kind": "serial", "port": "x", "send_on": "1"}


def run(pipeline, images, each=lambda: None):
    results = []
    for number, image in enumerate(images):
        pipeline.clock.now += 0.128
        pipeline.step(Frame(number, image))
        pipeline.tick()
        results.append(each())
    return results


def with_rule(model, **rule):
    return make_pipeline(model, alarms={"critical_types": [], "rules": [{"name": "Rule", **rule}]})


def test_two_hundred_holes_are_one_alarm_and_the_next_alarms_again(steel):
    pipeline = make_pipeline(steel)
    run(pipeline, frames(50, [(x, 256 * n + 100) for n in range(50) for x in (150, 260, 370, 480)]))
    (alarm,) = pipeline.status().alarms
    assert alarm.count == 200
    assert order(pipeline, Acknowledge(alarm.key, alarm.total)).status.alarms == ()
    pipeline.step(Frame(50, strip(holes=[(200, 50)])))
    assert [(a.count, a.is_sounding) for a in pipeline.status().alarms] == [(1, True)]


@pytest.mark.parametrize(
    ("keys", "fires"),
    [
        ({"types": ["hole"], "min_severity": 3, "min_length_mm": 15, "min_area_mm2": 250}, True),
        ({"types": ["dent"]}, False),
        ({"min_length_mm": 30}, False),
        ({"min_width_mm": 30}, False),
        ({"min_area_mm2": 500}, False),
        ({"side": "top"}, True),
        ({"zone": "edge"}, False),
        ({"zone": "edge", "edge_mm": 160}, True),
    ],
)
def test_a_defect_rule(steel, keys, fires):
    run(pipeline := with_rule(steel, kind="defect", **keys), frames(2, [(300, 256)]))
    assert [(a.title, a.count, a.priority) for a in pipeline.status().alarms] == [
        ("Rule", 1, "medium")
    ] * fires


@pytest.mark.parametrize(
    "rule", [{"kind": "density", "count": 3}, {"kind": "area", "percent": 0.28}]
)
def test_density_and_area_hold_while_the_window_has_enough(steel, rule):
    pipeline = with_rule(steel, within_m=1, latching=False, **rule)
    images = frames(14, [(300, 256 * n + 100) for n in (0, 1, 2)])
    standing = run(pipeline, images, lambda: bool(titles(pipeline)))
    assert standing[:8] == [False, False, *[True] * 6]
    assert not standing[-1]


def test_a_parameter_limit_waits_for_its_delay_and_unknown_does_not_clear_it(steel):
    pipeline = with_rule(steel, kind="parameter", parameter="Tension", high=50, latching=False)
    standing = []
    for pipeline.clock.now, value in enumerate(
        ["40", "60", "40", "60", "60", "60", "x", "x", "x", "40", "40", "40"]
    ):
        pipeline.line.put({"tension": value}, "x", 5)
        pipeline.tick()
        standing.append(len(titles(pipeline)))
    assert standing == [0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0]


def test_a_faults_priority_can_be_set(steel):
    pipeline = make_pipeline(steel, alarms={"health": {"no_strip": {"priority": "low"}}})
    run(pipeline, [strip() * 0])
    assert [(a.priority, a.is_sounding) for a in pipeline.status().alarms] == [("low", False)]


def test_shelving_needs_a_reason_a_limit_and_the_pin_and_lifts_the_stop(steel):
    outputs = [{**PORT, "signal": "stop"}]
    pipeline = make_pipeline(
        steel, clock := HandClock(), engineer_pin=hash_pin("4711"), outputs=outputs
    )
    run(pipeline, [strip(holes=[(300, 100)])])
    (stop,), key = pipeline.station.outputs, "defect:hole"
    refused = (
        Shelve(key, 60, " ", "4711"),
        Shelve(key, 10**6, "Weld", "4711"),
        Shelve(key, 60, "Weld", "1"),
    )
    assert (len(order(pipeline, *refused).refusals), pipeline.level(stop)) == (3, True)
    order(pipeline, Shelve(key, 60, "Weld", "4711"))
    pipeline.step(Frame(1, strip(holes=[(200, 50)])))
    assert not pipeline.level(stop)
    clock.now += 61
    pipeline.tick()
    assert pipeline.level(stop)


def test_the_reject_signal_comes_when_the_hole_is_at_the_gate(steel):
    outputs = [{**PORT, "signal": "reject", "distance_m": 2, "margin_m": 0.3}]
    pipeline = make_pipeline(steel, outputs=outputs, test_outputs=True)
    levels = run(
        pipeline, frames(30, [(300, 1000)]), lambda: pipeline.level(pipeline.station.outputs[0])
    )
    on_at_m = [0.128 * (number + 1) - 2 for number, on in enumerate(levels) if on]
    assert on_at_m[0] == pytest.approx(0.49 - 0.3 + 0.064, abs=0.065)
    assert on_at_m[-1] == pytest.approx(0.51 + 0.3 - 0.064, abs=0.075)


@pytest.mark.parametrize("fault", [None, "blind", "stuck"])
def test_the_heartbeat_stops_when_inspection_does(steel, fault):
    pipeline = make_pipeline(steel, clock := HandClock(), outputs=[{**PORT, "signal": "heartbeat"}])
    first, second = frames(2)
    run(pipeline, [first])
    if fault == "blind":
        pipeline.camera_lost(0, "unplugged")
    elif fault == "stuck":
        pipeline.admit(Frame(1, second))
    levels = set()
    for clock.now in (2.2, 2.7, 3.2):
        pipeline.tick()
        levels.add(pipeline.level(pipeline.station.outputs[0]))
    assert len(levels) == (1 if fault else 2)


def test_a_very_large_frame_gets_more_time_before_the_engine_counts_as_stuck(steel):
    pipeline = make_pipeline(steel, clock := HandClock())
    pipeline.admit(Frame(0, np.full((1024, 16384), 100, np.uint8)))
    is_stuck = []
    for clock.now in (5.0, 10.0):
        pipeline.tick()
        is_stuck.append(pipeline.status().is_stuck)
    assert is_stuck == [False, True]


@pytest.mark.parametrize("value", ["120", "5000"])
def test_no_early_text_or_entry_by_hand_hides_a_limit_and_a_restart_keeps_it(steel, value):
    rule = {"name": "Hot", "kind": "parameter", "parameter": "bath", "high": 90}
    settings = {"alarms": {"rules": [rule]}, "parameters": {"bath": {"max": 200}}}
    settings["outputs"] = [{**PORT, "signal": "stop", "alarms": ["Hot"]}]
    pipeline = make_pipeline(steel, clock := HandClock(), **settings)
    order(pipeline, Enter("bath", "20"))
    for clock.now, said in enumerate(["----", value, value, value]):
        pipeline.line.put({"bath": said}, "x", 5)
        pipeline.tick()
    order(pipeline, Acknowledge("rule:Hot", 1), Enter("bath", ""))
    again = make_pipeline(steel, clock := HandClock(), pipeline.drain()[1], **settings)
    for clock.now in (0, 1, 60):
        again.tick()
        assert again.level(again.station.outputs[0])
