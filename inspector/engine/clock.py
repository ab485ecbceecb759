"""The engine's time, in one place so that a test can supply its own."""

import time
from datetime import datetime


class Clock:
    """Gives the uptime and the time of day.

    `time` follows the PC's clock only when told to, so that within a session it never steps.
    The uptime comes from `perf_counter`, since `monotonic` moves in steps of 15.6 ms on Windows.
    """

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self.follow_pc()

    def uptime_s(self) -> float:
        return time.perf_counter() - self._started

    def pc_time(self) -> float:
        return time.time()

    def follow_pc(self) -> None:
        self._epoch = self.pc_time() - self.uptime_s()

    def time(self, uptime_s: float | None = None) -> float:
        """Returns the seconds since the epoch, now or at an uptime."""
        return self._epoch + (self.uptime_s() if uptime_s is None else uptime_s)

    def stamp(self, form: str) -> str:
        return format(datetime.fromtimestamp(self.time()).astimezone(), form)
