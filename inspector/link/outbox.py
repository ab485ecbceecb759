"""The commands that a client has sent, and that the engine has not answered yet."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import msgspec

from inspector.link.commands import Command
from inspector.link.messages import MAX_REQUEST_BYTES, Answer

MAX_COMMANDS_PER_REQUEST = 7
# One more share of the request is left for its other fields.
MAX_COMMAND_BYTES = MAX_REQUEST_BYTES // (MAX_COMMANDS_PER_REQUEST + 1)


@dataclass
class SentCommand:
    """A command and its answer. `answer` is None until the command has ended."""

    command: Command
    answer: Answer | None = None


class Outbox:
    """Keeps each command until it is answered, so that a lost request loses no command."""

    def __init__(self) -> None:
        self._waiting: dict[str, SentCommand] = {}

    def add(self, command: Command, who: str) -> SentCommand:
        sent = SentCommand(msgspec.structs.replace(command, who=who))
        # The engine drops a request that is too large, with every other command in it.
        if len(msgspec.msgpack.encode(sent.command)) > MAX_COMMAND_BYTES:
            sent.answer = Answer(command.id, "The text is too long")
            return sent
        return self._waiting.setdefault(command.id, sent)

    def next_commands(self) -> tuple[Command, ...]:
        oldest = islice(self._waiting.values(), MAX_COMMANDS_PER_REQUEST)
        return tuple(sent.command for sent in oldest)

    def take_answers(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            if sent := self._waiting.pop(answer.command_id, None):
                sent.answer = answer

    def fail_all(self, reason: str) -> None:
        self.take_answers([Answer(command_id, reason) for command_id in self._waiting])
