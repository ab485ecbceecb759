"""What one of the station's processes hands to the next that it starts."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel

from inspector import own_command
from inspector.config.secrets import REVEAL
from inspector.config.station import Station
from inspector.domain.errors import InspectorError

REFUSED = 2  # The exit status for a fault that a restart cannot cure.
Role = Literal["launcher", "engine"]


class LaunchRequest(BaseModel, frozen=True):
    """Settings travel by value, so a restart is not upset by a station file that is half edited."""

    station: Station
    file: Path | None = None  # Where the settings came from. None for default settings.
    duration_s: float | None = None
    for_window: bool = False  # It then has no console, and stays after its source has ended.

    def start(self, role: Role, **options: Any) -> subprocess.Popen[bytes]:
        """Sends the job to the child's standard input, and leaves that open."""
        child = subprocess.Popen(own_command(role), stdin=subprocess.PIPE, **options)
        assert child.stdin is not None
        child.stdin.write(self.model_dump_json(context=REVEAL).encode() + b"\n")
        child.stdin.flush()
        return child

    @contextmanager
    def blaming_the_file(self) -> Iterator[None]:
        """Puts the station file's name in front of a refusal."""
        try:
            yield
        except InspectorError as error:
            raise InspectorError(f"{self.file}: {error}" if self.file else str(error)) from error

    @classmethod
    def receive(cls, stream: IO[bytes]) -> "LaunchRequest":
        return cls.model_validate_json(stream.readline())
