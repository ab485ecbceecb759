"""Reads a length gauge, which may be coarse, be reset, or send a garbled value."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

MAX_ACCELERATION_M_PER_S2 = 2.0
MAX_SPEED_M_PER_S = 10_000 / 60
_MAX_UNKNOWN_SPEED_M_PER_S = 30.0
_MAX_UNSEEN_REVERSAL_M = 20.0
_SPEED_WINDOW_S = 0.2
_FIRST_STEP_S = 0.75
_COARSE_STEP_M = 0.3
_MAX_STEP_S = 5.0


@dataclass(frozen=True)
class GaugeState:
    value_m: float | None = None
    has_been_reset: bool = False


class GaugeReading(NamedTuple):
    """Where the gauge is now. After a reset, earlier values cannot be compared with it."""

    value_m: float
    is_reset: bool = False


class Gauge:
    def __init__(self, saved: GaugeState, saved_s: float) -> None:
        self.value_m = saved.value_m
        self.m_per_s: float | None = None
        self.heard_s = saved_s  # When it last gave a value that is believed.
        self.has_been_reset = saved.has_been_reset
        self._changed_s = saved_s
        self._step_s = _FIRST_STEP_S
        self._leap: tuple[float, float] | None = None  # The time and value of a doubtful reading.
        self._clock_s = 0.0  # The gauge's own time, in which buffered values are evenly spaced.
        self._changes: deque[tuple[float, float]] = deque()

    @property
    def state(self) -> GaugeState:
        return GaugeState(self.value_m, self.has_been_reset)

    def read(
        self, now_s: float, value_m: float, period_s: float, line_m_per_s: float | None
    ) -> GaugeReading | None:
        """Returns None if the value does not say where the strip is now."""
        if self.value_m is None:
            return self._restart(now_s, value_m)
        if not self._can_follow(value_m, max(now_s - self.heard_s, period_s), line_m_per_s):
            return self._read_leap(now_s, value_m, period_s)
        self._leap = None
        interval_s = now_s - self.heard_s
        self._clock_s += period_s if interval_s < period_s / 2 else interval_s
        self.heard_s = now_s
        if value_m != self.value_m:
            self._note_change(now_s, value_m)
        elif not self.note_silence(now_s):
            return None  # A coarse gauge may be between two steps.
        return GaugeReading(value_m)

    def leap_at(self, now_s: float) -> float | None:
        """Returns the value that the gauge has leapt to at this very moment, if it has."""
        if self._leap is None:
            return None
        leap_s, value_m = self._leap
        return value_m if leap_s == now_s else None

    def note_silence(self, now_s: float) -> bool:
        """Notes that the value has not changed. Returns whether that now counts as a stop."""
        has_stopped = now_s - self._changed_s > max(2 * self._step_s, 0.15) + 0.05
        if has_stopped and self.value_m is not None:
            self.m_per_s = 0.0
            self._changes = deque([(self._clock_s, self.value_m)])
        return has_stopped

    def lose(self) -> None:
        self.m_per_s = None
        self._changes.clear()

    def _can_follow(self, value_m: float, elapsed_s: float, line_m_per_s: float | None) -> bool:
        assert self.value_m is not None
        speeds = [speed for speed in (line_m_per_s, self.m_per_s) if speed is not None]
        fastest = 2 * max(map(abs, speeds)) + 2 if speeds else _MAX_UNKNOWN_SPEED_M_PER_S
        accelerated_m = MAX_ACCELERATION_M_PER_S2 * elapsed_s**2 / 2
        forward_m = 1.5 + min(fastest * elapsed_s + accelerated_m, MAX_SPEED_M_PER_S * elapsed_s)
        back_m = 0.3 + 2 * max(-min(speeds, default=0.0), 0.0) * elapsed_s
        if not self.has_been_reset:
            # A fall by half is more likely to be the first reset than a reversal.
            back_m += min(accelerated_m, _MAX_UNSEEN_REVERSAL_M, abs(self.value_m) / 2)
        return -back_m <= value_m - self.value_m <= forward_m

    def _read_leap(self, now_s: float, value_m: float, period_s: float) -> GaugeReading | None:
        """A single leap is a garbled value. One that the next value goes on from is a reset."""
        earlier = self._leap
        self._leap = (now_s, value_m)
        if earlier is None:
            return None
        leap_s, leap_m = earlier
        elapsed_s = max(now_s - leap_s, period_s)
        if abs(value_m - leap_m) > 0.3 + _MAX_UNKNOWN_SPEED_M_PER_S * elapsed_s:
            return None
        self.has_been_reset = True
        return self._restart(now_s, value_m)

    def _restart(self, now_s: float, value_m: float) -> GaugeReading:
        self.value_m = value_m
        self.heard_s = self._changed_s = now_s
        self._leap = None
        self._changes = deque([(self._clock_s, value_m)])
        return GaugeReading(value_m, is_reset=True)

    def _note_change(self, now_s: float, value_m: float) -> None:
        # After an outage, the time since the last change says nothing of the gauge's steps.
        self._step_s = min(now_s - self._changed_s, _MAX_STEP_S) if self._changes else 0.0
        self._changed_s = now_s
        assert self.value_m is not None
        if self.m_per_s == 0 and abs(value_m - self.value_m) > _COARSE_STEP_M:
            # It was not standing, but on its way to this step.
            self._changes = deque([(self._clock_s - self._step_s, self.value_m)])
        self.value_m = value_m
        changes = self._changes
        changes.append((self._clock_s, value_m))
        while len(changes) > 2 and self._clock_s - changes[1][0] >= _SPEED_WINDOW_S:
            changes.popleft()
        first_s, first_m = changes[0]
        if self._clock_s - first_s >= _SPEED_WINDOW_S / 2:
            self.m_per_s = (value_m - first_m) / (self._clock_s - first_s)
