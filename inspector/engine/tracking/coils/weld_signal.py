"""Turns the plant's reading `weld` into welds."""

from typing import NamedTuple

from inspector.engine.tracking.coils.welds import Weld
from inspector.engine.tracking.motion.feed_timing import FeedTiming
from inspector.engine.tracking.motion.travel import Travel

DELAY_S = 0.3  # The signal may come this long after its weld has passed.
_SENSOR_ACCURACY_M = 0.1
_MAX_UNCERTAIN_M = 3.0  # A signal that is placed worse than this could excuse a real hole.


class _Sample(NamedTuple):
    value: float
    at_s: float


class WeldSignal:
    """A weld passes the plant's sensor when the value changes to anything but zero.

    The value may therefore be a pulse, or a count of the welds.
    """

    def __init__(self, travel: Travel, upstream_m: float) -> None:
        """`upstream_m` is how far before the first camera the sensor is."""
        self.has_been_heard = False
        self._travel = travel
        self._upstream_m = upstream_m
        self._last: _Sample | None = None

    def read(self, value: float | None, feed: FeedTiming) -> Weld | None:
        """Takes a value, or None for one that is bad. Returns a weld if its place is known."""
        travel = self._travel
        last = self._last
        self.has_been_heard = True
        self._last = None if value is None else _Sample(value, travel.now_s)
        if last is None or not value or value == last.value:
            return None
        is_after_outage = feed.missing_s > last.at_s
        if feed.max_late_s(travel.now_s) or not travel.is_settled or travel.m_per_s < 0:
            return None
        # A feed that sends only changes reports them at once, unless it has been away.
        interval_s = feed.max_interval_s if feed.is_regular else DELAY_S + feed.reporting_delay_s
        from_s = last.at_s if is_after_outage else max(last.at_s, travel.now_s - interval_s)
        early_m = travel.head_at(from_s) + self._upstream_m - _SENSOR_ACCURACY_M
        late_m = travel.head_m + self._upstream_m + _SENSOR_ACCURACY_M
        if not 0 < late_m - early_m <= _MAX_UNCERTAIN_M:
            return None
        return Weld((early_m + late_m) / 2, early_m, late_m, is_seen=False)
