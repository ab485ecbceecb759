"""Shows a long command's progress: as a bar in a terminal, or as messages to a window."""

import io
import sys
from collections.abc import Iterable, Iterator, Sized
from typing import Any, TypeVar

from tqdm import tqdm

from inspector.jobs import channel
from inspector.jobs.messages import Progress

T = TypeVar("T")
_INTERVAL_S = 0.2
_FILE_INTERVAL_S = 10.0


class ProgressBar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # These bars do not need the thread that tqdm would start.


class _SentProgress(ProgressBar):
    """A bar that sends its state to the parent process, and draws nothing."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        fraction = min(self.n / self.total, 1.0) if self.total else None
        channel.send(Progress(self.desc, fraction))


def progress_bar(description: str, total: float, **options: Any) -> ProgressBar:
    """Returns a bar that appears once the work has taken a second. `options` are tqdm's."""
    defaults = {"unit": " images", "leave": False, "delay": 1, "miniters": 0}
    options = {"desc": description, "total": total, **defaults, **options}
    if channel.is_open():
        return _SentProgress(mininterval=_INTERVAL_S, file=io.StringIO(), **options)
    interval_s = _INTERVAL_S if sys.stderr.isatty() else _FILE_INTERVAL_S
    return ProgressBar(mininterval=interval_s, **options)


def counted(frames: Iterable[T], title: str) -> Iterator[T]:
    """Yields the frames, and counts each on a progress bar."""
    total = len(frames) if isinstance(frames, Sized) else 0
    with progress_bar(title, total) as bar:
        for frame in frames:
            yield frame
            bar.update()
