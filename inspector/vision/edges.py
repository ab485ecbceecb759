"""Finds the strip's edges, so that the dark beyond them is neither a hole nor strip."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from inspector.domain.findings import Region
from inspector.domain.pixels import Mask, Pixels

_BAND_ROWS = 16
_DARKEST_STEEL = 16  # A picture with nothing brighter than this shows no strip.
_BRIGHTEST_BACKGROUND = 36
_EDGE_WIDTH_PX = 12
_RIM_PX = 5
_SLANT_PX = 14  # An edge is followed this far inwards of its usual line; more is a bite.
_STEADY_BANDS = 33  # Darkness must last for most of this many bands to be an edge and not a hole.


@dataclass(frozen=True, eq=False)
class Strip:
    """For each row, the first column on the strip and the first beyond it."""

    left: NDArray[np.int32]
    right: NDArray[np.int32]

    @property
    def area_px(self) -> int:
        return int((self.right - self.left).sum(dtype=np.int64))

    @property
    def columns(self) -> tuple[int, int]:
        """These are the mean edges. Rows before a head or after a tail do not count."""
        steel = self.right > self.left
        if not steel.any():
            return int(self.left[0]), int(self.left[0])
        return int(self.left[steel].mean()), int(self.right[steel].mean())

    @property
    def reach(self) -> tuple[int, int]:
        """The columns that any of it lies between."""
        return int(self.left.min()), int(self.right.max())

    def holds(self, region: Region, columns: int) -> bool:
        """False for a sliver along an edge: that is the rim of the dark beyond, not a defect."""
        rows = region.box.slices[0]
        left, right = self.left[rows, None], self.right[rows, None]
        left, right = left + _RIM_PX * (left > 0), right - _RIM_PX * (right < columns)
        if left.max() <= region.box.left and region.box.right <= right.min():
            return True
        across = np.arange(region.box.left, region.box.right)
        return bool((region.mask & (across >= left) & (across < right)).any())

    def cells(self, shape: tuple[int, ...], stride: int) -> Mask:
        """Which cells of a grid lie on the strip."""
        on_strip = np.zeros(shape, bool)
        left, right = self.left[::stride, None], self.right[::stride, None]
        starts = np.arange(0, shape[1] * stride, stride, dtype=np.int32)
        on_strip[: len(left)] = (starts >= left) & (starts < right)
        return on_strip


def find_strip(image: Pixels) -> Strip:
    rows, columns = image.shape
    count = max(rows // _BAND_ROWS, 1)
    # Every fourth row is plenty for a band's mean.
    bands = cv2.resize(image[::4], (columns, count), interpolation=cv2.INTER_AREA)
    bands = cv2.blur(bands, (3, 1))
    # Bands with no steel at all lie before a coil's head or after its tail.
    darkest = np.clip(bands.mean(axis=1).max() / 4, _DARKEST_STEEL, _BRIGHTEST_BACKGROUND)
    lit = bands.max(axis=1) > darkest
    lit &= np.r_[lit[1:], True] & np.r_[True, lit[:-1]]  # The band that the end runs through.
    if not lit.any():
        return Strip(np.zeros(rows, np.int32), np.zeros(rows, np.int32))
    # Darkness with steel before and after it is a break in the strip, and has to be inspected.
    between = np.maximum.accumulate(lit) & np.maximum.accumulate(lit[::-1])[::-1]
    row = np.arange(rows)
    centres = (np.flatnonzero(lit) + 0.5) * rows / count
    left, right = (
        np.interp(row, centres, _steadied(_margins(side))).astype(np.int32)
        for side in (bands[lit], bands[lit, ::-1])
    )
    return Strip(
        left, np.where(between[row * count // rows], np.maximum(columns - right, left), left)
    )


def _margins(bands: Pixels) -> NDArray[np.intp]:
    """For each band, how many columns of background lie before the strip starts.

    An edge is the first sharp rise after a dark side. Glare, or a lamp that fades, rises slowly.
    """
    margins = np.zeros(len(bands), np.intp)
    dark_side = bands[:, 0] <= _BRIGHTEST_BACKGROUND
    if bands.shape[1] <= _EDGE_WIDTH_PX or not dark_side.any():
        return margins
    level = bands[dark_side].astype(np.int16)
    rises = 2 * level[:, _EDGE_WIDTH_PX:] >= 3 * level[:, :-_EDGE_WIDTH_PX] + 20
    foot = rises.argmax(axis=1)
    span = np.minimum(foot[:, None] + np.arange(3 * _EDGE_WIDTH_PX), level.shape[1] - 1)
    slope = np.take_along_axis(level, span, axis=1)
    low, steel = slope[:, 0], np.median(slope[:, _EDGE_WIDTH_PX:], axis=1)
    is_edge = rises.any(axis=1) & (low <= 2 * _BRIGHTEST_BACKGROUND)
    is_edge &= steel >= 2 * level[:, 0] + 8
    halfway = foot + (slope >= ((low + steel) / 2)[:, None]).argmax(axis=1)
    margins[dark_side] = np.where(is_edge, halfway, 0)
    return margins


def _steadied(margins: NDArray[np.intp]) -> NDArray[np.float64]:
    """The edge as it runs, with bites out of it left on the strip, where they are defects."""
    if not margins.any():
        return margins.astype(np.float64)
    width = min(_STEADY_BANDS, len(margins))
    usual = np.quantile(sliding_window_view(margins, width), 0.2, axis=1, method="lower")
    usual = np.pad(usual, ((width - 1) // 2, width // 2), mode="edge")
    follows = np.abs(margins - usual) <= np.where(usual > 0, _SLANT_PX, 0)
    return np.where(follows, margins, usual).astype(np.float64)
