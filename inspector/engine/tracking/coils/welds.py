"""Knows where the welds are, and moves each change of coil to its weld."""

import math
from collections import deque
from dataclasses import dataclass, replace

from inspector.config.line import WeldSettings
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.tracking.coils.ids import CoilChange
from inspector.engine.tracking.coils.tracker import CoilTracker

REMEMBERED_M = 35.0  # A line does not reverse further than this.
_SAME_WELD_M = 0.3  # Cameras that share no trigger agree on a place to within this.


@dataclass
class Weld:
    """A weld at `run_m`. It lies between `early_m` and `late_m` for every camera."""

    run_m: float
    early_m: float
    late_m: float
    is_seen: bool  # If not, only the plant's signal has given it.
    is_checked: bool = False  # Every camera has passed it, and its holes have been counted.
    is_explained: bool = False  # The coil has changed at it, or it is too late for that.

    def distance_m(self, start_m: float, end_m: float) -> float:
        """Returns how far a length of strip is from it, which is 0 if they touch."""
        return max(self.early_m - end_m, start_m - self.late_m, 0.0)


class WeldTracker:
    """Pairs the welds with the plant's changes of id. It is not thread-safe.

    An id that comes early waits for its weld. One that comes late takes the strip since its weld.
    """

    def __init__(
        self,
        settings: WeldSettings,
        coils: CoilTracker,
        changes: deque[CoilChange],
        saved: tuple[Weld, ...],
    ) -> None:
        """`changes` is the queue of the plant's changes, which this empties as it places them."""
        self.welds = [replace(weld) for weld in saved]
        self.booked_m = -math.inf  # Every camera has been searched for welds up to this run.
        self._settings = settings
        self._coils = coils
        self._changes = changes

    @property
    def saved(self) -> tuple[Weld, ...]:
        return tuple(replace(weld) for weld in self.welds)

    def add(self, new: Weld) -> bool:
        """Takes a weld from a camera or the plant. Returns whether it is now first seen."""
        known = next((weld for weld in self.welds if self._is_same(weld, new)), None)
        if known is None:
            self.welds.append(new)
            self.welds.sort(key=lambda weld: weld.run_m)
            return new.is_seen
        if not new.is_seen:
            return False
        if known.is_seen:
            known.early_m = min(known.early_m, new.early_m)
            known.late_m = max(known.late_m, new.late_m)
            return False
        if known.is_checked:
            return False
        known.run_m = new.run_m
        known.early_m = new.early_m
        known.late_m = new.late_m
        known.is_seen = True
        return True

    def nearest(self, start_m: float, end_m: float, reach_m: float) -> Weld | None:
        """Returns the weld that is nearest to a length of strip, if one is within reach."""
        near = (weld for weld in self.welds if weld.distance_m(start_m, end_m) <= reach_m)
        return min(near, key=lambda weld: weld.distance_m(start_m, end_m), default=None)

    @property
    def is_changing(self) -> bool:
        """Whether a weld waits for its id, or an id for its weld."""
        return bool(self._changes) or not all(weld.is_explained for weld in self.welds)

    def change_coils(self, head_m: float, *, has_ids: bool, is_retracing: bool) -> None:
        """Starts the coils that can be placed. Without ids, each weld starts an unnamed coil."""
        while self._changes and self._take_first_change(is_retracing):
            pass
        for weld in self.welds:
            if weld.is_explained or not self._is_placed(weld):
                continue
            if has_ids:
                self._look_for_its_coil(weld, head_m)
            else:
                self._begin_unnamed(weld)
        open_m = [weld.early_m for weld in self.welds if not weld.is_explained]
        open_m += [change.early_m for change in self._changes]
        self._coils.totals.keep_movable_from_m = min(open_m, default=math.inf)
        while self.welds and self._is_long_past(self.welds[0]):
            del self.welds[0]

    def _is_same(self, one: Weld, other: Weld) -> bool:
        are_seen = one.is_seen and other.is_seen
        reach_m = _SAME_WELD_M if are_seen else max(self._settings.within_m, _SAME_WELD_M)
        return one.distance_m(other.early_m, other.late_m) <= reach_m

    def _is_placed(self, weld: Weld) -> bool:
        """Until the cameras have passed a signalled weld, they may still find its exact place."""
        return weld.is_seen or weld.is_checked

    def _is_long_past(self, weld: Weld) -> bool:
        """A weld is remembered for longer than its holes, which would be defects without it."""
        remembered_m = REMEMBERED_M + 2 * self._settings.within_m + 1
        return weld.is_explained and weld.is_checked and weld.late_m < self.booked_m - remembered_m

    def _take_first_change(self, is_retracing: bool) -> bool:
        """Hands the oldest change on to the coils. Returns False if it has to wait for its weld."""
        change = self._changes[0]
        if self._coils.needs_no_head(change, is_retracing=is_retracing):
            self._coils.change(self._changes.popleft(), is_retracing=is_retracing)
            return True
        if self._is_taken_back(change):
            self._changes.popleft()
            self._changes.popleft()
            return True
        welds = self._free_welds_near(change)
        placed = [weld for weld in welds if self._is_placed(weld)]
        may_still_come = self.booked_m <= change.late_m + self._settings.id_within_m
        if placed:
            weld = min(placed, key=lambda each: abs(each.run_m - change.run_m))
            change = replace(
                change, run_m=weld.run_m, early_m=weld.early_m, late_m=weld.late_m, is_at_weld=True
            )
        elif (welds or may_still_come) and len(self._changes) == 1:
            return False
        else:
            change = replace(change, lacks_weld=True)
        self._changes.popleft()
        self._coils.change(change, is_retracing=is_retracing and not placed)
        return True

    def _is_taken_back(self, change: CoilChange) -> bool:
        """Whether the running coil's id has come back before any weld."""
        if len(self._changes) < 2:
            return False
        following = self._changes[1]
        newest = self._coils.newest
        is_doubtful = any(
            each.was_unseen or each.may_follow_lost_change or each.was_running
            for each in (change, following)
        )
        return newest is not None and following.id == newest.id and not is_doubtful

    def _free_welds_near(self, change: CoilChange) -> list[Weld]:
        """Returns the welds within reach at which no coil with an id begins yet."""
        newest = self._coils.newest
        assert newest is not None
        from_m = newest.start_run_m + (_SAME_WELD_M if newest.named else -_SAME_WELD_M)
        reach_m = self._settings.id_within_m
        return [
            weld
            for weld in self.welds
            if weld.run_m > from_m and weld.distance_m(change.early_m, change.late_m) <= reach_m
        ]

    def _look_for_its_coil(self, weld: Weld, head_m: float) -> None:
        """Holds the coil that has a weld in it, once no id can come for that weld any more."""
        coils = self._coils.saved_coils
        later = [coil for coil in coils if coil.start_run_m > weld.run_m - _SAME_WELD_M]
        if later and not self._coils.is_settled(later[0]):
            return  # Its id may be a blip.
        if later and later[0].start_run_m < weld.run_m + _SAME_WELD_M:
            weld.is_explained = True
        elif later or head_m > weld.late_m + self._settings.id_within_m:
            weld.is_explained = True
            coil = self._coils.at(weld.run_m)
            self._coils.hold(weld.run_m, weld.run_m, Code.WELD_WITHOUT_CHANGE)
            position_m = max(weld.run_m - coil.start_run_m, 0.0)
            warning = Message.of(Code.WELD_WITHOUT_ID, coil=coil.id, position_m=position_m)
            self._coils.warn(warning)

    def _begin_unnamed(self, weld: Weld) -> None:
        weld.is_explained = True
        newest = self._coils.newest
        if newest and weld.run_m > newest.start_run_m + _SAME_WELD_M:
            self._coils.begin_between(weld.early_m, weld.run_m, weld.late_m)
