"""The progress bar of every long command."""

import sys
from collections.abc import Iterable, Iterator, Sized
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress_bar(description: str, total: float, **options: Any) -> "tqdm[Any]":
    """It appears only once the work has taken a second, and is sparing when written to a file."""
    interval_s = 0.2 if sys.stderr.isatty() else 10
    options = {"unit": " images", "leave": False, "delay": 1, **options}
    return tqdm(desc=description, total=total, mininterval=interval_s, miniters=0, **options)


def counted(frames: Iterable[T], title: str) -> Iterator[T]:
    with progress_bar(title, len(frames) if isinstance(frames, Sized) else 0) as bar:
        for frame in frames:
            yield frame
            bar.update()
