"""Finds a head or a tail of any shape, so that the background beyond it is no hole."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.exposure import USUAL_BACKGROUND_GREY

_GROUP_PX = 8  # Columns are measured in groups of this many.
_MAX_BACKGROUND_SHARE = 0.3  # This is a share of the steel's brightness.
_STEEL_SHARE = 0.55  # The steel begins where a column reaches this share of its brightness.
_MIN_RISE_GREY = 10
_MIN_END_SHARE = 0.75  # At an end, at least this share of the strip's columns is dark.
_FULL_SHARE = 0.9
_SLIT_GROUPS = 7  # A narrower slit in an end is a defect, and stays on the strip.


@dataclass(frozen=True, eq=False)
class Ends:
    """Holds, for each column, the first row with steel and the first row after the steel."""

    top: NDArray[np.intp]
    bottom: NDArray[np.intp]
    has_head: bool
    has_tail: bool
    starts_dark: bool  # A head that began in an earlier frame has steel in the first row.

    def between(self, box: Box, rim_px: int = 0) -> Mask:
        """Returns which pixels of a box lie at least `rim_px` from the head and the tail."""
        rows = np.arange(box.top, box.bottom)[:, None]
        top = self.top[box.left : box.right]
        bottom = self.bottom[box.left : box.right]
        inside = np.ones((box.height, box.width), bool)
        if self.has_head:
            inside &= rows >= top + rim_px * (top > 0)
        if self.has_tail:
            inside &= rows < bottom - rim_px
        return inside

    @cached_property
    def full_rows(self) -> slice:
        """Returns the rows in which nearly all of the strip's width has steel."""
        has_steel = self.top < self.bottom
        if not has_steel.any():
            return slice(0, 0)
        first = int(np.quantile(self.top[has_steel], _FULL_SHARE))
        last = int(np.quantile(self.bottom[has_steel], 1 - _FULL_SHARE))
        return slice(first, max(first, last))

    def full_bands(self, count: int, rows: int) -> Mask:
        """Returns which of this many bands lie in the full rows."""
        borders = np.linspace(0, rows, count + 1)
        full = self.full_rows
        return np.asarray((borders[:-1] >= full.start) & (borders[1:] <= full.stop))

    def awaited(self, rows: int) -> Mask:
        """Returns the columns that lie beyond an end in the last row."""
        return (self.top >= rows) | (self.bottom < rows)


def find_ends(image: Pixels, bands: Pixels, awaited: Mask | None) -> Ends | None:
    """Returns None unless the first or the last row lies beyond an end of the steel.

    `awaited` says which columns have had no steel since a head began in an earlier frame.
    """
    rows, columns = image.shape
    starts_dark = _is_beyond_an_end(image[0], bands)
    has_head = starts_dark
    has_tail = _is_beyond_an_end(image[-1], bands[::-1])
    if not (has_head or has_tail or awaited is not None):
        return None
    groups = max(columns // _GROUP_PX, 1)
    narrow = cv2.resize(image, (groups, rows), interpolation=cv2.INTER_AREA)
    top = np.zeros(columns, np.intp)
    bottom = np.full(columns, rows, np.intp)
    if has_head:
        top = _dark_rows(narrow, np.median(narrow[0]), columns)
    elif awaited is not None:
        steel = np.quantile(bands.max(axis=0), _FULL_SHARE)
        awaited = awaited & (image[0] <= _MAX_BACKGROUND_SHARE * steel)
        if awaited.any():
            top = _dark_rows(narrow, np.median(image[0, awaited]), columns) * awaited
            has_head = bool(((top > 0) & (top < rows)).any())
    if has_tail:
        bottom -= _dark_rows(narrow[::-1], np.median(narrow[-1]), columns)
    return Ends(top, bottom, has_head, has_tail, starts_dark) if has_head or has_tail else None


def _is_beyond_an_end(row: Pixels, bands: Pixels) -> bool:
    """Says whether a row shows the background in most of the columns that have steel."""
    row = row[::_GROUP_PX].astype(np.int16)
    is_dark = row <= USUAL_BACKGROUND_GREY
    if np.count_nonzero(is_dark) < _MIN_END_SHARE * len(row):
        return False
    peaks = bands[:, ::_GROUP_PX].max(axis=0)
    rises = peaks >= 2 * row + _MIN_RISE_GREY
    if not rises.any():
        return False
    # Light that fades along the image rises slowly, and an end does not.
    levels = np.vstack([row, row, bands[:, ::_GROUP_PX]])[:, rises]
    is_sharp = (2 * levels[2:] >= 3 * levels[:-2] + 2 * _MIN_RISE_GREY).any(axis=0)
    if is_sharp.mean() < _MIN_END_SHARE:
        return False
    steel = np.median(peaks[rises])
    lit_count = np.count_nonzero(row > _STEEL_SHARE * steel)
    rise_count = np.count_nonzero(rises)
    is_background = np.median(row[rises]) <= _MAX_BACKGROUND_SHARE * steel
    return bool(is_background and rise_count >= _MIN_END_SHARE * (rise_count + lit_count))


def _dark_rows(narrow: Pixels, background: np.floating, columns: int) -> NDArray[np.intp]:
    """Returns, for each column of the image, how many rows lie before the first steel."""
    darkest_steel = 2 * background + _MIN_RISE_GREY
    lit = narrow[narrow > max(darkest_steel, USUAL_BACKGROUND_GREY)]
    steel = np.median(lit) if lit.size else darkest_steel
    darkest_steel = max(darkest_steel, _MAX_BACKGROUND_SHARE * steel)
    limits = np.maximum(_STEEL_SHARE * np.minimum(narrow.max(axis=0), steel), darkest_steel)
    is_steel = narrow > limits
    counts = np.where(is_steel.any(axis=0), is_steel.argmax(axis=0), len(narrow))
    kernel = np.ones((1, _SLIT_GROUPS), np.uint8)
    without_slits = cv2.morphologyEx(counts[None].astype(np.float32), cv2.MORPH_OPEN, kernel)
    widened = cv2.resize(without_slits, (columns, 1), interpolation=cv2.INTER_NEAREST)
    return np.asarray(widened[0], np.intp)
