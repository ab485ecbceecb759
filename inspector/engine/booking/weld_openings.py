"""Decides which openings are a weld's punched holes and notches, and which are defects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from inspector.config.line import WeldSettings
from inspector.domain.defects import HOLE_TYPE, WELD_HOLE_TYPE, WELD_NOTCH_TYPE, Defect, merged
from inspector.domain.seams import DefectChange
from inspector.engine.tracking.coils.welds import REMEMBERED_M, Weld, WeldTracker
from inspector.link.messages import CloseUp
from inspector.sessions.records import FrameRecord

_NOTCH_SLACK_M = 0.1  # A notch is cut at the weld itself, so it comes at least this near to it.
_BORDER_MM = 5.0  # An opening this near to the side of the view may be a notch.
_MAX_PUNCH_ASPECT = 4.0
_PUNCH_SLIVER_MM = 10.0  # The side of the view may cut a sliver of this width from a hole.
_MAX_NOTCH_DEPTH_TO_LENGTH = 2.0  # Anything deeper is a crack in the weld.
_SIGNAL_LATE_M = 3.0  # The plant's signal can give a weld this long after it has passed.
_ENDED_M = 0.03  # An opening has ended if this much strip has followed it.


class Role(StrEnum):
    WAITING = auto()  # A weld may still come that explains it.
    PUNCH = auto()
    NOTCH = auto()
    DEFECT = auto()


_EXPECTED_TYPES = {Role.PUNCH: WELD_HOLE_TYPE, Role.NOTCH: WELD_NOTCH_TYPE}


@dataclass(frozen=True)
class SavedOpening:
    """An opening as a checkpoint holds it."""

    defect: Defect
    role: Role
    coil_id: str
    camera: int
    error_m: float


@dataclass(eq=False)
class Opening:
    """An opening as it was last seen. It is passed on once it waits no longer."""

    defect: Defect
    close_up: CloseUp
    camera: int
    origin: str
    error_m: float
    role: Role = Role.WAITING
    is_due: bool = True  # It has changed since it was last passed on.
    is_final: bool = False  # Its weld has been checked, so no other hole can take its role.
    passed_on: tuple[Defect, ...] = ()  # What the rest of the engine takes it to be.
    # Its regions whose area has not been counted, each in a record of its frame.
    uncounted: list[FrameRecord] = field(default_factory=list)

    @property
    def as_judged(self) -> Defect:
        if self.role not in _EXPECTED_TYPES:
            return self.defect
        return replace(self.defect, type=_EXPECTED_TYPES[self.role], severity=1, critical=False)


class WeldOpenings:
    """Owns the recent openings of a welded line. It is not thread-safe.

    A through hole shows on both sides of the strip, so each side has its own count of holes.
    """

    def __init__(self, settings: WeldSettings, welds: WeldTracker) -> None:
        self.by_id: dict[int, Opening] = {}
        self._settings = settings
        self._welds = welds

    def take(self, change: DefectChange, seen: Opening) -> bool:
        """Takes a new or grown defect, if it is an opening. Returns whether it is one."""
        defect = change.defect
        is_opening = defect.type == HOLE_TYPE or (defect.critical and _is_at_side(defect))
        if not is_opening and not any(earlier.id in self.by_id for earlier in change.before):
            return False
        for earlier in change.before:
            known = self.by_id.pop(earlier.id, None)
            if known is None:
                seen.passed_on += (earlier,)
                if earlier.critical:
                    seen.role = Role.DEFECT
                continue
            seen.passed_on += known.passed_on
            seen.uncounted += known.uncounted
            if known.role is Role.DEFECT:
                seen.role = Role.DEFECT
            if not known.passed_on and earlier.id != defect.id:
                # Its regions are stored under its id, so the store must learn that it has joined.
                seen.passed_on += (replace(earlier, type=WELD_HOLE_TYPE, critical=False),)
        self.by_id[defect.id] = seen
        return True

    def judge(self, searched_m: Sequence[float]) -> None:
        """Gives each opening its role. `searched_m` is how far each camera knows the welds."""
        holes_at: dict[tuple[float, str], list[Opening]] = {}
        wholes = _joined_along_sides([opening.defect for opening in self.by_id.values()])
        for opening in self.by_id.values():
            defect = opening.defect
            whole = wholes.get(defect.id, defect)
            past_m = searched_m[opening.camera] - whole.end_run_m
            if opening.role is Role.NOTCH and past_m > self._settings.within_m:
                continue  # Its other parts may have been forgotten.
            if self._is_notch(whole, has_ended=past_m > _ENDED_M):
                self._give(opening, Role.NOTCH)
            elif weld := self._weld_of_punch(defect):
                holes_at.setdefault((weld.run_m, defect.side), []).append(opening)
            elif opening.role is not Role.WAITING or past_m > self._wait_m(whole):
                self._give(opening, Role.DEFECT)
        for (weld_m, _), holes in holes_at.items():
            holes.sort(key=lambda hole: (not hole.is_final, abs(hole.defect.run_m - weld_m)))
            for place, hole in enumerate(holes):
                is_expected = place < self._settings.punched_holes
                self._give(hole, Role.PUNCH if is_expected else Role.DEFECT)

    def stop_waiting(self) -> None:
        for opening in self.by_id.values():
            if opening.role is Role.WAITING:
                self._give(opening, Role.DEFECT)

    def holes_at(self, weld: Weld) -> list[Opening]:
        """Returns the openings that could be this weld's punched holes, whatever their roles."""
        return [
            opening
            for opening in self.by_id.values()
            if opening.role is not Role.NOTCH and self._weld_of_punch(opening.defect) is weld
        ]

    def forget_before(self, booked_m: float) -> None:
        """Forgets the openings that can no longer matter to any weld."""
        reach_m = self._settings.within_m + _SIGNAL_LATE_M
        for defect_id, opening in list(self.by_id.items()):
            defect = opening.defect
            past_m = booked_m - defect.end_run_m
            if opening.role is Role.WAITING or opening.is_due or past_m < reach_m:
                continue
            if past_m > REMEMBERED_M or not self._weld_of_punch(defect):
                del self.by_id[defect_id]

    def _give(self, opening: Opening, role: Role) -> None:
        """An opening that has been a defect stays one, because it has raised its alarm."""
        if opening.role not in (role, Role.DEFECT):
            opening.role = role
            opening.is_due = True

    def _wait_m(self, defect: Defect) -> float:
        """Returns how far after an opening a weld could still explain it."""
        if self._could_be_punch(defect):
            return self._settings.within_m
        return _NOTCH_SLACK_M if self._could_be_notch(defect) else -float("inf")

    def _could_be_punch(self, defect: Defect) -> bool:
        short_mm, long_mm = sorted((defect.length_mm, defect.width_mm))
        is_compact = long_mm <= _MAX_PUNCH_ASPECT * max(short_mm, _PUNCH_SLIVER_MM)
        is_small = long_mm <= self._settings.max_hole_mm
        is_inner_hole = defect.type == HOLE_TYPE and not defect.at_edge
        return self._settings.punched_holes > 0 and is_inner_hole and is_small and is_compact

    def _could_be_notch(self, defect: Defect) -> bool:
        is_shallow = defect.width_mm <= self._settings.max_notch_mm
        is_short = defect.length_mm <= 2 * 1000 * self._settings.within_m
        return _is_at_side(defect) and is_shallow and is_short

    def _weld_of_punch(self, defect: Defect) -> Weld | None:
        if not self._could_be_punch(defect):
            return None
        return self._welds.nearest(defect.run_m, defect.end_run_m, self._settings.within_m)

    def _is_notch(self, defect: Defect, *, has_ended: bool) -> bool:
        if not self._could_be_notch(defect):
            return False
        if has_ended and defect.width_mm > _MAX_NOTCH_DEPTH_TO_LENGTH * defect.length_mm:
            return False
        # A punched hole at the side of the view is near the weld, but does not reach it.
        slack_m = 0.0 if self._could_be_punch(defect) else _NOTCH_SLACK_M
        return self._welds.nearest(defect.run_m, defect.end_run_m, slack_m) is not None


def _is_at_side(defect: Defect) -> bool:
    return defect.at_edge or defect.edge_mm <= _BORDER_MM


def _joined_along_sides(defects: Iterable[Defect]) -> dict[int, Defect]:
    """Joins the openings that follow each other along one side. Returns the whole of each, by id.

    A notch is seen in parts where a frame's border cuts it, or the steel changes its brightness.
    """
    groups: list[list[Defect]] = []
    last_groups: dict[tuple[str, bool], list[Defect]] = {}
    for defect in sorted(filter(_is_at_side, defects), key=lambda each: each.run_m):
        edge = (defect.side, defect.across_mm < defect.strip_mm / 2)
        group = last_groups.get(edge)
        if group is None or defect.run_m > max(each.end_run_m for each in group) + _ENDED_M:
            group = last_groups[edge] = []
            groups.append(group)
        group.append(defect)
    wholes = [(group, merged(group, group[0].id)) for group in groups if len(group) > 1]
    return {part.id: whole for group, whole in wholes for part in group}
