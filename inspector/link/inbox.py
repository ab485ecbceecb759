"""Runs each command that the engine receives once, and remembers its answer."""

import logging
import threading
from collections.abc import Callable, Iterable

from inspector.domain.errors import InspectorError
from inspector.link.commands import Command
from inspector.link.messages import Answer

log = logging.getLogger(__name__)

MAX_ANSWERS = 1000


class Inbox:
    """A client repeats a command until it gets the answer, so repeats are recognised by id.

    Only the link's thread may call it. A slow command runs on a thread of its own, so that
    the link goes on answering. One slow command runs at a time.
    """

    def __init__(
        self, carry_out: Callable[[Command, str], None], is_slow: Callable[[Command], bool]
    ) -> None:
        self._carry_out = carry_out
        self._is_slow = is_slow
        self._lock = threading.Lock()
        self._answers: dict[str, Answer] = {}
        self._slow_command_id: str | None = None

    def receive(self, command: Command, who: str) -> None:
        with self._lock:
            if command.id in self._answers or command.id == self._slow_command_id:
                return
            is_busy = self._slow_command_id is not None
        if not self._is_slow(command):
            self._run(command, who)
        elif is_busy:
            self._finish(Answer(command.id, "An earlier change is still running. Try again later"))
        else:
            self._slow_command_id = command.id
            threading.Thread(
                target=self._run, args=(command, who), name="command", daemon=True
            ).start()

    def answers(self, commands: Iterable[Command]) -> tuple[Answer, ...]:
        """Returns the answers to those of the commands that have ended."""
        with self._lock:
            return tuple(self._answers[c.id] for c in commands if c.id in self._answers)

    def _run(self, command: Command, who: str) -> None:
        refusal = ""
        try:
            self._carry_out(command, who)
        except InspectorError as error:
            refusal = str(error)
        except Exception as error:  # With no answer, the client would wait for ever.
            log.exception("The command %s failed", type(command).__name__)
            refusal = f"The engine could not do this: {error!r}"
        self._finish(Answer(command.id, refusal))

    def _finish(self, answer: Answer) -> None:
        with self._lock:
            self._answers[answer.command_id] = answer
            if len(self._answers) > MAX_ANSWERS:
                del self._answers[next(iter(self._answers))]
            if answer.command_id == self._slow_command_id:
                self._slow_command_id = None
