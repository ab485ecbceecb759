"""Decides which coil each run of strip belongs to, and holds a coil if that is not certain."""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import chain, count, pairwise
from math import inf

from inspector.config.station import Station
from inspector.domain.coils import SAME_COIL_S, Coil
from inspector.domain.defects import Defect
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.seams import DefectChange
from inspector.engine.clock import Clock
from inspector.engine.tracking.coils.boundaries import Boundary, HeldStretch, boundary_hold_reasons
from inspector.engine.tracking.coils.ids import BLIP_S, CoilChange, CoilIdReader
from inspector.engine.tracking.coils.totals import TINY_M, CoilTotals
from inspector.sessions.records import MovedStrip

_NAMING_S = 10.0  # A feed that names the running coil within this time names it from its start.
_BLIP_M = 1.0
_SETTLING_DELAY_S = 0.5
_SAME_PLACE_M = 0.01
_REVERSAL_SLACK_M = 0.5
_RETURN_S = 10.0
_REMEMBERED_COILS = 20
_MAX_HELD_STRETCHES = 50
_NEAR_BOUNDARY_M = 1.0


@dataclass(frozen=True)
class CoilMemory:
    """What the tracker needs after a restart, besides the open coils."""

    boundaries: dict[int, Boundary] = field(default_factory=dict)  # By the key of the coil after.
    held_stretches: tuple[HeldStretch, ...] = ()
    finished: tuple[Coil, ...] = ()  # The latest that the plant named.
    plant_names_coils: bool = False


@dataclass
class CoilUpdates:
    """What has happened to coils that has to be recorded or alarmed."""

    moves: list[MovedStrip] = field(default_factory=list)
    moved_defects: list[Defect] = field(default_factory=list)
    finished: list[Coil] = field(default_factory=list)
    amended: list[Coil] = field(default_factory=list)  # They had finished, and are now held.
    warnings: list[Message] = field(default_factory=list)


_NO_UPDATES = CoilUpdates()


class CoilTracker:
    """A coil stays open until every camera has seen all that may belong to it.

    A new id starts a coil at once. If the old id comes back within a moment, the two are one again.
    """

    def __init__(
        self, station: Station, clock: Clock, coils: tuple[Coil, ...], saved: CoilMemory
    ) -> None:
        self.totals = CoilTotals(station, coils)
        self.plant_names_coils = saved.plant_names_coils or station.expects_coil_ids
        self._clock = clock
        self._id_within_m = station.line.welds.id_within_m if station.line.welds else 0.0
        self._coils = self.totals.coils
        self._boundaries = {key: b for key, b in saved.boundaries.items() if key in self._coils}
        self._held_stretches = deque(saved.held_stretches, maxlen=_MAX_HELD_STRETCHES)
        self._finished = deque(saved.finished, maxlen=_REMEMBERED_COILS)
        self._closed: deque[Coil] = deque(maxlen=_REMEMBERED_COILS)  # Those with no id as well.
        self._last_key = max([*self._coils, *(coil.key for coil in saved.finished)], default=0)
        self._dissolved: tuple[Coil, Boundary, float] | None = None
        self._updates = CoilUpdates()

    @property
    def memory(self) -> CoilMemory:
        return CoilMemory(
            boundaries=dict(self._boundaries),
            held_stretches=tuple(self._held_stretches),
            finished=tuple(self._finished),
            plant_names_coils=self.plant_names_coils,
        )

    @property
    def saved_coils(self) -> tuple[Coil, ...]:
        """The open coils, without the hold reasons that may yet go away."""
        return tuple(self._coils.values())

    @property
    def open(self) -> list[Coil]:
        return [self._with_present_reasons(coil) for coil in self._coils.values()]

    @property
    def newest(self) -> Coil | None:
        return self._with_present_reasons(self._last) if self._coils else None

    def take_updates(self) -> CoilUpdates | None:
        """Returns what has happened since the last call, or None if nothing has."""
        if self._updates == _NO_UPDATES:
            return None
        updates = self._updates
        self._updates = CoilUpdates()
        return updates

    def at(self, run_m: float) -> Coil:
        """Returns the coil at this run, which may have finished."""
        coil = self.totals.at(run_m)
        if run_m + TINY_M >= coil.start_run_m or not self._finished:
            return coil
        last = self._finished[-1]
        adjoins = last.start_run_m + last.length_m > coil.start_run_m - _BLIP_M
        return last if adjoins and last.start_run_m <= run_m else coil

    def find(self, run_m: float) -> Coil | None:
        """Returns the coil at this run, if it is open or has finished since the engine started."""
        newest_first = reversed([*self._closed, *self._coils.values()])
        return next((coil for coil in newest_first if coil.start_run_m <= run_m + TINY_M), None)

    def is_near_boundary(self, run_m: float) -> bool:
        return any(
            boundary.early_m - _NEAR_BOUNDARY_M < run_m < boundary.late_m + _NEAR_BOUNDARY_M
            for boundary in self._boundaries.values()
        )

    def begin(self, name: str | None, run_m: float, *, partial: bool = False) -> None:
        """Starts a coil at an exact place. One with no name is called after the time."""
        if not self._coils:
            self._add(name, run_m, Boundary(run_m, run_m), partial=partial)
        elif name != self._last.id:
            self._start(name, run_m, Boundary(run_m, run_m), partial=partial)

    def begin_between(self, early_m: float, run_m: float, late_m: float) -> Coil:
        """Starts a coil with no id, at a head that the cameras have seen."""
        self._start(None, run_m, Boundary(early_m, late_m))
        return self._last

    def move_head_back(self, key: int, run_m: float) -> None:
        """Lets a coil start earlier. The strip in between must not have been booked."""
        keys = list(self._coils)
        if keys[0] != key:
            earlier = self._coils[keys[keys.index(key) - 1]]
            run_m = max(run_m, earlier.start_run_m + _SAME_PLACE_M)
        if run_m < self._coils[key].start_run_m:
            self.totals.update(key, start_run_m=run_m)
            self._boundaries[key] = replace(self._boundaries[key], early_m=run_m, late_m=run_m)

    def name(self, key: int, name: str, *, is_from_feed: bool) -> None:
        """Gives an id to a coil that the cameras have started."""
        coil = self.totals.update(key, id=name, named=True)
        if is_from_feed:
            self._boundaries[key] = replace(self._boundary(coil), is_from_feed=True)
            self._settle(coil)

    def is_settled(self, coil: Coil) -> bool:
        return self._boundary(coil).is_settled

    def warn(self, warning: Message) -> None:
        self._updates.warnings.append(warning)

    def needs_no_head(self, change: CoilChange, *, is_retracing: bool) -> bool:
        """Whether a change from the plant is anything else than the head of a new coil."""
        if change.was_running or change.id in (None, self._last.id):
            return True
        return self._is_reversal(change, is_retracing) or self._is_end_of_blip(change)

    def change(self, change: CoilChange, *, is_retracing: bool) -> None:
        """Takes a change from the plant. `is_retracing` if the line is behind where it has been."""
        self.plant_names_coils = True
        if change.was_running:
            self._name_running(change)
        elif change.id == self._last.id or self._is_reversal(change, is_retracing):
            return
        elif self._is_end_of_blip(change):
            self._dissolve_last()
        else:
            self._start_from_plant(replace(change, was_unseen=change.was_unseen or is_retracing))

    def settle(self, head_m: float, ids: CoilIdReader) -> None:
        """Accepts the newest coil once its id has lasted too long to be a blip."""
        if not self._coils:
            return
        coil = self._last
        boundary = self._boundary(coil)
        if boundary.is_from_feed and ids.id not in (None, coil.id) and not ids.changes:
            if head_m > boundary.late_m + 2 * _REVERSAL_SLACK_M + self._id_within_m:
                # What looked like a reversal was none: the id has not come back.
                start_m = coil.start_run_m
                change = CoilChange(ids.id, head_m, start_m, head_m, was_unseen=True)
                self.change(change, is_retracing=False)
            return
        is_old = self._clock.time() - coil.started_at >= BLIP_S
        is_long = head_m - coil.start_run_m >= _BLIP_M
        if not boundary.is_settled and is_old and is_long and ids.has_lasted(coil.id):
            self._settle(coil)

    def count(self, change: DefectChange) -> None:
        self.totals.count(change)
        defect = change.defect
        if not defect.critical:
            return
        self.note_held_stretch(defect.run_m, defect.end_run_m)
        for index, coil in enumerate(list(self._finished)):
            if coil.key == defect.coil_key and not change.before:
                # The line has backed up into a finished coil, and a second look has found this.
                amended = replace(coil, defects=coil.defects + 1, critical=coil.critical + 1)
                self._finished[index] = amended
                self._updates.amended.append(amended)
        for coil in self._between(defect.run_m + _BLIP_M, defect.end_run_m):
            if not coil.critical and defect.end_run_m > coil.start_run_m:
                self._hold_coil(
                    coil.key, Code.FLAW_AT_CHANGE
                )  # A long defect runs on into this coil.

    def note_held_stretch(self, start_m: float, end_m: float) -> None:
        """Notes strip that holds whichever coil it turns out to be on."""
        last = self._held_stretches[-1] if self._held_stretches else None
        if last and start_m <= last.end_m + TINY_M and last.start_m <= end_m:
            self._held_stretches[-1] = HeldStretch(
                min(last.start_m, start_m), max(last.end_m, end_m)
            )
        else:
            self._held_stretches.append(HeldStretch(start_m, end_m))

    def hold(self, start_m: float, end_m: float, reason: Code) -> None:
        """Holds every open coil that has strip between these runs."""
        self.note_held_stretch(start_m, end_m)
        for coil in self._between(start_m, end_m):
            self._hold_coil(coil.key, reason)

    def has_held_stretch(self, start_m: float, end_m: float) -> bool:
        return any(each.start_m < end_m and start_m < each.end_m for each in self._held_stretches)

    def close_passed(self, booked_m: float) -> None:
        """Finishes the coils that end before `booked_m`, which all cameras have passed."""
        while len(self._coils) > 1:
            first, second, *_ = self._coils.values()
            boundary = self._boundary(second)
            if not boundary.is_settled or booked_m + TINY_M < boundary.late_m:
                return
            for reason in boundary_hold_reasons(
                boundary, second, self._held_stretches, is_tail=False
            ):
                self._hold_coil(second.key, reason)
            self._finish(self._ended(first))

    def suspend(self, booked_m: float, *, cut_short: bool) -> None:
        """Reports the open coils as ended at this run, but keeps them for the next engine."""
        ended = self._ended_now(booked_m, cut_short=cut_short)
        self._updates.finished += [coil for coil in ended if coil.length_m]

    def _ended_now(self, booked_m: float, *, cut_short: bool) -> list[Coil]:
        """Returns the open coils as they are to be recorded, if the station stops at this run."""
        ended = []
        coils = list(self._coils.values())
        for coil, following in zip(coils, [*coils[1:], None], strict=False):
            result = self._ended(coil)
            if following is None:
                is_cut = coil.named or cut_short or self.plant_names_coils
            else:
                boundary = self._boundary(following)
                is_cut = booked_m + TINY_M < boundary.late_m
                if not (is_cut or boundary.is_settled):
                    result = result.held_for([Code.NEXT_ID_UNPROVEN], self._clock.time())
            ended.append(self._as_partial(result) if is_cut else result)
        return ended

    def close_all(self, booked_m: float, *, cut_short: bool, is_final: bool) -> None:
        """Finishes every coil. `is_final` says that the strip has ended, so no id can come back."""
        if self._coils and is_final and not self._boundary(self._last).is_settled:
            self._settle(self._last)
        for coil in self._ended_now(booked_m, cut_short=cut_short):
            self._finish(coil)

    @property
    def _last(self) -> Coil:
        return next(reversed(self._coils.values()))

    @property
    def _previous(self) -> Coil | None:
        """The open coil before the newest."""
        return list(self._coils.values())[-2] if len(self._coils) > 1 else None

    def _boundary(self, coil: Coil) -> Boundary:
        return self._boundaries.get(coil.key) or Boundary(coil.start_run_m, coil.start_run_m)

    def _between(self, start_m: float, end_m: float) -> list[Coil]:
        if not self._coils or end_m < start_m:
            return []
        first = self.totals.at(start_m).key
        last = self.totals.at(max(end_m - 0.001, start_m)).key
        return [coil for key, coil in self._coils.items() if first <= key <= last]

    def _with_present_reasons(self, coil: Coil) -> Coil:
        reasons = []
        for before, after in pairwise(self._coils.values()):
            if coil.key in (before.key, after.key):
                is_tail = coil.key == before.key
                reasons += boundary_hold_reasons(
                    self._boundary(after), coil, self._held_stretches, is_tail=is_tail
                )
        if self.plant_names_coils and not coil.named:
            reasons.append(Code.NO_ID)
        if not self._boundary(coil).is_settled and self._namesakes(coil):
            reasons.append(Code.REPEATED_ID)
        return coil.held_for(reasons, self._clock.time())

    def _name_running(self, change: CoilChange) -> None:
        """Names a coil whose head passed before the station listened."""
        now = self._clock.time()
        previous = self._previous
        if previous and self._last.id == change.id and not previous.named:
            is_movable = self._last.start_run_m >= self.totals.movable_from_m
            if is_movable and self._last.started_at - previous.started_at < _NAMING_S:
                self._dissolve_last()
                self.totals.update(previous.key, id=change.id, named=True)
        named = [coil for coil in self._coils.values() if coil.id == change.id]
        finished = [coil for coil in self._finished if coil.id == change.id]
        last = self._last
        if named:
            self.totals.update(named[0].key, partial=True)
        elif finished and finished[-1].start_run_m == change.run_m:
            self._amend(finished[-1], Code.CHANGE_NOT_SEEN)
            return
        elif len(self._coils) == 1 and now - last.started_at < _NAMING_S:
            self.totals.update(last.key, id=change.id, named=True, partial=True)
        else:
            self._start(change.id, change.run_m, Boundary(change.run_m, change.run_m), partial=True)
        coil = named[0] if named else self._last
        self._boundaries[coil.key] = replace(self._boundary(coil), is_from_feed=True)

    def _is_reversal(self, change: CoilChange, is_retracing: bool) -> bool:
        """Whether the line has backed up into an earlier coil, and the plant's id follows it."""
        back_m = self._boundary(self._last).late_m + _REVERSAL_SLACK_M
        if any(coil.id == change.id for coil in (*self._finished, *self._coils.values())):
            back_m += self._id_within_m
        is_back = change.run_m <= back_m and not change.is_at_weld
        return is_back and (change.is_reversing or is_retracing)

    def _is_end_of_blip(self, change: CoilChange) -> bool:
        previous = self._previous
        last = self._last
        if previous is None or previous.id != change.id or self._boundary(last).is_settled:
            return False
        return last.start_run_m >= self.totals.movable_from_m

    def _dissolve_last(self) -> None:
        previous = self._previous
        last = self._last
        assert previous is not None
        self._move(last.key, previous.key, last.start_run_m - _BLIP_M, removes=True)
        for reason in self._coils.pop(last.key).hold_reasons:
            self._hold_coil(previous.key, reason)
        self._dissolved = (last, self._boundaries.pop(last.key), self._clock.time())

    def _start_from_plant(self, change: CoilChange) -> None:
        run_m = change.run_m
        boundary = Boundary(
            change.early_m,
            change.late_m,
            change.was_unseen,
            change.may_follow_lost_change,
            is_settled=change.id is None,
            is_from_feed=True,
            may_end_lost_blank=change.may_end_lost_blank,
            lacks_weld=change.lacks_weld,
        )
        if change.is_at_weld and not self._last.named and run_m <= self._last.start_run_m + TINY_M:
            # The weld has started this coil, before the plant had given any id.
            self.totals.update(self._last.key, id=change.id, named=True)
            self._boundaries[self._last.key] = boundary
            return
        if self._dissolved and self._dissolved[0].id == change.id and not change.is_at_weld:
            earlier, earlier_boundary, dissolved_at = self._dissolved
            since_s = self._clock.time() - dissolved_at
            if since_s < BLIP_S:
                run_m = earlier.start_run_m  # It was the old id that was the blip.
            if since_s < _RETURN_S:
                was_unseen = boundary.was_unseen or earlier_boundary.was_unseen
                may_end_blank = boundary.may_end_lost_blank or earlier_boundary.may_end_lost_blank
                boundary = replace(
                    boundary,
                    early_m=earlier_boundary.early_m,
                    was_unseen=was_unseen,
                    may_end_lost_blank=may_end_blank,
                )
        previous = self._previous
        last = self._last
        has_strip = run_m - last.start_run_m > _SAME_PLACE_M
        is_unproven = has_strip and not self._boundary(last).is_settled
        if is_unproven:
            self._settle(last)
        self._start(change.id, run_m, boundary)
        if not is_unproven:
            return
        is_brief = self._clock.time() - last.started_at < BLIP_S + _SETTLING_DELAY_S
        if is_brief or run_m - last.start_run_m < _BLIP_M:
            for coil in filter(None, (previous, last, self._last)):
                self._hold_coil(coil.key, Code.SHORT_ID)
            self.warn(Message.of(Code.ID_WAS_BRIEF, coil=last.id))
        else:
            # The feed failed just after the last change, so the end of a blip may have been lost.
            for coil in filter(None, (previous, last)):
                self._hold_coil(coil.key, Code.CHANGE_MAY_BE_MISSED)

    def _start(
        self, name: str | None, run_m: float, boundary: Boundary, *, partial: bool = False
    ) -> None:
        last = self._last
        if name and run_m - last.start_run_m < _SAME_PLACE_M and last.length_m < _BLIP_M:
            self.totals.update(last.key, id=name, named=True, partial=partial)
            return
        start_m = max(run_m, last.start_run_m + _SAME_PLACE_M, self.totals.movable_from_m)
        boundary = replace(
            boundary,
            late_m=max(boundary.late_m, start_m),
            was_unseen=boundary.was_unseen or start_m - run_m > _REVERSAL_SLACK_M,
        )
        coil = self._add(name, start_m, boundary, partial=partial)
        self._move(last.key, coil.key, start_m, removes=False)
        if self._id_within_m and self.has_held_stretch(start_m, inf):
            # A late id has left the reasons that arose since the weld with the coil before.
            self._hold_coil(coil.key, Code.FLAW_AT_CHANGE)

    def _add(self, name: str | None, run_m: float, boundary: Boundary, *, partial: bool) -> Coil:
        now = self._clock.time()
        self._last_key = max(self._last_key + 1, round(1000 * now))
        coil = Coil(
            name or self._name_from_time(),
            key=self._last_key,
            start_run_m=run_m,
            started_at=now,
            named=name is not None,
            partial=partial,
        )
        self._coils[coil.key] = coil
        self._boundaries[coil.key] = boundary
        return coil

    def _name_from_time(self) -> str:
        """Returns a name that no other coil has. No engine restarts within one second."""
        stamp = self._clock.stamp("%Y%m%d-%H%M%S")
        taken = {coil.id for coil in (*self._closed, *self._coils.values())}
        names = chain([stamp], (f"{stamp}-{number}" for number in count(2)))
        return next(name for name in names if name not in taken)

    def _move(self, source: int, target: int, from_m: float, *, removes: bool) -> None:
        move, defects = self.totals.move(source, target, from_m)
        self._updates.moves.append(replace(move, removes_source=removes))
        self._updates.moved_defects += defects

    def _settle(self, coil: Coil) -> None:
        boundary = self._boundaries[coil.key] = replace(self._boundary(coil), is_settled=True)
        if boundary.was_unseen:
            self.warn(Message.of(Code.HEAD_NOT_SEEN, coil=coil.id))
        elif boundary.lacks_weld:
            self.warn(Message.of(Code.ID_WITHOUT_WELD, coil=coil.id))
        namesakes = self._namesakes(coil)
        if not namesakes:
            return
        self.warn(Message.of(Code.ID_GIVEN_BEFORE, coil=coil.id))
        self._hold_coil(coil.key, Code.REPEATED_ID)
        order = [*self._finished, *self._coils.values()]
        if len(order) > 2 and order[-3].id == coil.id:
            namesakes.append(order[-2])  # It may be the middle of the same coil.
        for other in namesakes:
            if other.key in self._coils:
                self._hold_coil(other.key, Code.REPEATED_ID)
            else:
                self._amend(other, Code.REPEATED_ID)

    def _namesakes(self, coil: Coil) -> list[Coil]:
        since = self._clock.time() - SAME_COIL_S
        others = (c for c in (*self._finished, *self._coils.values()) if c.key != coil.key)
        return [c for c in others if c.id == coil.id and (c.ended_at or since) >= since]

    def _hold_coil(self, key: int, reason: Code) -> None:
        self._coils[key] = self._coils[key].held_for([reason], self._clock.time())

    def _amend(self, coil: Coil, reason: Code) -> None:
        amended = coil.held_for([reason], self._clock.time())
        self._finished[self._finished.index(coil)] = amended
        self._updates.amended.append(amended)

    def _ended(self, coil: Coil) -> Coil:
        return replace(self._with_present_reasons(coil), ended_at=self._clock.time())

    def _as_partial(self, coil: Coil) -> Coil:
        if coil.partial:
            return coil
        times = {**coil.held_at, Code.PARTLY_SEEN: self._clock.time()}
        return replace(coil, partial=True, held_at=times)

    def _finish(self, coil: Coil) -> None:
        del self._coils[coil.key]
        boundary = self._boundaries.pop(coil.key, None)
        if not (coil.length_m or coil.defects):
            # It may have been recorded, before all its strip was moved to the next coil.
            self._updates.moves.append(
                MovedStrip(coil.key, coil.key, inf, inf, removes_source=True)
            )
            return
        self._updates.finished.append(coil)
        self._closed.append(coil)
        if coil.named and boundary and boundary.is_from_feed:
            self._finished.append(coil)
