"""Follows one edge through an image, and on into the next frame."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from inspector.vision.outline.bites import (
    MIN_BITE_PX,
    STRAIGHT_PX,
    Bite,
    Course,
    Margins,
    edge_line,
    find_bites,
    is_straight,
    without_spikes,
)
from inspector.vision.outline.margins import BAND_ROWS
from inspector.vision.outline.steps import MIN_STEP_PX, Step

_KNOWN_ROWS = 1024  # After this many rows, a wider strip no longer shows that steel was missing.
_STEADY_PX = 2
_MAX_LOST_ROWS = 8192  # After this many rows, a narrower edge is taken as the edge.
_MAX_BORDER_STEP_SHARE = 0.12  # More of the image's width may be a lamp that has failed.
_MIN_BORDER_STEP_PX = 64
_PLATEAU_BANDS = 4
_MIN_LONE_BEND_PX = 15
_FLARE_BANDS = 10
_MIN_NOTCH_PX = 30  # A notch at a weld is this much deeper than the narrower coil.


@dataclass(frozen=True)
class EdgeTrack:
    """Says where one edge was in the last row of a frame. All places are margins."""

    course: Course
    seen: float
    rows: int  # The edge has been followed for this many rows.
    wide: float | None = None  # The edge was here before it stepped inwards.
    lost_rows: int = 0  # Steel has been missing for this many rows.
    is_tapering: bool = False

    @property
    def line(self) -> float:
        """Returns where the edge would be if no steel were missing."""
        return self.course.place


@dataclass(frozen=True, eq=False)
class Edge:
    """Holds the margin of each row. `wide` is the margin on the other side of a step, if any."""

    margins: NDArray[np.int32]
    wide: int | None
    track: EdgeTrack
    has_bite: bool
    tapers: tuple[bool, bool]  # It curves in towards the first row, and towards the last.


class Side:
    """Holds what one image shows of one edge. `edge` decides, once the other side is known."""

    def __init__(
        self,
        shape: tuple[int, int],
        centres: Margins,
        margins: NDArray[np.intp],
        step: Step | None,
        before: EdgeTrack | None,
    ) -> None:
        if step and before and not step.narrows and before.seen < step.wide_margin + MIN_STEP_PX:
            step = None  # The edge was wide in the frame before too, so this is a bite.
        if before and before.lost_rows and before.wide is None:
            step = None  # It is a part of the bite that the frame before ended in.
        self.step = step
        self._shape = shape
        self._before = before
        self._centres = centres
        self._seen = margins.astype(np.float64)
        if step:
            self._leave_out_narrow_part(step)
        self._line = self._seen
        self._course = Course(float(self._seen[-1]))
        self._bites: list[Bite] = []
        is_steady = np.ptp(self._seen) <= _STEADY_PX
        if not (is_steady and (before is None or self._seen[0] - before.line <= _STEADY_PX)):
            start = before.course if before else None
            self._line, self._course = edge_line(
                self._centres, self._seen, start, looks_back=not self._is_known
            )
            self._bites = find_bites(self._seen, self._line)

    @property
    def moved_at_row(self) -> int | None:
        """Returns the row at which the edge steps, which may be the border to the last frame."""
        if self.step:
            return self.step.row
        if self._before and abs(self._seen[0] - self._before.seen) >= MIN_STEP_PX:
            return 0
        return None

    def narrows_to(self, end: int) -> bool:
        """Says whether steel is missing at the first row (0) or the last (-1), and most there."""
        bite = self._bite_at(end)
        return bite is not None and bite.deepens_to(end)

    def edge(self, *, ends_at: tuple[bool, bool], is_near_end: bool, changes_width: bool) -> Edge:
        """Returns the edge.

        `ends_at` says whether the steel ends towards the first row, and towards the last.
        `is_near_end` says that a head or a tail is near, where a plate is often wider.
        `changes_width` says that both edges step at the same row, as at a change of coil.
        """
        margins = without_spikes(self._seen)
        wide = None if changes_width else self._wide_margin()
        line = float(self._line[-1])
        is_tapering = False
        is_widening = False
        has_bite = False
        for bite in self._bites:
            is_open = bite is self._bite_at(0) or bite is self._bite_at(-1)
            # With no frame before, a gentle and shallow bend may be the strip's own.
            is_slight = self._before is None and bite.depths.max() < _MIN_LONE_BEND_PX
            if is_open and not bite.is_abrupt and (is_near_end or is_slight):
                margins[bite.bands] = self._seen[bite.bands]
                line = float(margins[-1])
            elif self._is_whole_and_straight(bite):
                line = float(self._seen[-1])
                if wide is None and not changes_width and self._may_be_tear(bite):
                    wide = round(self._line[0])
            elif self._belongs_to_end(bite, -1, ends_at[1]):
                margins[bite.bands] = self._seen[bite.bands]
                is_tapering = True
            elif self._belongs_to_end(bite, 0, ends_at[0]):
                margins[bite.bands] = self._seen[bite.bands]
                is_widening = True
            else:
                has_bite = True
                margins[bite.bands] = self._line_of(bite)
                line = float(margins[-1]) if bite is self._bite_at(-1) else line
        rows = np.interp(np.arange(self._shape[0]), self._centres, margins).astype(np.int32)
        seen = float(self._seen[-1])
        if self.step:
            rows[self.step.rows] = self.step.margins
            if self.step.narrows:
                line = seen = float(rows[-1])
        track = self._track(line, seen, wide)
        track = replace(track, is_tapering=is_tapering)
        return Edge(rows, wide, track, has_bite, tapers=(is_widening, is_tapering))

    def _leave_out_narrow_part(self, step: Step) -> None:
        reach = BAND_ROWS // 2
        is_before = self._centres < step.rows.min() - reach
        is_wide = is_before | (self._centres > step.rows.max() + reach)
        if is_wide.any():
            self._seen = self._seen[is_wide]
            self._centres = self._centres[is_wide]
        else:
            self._seen = np.array([float(step.wide_margin)])
            self._centres = self._centres[:1]

    @property
    def _is_known(self) -> bool:
        """Says whether earlier frames have shown where the edge belongs."""
        before = self._before
        return before is not None and (before.rows >= _KNOWN_ROWS or before.wide is not None)

    def _bite_at(self, end: int) -> Bite | None:
        if not self._bites:
            return None
        bite = self._bites[end]
        reaches = bite.bands.start == 0 if end == 0 else bite.bands.stop == len(self._seen)
        return bite if reaches else None

    def _wide_margin(self) -> int | None:
        """Returns where the edge lay before a step in an earlier frame, or beside one in this."""
        before = self._before
        if before and before.wide is not None:
            return round(before.wide)
        if self.step and (self.step.narrows or not self._is_known):
            return self.step.wide_margin
        return None

    def _is_whole_and_straight(self, bite: Bite) -> bool:
        is_whole = len(bite.depths) == len(self._seen) and self.step is None
        return is_whole and bool(np.ptp(without_spikes(bite.depths)) <= STRAIGHT_PX)

    def _may_be_tear(self, bite: Bite) -> bool:
        max_depth = max(_MAX_BORDER_STEP_SHARE * self._shape[1], _MIN_BORDER_STEP_PX)
        has_begun = self._before is not None and self._before.lost_rows > 0
        return has_begun or bite.depths.min() <= max_depth

    def _belongs_to_end(self, bite: Bite, end: int, steel_ends: bool) -> bool:
        """Says whether a bite is the corner of a head (0) or of a tail (-1)."""
        if bite is not self._bite_at(end):
            return False
        was_tapering = self._before is not None and self._before.is_tapering
        if end == -1 and was_tapering and bite.bands.start == 0 and bite.deepens_to(end):
            return steel_ends or not is_straight(bite.depths[-_PLATEAU_BANDS:])
        if end == 0 and self._before is not None and self._before.lost_rows:
            return False
        return steel_ends or bite.is_taper(end) or (end == -1 and self._follows_a_flare(bite))

    def _follows_a_flare(self, bite: Bite) -> bool:
        """Says whether the edge moves outwards just before a bite, as at the corner of a plate."""
        approach = self._seen[: bite.bands.start][-_FLARE_BANDS:]
        if not (approach.size and bite.deepens_to(-1)):
            return False
        return bool(MIN_BITE_PX <= approach[0] - approach.min() < _MIN_NOTCH_PX + MIN_BITE_PX)

    def _line_of(self, bite: Bite) -> Margins:
        """Returns the edge's line along a bite. A notch at a weld may join two widths."""
        line = self._line[bite.bands].copy()
        seen = self._seen[bite.bands]
        peak = int(bite.depths.argmax())
        deepest = seen[peak] - _MIN_NOTCH_PX
        first = seen[:_PLATEAU_BANDS]
        last = seen[-_PLATEAU_BANDS:]
        is_new = self._before is None or not self._before.lost_rows
        if bite is self._bite_at(0) and is_new and is_straight(first) and first.max() < deepest:
            line[:peak] = first.min()
        if bite is self._bite_at(-1) and is_straight(last) and last.max() < deepest:
            line[peak + 1 :] = last.min()
        return line

    def _track(self, line: float, seen: float, wide: float | None) -> EdgeTrack:
        before = self._before
        rows = self._shape[0]
        known_rows = rows + (before.rows if before else 0)
        course = self._course
        if not abs(line - course.place) <= MIN_BITE_PX / 2:
            course = Course(line)
        if wide is not None and line - wide < MIN_BITE_PX:
            wide = None
        if wide is None and seen - line < MIN_BITE_PX:
            # An edge that has jumped must be learnt anew.
            has_jumped = before is not None and self._seen.min() - before.line >= MIN_BITE_PX
            return EdgeTrack(course, seen, rows if has_jumped else known_rows)
        lost_rows = rows + (before.lost_rows if before else 0)
        if lost_rows > _MAX_LOST_ROWS:
            return EdgeTrack(Course(seen), seen, _KNOWN_ROWS)
        if wide is not None and before and before.wide is not None:
            wander = line - before.line
            wide = before.wide + (wander if abs(wander) <= _STEADY_PX else 0)
        return EdgeTrack(course, seen, known_rows, wide, lost_rows)
