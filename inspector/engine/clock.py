"""The engine's time, in one place so that a test can supply its own."""

import time
from datetime import datetime


class Clock:
    def __init__(self) -> None:
        self._started = time.monotonic()

    def uptime_s(self) -> float:
        """For durations: it never steps."""
        return time.monotonic() - self._started

    def time(self) -> float:
        """For people: seconds since the epoch."""
        return time.time()

    def stamp(self) -> str:
        """The local time, as the name of a coil that has no other."""
        return f"{datetime.fromtimestamp(self.time()).astimezone():%Y%m%d-%H%M}"
