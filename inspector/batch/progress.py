"""The progress bar of every long command."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: float, **options: Any) -> "tqdm[Any]":
    """It appears only once the work has taken a second, and is sparing when written to a file."""
    interval_s = 0.2 if sys.stderr.isatty() else 10
    options = {"unit": " images", "leave": False, "delay": 1, **options}
    return tqdm(desc=description, total=total, mininterval=interval_s, miniters=0, **options)
