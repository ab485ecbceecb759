"""Holds an image in which openings are looked for, and says where a dark area lies in it."""

from dataclasses import dataclass

import numpy as np

from inspector.domain.defects import HOLE_TYPE
from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.background import Background
from inspector.vision.edges import RIM_PX, Strip
from inspector.vision.exposure import MAX_CLOSE_UP_COLUMNS
from inspector.vision.health.image_check import MIN_LANE_FAULT_ROWS
from inspector.vision.outline.ends import Ends

LEVEL_TOLERANCE = 7  # An opening may be this many grey levels lighter than the background.
SAME_GREY = 2  # Levels this near to each other differ only by noise.
BLACK_GREY = 13  # This dark, a spot has the level of any background.
MAX_GREY_SHARE = 0.5  # An opening has at most this share of the steel's brightness.
MAX_SPLIT_PX = 64  # A wider dark lane through a whole image is a lamp that has failed.

_SEVERITY = 3
_CONFIDENCE = 0.99
_MIN_SIDE_BITE_ROWS = 64
_MIN_END_WIDTH_PX = 400
_END_ASPECT = 6  # A dark area at a border that is this much wider than long is a head or a tail.
_MIN_END_SLIT_ROWS = 24


@dataclass(frozen=True, eq=False)
class Search:
    """Holds an image in which openings are dark, and what is known about it."""

    image: Pixels
    strip: Strip
    background: Background | None  # None if no edge has been seen.
    above: Pixels | None = None  # The last rows of the frame before, if this one goes on from it.

    def lightest_opening(self, *, at_edge: bool) -> float:
        """Returns the lightest grey that matches the background."""
        if self.background is None:
            return BLACK_GREY
        level = self.background.near if at_edge else self.background.usual
        return max(level + LEVEL_TOLERANCE, BLACK_GREY)


def opening_of(box: Box, mask: Mask, *, at_edge: bool) -> Region:
    area_px = int(np.count_nonzero(mask))
    return Region(HOLE_TYPE, _SEVERITY, _CONFIDENCE, box, mask, area_px, at_edge=at_edge)


def reaches_edge(box: Box, mask: Mask, strip: Strip, columns: int) -> bool:
    """Says whether an opening is a notch, a bite or a tear, and not a hole inside the strip."""
    rows = slice(box.top, box.bottom)
    has_pixels = mask.any(axis=1)
    first = box.left + mask.argmax(axis=1)
    last = box.right - mask[:, ::-1].argmax(axis=1)
    left = strip.left[rows]
    right = strip.right[rows]
    at_left = has_pixels & (first <= left + RIM_PX // 2)
    at_right = has_pixels & (last >= right - RIM_PX // 2)
    if at_left.any() and at_right.any():
        return False  # It is a break across the whole width.
    if (at_left & (left > 0)).any() or (at_right & (right < columns)).any():
        return True
    # The image's side cuts holes too. Only a long, shallow one must come from an edge out of view.
    cut_rows = np.count_nonzero(at_left | at_right)
    return bool(cut_rows >= max(_MIN_SIDE_BITE_ROWS, box.width))


def is_cut(box: Box, image: Pixels) -> bool:
    """Says whether a box touches a border of the image."""
    return box.grown(1) != box.grown(1).clipped(image.shape)


def is_outside(box: Box, search: Search, *, at_edge: bool) -> bool:
    """Says whether a dark area is a dark lane, or lies beyond an edge, a head or a tail."""
    strip = search.strip
    rows, columns = search.image.shape
    at_first_row = box.top == 0
    at_last_row = box.bottom == rows
    if at_first_row and at_last_row:
        at_side = box.left == 0 or box.right == columns
        # Only in an image this large does the image check report a dark lane.
        is_large = rows >= MIN_LANE_FAULT_ROWS and columns > MAX_CLOSE_UP_COLUMNS
        is_lane = is_large and box.width > MAX_SPLIT_PX
        return (is_lane or at_side) and not (at_edge and strip.has_bite)
    is_flat = box.width >= max(_MIN_END_WIDTH_PX, _END_ASPECT * box.height)
    if is_flat and (at_last_row or (at_first_row and search.above is None)):
        return True
    if at_edge and ((at_first_row and strip.tapers[0]) or (at_last_row and strip.tapers[1])):
        return True
    return strip.ends is not None and _joins_an_end(box, strip.ends, columns)


def _joins_an_end(box: Box, ends: Ends, columns: int) -> bool:
    """Says whether a dark area is a part of a head's or a tail's outline, and no slit in it."""
    wider = box._replace(left=max(box.left - RIM_PX, 0), right=min(box.right + RIM_PX, columns))
    between = ends.between(wider, RIM_PX // 2)
    if between[:, wider.width // 2].all():
        return not between[:, [0, -1]].any()
    rows_beside_steel = np.count_nonzero(between[:, 0] & between[:, -1])
    return bool(rows_beside_steel < max(_MIN_END_SLIT_ROWS, box.width / 2))
