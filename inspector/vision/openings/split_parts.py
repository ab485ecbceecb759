"""Finds the white splits that run into a glint or into overexposed steel.

Such a split and the glint make one spot, which is no plain opening. A part of its length is.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box
from inspector.vision.edges import RIM_PX, Strip
from inspector.vision.openings.finder import find_openings
from inspector.vision.openings.search import MAX_SPLIT_PX, Search, opening_of

_PART_ROWS = 64
_MAX_WIDTH_SPREAD_PX = 2  # A split's sides run parallel, and those of a glint do not.


def find_split_parts(search: Search, found: Sequence[Region]) -> list[Region]:
    """Returns one region for each split that is not among the openings which have been found."""
    rows, columns = search.image.shape
    if search.strip.ends or rows < 2 * _PART_ROWS:
        return []
    parts = [
        part
        for top in range(0, rows - _PART_ROWS + 1, _PART_ROWS)
        for part in _parts_from(top, search)
        if not any(map(part.overlap_px, found))
    ]
    if not parts:
        return []
    in_a_part = np.zeros((rows, columns), bool)
    for part in parts:
        in_a_part[part.box.slices] |= part.mask
    # The rest of a split lies in the same columns, or follows on from them.
    is_white = search.image <= search.lightest_opening(at_edge=False)
    in_columns = in_a_part.any(axis=0) & search.strip.covers(Box(0, 0, columns, rows))
    in_a_split = in_a_part | (is_white & in_columns)
    _, labels, sizes, _ = cv2.connectedComponentsWithStats(in_a_split.view(np.uint8))
    splits = []
    for label in np.unique(labels[in_a_part]):
        box = Box.sized(*sizes[label, :4].tolist())
        splits.append(opening_of(box, labels[box.slices] == label, at_edge=False))
    return [split for split in splits if not any(map(split.overlap_px, found))]


def _parts_from(top: int, search: Search) -> list[Region]:
    """Returns the straight openings that run through all of the rows of one part."""
    rows = slice(top, top + _PART_ROWS)
    strip = Strip(search.strip.left[rows], search.strip.right[rows])
    first_row = search.image[top, strip.left[0] + RIM_PX : max(strip.right[0] - RIM_PX, 0)]
    if not (first_row <= search.lightest_opening(at_edge=False)).any():
        return []  # This keeps a clean frame cheap.
    return [
        replace(opening, box=opening.box.moved(0, top))
        for opening in find_openings(Search(search.image[rows], strip, search.background))
        if opening.box.height == _PART_ROWS
        and opening.box.width <= MAX_SPLIT_PX
        and np.ptp(opening.mask.sum(axis=1)) <= _MAX_WIDTH_SPREAD_PX
        and not opening.at_edge
    ]
