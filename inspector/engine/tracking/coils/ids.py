"""Turns the coil ids that a feed sends into changes of coil, each with how well it is placed."""

import math
import re
from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

from inspector.engine.tracking.motion.feed_timing import FeedTiming
from inspector.engine.tracking.motion.travel import Travel

BLIP_S = 2.0  # An id that lasts less than this may be a fault of the plant.
_PLACEHOLDER = re.compile(r"[\W_0]*|none|null|n/a|unknown", re.IGNORECASE)
_REPEAT_S = 1.0  # An id that is sent again after this long is sent regularly.
_GREETING_S = 0.7  # An id that comes this soon after connecting names the coil that is running.
_REPORTING_DELAY_S = 0.15
_MAX_BLANK_S = 15.0
_MAX_SEEN_CHANGE_M = 0.5


@dataclass(frozen=True)
class CoilChange:
    """The coil `id` begins at `run_m`, or elsewhere between `early_m` and `late_m`."""

    id: str | None
    run_m: float
    early_m: float
    late_m: float
    was_running: bool = False  # Its head passed before the station first heard of it.
    was_unseen: bool = False  # The feed gave no id at the moment of the change.
    may_follow_lost_change: bool = False  # The coil before it may really be two.
    may_end_lost_blank: bool = False  # The id may be that of a coil whose head has long passed.
    is_reversing: bool = False
    is_at_weld: bool = False  # It has been moved to its weld.
    lacks_weld: bool = False  # The line has welds, and none was found for it.


@dataclass(frozen=True)
class CoilIdState:
    id: str | None = None
    source: str = ""
    period_s: float | None = None  # None for a feed that sends an id only when it changes.
    head_m: float = 0.0
    gauged_m: float | None = None
    steady_s: float = 0.0
    changes: tuple[CoilChange, ...] = ()
    has_been_blank: bool = False


class _Mark(NamedTuple):
    """A moment, and where the strip was by the travel and by the same telegram's gauge."""

    at_s: float
    head_m: float
    gauged_m: float | None


class CoilIdReader:
    def __init__(
        self, saved: CoilIdState, travel: Travel, upstream_m: float, *, is_resumed: bool
    ) -> None:
        """`upstream_m` is how far before the first camera the plant changes the id."""
        self.id = saved.id
        self.changes = deque(saved.changes, maxlen=1000)
        self._travel = travel
        self.upstream_m = upstream_m
        self._repeats = FeedTiming(saved.period_s)
        self._feed = FeedTiming(source=saved.source)
        self._feed.disconnect(travel.now_s)  # The id may have changed while no engine listened.
        self._started_s = travel.now_s
        self._is_resumed = is_resumed
        self._heard_s = -math.inf
        self._changed_s = -math.inf
        self._confirmed = _Mark(-math.inf, saved.head_m, saved.gauged_m)
        self._steady_s = saved.steady_s
        self._ticked_s = travel.now_s
        self._blank_from: _Mark | None = None
        self._last_telegrams: dict[str, _Mark] = {}  # By source.
        self._first_change: CoilChange | None = None
        self._is_repeated = saved.period_s is not None
        self._has_been_blank = saved.has_been_blank

    @property
    def state(self) -> CoilIdState:
        period_s = (self._repeats.period_s or _REPEAT_S) if self._is_repeated else None
        mark = self._confirmed
        return CoilIdState(
            id=self.id,
            source=self._feed.source,
            period_s=period_s,
            head_m=mark.head_m,
            gauged_m=mark.gauged_m,
            steady_s=self._steady_s,
            changes=tuple(self.changes),
            has_been_blank=self._has_been_blank,
        )

    @property
    def is_unsure(self) -> bool:
        """Whether another coil may have begun, without the feed having said so."""
        if self.id is None:
            return False
        if self._blank_from or self._may_have_lost_change:
            return True
        silent_s = self._travel.now_s - self._confirmed.at_s
        return self._is_repeated and silent_s > max(self._repeats.max_interval_s, BLIP_S)

    @property
    def blank_s(self) -> float:
        """For how long the feed has given no id while the strip moved."""
        blank = self._blank_from
        if blank is None or abs(self._travel.head_m - blank.head_m) < _MAX_SEEN_CHANGE_M:
            return 0.0
        return self._travel.now_s - blank.at_s

    @property
    def is_blank(self) -> bool:
        """Whether the feed has given no id for too long for that to be a blip."""
        return self.blank_s > BLIP_S

    def has_lasted(self, coil_id: str) -> bool:
        """Whether the feed has given this id for too long for it to be a blip."""
        return coil_id != self.id or self._steady_s >= BLIP_S

    def read(self, text: str | None, feed: FeedTiming, gauged_m: float | None) -> None:
        """Takes an id, or None for one that is bad. `gauged_m` is from the same telegram."""
        now = _Mark(self._travel.now_s, self._travel.head_m, gauged_m)
        self._adopt(feed)
        if text is None or _PLACEHOLDER.fullmatch(text):
            self._has_been_blank = True
            if self.id is not None and self._blank_from is None:
                self._blank_from = self._last_sure(now)
            return
        if self.id is None and not self._blank_from:
            self._begin_first(text, now)
        elif text == self.id:
            self._confirm(now)
        else:
            self._change(text, now)
        self._repeats.hear(now.at_s)
        self._heard_s = now.at_s
        self._confirmed = now
        self._blank_from = None

    def hear_feed(self, feed: FeedTiming, gauged_m: float | None) -> None:
        """A telegram with no id confirms the id of a feed that sends only changes."""
        self._last_telegrams[feed.source] = _Mark(self._travel.now_s, self._travel.head_m, gauged_m)
        if feed.source != self._feed.source:
            return
        self._adopt(feed)
        now_s = self._travel.now_s
        may_still_greet = now_s - feed.connected_s <= _GREETING_S
        if not (self._is_repeated or self._blank_from or may_still_greet):
            self._confirmed = _Mark(now_s, self._travel.head_m, gauged_m)

    def tick(self) -> None:
        now_s = self._travel.now_s
        if not self._is_repeated and not self.is_unsure and not self._feed.is_silent(now_s):
            self._steady_s += min(now_s - self._ticked_s, 0.5)
        self._ticked_s = now_s
        if self.id is not None and self.blank_s > _MAX_BLANK_S:
            self._begin_unnamed()

    @property
    def _may_have_lost_change(self) -> bool:
        return not self._is_repeated and self._feed.missing_s > self._heard_s

    def _adopt(self, feed: FeedTiming) -> None:
        if feed is not self._feed and self._feed.missing_s > self._heard_s:
            feed.note_loss(self._feed.missing_s)
        self._feed = feed

    def _begin_first(self, text: str, now: _Mark) -> None:
        """Takes the first id. It may be a change, but if it is repeated, its coil was running."""
        last = self._last_telegrams.get(self._feed.source)
        if last is None or self._feed.max_interval_s > 2 * BLIP_S:
            last = self._reported_mark(now)
        change = self._place(text, last, now)
        if now.at_s - self._feed.connected_s <= _GREETING_S:
            change = replace(change, was_running=True)
        else:
            # After a blank, a feed gives the running coil's id again, and that is no head.
            has_had_outage = self._is_resumed or self._feed.missing_s > self._started_s
            change = replace(
                change,
                was_unseen=change.was_unseen or self._has_been_blank,
                may_end_lost_blank=has_had_outage and not self._is_gauge_reset(),
            )
            self._first_change = change
        self._start(change, now)

    def _confirm(self, now: _Mark) -> None:
        follows_on = self._blank_from is None and self._feed.missing_s < self._heard_s
        if self._is_repeated and not self._blank_from:
            self._steady_s += min(now.at_s - self._heard_s, self._repeats.max_interval_s, BLIP_S)
        if follows_on and now.at_s - self._changed_s >= _REPEAT_S:
            self._is_repeated = True
            if self._first_change:
                self.changes.append(replace(self._first_change, was_running=True))
                self._first_change = None

    def _change(self, text: str, now: _Mark) -> None:
        if self.id is not None and self.is_blank:
            self._begin_unnamed()
            last = self._reported_mark(now)
        else:
            last = self._blank_from or self._last_sure(now)
        change = self._place(text, last, now)
        change = replace(
            change,
            was_unseen=change.was_unseen or self.id is None,
            may_follow_lost_change=self._may_have_lost_change,
            may_end_lost_blank=self._may_have_lost_change and not self._is_gauge_reset(),
        )
        if change.was_unseen and self._feed.missing_s > last.at_s:
            self._travel.doubt_unseen_reset()
        self._start(change, now)

    def _is_gauge_reset(self) -> bool:
        """Whether the gauge has been reset in this telegram, which shows that a head is here."""
        since_reset_m = self._travel.plant.gauge.leap_at(self._travel.now_s)
        return since_reset_m is not None and 0 <= since_reset_m <= _MAX_SEEN_CHANGE_M

    def _begin_unnamed(self) -> None:
        assert self._blank_from is not None
        run_m = self._blank_from.head_m + self.upstream_m
        self.changes.append(CoilChange(None, run_m, run_m, run_m, was_unseen=True))
        self.id = None

    def _start(self, change: CoilChange, now: _Mark) -> None:
        self.changes.append(change)
        self.id = change.id
        self._changed_s = now.at_s
        self._steady_s = 0.0

    def _last_sure(self, now: _Mark) -> _Mark:
        """Returns the last moment at which the old id is known to have held."""
        feed = self._feed
        has_outage = feed.missing_s > self._confirmed.at_s
        is_regular = feed.max_interval_s < 2 * BLIP_S or (self._is_repeated and feed.repeats_all)
        return self._confirmed if has_outage or is_regular else self._reported_mark(now)

    def _reported_mark(self, now: _Mark) -> _Mark:
        """Returns a moment just before now, for a feed that reports a change at once."""
        travel = self._travel
        at_s = now.at_s - _REPORTING_DELAY_S - self._feed.reporting_delay_s
        stall_start_s, stall_end_s = travel.stalled_s
        if at_s < stall_end_s:
            at_s = min(at_s, stall_start_s)
        return _Mark(at_s, travel.head_at(at_s), None)

    def _place_between(self, last_m: float, now_m: float) -> float:
        """Places a change between two telegrams. A gauge that was reset with it says just where."""
        since_reset_m = self._travel.plant.gauge.leap_at(self._travel.now_s)
        if since_reset_m is not None and 0 < since_reset_m <= now_m - last_m:
            return now_m - since_reset_m
        return (last_m + now_m) / 2

    def _place(self, text: str, last: _Mark, now: _Mark) -> CoilChange:
        travel = self._travel
        is_gauged = last.gauged_m is not None and now.gauged_m is not None
        last_m = last.head_m
        now_m = now.head_m
        if last.gauged_m is not None and now.gauged_m is not None:
            last_m = last.gauged_m
            now_m = now.gauged_m
        places_m = [last_m, now_m]
        if travel.disputed_m:
            places_m.append(now.head_m + travel.disputed_m)
        if late_s := self._feed.max_late_s(now.at_s):
            # The travel of the past may have been a guess, so the present speed is tried as well.
            then_m = min(travel.head_at(now.at_s - late_s), now.head_m - late_s * travel.m_per_s)
            places_m.append(then_m - abs(now_m - last_m))
        usual_s = self._repeats.max_interval_s if self._is_repeated else self._feed.max_interval_s
        if math.isinf(usual_s):
            usual_s = 2 * _REPORTING_DELAY_S + self._feed.reporting_delay_s
        is_prompt = now.at_s - last.at_s <= usual_s
        may_lie_in_stall = late_s > 0 and now.at_s - late_s < travel.stalled_s[1]
        is_guessed = not is_gauged and (
            travel.drift_m > _MAX_SEEN_CHANGE_M or not travel.is_settled or may_lie_in_stall
        )
        is_short = abs(now_m - last_m) <= _MAX_SEEN_CHANGE_M
        # Over an outage, a gauge that was reset or had stuck can show little travel.
        has_outage = self._feed.missing_s > last.at_s
        was_unseen = is_guessed or not (is_prompt or (is_short and not has_outage))
        is_bracketed = now.at_s - last.at_s < 0.3 or (is_gauged and is_short)
        run_m = self._place_between(last_m, now_m) if is_bracketed else now_m
        slack_m = 0.03 * abs(travel.m_per_s) + (0.04 if travel.m_per_s else 0.0)
        return CoilChange(
            text,
            run_m + self.upstream_m,
            early_m=min(places_m) - slack_m + self.upstream_m,
            late_m=max(places_m) + slack_m + self.upstream_m,
            was_unseen=was_unseen,
            is_reversing=now.at_s - travel.reversed_s < BLIP_S,
        )
