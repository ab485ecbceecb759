import stat
import sys
from contextlib import closing

import pytest
import zmq

from inspector.domain.frames import Frame
from inspector.link.address import Address
from inspector.link.client import LinkClient
from inspector.link.commands import Acknowledge
from inspector.link.server import LinkServer
from tests.support import handler_of, make_pipeline, strip, wait_for


def test_a_client_gets_everything_once_and_follows_a_restart(steel, tmp_path):
    with closing(LinkClient(tmp_path)) as client:
        assert client.poll() is None
        for _ in range(2):
            pipeline = make_pipeline(steel)
            pipeline.step(Frame(0, strip(holes=[(300, 100)])))
            with closing(LinkServer(tmp_path, handler_of(pipeline).answer)):
                first = wait_for(client.poll)
                assert (first.slices[0].preview.pixels == strip(holes=[(300, 100)])).all()
                (alarm,) = first.status.alarms
                client.send(Acknowledge(alarm.key, alarm.total), "Kim")
                second = wait_for(client.poll)
                assert second.slices == second.close_ups == second.status.alarms == ()


@pytest.mark.parametrize("key", ["none", "wrong", "right"])
def test_only_a_client_with_the_key_is_heard(steel, tmp_path, key):
    with (
        closing(LinkServer(tmp_path, handler_of(make_pipeline(steel)).answer)),
        zmq.Context() as context,
    ):
        address = Address.find(tmp_path)
        with context.socket(zmq.DEALER) as socket:
            socket.linger = 0
            if key != "none":
                socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
                socket.curve_serverkey = (
                    address.key.encode() if key == "right" else zmq.curve_keypair()[0]
                )
            socket.connect(f"tcp://127.0.0.1:{address.port}")
            socket.send_multipart([b"", b"not a request"])
            socket.send(b"\x80")  # A request with every field at its default.
            assert bool(socket.poll(30_000 if key == "right" else 500)) == (key == "right")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_the_key_is_for_its_owner_only(tmp_path):
    Address(1, "key").publish(tmp_path)
    (file,) = tmp_path.iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
