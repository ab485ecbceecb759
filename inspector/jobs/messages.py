"""The messages that a job sends to its parent process, each as one line of JSON."""

from typing import Literal

import msgspec

CheckState = Literal["ok", "note", "FAILED"]


class _Message(msgspec.Struct, frozen=True, tag=True):
    pass


class Progress(_Message, frozen=True):
    """`fraction` runs from 0 to 1. It is None if the amount of work is not known."""

    stage: str
    fraction: float | None


class Notice(_Message, frozen=True):
    """Tells of a problem that does not stop the job."""

    text: str


class Failure(_Message, frozen=True):
    """Gives the reason why the job has stopped."""

    reason: str


class PartChecked(_Message, frozen=True):
    """Gives what `inspector check` found for one part of a station."""

    state: CheckState
    subject: str
    text: str


class StationChecked(_Message, frozen=True):
    failed_parts: int

    @property
    def summary(self) -> str:
        return f"{self.failed_parts} failed." if self.failed_parts else "Everything answers."


class ModelDescribed(_Message, frozen=True):
    type_names: tuple[str, ...]


class ModelWritten(_Message, frozen=True):
    file: str


class DataSetWritten(_Message, frozen=True):
    folder: str


class ModelsCompared(_Message, frozen=True):
    is_better: bool


class FilesInspected(_Message, frozen=True):
    results_file: str


class SessionReinspected(_Message, frozen=True):
    results_file: str


# A job sends at most one result, when all of its work is done.
Result = (
    StationChecked
    | ModelDescribed
    | ModelWritten
    | DataSetWritten
    | ModelsCompared
    | FilesInspected
    | SessionReinspected
)
Message = Progress | Notice | Failure | PartChecked | Result

_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


def encode(message: Message) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def decode(line: bytes) -> Message | None:
    """Returns None for any other line, such as one that a library printed while it loaded."""
    try:
        return _DECODER.decode(line)
    except msgspec.DecodeError:
        return None
