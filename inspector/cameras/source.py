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
    period_s: float  # The time between frames, as far as it is known.

    def read(self) -> Frame | None:
        """Blocks until the next frame is due. None when there will be no more."""

    def close(self) -> None: ...


class Pacer:
    """Spaces frames evenly, and does not rush to make up for a long wait."""

    def __init__(self) -> None:
        self._due = 0.0

    def wait(self, period_s: float) -> None:
        now = time.monotonic()
        time.sleep(max(self._due - now, 0))
        self._due = (self._due if now - self._due < 0.1 else now) + period_s
