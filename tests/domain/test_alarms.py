import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.domain.alarms import MAX_SILENCE_S, Alarm, AlarmKind, AlarmList, Evidence
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.sessions.stored_forms.alarms import AlarmForm, alarm_from_form

HOLE = AlarmKind("hole", "hole", Message.of_text("Hole"))
CAMERA = AlarmKind("camera", "camera", Message(Code.CAMERA_LOST))
DETAIL = Message.of_text("Somewhere")


def only(alarms):
    (alarm,) = alarms.listed
    return alarm


def test_a_run_of_events_is_one_alarm_with_a_count_that_is_raised_once():
    alarms = AlarmList()
    for number in range(200):
        alarms.event(HOLE, Message.of_text(f"number {number}"), number / 20, Evidence("s", number))
    alarm = only(alarms)
    assert (alarm.count, alarm.detail) == (200, "number 199")
    assert [event.action for event in alarms.take_history()] == ["raised", *["repeated"] * 199]
    assert [e.defect for e in alarm.evidence] == [0, *range(151, 200)]


def test_a_repeated_acknowledgement_does_not_take_the_next_alarm():
    alarms = AlarmList()
    alarms.event(HOLE, DETAIL, 0)
    alarms.acknowledge("hole", 1, "Kim", 1)
    assert not alarms.listed
    alarms.event(HOLE, DETAIL, 2)
    alarms.acknowledge("hole", 1, "Kim", 3)
    assert only(alarms).is_sounding
    assert [(e.time, e.action, e.who) for e in alarms.take_history()] == [
        (0, "raised", ""),
        (1, "acknowledged", "Kim"),
        (2, "raised", ""),
    ]


def test_a_condition_stands_until_it_has_ended_and_been_acknowledged_unless_it_does_not_latch():
    alarms = AlarmList()
    for cause in (CAMERA, HOLE, AlarmKind("limit", "limit", DETAIL, latching=False)):
        alarms.begin(cause, DETAIL, 0)
    alarms.acknowledge("camera", 1, "Kim", 1)
    alarms.end("hole", 1)
    alarms.end("limit", 1)
    assert [(a.key, a.cleared) for a in alarms.listed] == [("hole", True), ("camera", False)]
    alarms.end("camera", 2)
    alarms.acknowledge("hole", 1, "Kim", 2)
    assert not alarms.listed


def test_silencing_is_not_acknowledging_and_another_cause_sounds_again():
    alarms = AlarmList()
    alarms.event(HOLE, DETAIL, 0)
    alarms.silence("Kim", 1)
    alarms.event(HOLE, DETAIL, 2)
    assert (only(alarms).needs_ack, only(alarms).is_sounding) == (True, False)
    alarms.begin(CAMERA, DETAIL, 3)
    assert [alarm.is_sounding for alarm in alarms.listed] == [True, False]


def test_a_silenced_alarm_sounds_again_for_a_defect_on_another_coil():
    alarms = AlarmList()
    alarms.event(HOLE, DETAIL, 0, coil_key=1)
    alarms.silence("Kim", 1)
    alarms.event(HOLE, DETAIL, 2, coil_key=1)
    assert not only(alarms).is_sounding
    alarms.event(HOLE, DETAIL, 3, coil_key=2)
    assert (only(alarms).is_sounding, only(alarms).count) == (True, 3)
    assert [event.action for event in alarms.take_history()][-2:] == ["unsilenced", "repeated"]
    alarms.silence("Kim", 4)
    alarms.event(HOLE, DETAIL, 5, coil_key=2)
    assert not only(alarms).is_sounding


@pytest.mark.parametrize("kind", ["defect", "condition"])
def test_a_silence_ends_after_its_time_despite_repeats_and_a_restart(kind):
    alarms = AlarmList()
    occur = alarms.event if kind == "defect" else alarms.begin
    occur(HOLE, DETAIL, 0)
    alarms.silence("Kim", 10)
    occur(HOLE, DETAIL, 100)
    stored = msgspec.json.encode(alarms.listed)
    alarms = AlarmList(msgspec.json.decode(stored, type=list[Alarm]))
    alarms.tick(10 + MAX_SILENCE_S - 1)
    assert not only(alarms).is_sounding
    alarms.tick(10 + MAX_SILENCE_S)
    assert only(alarms).is_sounding


def test_a_silence_ends_if_the_clock_is_set_back():
    alarms = AlarmList()
    alarms.event(HOLE, DETAIL, 5000)
    alarms.silence("Kim", 5000)
    alarms.tick(1400)
    assert only(alarms).is_sounding


def test_an_acknowledged_condition_does_not_sound_when_its_silence_is_over():
    alarms = AlarmList()
    alarms.begin(CAMERA, DETAIL, 0)
    alarms.silence("Kim", 1)
    alarms.acknowledge("camera", 1, "Kim", 2)
    alarms.tick(1000)
    assert not only(alarms).is_sounding
    assert alarms.take_history()[-1].action == "acknowledged"


def test_a_defect_that_an_acknowledgement_did_not_cover_sounds():
    alarms = AlarmList()
    alarms.event(HOLE, DETAIL, 0)
    alarms.silence("Kim", 1)
    alarms.event(HOLE, DETAIL, 2)
    alarms.acknowledge("hole", 1, "Kim", 2)
    assert only(alarms).is_sounding


def test_a_silenced_alarm_stored_by_version_0_2_is_read_and_sounds_again():
    stored = """{"key": "hole", "title": "Hole", "detail": "", "raised_at": 5.0, "total": 2,
        "count": 2, "active": false, "cleared": false, "acknowledged": false, "name": "hole",
        "priority": "high", "latching": true, "silenced": true, "shelved_until": null,
        "shelved_why": "", "evidence": [["session", 7]]}"""
    alarms = AlarmList([alarm_from_form(msgspec.json.decode(stored, type=AlarmForm))])
    assert (only(alarms).is_sounding, only(alarms).evidence) == (False, (Evidence("session", 7),))
    alarms.tick(6)
    assert only(alarms).is_sounding


def test_what_strikes_on_the_shelf_calls_when_the_time_is_up():
    for strikes in (0, 3):
        alarms = AlarmList()
        alarms.event(HOLE, DETAIL, 0)
        alarms.shelve("hole", 600, "Weld holes", "Kim", 10)
        for _ in range(strikes):
            alarms.event(HOLE, DETAIL, 20)
        alarms.tick(609)
        assert not only(alarms).needs_ack
        alarms.tick(610)
        assert [alarm.count for alarm in alarms.listed if alarm.is_sounding] == [3] * bool(strikes)


def test_higher_priority_comes_first():
    alarms = AlarmList()
    for time, priority in enumerate(["high", "low", "medium"]):
        alarms.event(AlarmKind(priority, priority, DETAIL, priority), DETAIL, time)
    assert [(a.key, a.is_sounding) for a in alarms.listed] == [
        ("high", True),
        ("medium", True),
        ("low", False),
    ]


@given(st.lists(st.sampled_from(["strike", "look", "acknowledge", "silence"])))
def test_every_unseen_event_is_still_counted(actions):
    alarms, struck, looked, covered = AlarmList(), 0, 0, 0
    for action in actions:
        if action == "strike":
            alarms.event(HOLE, DETAIL, 0)
            struck += 1
        elif action == "look":
            looked = struck
        elif action == "silence":
            alarms.silence("", 0)
        else:
            alarms.acknowledge("hole", looked, "", 0)
            covered = looked
        assert sum(alarm.count for alarm in alarms.listed) == struck - covered


@given(st.lists(st.sampled_from(["begin", "end", "acknowledge", "silence", "shelve", "wait"])))
def test_a_condition_is_never_lost_and_its_history_gives_its_state(actions):
    alarms, now, holds, last = AlarmList(), 0, False, None
    for action in actions:
        now += 100 if action == "wait" else 1
        holds = {"begin": True, "end": False}.get(action, holds)
        {
            "begin": lambda t: alarms.begin(CAMERA, DETAIL, t),
            "end": lambda t: alarms.end("camera", t),
            "acknowledge": lambda t: alarms.acknowledge("camera", 10**6, "", t),
            "silence": lambda t: alarms.silence("", t),
            "shelve": lambda t: alarms.shelve("camera", 50, "why", "", t),
            "wait": alarms.tick,
        }[action](now)
        last = [last, *(event.alarm for event in alarms.take_history())][-1]
        assert any(alarm.active for alarm in alarms.listed) == holds
        assert alarms.listed == ((last,) if last and last.is_listed else ())
        assert action != "wait" or not any(alarm.shelved for alarm in alarms.listed)
