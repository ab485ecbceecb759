"""Learns how often a feed sends, and so notices telegrams that are late or missing."""

import math
from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from inspector.domain.readings import COIL_ID

MAX_DELAY_S = 5.0  # After a longer pause, a feed that does not catch up at once has lost telegrams.
_MAX_CATCH_UP_S = 15.0
_LONG_PAUSE_CATCH_UP_S = 0.3
_MIN_INTERVAL_S = 0.005  # Telegrams that are closer than this were read from a buffer together.
_MIN_INTERVALS = 3
_MIN_BURST_S = 0.4  # A port's own buffer can give a shorter burst at any time.


class _Pause(NamedTuple):
    ended_s: float
    length_s: float
    behind_s: float  # How late the feed may still have been when the next pause began.


class FeedTiming:
    """The timing of one feed, or of one value in it.

    After a pause, the next telegrams may be fresh, or they may be the old ones, delayed. Nothing in
    them says which. So the feed counts as `behind_s` late until a burst makes up for the pause,
    the cameras show it to be on time, or it has had long enough to catch up.
    """

    def __init__(self, period_s: float | None = None, source: str = "") -> None:
        self.source = source
        self.connected_s = -math.inf
        self._timed_name: str | None = None
        self.heard_s: float | None = None
        self.behind_s = 0.0
        self.is_regular = True  # False for a feed whose silence means that nothing has changed.
        self.is_connected = True
        self.reporting_delay_s = 0.0  # For a subscription: how soon it reports a change.
        self._intervals_s = deque([period_s] * _MIN_INTERVALS if period_s else [], maxlen=40)
        self.period_s = period_s
        self._paused_s = -math.inf
        self._pause_length_s = 0.0
        self._earlier_pause: _Pause | None = None
        self._burst_s = 0.0  # How much time the present burst has made up for.
        self._lost_s = -math.inf
        self._unproven_until_s = -math.inf

    @property
    def max_interval_s(self) -> float:
        """A longer time between two telegrams is a pause."""
        if not self.is_regular or self.period_s is None:
            return math.inf
        return 2.5 * self.period_s + 0.1

    @property
    def repeats_all(self) -> bool:
        """False for a subscription, which reports a change without waiting for its next turn."""
        return not self.reporting_delay_s

    @property
    def missing_s(self) -> float:
        """The latest time at which telegrams went missing, or may have."""
        return max(self._lost_s, self._paused_s) if self.behind_s else self._lost_s

    def max_late_s(self, now_s: float) -> float:
        """Returns the longest delay that the feed could have, even after `give_up_waiting`."""
        if now_s >= self._unproven_until_s:
            return self.behind_s
        return max(self.behind_s, min(self._pause_length_s, MAX_DELAY_S))

    def is_silent(self, now_s: float) -> bool:
        if self.heard_s is None or not self.is_connected:
            return True
        return now_s - self.heard_s > self.max_interval_s

    def hear_telegram(self, names: Collection[str], now_s: float, *, may_be_regular: bool) -> None:
        """Takes a telegram with these readings. Of several kinds of telegram, one is timed."""
        if self._timed_name is None:
            self._timed_name = next((name for name in names if name != COIL_ID), None)
        self.is_regular = self.repeats_all and may_be_regular
        if self._timed_name is None or self._timed_name in names:
            self.hear(now_s)

    def hear(self, now_s: float) -> None:
        interval_s = None if self.heard_s is None else now_s - self.heard_s
        self.heard_s = now_s
        self.is_connected = True
        if interval_s is None or not self.is_regular:
            return
        period_s = self.period_s or 0.0
        if interval_s > self.max_interval_s:
            self._note_pause(now_s, interval_s)
        elif self.behind_s and interval_s < period_s / 2:
            self._catch_up(period_s - interval_s)
        else:
            self._check_late_burst(interval_s)
            self._learn(interval_s)
            self._check_catch_up(now_s)

    def note_loss(self, now_s: float) -> None:
        """Notes that a telegram could not be read, or was never received."""
        self._lost_s = now_s

    def connect(self, now_s: float, reporting_delay_s: float = 0.0) -> None:
        self.connected_s = now_s
        self.is_connected = True
        self.reporting_delay_s = reporting_delay_s

    def disconnect(self, now_s: float) -> None:
        """Forgets any delay, because a new connection starts with fresh telegrams."""
        self.note_loss(now_s)
        self.is_connected = False
        self.heard_s = None
        self.behind_s = 0.0
        self._unproven_until_s = -math.inf

    def confirm_on_time(self) -> None:
        """Notes that the feed is not late, so the telegrams of its pause were lost."""
        self._lost_s = self.missing_s
        self.behind_s = 0.0

    def give_up_waiting(self) -> None:
        """Takes the feed to be on time. It is unproven, so `max_late_s` still allows a delay."""
        self._unproven_until_s = self._paused_s + _MAX_CATCH_UP_S
        self.confirm_on_time()

    def _note_pause(self, now_s: float, interval_s: float) -> None:
        self._earlier_pause = _Pause(self._paused_s, self._pause_length_s, self.behind_s)
        self.behind_s += interval_s - (self.period_s or 0.0)
        self._paused_s = now_s
        self._pause_length_s = self.behind_s
        self._learn(min(interval_s, self.max_interval_s))  # The feed may have become slower.

    def _catch_up(self, gained_s: float) -> None:
        """Takes one telegram of a burst. A pause that the burst makes up for is forgotten."""
        self.behind_s = max(self.behind_s - gained_s, _MIN_INTERVAL_S)
        earlier = self._earlier_pause
        if earlier and earlier.behind_s and self.behind_s <= earlier.behind_s + _MIN_BURST_S:
            self._lost_s = max(self._lost_s, self._paused_s)
            self._paused_s = earlier.ended_s
            self._pause_length_s = earlier.length_s
            self._earlier_pause = None

    def _check_late_burst(self, interval_s: float) -> None:
        """Notices a burst that follows no pause. The feed is on time once the burst is over."""
        period_s = self.period_s or 0.0
        if interval_s < period_s / 2:
            self._burst_s += period_s - interval_s
            return
        if self._burst_s >= _MIN_BURST_S:
            self._unproven_until_s = -math.inf
        self._burst_s = 0.0

    def _learn(self, interval_s: float) -> None:
        if interval_s >= _MIN_INTERVAL_S:
            self._intervals_s.append(interval_s)
        if len(self._intervals_s) >= _MIN_INTERVALS:
            usual = sorted(self._intervals_s)[: max(9 * len(self._intervals_s) // 10, 1)]
            self.period_s = sum(usual) / len(usual)

    def _check_catch_up(self, now_s: float) -> None:
        if not self.behind_s:
            return
        wait_s = _LONG_PAUSE_CATCH_UP_S if self.behind_s > MAX_DELAY_S else _MAX_CATCH_UP_S
        if self.behind_s < 1.5 * (self.period_s or 0.0) + 0.04 * self._pause_length_s:
            self.behind_s = 0.0
        elif now_s - self._paused_s > wait_s:
            self.give_up_waiting()
