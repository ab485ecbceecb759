"""The asking end of the link. It finds the engine again by itself after a restart."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import zmq

from inspector.domain.errors import InspectorError
from inspector.link.address import Address
from inspector.link.commands import Command
from inspector.link.messages import Request, Update

_PATIENCE_S = 1.0


class LinkClient:
    """For one thread. No call blocks for longer than it is told to."""

    def __init__(self, data_dir: Path, *, status_only: bool = False) -> None:
        self._data_dir = data_dir
        self._next = Request(status_only=status_only)
        self._socket: zmq.Socket[bytes] | None = None
        self._asked_at: float | None = None

    def poll(self, timeout_s: float = 0.0) -> Update | None:
        """What is new since the last update. The first from any engine is its whole state."""
        self.ask()
        if self._socket is None:
            time.sleep(timeout_s)
            return None
        if not self._socket.poll(round(timeout_s * 1000)):
            if self._asked_at is not None and time.monotonic() - self._asked_at > _PATIENCE_S:
                self.close()  # The engine may have been restarted, at another address.
            return None
        update = msgspec.msgpack.decode(self._socket.recv(), type=Update)
        self._next = replace(self._next, run_id=update.setup.run_id, cursor=update.cursor)
        self._asked_at = None
        return update

    def ask(self) -> None:
        """Has the next update made ready, so that the next `poll` need not wait for it."""
        if self._asked_at is None:
            self._ask()

    def send(self, command: Command, who: str) -> None:
        """Goes with the next request. If that is lost, the state shows that nothing happened."""
        self._next = replace(self._next, who=who, commands=(*self._next.commands, command))

    def carry_out(self, command: Command, who: str, timeout_s: float = 10.0) -> Update:
        """Sends a command and waits for the answer to it. Raises if it is refused."""
        deadline, sent = time.monotonic() + timeout_s, False
        while time.monotonic() < deadline:
            if (update := self.poll(0.05)) is None:
                continue
            if update.refusals:
                raise InspectorError(update.refusals[0])
            if sent:
                return update
            self.send(command, who)
            sent = True
        raise InspectorError("the station does not answer")

    def stop_engine(self) -> None:
        self._next = replace(self._next, stop=True)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = self._asked_at = None

    def _ask(self) -> None:
        if self._socket is None:
            self._connect()
        if self._socket is None:
            return
        # Commands wait until an engine has been heard from, since it takes only those for its run.
        waiting = () if self._next.run_id else self._next.commands
        request, self._next = self._next, replace(self._next, commands=waiting, stop=False)
        with contextlib.suppress(zmq.Again):
            self._socket.send(msgspec.msgpack.encode(request), zmq.NOBLOCK)
        self._asked_at = time.monotonic()

    def _connect(self) -> None:
        if (address := Address.find(self._data_dir)) is None:
            return
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket = socket
        socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_serverkey = address.key.encode()
        socket.linger = 0
        socket.connect(f"tcp://127.0.0.1:{address.port}")
