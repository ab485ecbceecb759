"""The recent past of each reading, so that a frame gets the values that acted on its steel."""

import math
from bisect import bisect_right
from collections import deque
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from inspector.domain.readings import Channel, ReadingQuality, Value

_KEPT_S = 30.0  # Far longer than a frame waits to be inspected.
_KEPT_M = 200.0
_FINEST_M = 0.05  # Upstream readings closer than this are one, so that a stop costs no memory.


class ReadingSample(NamedTuple):
    at_s: float
    travel_m: float
    value: Value | None
    quality: ReadingQuality
    source: str = ""


_NOTHING = ReadingSample(-math.inf, -math.inf, None, ReadingQuality.MISSING)


class ReadingHistory:
    """One named value. An entry by hand replaces the feed until it is cleared."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.fed = _NOTHING  # The last from a feed.
        self.manual: ReadingSample | None = None
        self.refused = 0
        self._expires_s = math.inf
        self._history: deque[ReadingSample] = deque([_NOTHING])

    @property
    def latest(self) -> ReadingSample:
        return self.manual or self.fed

    def put(
        self, raw: Value | None, source: str, now_s: float, travel_m: float, max_age_s: float
    ) -> None:
        value, quality = self.channel.judge(raw)
        if quality is not ReadingQuality.GOOD:
            self.refused += 1
        elif self.channel.is_text is None and isinstance(value, float):
            self.channel = replace(self.channel, is_text=False)
        self.fed = ReadingSample(now_s, travel_m, value, quality, source)
        self._expires_s = now_s + max_age_s if quality is ReadingQuality.GOOD else math.inf
        self._remember(now_s, travel_m)

    def enter(self, value: Value | None, who: str, now_s: float, travel_m: float) -> None:
        self.manual = (
            None
            if value is None
            else ReadingSample(now_s, travel_m, value, ReadingQuality.MANUAL, who)
        )
        self._remember(now_s, travel_m)

    def go_stale(self, now_s: float, travel_m: float) -> None:
        self.fed = self.fed._replace(quality=ReadingQuality.STALE)
        self._expires_s = math.inf
        self._remember(now_s, travel_m)

    def is_overdue(self, now_s: float) -> bool:
        return now_s > self._expires_s

    def in_force(self, at_s: float, travel_m: float) -> Value | None:
        """Returns the usable value for the steel that was at the camera at this time and travel."""
        history = self._history
        upstream_m = self.channel.upstream_m
        if self.manual:
            return self.manual.value
        if upstream_m:
            place = bisect_right(history, travel_m - upstream_m, key=attrgetter("travel_m"))
        elif at_s >= history[-1].at_s:
            place = len(history)
        else:
            place = bisect_right(history, at_s, key=attrgetter("at_s"))
        sample = history[place - 1] if place else _NOTHING
        return sample.value if sample.quality.usable else None

    def _remember(self, now_s: float, travel_m: float) -> None:
        history = self._history
        upstream_m = self.channel.upstream_m
        last = history[-1]
        if (last.value, last.quality) == (self.latest.value, self.latest.quality):
            return
        if upstream_m and travel_m - last.travel_m < _FINEST_M:
            travel_m = history.pop().travel_m
        history.append(self.latest._replace(at_s=now_s, travel_m=travel_m))
        while len(history) > 1 and self._is_old(history[1], now_s, travel_m):
            history.popleft()

    def _is_old(self, sample: ReadingSample, now_s: float, travel_m: float) -> bool:
        if upstream_m := self.channel.upstream_m:
            return sample.travel_m < travel_m - upstream_m - _KEPT_M
        return sample.at_s < now_s - _KEPT_S
