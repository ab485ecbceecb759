"""What every kind of source offers the engine."""

import time
from typing import Protocol

from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame


class CameraError(InspectorError):
    """No frames for now. `read` may be called again, and carries on if the cause has gone."""


class Source(Protocol):
    """Used by one thread. A `live` source runs on whether or not it is read; the others wait."""

    live: bool
    ended: bool  # There will be no more frames.
    period_s: float  # The time between frames, as far as it is known.

    def read(self) -> Frame | None:
        """Waits for the next frame, but not for ever: None if there is none yet, or no more."""

    def close(self) -> None: ...


class Odometer(Protocol):
    """The line's motion, for any thread to ask about."""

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
        self._due = (self._due if now - self._due < 0.1 else now) + period_s
