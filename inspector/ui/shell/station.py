"""What the window needs of whatever starts and stops a station."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from inspector.config.station import Station as Settings


class Station(Protocol):
    """One with no `file` is a trial, and ends with its window."""

    settings: Settings
    file: Path | None

    @property
    def started_here(self) -> bool: ...
    def is_running(self) -> bool: ...
    def start(self) -> None: ...
    def stop(self) -> None: ...


# For a station file, a folder, a video, or else the simulated line.
OpenStation = Callable[[Path | None], Station]
