"""Tells fresh frames from those that come late out of a buffer, and measures speed by the fresh."""

import math
from collections import deque
from itertools import pairwise

_PAUSE_S = 0.4
_MIN_PAUSE_S = 0.12
_STEADY_S = 0.3
_MAX_CATCH_UP_S = 5.0
_SPEED_WINDOW_S = 0.3


class Arrivals:
    """After a pause, frames count as late while they show more travel than the line has."""

    def __init__(self) -> None:
        self.last_s = -math.inf
        self.interval_s = 0.0
        self._usual_s = _PAUSE_S
        self._distance_m = 0.0
        self._recent: deque[tuple[float, float]] = deque()  # The time and distance of each.
        self._steady_from = (-math.inf, 0.0)
        self._late_until_s = -math.inf

    def add(self, at_s: float, step_m: float | None, line_m_per_s: float) -> None:
        """`step_m` is the travel since the frame before, or None if the images do not show it."""
        was_on_time = self.is_on_time(at_s)
        is_pause = self.is_pause(at_s)
        self.interval_s = at_s - self.last_s
        if was_on_time or is_pause:
            self._usual_s += (min(self.interval_s, _PAUSE_S) - self._usual_s) / 8
        self.last_s = at_s
        self._distance_m += step_m or 0.0
        steady_s, steady_m = self._steady_from
        allowed_m = (1.3 * abs(line_m_per_s) + 0.3) * (at_s - steady_s) + 0.1
        if is_pause:
            self._steady_from = (at_s, self._distance_m)
            self._late_until_s = at_s + min(self.interval_s + 1, _MAX_CATCH_UP_S)
        elif not was_on_time and abs(self._distance_m - steady_m) > allowed_m:
            self._steady_from = (at_s, self._distance_m)
            self._recent.clear()
        if step_m is None:
            self._recent.clear()
        self._recent.append((at_s, self._distance_m))
        while len(self._recent) > 2 and at_s - self._recent[1][0] >= _SPEED_WINDOW_S:
            self._recent.popleft()

    def is_pause(self, at_s: float) -> bool:
        """Whether a frame of this moment comes after one or more that are missing or late."""
        return at_s - self.last_s > min(max(2.5 * self._usual_s, _MIN_PAUSE_S), _PAUSE_S)

    def is_on_time(self, now_s: float) -> bool:
        return now_s - self._steady_from[0] >= _STEADY_S or now_s > self._late_until_s

    @property
    def longest_interval_s(self) -> float:
        """The longest time between two of the frames that give `m_per_s`."""
        times_s = (time_s for time_s, _ in self._recent)
        return max((later - earlier for earlier, later in pairwise(times_s)), default=0.0)

    @property
    def m_per_s(self) -> float | None:
        first_s, first_m = self._recent[0]
        if self.last_s - first_s < _SPEED_WINDOW_S / 2:
            return None
        return (self._distance_m - first_m) / (self.last_s - first_s)
