"""How far the strip has travelled, from a speed or a length gauge, or else from a setting."""

import math
from collections import deque

STOPPED_M_PER_S = 0.1 / 60
FASTEST_M_PER_S = 10_000 / 60
_GAUGE_WINDOW_S = 1.5  # A gauge that stands for this long shows a stopped line.
_LONGEST_REVERSAL_M = 20.0  # A gauge that falls further, or by half, has been reset.


class Motion:
    """Times are on one clock that never steps. Reversing counts as standing. Not thread-safe."""

    def __init__(self, nominal_m_per_s: float, travel_m: float = 0.0, now_s: float = 0.0) -> None:
        self._assumed = nominal_m_per_s
        self._at_s, self._travel_m = now_s, travel_m
        self._given_speed: float | None = None
        self._gauge: deque[tuple[float, float]] = deque()  # Times, and the furthest position.
        self.gauge_offset_m = 0.0  # What a gauge reads, less the travel.

    @property
    def measured_m_per_s(self) -> float | None:
        if self._given_speed is not None or len(self._gauge) < 2:
            return self._given_speed
        (first_s, first_m), (last_s, last_m) = self._gauge[0], self._gauge[-1]
        known = last_s - first_s >= (0.2 if last_m > first_m else _GAUGE_WINDOW_S)
        return (last_m - first_m) / (last_s - first_s) if known else None

    @property
    def m_per_s(self) -> float:
        measured = self.measured_m_per_s
        return self._assumed if measured is None else measured

    @property
    def stopped(self) -> bool:
        return self.m_per_s < STOPPED_M_PER_S

    def travel_m(self, at_s: float) -> float:
        return self._travel_m + (0 if self.stopped else self.m_per_s) * (at_s - self._at_s)

    def speed(self, now_s: float, m_per_s: float | None) -> None:
        """None says that it is no longer known. The line is then never taken to be stopped."""
        self._settle(now_s)
        self._given_speed = None if m_per_s is None else max(m_per_s, 0.0)

    def position(self, now_s: float, gauge_m: float | None) -> None:
        self._settle(now_s)
        if gauge_m is None or not self._follows_on(now_s, gauge_m):
            self._gauge.clear()
            if gauge_m is None:
                return
            self.gauge_offset_m = gauge_m - self._travel_m
        last_m = self._gauge[-1][1] if self._gauge else -math.inf
        self._gauge.append((now_s, max(gauge_m, last_m)))
        while len(self._gauge) > 2 and now_s - self._gauge[1][0] >= _GAUGE_WINDOW_S:
            self._gauge.popleft()
        # A repeated value may only be a slow gauge, so a moving line carries on from its last.
        if gauge_m > last_m or self.stopped:
            self._travel_m = self._gauge[-1][1] - self.gauge_offset_m

    def _settle(self, now_s: float) -> None:
        self._at_s, self._travel_m = now_s, self.travel_m(now_s)
        if not self.stopped:
            self._assumed = max(self.m_per_s, 1 / 60)

    def _follows_on(self, now_s: float, gauge_m: float) -> bool:
        if not self._gauge:
            return False
        last_s, last_m = self._gauge[-1]
        back_m = min(_LONGEST_REVERSAL_M, max(abs(last_m) / 2, 0.1))
        return -back_m <= gauge_m - last_m <= FASTEST_M_PER_S * (now_s - last_s + 1)
