"""The job's end of the channel to its parent process.

The parent switches the channel on with an environment variable. Standard output then carries
only messages, and all text for people goes to standard error.
"""

import io
import os
import sys
from typing import BinaryIO

from inspector.domain.text import valid_unicode
from inspector.jobs.messages import Failure, Message, Notice, encode

CHANNEL_VARIABLE = "INSPECTOR_JOB_CHANNEL"
_STDOUT = 1
_STDERR = 2

_stream: BinaryIO | None = None


def open_if_wanted() -> None:
    """Opens the channel if the parent has asked for it. The job's own children do not get it."""
    global _stream  # noqa: PLW0603 - A process has one standard output.
    if not os.environ.pop(CHANNEL_VARIABLE, None):
        return
    _stream = os.fdopen(os.dup(_STDOUT), "wb")
    # This also moves what a native library prints.
    os.dup2(_STDERR, _STDOUT)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)


def is_open() -> bool:
    return _stream is not None


def send(message: Message) -> None:
    """Sends a message to the parent. It does nothing for a command that a person has typed."""
    if _stream is not None:
        _stream.write(encode(message))
        _stream.flush()


def warn(text: str) -> None:
    """Tells the parent, or else the terminal, of a problem that does not stop the command."""
    if is_open():
        send(Notice(valid_unicode(text)))
    else:
        print(f"inspector: {text}", file=sys.stderr)


def fail(program: str, reason: str) -> None:
    """Tells the parent, or else the terminal, why the command has stopped."""
    if is_open():
        send(Failure(valid_unicode(reason)))
    else:
        print(f"{program}: {reason}", file=sys.stderr)
