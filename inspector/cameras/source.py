"""Defines what every kind of source offers the engine."""

import time
from typing import Protocol

from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame

_MAX_CATCH_UP_S = 0.1


class CameraError(InspectorError):
    """Says why there are no frames for now. A later `read` goes on if the cause has gone."""


class Source(Protocol):
    """Gives frames to one thread. A `live` source runs on even if it is not read. Others wait."""

    live: bool
    ended: bool  # There will be no more frames.
    period_s: float  # The time between frames, as far as it is known.

    def read(self) -> Frame | None:
        """Waits a short time for the next frame. Returns None if there is none yet, or no more."""

    def close(self) -> None: ...


class Odometer(Protocol):
    """Reports the line's motion. Any thread may ask."""

    def travel_m(self) -> float: ...
    def gauge_offset_m(self) -> float: ...
    def is_stopped(self) -> bool: ...


class Pacer:
    """Spaces frames evenly, and does not rush to make up for a long wait."""

    def __init__(self) -> None:
        self._due = 0.0

    def wait(self, period_s: float) -> None:
        now = time.monotonic()
        time.sleep(max(self._due - now, 0))
        if now - self._due >= _MAX_CATCH_UP_S:
            self._due = now
        self._due += period_s
