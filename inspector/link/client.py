"""The client's end of the link. It finds the engine again by itself after a restart."""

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
from inspector.link.outbox import Outbox, SentCommand
from inspector.link.snapshots import SnapshotRequest

MAX_NO_ANSWER_S = 10.0
NO_ANSWER = "The station does not answer, so it is not known whether this was done"
_RECONNECT_S = 1.0


class LinkClient:
    """Asks the engine for updates. Use it from one thread. No call waits beyond its time-out."""

    def __init__(
        self, data_dir: Path, *, status_only: bool = False, reconnect_s: float = _RECONNECT_S
    ) -> None:
        self._reconnect_s = reconnect_s
        self._data_dir = data_dir
        self._next = Request(status_only=status_only)
        self._outbox = Outbox()
        self._socket: zmq.Socket[bytes] | None = None
        self._asked_at: float | None = None

    def poll(self, timeout_s: float = 0.0) -> Update | None:
        """Returns what is new, or None. The first update from an engine is its whole state."""
        self.ask()
        if self._socket is None:
            time.sleep(timeout_s)
            return None
        if not self._socket.poll(round(timeout_s * 1000)):
            asked_at = self._asked_at
            if asked_at is not None and time.monotonic() - asked_at > self._reconnect_s:
                self.close()  # The engine may have been restarted, at another address.
            return None
        update = msgspec.msgpack.decode(self._socket.recv(), type=Update)
        if self._next.run_id not in ("", update.info.run_id):
            self._outbox.fail_all("The engine restarted before it confirmed this")
        self._outbox.take_answers(update.answers)
        self._next = replace(self._next, run_id=update.info.run_id, cursor=update.cursor)
        self._asked_at = None
        return update

    def ask(self) -> None:
        """Requests the next update now, so that the next `poll` need not wait for it."""
        if self._asked_at is None:
            self._ask()

    def send(self, command: Command, who: str) -> SentCommand:
        """Sends a command with each request, until `poll` has received its answer."""
        return self._outbox.add(command, who)

    def give_up(self, reason: str = NO_ANSWER) -> None:
        """Stops sending the commands that have no answer, and marks them as failed."""
        self._outbox.fail_all(reason)

    def carry_out(self, command: Command, who: str, timeout_s: float = MAX_NO_ANSWER_S) -> Update:
        """Sends a command, and returns the first update after it is done.

        It waits for a slow command as long as the engine sends updates. It raises an error if
        the command is refused, or if the engine is silent for `timeout_s`.
        """
        sent = self.send(command, who)
        update = None
        heard_at = time.monotonic()
        while sent.answer is None:
            update = self.poll(0.05)
            if update is not None:
                heard_at = time.monotonic()
                time.sleep(0.02)  # The engine answers at once, so a loop with no pause loads it.
            elif time.monotonic() - heard_at > timeout_s:
                self.give_up()
        if sent.answer.refusal:
            raise InspectorError(sent.answer.refusal)
        assert update is not None
        return update

    def want_snapshot(self, request: SnapshotRequest) -> None:
        """Makes the next requests ask for a camera's image too."""
        self._next = replace(self._next, snapshot=request)

    def stop_engine(self) -> None:
        self._next = replace(self._next, stop=True)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = None
        self._asked_at = None

    def _ask(self) -> None:
        if self._socket is None:
            self._connect()
        if self._socket is None:
            return
        # Commands wait until an engine has been heard from, since it takes only those for its run.
        commands = self._outbox.next_commands() if self._next.run_id else ()
        request = replace(self._next, commands=commands)
        self._next = replace(self._next, stop=False)
        with contextlib.suppress(zmq.Again):
            self._socket.send(msgspec.msgpack.encode(request), zmq.NOBLOCK)
        self._asked_at = time.monotonic()

    def _connect(self) -> None:
        address = Address.find(self._data_dir)
        if address is None:
            return
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket = socket
        socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_serverkey = address.key.encode()
        socket.linger = 0
        socket.connect(f"tcp://127.0.0.1:{address.port}")
