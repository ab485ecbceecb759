"""Coil ids as plants really send them, on a line that runs at 1 m/s."""

from contextlib import closing

import pytest

from inspector.domain.frames import Frame
from inspector.link.commands import Enter
from inspector.sessions.history import coil_records, find_coil
from inspector.sessions.session import Sessions
from tests.support import HandClock, Line, frames, order

FEED = {"feeds": [{"kind": "serial", "port": "plc"}]}
IMAGES = frames(40)
(HOLED,) = frames(1, [(300, 100)])


def run(line, *spells, hole_in=None):
    """Each spell is an id and the number of frames for which the plant sends it."""
    for index, (coil_id, count) in enumerate(spells):
        for step in range(count):
            line.pipeline.line.put({"line_speed": 60.0, "coil_id": coil_id}, "plc", 5)
            is_holed = index == hole_in and step == count // 2
            line.clock.now += 0.128
            line.pipeline.step(Frame(line.number, HOLED if is_holed else IMAGES[line.number % 40]))
            line.pipeline.tick()
            line.number += 1
        line.recorder.save()


def verdicts(line, folder):
    line.stop()
    return [
        (r.coil.id if r.coil.named else None, r.verdict) for r in coil_records(Sessions(folder))
    ]


@pytest.mark.parametrize("blip", ["0", "", "X" * 65, None, "9999", "A"])
def test_a_short_blip_leaves_one_coil_with_all_its_strip(steel, tmp_path, blip):
    line = Line(steel, tmp_path, **FEED)
    run(line, ("A", 20), ("K100", 30), (blip, 6), ("K100", 30), ("B", 30), ("C", 30), hole_in=2)
    assert verdicts(line, tmp_path) == [
        ("A", "hold"),
        ("K100", "hold"),
        ("B", "release"),
        ("C", "hold"),
    ]
    record = find_coil(Sessions(tmp_path), "K100")
    assert (record.coil.critical, record.coil.length_m) == (1, pytest.approx(66 * 0.128, abs=0.13))
    (session,) = record.sessions
    (defect,) = [d for d in session.defects.all() if d.critical]
    assert (defect.coil_key, defect.position_m) == (record.coil.key, pytest.approx(4.3, abs=0.2))
    assert sum(f.coil == record.coil.key for f in session.frames.all()) * 0.128 == pytest.approx(
        record.coil.length_m
    )


@pytest.mark.parametrize("hole_in", [1, 2, 3])
def test_after_a_long_blip_no_part_with_the_id_is_released(steel, tmp_path, hole_in):
    line = Line(steel, tmp_path, **FEED)
    spells = ("A", 20), ("K100", 30), ("9999", 30), ("K100", 30), ("B", 30), ("C", 30)
    run(line, *spells, hole_in=hole_in)
    released = [name for name, verdict in verdicts(line, tmp_path) if verdict == "release"]
    assert released == ["B"]
    assert find_coil(Sessions(tmp_path), "K100").coil.critical == (hole_in != 2)


def test_a_wrong_id_between_two_coils_holds_both(steel, tmp_path):
    line = Line(steel, tmp_path, **FEED)
    run(line, ("A", 20), ("B", 30), ("9999", 6), ("C", 30), ("D", 30), ("E", 30), hole_in=2)
    assert [name for name, verdict in verdicts(line, tmp_path) if verdict == "release"] == ["D"]


def test_both_coils_are_held_if_they_changed_while_the_feed_was_lost(steel, tmp_path):
    line = Line(steel, tmp_path, **FEED)
    run(line, ("A", 20), ("B", 30))
    line.pipeline.line.lose("plc")
    line.feed(*IMAGES[10:20])
    run(line, ("C", 30), ("D", 30), ("E", 30))
    assert [name for name, verdict in verdicts(line, tmp_path) if verdict == "release"] == ["D"]


def test_an_id_from_upstream_starts_its_coil_when_that_steel_arrives(steel, tmp_path):
    line = Line(steel, tmp_path, parameters={"coil_id": {"upstream_m": 3}}, **FEED)
    run(line, ("A", 40), ("B", 40), ("C", 50))
    assert verdicts(line, tmp_path) == [("A", "hold"), ("B", "release"), ("C", "hold")]
    record = find_coil(Sessions(tmp_path), "B")
    assert record.coil.start_run_m == pytest.approx(40 * 0.128 + 3, abs=0.13)


def test_the_simulators_coil_is_partial_if_the_plant_was_already_running_it(steel, tmp_path):
    line = Line(steel, tmp_path, **FEED)
    line.feed(IMAGES[0], coil_id="SIM-0001")
    run(line, ("SIM-0001", 30), ("SIM-0002", 30))
    assert verdicts(line, tmp_path)[0] == ("SIM-0001", "hold")


def test_an_id_that_is_entered_by_hand_ends_the_coil_at_once(steel, tmp_path):
    line = Line(steel, tmp_path)
    line.feed(*IMAGES[:5])
    order(line.pipeline, Enter("coil_id", "B"))
    line.pipeline.tick()
    _, last = line.pipeline.status_and_last_coil()
    assert last.judgement.verdict == "release"


def test_two_runs_in_one_minute_give_their_coils_different_names(demo, tmp_path):
    for start_s in (0, 5):
        line = Line(demo, tmp_path, HandClock(start_s))
        line.feed(*IMAGES[:2])
        line.stop()
    with closing(Sessions(tmp_path)) as sessions:
        assert len({record.coil.id for record in coil_records(sessions)}) == 2
