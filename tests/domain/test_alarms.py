from hypothesis import given
from hypothesis import strategies as st

from inspector.domain.alarms import Alarms


def test_a_run_of_events_is_one_alarm_with_a_count():
    alarms = Alarms()
    for second in range(200):
        alarms.event("hole", "Hole", f"number {second}", second)
    (alarm,) = alarms.standing
    assert (alarm.count, alarm.detail) == (200, "number 199")


def test_acknowledging_covers_only_what_was_seen():
    alarms = Alarms()
    seen = alarms.event("hole", "Hole", "", 0)
    alarms.event("hole", "Hole", "", 1)
    alarms.acknowledge("hole", seen.total)
    assert [(a.count, a.acknowledged) for a in alarms.standing] == [(1, False)]


def test_a_repeated_acknowledgement_does_not_take_the_next_alarm():
    alarms = Alarms()
    first = alarms.event("hole", "Hole", "", 0)
    alarms.acknowledge("hole", first.total)
    assert not alarms.standing
    alarms.event("hole", "Hole", "", 1)
    alarms.acknowledge("hole", first.total)
    assert len(alarms.standing) == 1


def test_a_condition_stands_until_it_has_both_ended_and_been_acknowledged():
    alarms = Alarms()
    camera, disk = (alarms.begin(key, key, "", 0) for key in ("camera", "disk"))
    assert alarms.begin("camera", "camera", "still", 1) is None
    alarms.acknowledge("camera", camera.total)
    alarms.end("disk")
    assert [(a.key, a.cleared) for a in alarms.standing] == [("disk", True), ("camera", False)]
    alarms.end("camera")
    alarms.acknowledge("disk", disk.total)
    assert not alarms.standing


@given(st.lists(st.sampled_from(["strike", "look", "acknowledge"])))
def test_every_unseen_event_is_still_counted(actions):
    alarms, struck, looked, covered = Alarms(), 0, 0, 0
    for action in actions:
        if action == "strike":
            struck = alarms.event("hole", "Hole", "", 0).total
        elif action == "look":
            looked = struck
        else:
            alarms.acknowledge("hole", looked)
            covered = looked
        assert sum(alarm.count for alarm in alarms.standing) == struck - covered
