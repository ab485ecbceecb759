"""Decides whether a straight step in one edge is a tear, or the start of a narrower coil."""

from dataclasses import dataclass, replace

import numpy as np

from inspector.domain.findings import Findings, Region
from inspector.domain.pixels import Box

_SIDES = (True, False)  # The left edge, and the right one.
_SLACK_PX = 12
_MIN_COIL_M = 2.0  # An edge that comes back sooner was torn, even at a change of coil.


@dataclass(frozen=True)
class Place:
    """Says where a frame lies, and whether a coil may begin there."""

    run_m: float
    end_m: float
    coil_key: int
    is_near_boundary: bool


@dataclass(eq=False)
class _Step:
    start_m: float
    coil_key: int
    last: Region
    is_tear: bool
    is_new_coil: bool = False
    is_in_gap: bool = False
    withheld_rows: int = 0


class StepJudge:
    """Follows the steps in one camera's edges. It is not thread-safe.

    `delay_m` is how late the plant may announce a new coil. A step waits that long, unless the
    edge comes back sooner.
    """

    def __init__(self, delay_m: float) -> None:
        self._delay_m = delay_m
        self._steps: dict[bool, _Step] = {}  # The key says whether it is the left edge.
        self._open_bites: set[bool] = set()

    def is_idle(self, findings: Findings) -> bool:
        """Says whether there is nothing to judge, as on nearly every frame."""
        return not (self._steps or self._open_bites or any(r.at_edge for r in findings.regions))

    def judge(self, findings: Findings, place: Place) -> Findings:
        """Returns the findings with only those steps that are tears."""
        if not findings.strip_px:
            self._steps.clear()
        corners = {_is_left(r, findings): r for r in findings.regions if r.may_be_step}
        others = [region for region in findings.regions if not region.may_be_step]
        judged = (self._judge_side(left, corners.get(left), findings, place) for left in _SIDES)
        tears = [tear for tear in judged if tear]
        self._open_bites = {
            _is_left(region, findings)
            for region in others
            if region.at_edge and region.box.bottom == findings.shape[0]
        }
        apart = [region for region in others if not any(_is_part(region, t) for t in tears)]
        return replace(findings, regions=(*apart, *tears))

    def note_gap(self) -> None:
        """Stops reporting the present tears, since the rest of each would be a second defect."""
        for step in self._steps.values():
            step.is_in_gap = step.is_tear

    def _judge_side(
        self, is_left: bool, corner: Region | None, findings: Findings, place: Place
    ) -> Region | None:
        rows = findings.shape[0]
        step = self._steps.get(is_left)
        if step is None:
            if corner is None:
                return None
            is_bitten = is_left in self._open_bites
            if corner.box.bottom < rows:
                # The strip gets wider. With a plant, an earlier frame would have shown a tear.
                is_tear = is_bitten or not (place.is_near_boundary or self._delay_m)
                return corner if is_tear else None
            step = _Step(place.run_m, place.coil_key, corner, is_tear=is_bitten)
            self._steps[is_left] = step
        if step.coil_key != place.coil_key:
            step.coil_key = place.coil_key
            step.withheld_rows = 0
            step.is_new_coil = True
        step.is_new_coil |= place.is_near_boundary
        length_m = place.end_m - step.start_m
        has_closed = corner.box.bottom < rows if corner else _is_back(step.last, findings)
        if has_closed:
            del self._steps[is_left]
            is_next_coil = step.is_new_coil and place.is_near_boundary and length_m > _MIN_COIL_M
            is_complete = corner is None and step.is_tear and not step.withheld_rows
            return None if is_next_coil or is_complete else _reported(step, corner)
        step.last = corner or step.last
        is_due = not step.is_new_coil and (step.is_tear or length_m >= self._delay_m)
        if corner is None and (step.is_new_coil or is_due):
            del self._steps[is_left]  # The narrow edge has become the edge.
            return _reported(step, None) if is_due and not step.is_tear else None
        if is_due:
            return _reported(step, corner)
        step.withheld_rows += corner.box.height if corner else rows
        return None


def _reported(step: _Step, corner: Region | None) -> Region | None:
    """Returns the region of a tear. With no corner, its last row stands for the rows before."""
    if step.is_in_gap:
        return None
    if corner is None:
        box = Box(step.last.box.left, 0, step.last.box.right, 1)
        corner = replace(step.last, box=box, mask=np.ones((1, box.width), bool), area_px=box.width)
    region = replace(corner, rows_before=step.withheld_rows)
    step.is_tear = True
    step.withheld_rows = 0
    return region


def _is_part(region: Region, tear: Region) -> bool:
    """Says whether a region is a deeper place in a tear."""
    reach = tear.box.grown(_SLACK_PX)
    is_beside = region.box.left < reach.right and reach.left < region.box.right
    is_within = reach.top <= region.box.top and region.box.bottom <= reach.bottom
    return region.at_edge and is_beside and is_within


def _is_left(region: Region, findings: Findings) -> bool:
    return region.box.left + region.box.right < sum(findings.strip_columns)


def _is_back(corner: Region, findings: Findings) -> bool:
    """Says whether the strip covers the place where steel was missing."""
    left, right = findings.strip_columns
    return left < (corner.box.left + corner.box.right) / 2 < right
