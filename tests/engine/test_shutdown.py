"""What an engine leaves behind, in its outputs, its alarms and its records."""

import os
import sys
import threading
from contextlib import suppress

import pytest

from inspector.config.secrets import without_secrets
from inspector.config.targets import load_station
from inspector.engine.service import run_engine
from inspector.launcher.launch_request import LaunchRequest
from inspector.plant.factory import connected
from inspector.sessions.session import Sessions
from tests.support import frames, make_pipeline, write_station


@pytest.mark.parametrize("crashes", [False, True])
def test_only_an_orderly_stop_takes_back_a_stop_request(demo, crashes):
    stop = {"kind": "serial", "port": "loop://", "pin": "rts", "signal": "stop"}
    pipeline = make_pipeline(demo, outputs=[stop], test_outputs=True)
    with suppress(KeyError), connected(pipeline.station, pipeline.line, lambda _: True) as (port,):
        if crashes:
            raise KeyError
    assert [high for _, high in port.changes(again=True, release=True)] == [crashes]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a name be any bytes")
def test_a_file_whose_name_is_not_text_is_recorded(tmp_path):
    path = write_station(tmp_path, frames(2), source="fps: 20")
    (tmp_path / "frames" / "1.png").rename(tmp_path / "frames" / os.fsdecode(b"Pr\xfcf.png"))
    station = load_station(path)
    run_engine(LaunchRequest(station=station, file=path), threading.Event())
    (session,) = Sessions(station.data_dir)
    assert session.frames.count() == 2


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@cam/stream",
        "rtsp://cam?password=hunter2",
        "rtsp://cam:554/user=admin&password=hunter2&channel=1.sdp?real_stream",
    ],
)
def test_a_camera_is_named_without_its_password(url):
    assert "cam" in without_secrets(url)
    assert "hunter2" not in without_secrets(url)
