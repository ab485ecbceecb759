from contextlib import closing

import pytest

from inspector.cli import main
from inspector.config.secrets import hash_pin
from inspector.launcher.locks import claim
from inspector.link.server import LinkServer
from tests.support import handler_of, make_pipeline, strip, write_station

PIN_HASH = hash_pin("4711")


@pytest.fixture
def station_file(tmp_path):
    return str(write_station(tmp_path, [strip()], extra=f"engineer_pin: '{PIN_HASH}'"))


@pytest.fixture
def running(steel, tmp_path):
    """Serves a pipeline from the station file's data folder, as a running station does."""
    data_dir = tmp_path / "sessions"
    pipeline = make_pipeline(steel, data_dir=data_dir, engineer_pin=PIN_HASH)
    with (
        claim(data_dir, "launcher", wait_s=0),
        closing(LinkServer(data_dir, handler_of(pipeline).answer)),
    ):
        yield pipeline


def test_it_switches_the_model_and_rolls_back(station_file, running, monkeypatch, capsys):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "4711")
    for argument, in_use in (("demo", "demo"), ("previous", "steel")):
        assert main(["use", station_file, argument]) == 0
        assert capsys.readouterr().out.startswith(f"In use: {in_use}")
        assert running.info.model.name == in_use


def test_a_wrong_pin_changes_nothing(station_file, running, monkeypatch, capsys):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "0000")
    assert main(["use", station_file, "demo"]) == 2
    assert "PIN" in capsys.readouterr().err
    assert running.info.model.name == "steel"


def test_a_station_that_is_not_running_is_refused(station_file, capsys):
    assert main(["use", station_file, "demo"]) == 2
    assert "not running; set `model` in its file" in capsys.readouterr().err
