"""Runs a short job to its end, for a thread that may wait."""

import os
import subprocess
from typing import TypeVar

from inspector import own_command
from inspector.domain.errors import InspectorError
from inspector.jobs.channel import CHANNEL_VARIABLE
from inspector.jobs.messages import Failure, Result, decode

R = TypeVar("R", bound=Result)


def result_of(kind: type[R], *arguments: object) -> R:
    """Runs `inspector` with the arguments. Returns its result, or raises its reason for failing."""
    process = subprocess.run(
        own_command(*arguments),
        env={**os.environ, CHANNEL_VARIABLE: "1"},
        capture_output=True,
        check=False,
    )
    for line in process.stdout.splitlines():
        message = decode(line)
        if isinstance(message, kind):
            return message
        if isinstance(message, Failure):
            raise InspectorError(message.reason)
    raise InspectorError(process.stderr.decode(errors="replace"))
