"""The settings that a window gives to its launcher, and a launcher to its engine."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel

from inspector import own_command
from inspector.config.secrets import REVEAL
from inspector.config.station import Station
from inspector.config.targets import load_station, trial_station
from inspector.domain.errors import InspectorError

REFUSED = 2  # The exit status for a fault that a restart cannot cure.
Role = Literal["launcher", "engine"]


class LaunchRequest(BaseModel, frozen=True):
    """Holds a copy of the settings, so that a half-edited station file cannot upset a restart."""

    station: Station
    file: Path | None = None  # Where the settings came from. None for default settings.
    duration_s: float | None = None
    for_window: bool = False  # It then has no console, and stays after its source has ended.

    @classmethod
    def for_target(cls, target: Path | None, duration_s: float | None = None) -> "LaunchRequest":
        """Returns the request for a station file, a folder, a video, or else the simulated line."""
        if target is None or target.is_dir() or _is_video(target):
            return cls(station=trial_station(target), duration_s=duration_s)
        return cls(station=load_station(target), file=target, duration_s=duration_s)

    def start(self, role: Role, **options: Any) -> subprocess.Popen[bytes]:
        """Starts a child, and sends this request to its standard input, which stays open."""
        child = subprocess.Popen(own_command(role), stdin=subprocess.PIPE, **options)
        assert child.stdin is not None
        child.stdin.write(self.model_dump_json(context=REVEAL).encode() + b"\n")
        child.stdin.flush()
        return child

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """Puts the station file's name in front of a refusal."""
        try:
            yield
        except InspectorError as error:
            raise InspectorError(f"{self.file}: {error}" if self.file else str(error)) from error

    @classmethod
    def receive(cls, stream: IO[bytes]) -> "LaunchRequest":
        return cls.model_validate_json(stream.readline())


def _is_video(file: Path) -> bool:
    """Raises an error for a single image, which cannot be run as a station."""
    suffix = file.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return False
    # These load OpenCV, which the launcher does not need for a station file.
    from inspector.cameras.video import VIDEO_SUFFIXES
    from inspector.imaging.files import IMAGE_SUFFIXES

    if suffix in IMAGE_SUFFIXES:
        raise InspectorError(f"{file} is one image: run its folder, or use 'inspector inspect'")
    return suffix in VIDEO_SUFFIXES
