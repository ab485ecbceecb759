"""The engine's end of the link. It only ever answers, so no client can make it wait."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec
import zmq

from inspector.link.address import Address, withdraw
from inspector.link.messages import MAX_REQUEST_BYTES, Request, Update

log = logging.getLogger(__name__)


class LinkServer:
    """Calls `answer` on a thread of its own."""

    def __init__(self, data_dir: Path, answer: Callable[[Request], Update]) -> None:
        self._data_dir = data_dir
        self._answer = answer
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.ROUTER)
        public, secret = zmq.curve_keypair()
        self._socket.curve_server = True
        self._socket.curve_secretkey = secret
        self._socket.maxmsgsize = MAX_REQUEST_BYTES
        self._socket.sndhwm = 2  # Past this, answers to a client that does not read are dropped.
        self._socket.linger = 200
        port = self._socket.bind_to_random_port("tcp://127.0.0.1")
        Address(port, public.decode()).publish(data_dir)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="link", daemon=True)
        self._thread.start()

    def close(self) -> None:
        withdraw(self._data_dir)
        self._closing.set()
        self._thread.join()
        self._context.destroy()

    def _serve(self) -> None:
        while not self._closing.is_set():
            if not self._socket.poll(100):
                continue
            client, *_, body = self._socket.recv_multipart()
            try:
                request = msgspec.msgpack.decode(body, type=Request)
            except msgspec.DecodeError as error:
                log.warning("Ignored a request that is not understood: %s", error)
                continue
            try:
                answer = msgspec.msgpack.encode(self._answer(request))
            except Exception:  # One request that fails must not cut off every window.
                log.exception("A request could not be answered")
                continue
            self._socket.send_multipart([client, answer], copy=False)
