"""Adds up speed over time, and remembers the recent past of that sum."""

from bisect import bisect_right
from collections import deque

_REMEMBERED_S = 30.0
_FINEST_S = 0.02


class TravelHistory:
    """The sum never leaps, so it gives the travel between any two recent moments."""

    def __init__(self, now_s: float, m_per_s: float) -> None:
        self.now_s = now_s
        self.travel_m = 0.0
        self.m_per_s = m_per_s
        self._times_s = deque([now_s])
        self._travels_m = deque([0.0])

    def advance(self, now_s: float) -> None:
        self.travel_m += self.m_per_s * (now_s - self.now_s)
        self.now_s = now_s
        if now_s - self._times_s[-1] < _FINEST_S:
            return
        self._times_s.append(now_s)
        self._travels_m.append(self.travel_m)
        while now_s - self._times_s[1] > _REMEMBERED_S:
            self._times_s.popleft()
            self._travels_m.popleft()

    def at(self, time_s: float) -> float:
        if time_s >= self._times_s[-1]:
            return self.travel_m + self.m_per_s * (time_s - self.now_s)
        index = bisect_right(self._times_s, time_s)
        if index == 0:
            return self._travels_m[0]
        before_s = self._times_s[index - 1]
        after_s = self._times_s[index]
        before_m = self._travels_m[index - 1]
        after_m = self._travels_m[index]
        return before_m + (after_m - before_m) * (time_s - before_s) / (after_s - before_s)
