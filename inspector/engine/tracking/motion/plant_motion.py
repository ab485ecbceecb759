"""The line's speed as the plant's feeds give it, from a speed signal or a length gauge."""

import math

from inspector.engine.tracking.motion.feed_timing import FeedTiming
from inspector.engine.tracking.motion.gauge import Gauge, GaugeReading

STOPPED_M_PER_S = 0.1 / 60
_MAX_SPEED_STEP_M_PER_S = 3.0
_DISAGREEMENT_S = 1.0
_SLOW_FEED_S = 0.7
_MAX_BAD_S = 1.0


class PlantMotion:
    """Speeds have a sign. The speed signal counts, unless the gauge keeps contradicting it."""

    def __init__(self, gauge: Gauge) -> None:
        self.gauge = gauge
        self.gauge_timing = FeedTiming()
        self._signal_timing = FeedTiming()
        self._signal_m_per_s: float | None = None
        self._signal_heard_s = 0.0
        self._spike_m_per_s: float | None = None
        self.heard_moving_s = -math.inf  # When a telegram last said that the line moves.
        self._agreed_s = 0.0
        self._prefers_gauge = False

    @property
    def m_per_s(self) -> float | None:
        """The last speed that was given. None once it has gone stale."""
        return self.gauge.m_per_s if self._uses_gauge else self._signal_m_per_s

    @property
    def is_stopped(self) -> bool:
        return self.m_per_s is not None and abs(self.m_per_s) < STOPPED_M_PER_S

    @property
    def is_slow(self) -> bool:
        """Whether the line can stop long before a telegram says so."""
        timing = self.gauge_timing if self._uses_gauge else self._signal_timing
        return timing.max_interval_s > _SLOW_FEED_S

    def is_current(self, now_s: float) -> bool:
        """Whether `m_per_s` is the line's speed now, and not an old or a delayed one."""
        timing = self.gauge_timing if self._uses_gauge else self._signal_timing
        heard_s = self.gauge.heard_s if self._uses_gauge else self._signal_heard_s
        is_recent = now_s - heard_s <= timing.max_interval_s
        return self.m_per_s is not None and is_recent and not timing.behind_s

    def read_speed(self, now_s: float, m_per_s: float, timing: FeedTiming) -> None:
        self._signal_timing = timing
        if self._is_spike(m_per_s):
            self._spike_m_per_s = m_per_s
            return
        self._spike_m_per_s = None
        self._signal_m_per_s = m_per_s
        self._signal_heard_s = now_s
        if abs(m_per_s) >= STOPPED_M_PER_S:
            self.heard_moving_s = now_s

    def lose_speed(self) -> None:
        self._signal_m_per_s = None

    def refuse_speed(self, now_s: float) -> None:
        """Notes a bad value. One alone changes nothing."""
        if now_s - self._signal_heard_s > _MAX_BAD_S:
            self.lose_speed()

    def refuse_gauge(self, now_s: float) -> None:
        if now_s - self.gauge.heard_s > _MAX_BAD_S:
            self.gauge.lose()

    def read_gauge(self, now_s: float, value_m: float, timing: FeedTiming) -> GaugeReading | None:
        self.gauge_timing = timing
        reading = self.gauge.read(now_s, value_m, timing.period_s or 0.0, self._signal_m_per_s)
        if self._signal_m_per_s is None and reading and self.gauge.m_per_s:
            # The strip has moved at some time since the telegram before.
            self.heard_moving_s = now_s - (timing.period_s or 0.0)
        signal = self._signal_m_per_s
        gauged = self.gauge.m_per_s
        if signal is None or gauged is None or abs(signal - gauged) <= 0.08 * abs(gauged) + 0.02:
            self._agreed_s = now_s
        self._prefers_gauge = now_s - self._agreed_s > _DISAGREEMENT_S
        return reading

    @property
    def _uses_gauge(self) -> bool:
        if self.gauge.m_per_s is None:
            return False
        return self._signal_m_per_s is None or self._prefers_gauge

    def _is_spike(self, m_per_s: float) -> bool:
        """On a feed that repeats itself, a sudden change counts once it has been repeated."""
        if self._signal_m_per_s is None or self._signal_timing.max_interval_s > 1:
            return False
        earlier = (self._signal_m_per_s, self._spike_m_per_s)
        steps = (abs(m_per_s - speed) for speed in earlier if speed is not None)
        return min(steps) > _MAX_SPEED_STEP_M_PER_S
