from inspector.domain.alarms import MAX_SILENCE_S
from inspector.domain.frames import Frame
from inspector.link.messages import Request
from inspector.ui.client.state import LiveState
from tests.support import HandClock, make_pipeline, strip


def test_silence_loses_the_engine_but_a_suspended_window_does_not(steel):
    pipeline = make_pipeline(steel)
    clock = HandClock()
    pipeline.step(Frame(0, strip(holes=[(300, 100)])))
    state = LiveState(clock.uptime_s)
    state.apply(pipeline.update(Request()))
    clock.now = 60
    state.tick()
    assert not state.engine_lost
    for _ in range(5):
        clock.now += 0.5
        state.tick()
    assert ([alarm.title for alarm in state.alarms], state.status) == (
        ["Engine lost", "Hole"],
        None,
    )
    state.acknowledge(state.alarms[0])
    assert not state.horn_sounds
    state.apply(pipeline.update(Request()))
    assert [alarm.title for alarm in state.alarms] == ["Hole"]
    assert state.horn_sounds


def test_an_engine_that_answers_but_does_not_inspect_is_lost(steel):
    clock = HandClock()
    pipeline = make_pipeline(steel, clock)
    state = LiveState()
    clock.now = 10
    state.apply(pipeline.update(Request()))
    assert state.engine_lost


def test_a_silenced_lost_engine_sounds_again_after_a_few_minutes():
    clock = HandClock()
    state = LiveState(clock.uptime_s, clock.pc_time)

    def wait(seconds):
        for _ in range(seconds):
            clock.now += 1
            state.tick()

    wait(3)
    assert state.horn_sounds
    state.silence()
    wait(MAX_SILENCE_S - 1)
    assert not state.horn_sounds
    wait(1)
    assert state.horn_sounds
