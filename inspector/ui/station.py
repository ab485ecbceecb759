"""What the window needs of whatever starts and stops a station."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol


class Station(Protocol):
    """A `trial` has no station file, and ends with its window."""

    name: str
    trial: bool
    data_dir: Path
    settings_digest: str

    @property
    def started_here(self) -> bool: ...
    def is_running(self) -> bool: ...
    def start(self) -> None: ...
    def stop(self) -> None: ...


OpenTrial = Callable[[Path | None], Station]
