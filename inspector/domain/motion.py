"""How far the strip has travelled, from a speed or a length gauge, or else from a setting."""

from collections import deque

STOPPED_M_PER_S = 0.1 / 60
FASTEST_M_PER_S = 10_000 / 60
_GAUGE_WINDOW_S = 1.5  # A gauge shows a stop by standing this long, and for two of its usual steps.
_LONGEST_STEP_S = 10.0
_LONGEST_REVERSAL_M = 20.0  # A gauge that falls further, or by half, has been reset.


class Motion:
    """Times are on one clock that never steps. Reversing counts as standing. Not thread-safe."""

    def __init__(self, nominal_m_per_s: float, travel_m: float = 0.0, now_s: float = 0.0) -> None:
        self._assumed = nominal_m_per_s
        self._at_s, self._travel_m = now_s, travel_m
        self._given_speed: float | None = None
        self._gauge_speed: float | None = None
        self._advances: deque[tuple[float, float]] = deque()  # When the gauge rose, and to what.
        self._patience_s = _GAUGE_WINDOW_S
        self.gauge_offset_m = 0.0  # What a gauge reads, less the travel.

    @property
    def measured_m_per_s(self) -> float | None:
        return self._gauge_speed if self._given_speed is None else self._given_speed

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
        advances = self._advances
        if gauge_m is None or not self._follows_on(now_s, gauge_m):
            advances.clear()
            self._gauge_speed = None
            if gauge_m is not None:
                advances.append((now_s, gauge_m))
                self.gauge_offset_m = gauge_m - self._travel_m
        elif gauge_m > advances[-1][1]:
            self._advance(now_s, gauge_m)
        elif now_s - advances[-1][0] >= self._patience_s:
            self._gauge_speed = 0.0
            self._travel_m = (
                advances[-1][1] - self.gauge_offset_m if self.stopped else self._travel_m
            )

    def _advance(self, now_s: float, gauge_m: float) -> None:
        advances = self._advances
        if (step_s := now_s - advances[-1][0]) > _LONGEST_STEP_S:
            advances[-1] = (now_s - _GAUGE_WINDOW_S, advances[-1][1])  # It starts from a stop.
        else:
            self._patience_s = max(_GAUGE_WINDOW_S, 2 * step_s, 0.75 * self._patience_s)
        advances.append((now_s, gauge_m))
        while len(advances) > 2 and now_s - advances[1][0] >= _GAUGE_WINDOW_S:
            advances.popleft()
        if (span_s := now_s - advances[0][0]) >= 0.2:
            self._gauge_speed = (gauge_m - advances[0][1]) / span_s
        self._travel_m = gauge_m - self.gauge_offset_m

    def _settle(self, now_s: float) -> None:
        self._at_s, self._travel_m = now_s, self.travel_m(now_s)
        if not self.stopped:
            self._assumed = max(self.m_per_s, 1 / 60)

    def _follows_on(self, now_s: float, gauge_m: float) -> bool:
        """A leap is a reset or a garbled line. Either way, no strip has moved."""
        if not self._advances:
            return False
        last_s, last_m = self._advances[-1]
        speed = self.measured_m_per_s
        fastest = min(FASTEST_M_PER_S, 30 if speed is None else 2 * speed + 2)
        back_m = min(_LONGEST_REVERSAL_M, max(abs(last_m) / 2, 0.1))
        return -back_m <= gauge_m - last_m <= 1.5 + fastest * min(now_s - last_s, _LONGEST_STEP_S)
