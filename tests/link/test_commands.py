"""Each command is carried out once, and is reported as done only when it is done."""

from contextlib import closing

import pytest

from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.link.client import LinkClient
from inspector.link.commands import Acknowledge, Enter, LogAction, Silence, UseModel
from inspector.link.messages import Request
from inspector.link.server import LinkServer
from tests.link.slow_model import SlowLoading
from tests.support import handler_of, make_pipeline, strip, wait_for


@pytest.fixture
def pipeline(steel, tmp_path):
    pipeline = make_pipeline(steel, data_dir=tmp_path)
    pipeline.step(Frame(0, strip(holes=[(300, 100)])))
    return pipeline


@pytest.fixture
def server(pipeline, tmp_path):
    with closing(LinkServer(tmp_path, handler_of(pipeline).answer)) as server:
        yield server


@pytest.fixture
def client(tmp_path):
    with closing(LinkClient(tmp_path, status_only=True)) as client:
        yield client


def answer_to(client, sent):
    wait_for(lambda: client.poll(0.05) and sent.answer)
    return sent.answer


@pytest.mark.parametrize(("model", "in_use"), [("demo", "demo"), ("absent.onnx", "steel")])
def test_a_slow_switch_is_answered_when_it_ends_and_holds_up_nothing_else(
    pipeline, server, client, monkeypatch, model, in_use
):
    loading = SlowLoading(monkeypatch)
    switch = client.send(UseModel(model), "Lee")
    wait_for(lambda: client.poll(0.05) and loading.count)
    (alarm,) = pipeline.status().alarms
    assert not answer_to(client, client.send(Acknowledge(alarm.key, alarm.total), "Kim")).refusal
    assert not pipeline.status().alarms
    assert "still running" in answer_to(client, client.send(UseModel("demo"), "Kim")).refusal
    client.close()  # The client now connects again, and repeats the command.
    wait_for(client.poll)
    assert switch.answer is None
    loading.finish()
    assert bool(answer_to(client, switch).refusal) == (model != in_use)
    assert (pipeline.info.model.name, loading.count) == (in_use, 1)


def test_carry_out_raises_a_refusal_that_comes_after_other_updates(
    pipeline, client, monkeypatch, tmp_path
):
    loading = SlowLoading(monkeypatch)
    handler = handler_of(pipeline)
    repeats = []

    def answer(request):
        repeats.extend(request.commands)
        if len(repeats) == 5:
            loading.finish()
        return handler.answer(request)

    with (
        closing(LinkServer(tmp_path, answer)),
        pytest.raises(InspectorError, match=r"absent\.onnx"),
    ):
        client.carry_out(UseModel("absent.onnx"), "Kim")


def test_a_command_that_is_repeated_is_carried_out_once(pipeline):
    handler = handler_of(pipeline)
    request = Request(pipeline.info.run_id, commands=(Silence(),))
    first = handler.answer(request)
    pipeline.camera_lost(0, "unplugged")
    second = handler.answer(request)
    assert second.answers == first.answers != ()
    assert [alarm.title for alarm in second.status.alarms if alarm.is_sounding] == ["Camera lost"]


def test_a_command_is_not_passed_on_to_a_restarted_engine(pipeline, steel, client, tmp_path):
    with closing(LinkServer(tmp_path, handler_of(pipeline).answer)):
        wait_for(client.poll)
    sent = client.send(Silence(), "Kim")
    restarted = make_pipeline(steel)
    restarted.camera_lost(0, "unplugged")
    with closing(LinkServer(tmp_path, handler_of(restarted).answer)):
        assert "restarted" in answer_to(client, sent).refusal
        assert wait_for(client.poll).status.alarms[0].is_sounding


def test_a_silent_engine_is_not_reported_as_a_success(client):
    with pytest.raises(InspectorError, match="does not answer"):
        client.carry_out(Silence(), "Kim", timeout_s=0)


def test_large_commands_do_not_block_the_next_one(server, client):
    with pytest.raises(InspectorError, match="too long"):
        client.carry_out(Enter("coil_id", "x" * 100_000), "Kim")
    for _ in range(20):
        client.send(LogAction(Code.PINNED, Message.of_text("x" * 7000)), "Kim")
    assert not client.carry_out(Silence(), "Kim").status.alarms[0].is_sounding


def test_an_unexpected_error_is_answered_as_a_refusal(pipeline, server, client, monkeypatch):
    monkeypatch.setattr(pipeline, "use_model", lambda model: 1 / 0)
    with pytest.raises(InspectorError, match="ZeroDivisionError"):
        client.carry_out(UseModel("demo"), "Kim")
