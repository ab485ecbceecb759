"""Tells where an edge runs, and where steel is missing from it.

All places are margins, as margins.py measures them, with one for each band of rows.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from inspector.vision.outline.margins import BAND_ROWS

Margins = NDArray[np.float64]

MIN_BITE_PX = 12  # An edge is followed up to this far inwards of its line.
STRAIGHT_PX = 4
# A slant is in pixels across for each row along.
_MAX_SLANT = 0.12
_NO_SLANT = 0.008  # Less than this comes from rounding.
_MAX_TURN = 0.02  # A wandering edge leaves its slant by no more than this.
_MAX_ROUGH_TURN = 0.05
_TURN_ROWS = 128  # The slant follows the edge over about this many rows.
_HOLD_PX = 4.5  # An edge this far inside its line may be at the start of a bite.
_MAX_HELD_ROWS = 400
_RIPPLE_PX = 2
_MIN_ROUGH_SHARE = 0.1
_SLANT_BANDS = 16
_MIN_STRAIGHT_SHARE = 0.7
_STRAIGHT_BANDS = 4  # A burr or the ear of a plate sticks out for fewer bands than this.
_OUTER_SHARE = 0.2  # If no part of an edge is straight, its outermost bands set its line.
_MAX_TAPER_FILL = 0.42  # A straight ramp fills half of its box, and a rounded corner less.


@dataclass(frozen=True, eq=False)
class Bite:
    """Says by how much the edge lies inside its line, in each of these bands."""

    bands: slice
    depths: Margins

    def deepens_to(self, end: int) -> bool:
        """Says whether the bite is deepest in its first band (0) or in its last band (-1)."""
        return bool(self.depths[end] >= self.depths.max() - STRAIGHT_PX)

    @property
    def is_abrupt(self) -> bool:
        """Says whether it has a steep flank. The flare near a plate's end has none."""
        return bool(np.abs(np.diff(self.depths)).max(initial=0) >= MIN_BITE_PX)

    def is_taper(self, end: int) -> bool:
        """Says whether it curves in ever faster towards that end, as a head or a tail does."""
        fill = (self.depths.sum() - self.depths[end] / 2) / (len(self.depths) * self.depths.max())
        return self.deepens_to(end) and bool(fill < _MAX_TAPER_FILL)


@dataclass(frozen=True)
class Course:
    """Says where an edge's line runs. `held_rows` counts the rows since the edge left it."""

    place: float
    slant: float = 0.0
    held_rows: float = 0.0


def edge_line(
    centres: Margins, seen: Margins, start: Course | None, *, looks_back: bool
) -> tuple[Margins, Course]:
    """Returns where the edge would run if no steel were missing, and its course at the end.

    `start` is the course at the end of the frame before. With `looks_back`, the rows before a
    wider part count as having lost steel too.
    """
    is_straight = _straight_bands(seen) | (seen == 0)
    if not is_straight.any():
        is_straight = seen <= np.quantile(seen, _OUTER_SHARE)
    line, end = _outer_line(centres, seen, is_straight, start)
    if looks_back:
        backwards, _ = _outer_line(-centres[::-1], seen[::-1], is_straight[::-1], None)
        line = np.minimum(line, backwards[::-1])
    return np.clip(line, 0, seen), end


def find_bites(seen: Margins, line: Margins) -> list[Bite]:
    """Returns each run of bands in which the edge leaves its line, if it goes deep enough."""
    depths = seen - line
    borders = np.flatnonzero(np.diff(depths > STRAIGHT_PX / 2, prepend=False, append=False))
    runs = (slice(first, last) for first, last in borders.reshape(-1, 2).tolist())
    return [Bite(run, depths[run]) for run in runs if depths[run].max() >= MIN_BITE_PX]


def without_spikes(seen: Margins) -> Margins:
    """Leaves out dents of one or two bands. A short crack makes only a dent in a band's mean."""
    kernel = np.ones((1, 3), np.uint8)
    smooth = cv2.morphologyEx(seen[None], cv2.MORPH_OPEN, kernel)[0]
    return np.asarray(smooth, np.float64)


def is_straight(seen: Margins) -> bool:
    """Says whether these bands are enough to show a straight edge, and do show one."""
    return len(seen) >= _STRAIGHT_BANDS and bool(np.ptp(seen) <= STRAIGHT_PX)


def _straight_bands(seen: Margins) -> NDArray[np.bool_]:
    """Returns which bands lie in a straight piece of edge. Only those can set the edge's line."""
    width = min(_STRAIGHT_BANDS, len(seen))
    starts = np.ptp(sliding_window_view(seen, width), axis=1) <= STRAIGHT_PX
    straight = np.convolve(starts, np.ones(width)) > 0
    # A straight piece that the border cuts is shorter.
    if len(seen) > 1:
        straight[:2] |= abs(seen[0] - seen[1]) <= 1
        straight[-2:] |= abs(seen[-1] - seen[-2]) <= 1
    straight[[0, -1]] |= abs(seen[0] - seen[-1]) <= STRAIGHT_PX
    return straight


def _outer_line(
    centres: Margins, seen: Margins, is_straight: NDArray[np.bool_], start: Course | None
) -> tuple[Margins, Course]:
    """Returns a line that moves outwards at once, and inwards only as a strip wanders.

    A strip changes its slant gradually, while a bite begins with a corner.
    """
    is_rough = _is_rough(seen)
    max_turn = _MAX_ROUGH_TURN if is_rough else _MAX_TURN
    hold_px = MIN_BITE_PX if is_rough else _HOLD_PX
    course = start or Course(np.inf, _first_slant(centres, seen))
    place = course.place
    slant = course.slant
    held_rows = course.held_rows
    distances = np.diff(centres, prepend=centres[0] - BAND_ROWS).tolist()
    line = []
    for margin, rows, straight in zip(seen.tolist(), distances, is_straight, strict=True):
        place += slant * rows if abs(slant) > _NO_SLANT else 0
        depth = margin - place
        if depth >= MIN_BITE_PX or (depth >= hold_px and held_rows < _MAX_HELD_ROWS):
            held_rows += rows  # The line must not bend into a bite.
        elif straight or depth > 0:
            turn = min(max(depth, -max_turn * rows), max_turn * rows)
            slant += turn / _TURN_ROWS if np.isfinite(place) else 0
            slant = min(max(slant, -_MAX_SLANT), _MAX_SLANT)
            place = margin if depth < 0 or depth >= hold_px else place + turn
            held_rows = 0
        line.append(place)
    return np.array(line), Course(place, slant, held_rows)


def _is_rough(seen: Margins) -> bool:
    """Says whether an edge is uneven, as it is on plate that has not been trimmed."""
    ripples = np.abs(seen - cv2.medianBlur(seen[None].astype(np.float32), 5)[0])
    is_ripple = (ripples >= _RIPPLE_PX) & (ripples < MIN_BITE_PX)
    return bool(np.count_nonzero(is_ripple) > _MIN_ROUGH_SHARE * len(seen))


def _first_slant(centres: Margins, seen: Margins) -> float:
    """Returns the slant of an edge's first bands, or 0 if they are not straight."""
    centres = centres[:_SLANT_BANDS]
    seen = seen[:_SLANT_BANDS]
    half = len(seen) // 2
    if not half:
        return 0.0
    slant = float(np.median((seen[-half:] - seen[:half]) / (centres[-half:] - centres[:half])))
    level = seen - slant * centres
    straight_share = np.mean(np.abs(level - np.median(level)) <= STRAIGHT_PX / 2)
    return slant if abs(slant) <= _MAX_SLANT and straight_share >= _MIN_STRAIGHT_SHARE else 0.0
