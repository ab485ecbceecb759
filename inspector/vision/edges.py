"""Finds the strip's edges, so that the dark beyond them is neither a hole nor strip."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from inspector.domain.findings import Region
from inspector.domain.pixels import Mask, Pixels
from inspector.vision.exposure import MAX_CLOSE_UP_COLUMNS, MAX_DARK_GREY

_BAND_ROWS = 16
_BRIGHTEST_BACKGROUND = 36
_EDGE_WIDTH_PX = 12
_RIM_PX = 5
_SLANT_PX = 14  # An edge is followed this far inwards of its usual line; more is a bite.
_STEADY_BANDS = 33  # Darkness must last for most of this many bands to be an edge and not a hole.
_MIN_STEP_PX = 5
_STEP_ROWS = 2  # A square step is complete within this many rows of its middle.
_STEP_RIM_ROWS = 8  # The model marks a few rows of steel beside the dark corner of a step.
_MAX_CORNER_SHARE = 0.3  # A corner with more of the steel's brightness than this is dark steel.
_STRAIGHT_PX = 2
_MAX_STRAIGHT_SLOPE = 0.04
_MIN_STRAIGHT_SHARE = 0.75  # The other rows may have a bite, which stays on the strip.


@dataclass(frozen=True, eq=False)
class Strip:
    """Holds, for each row, the first column on the strip and the first beyond it.

    Where an edge steps, `narrow_row` is the first or the last row, whichever has less strip.
    """

    left: NDArray[np.int32]
    right: NDArray[np.int32]
    narrow_row: int | None = None

    @property
    def area_px(self) -> int:
        return int((self.right - self.left).sum(dtype=np.int64))

    @property
    def columns(self) -> tuple[int, int]:
        """Returns the mean edges. Rows before a head or after a tail do not count.

        At a step they are the edges of the narrow part, because a mean could hide a tear.
        """
        if self.narrow_row is not None:
            return int(self.left[self.narrow_row]), int(self.right[self.narrow_row])
        steel = self.right > self.left
        if not steel.any():
            return int(self.left[0]), int(self.left[0])
        return int(self.left[steel].mean()), int(self.right[steel].mean())

    @property
    def reach(self) -> tuple[int, int]:
        """Returns the outermost edges of all rows."""
        return int(self.left.min()), int(self.right.max())

    def holds(self, region: Region, columns: int) -> bool:
        """Says whether a region is on the strip. A sliver along an edge is only the background."""
        rows = region.box.slices[0]
        left = self.left[rows, None]
        right = self.right[rows, None]
        # The border of the image is no edge of the strip, so it has no rim.
        left = left + _RIM_PX * (left > 0)
        right = right - _RIM_PX * (right < columns)
        if left.max() <= region.box.left and region.box.right <= right.min():
            return True
        across = np.arange(region.box.left, region.box.right)
        return bool((region.mask & (across >= left) & (across < right)).any())

    def cells(self, shape: tuple[int, ...], stride: int) -> Mask:
        """Returns which cells of a grid lie on the strip."""
        on_strip = np.zeros(shape, bool)
        left = self.left[::stride, None]
        right = self.right[::stride, None]
        starts = np.arange(0, shape[1] * stride, stride, dtype=np.int32)
        on_strip[: len(left)] = (starts >= left) & (starts < right)
        return on_strip


def find_strip(image: Pixels) -> Strip:
    """Finds the strip's edges in each row. A row with no steel has both edges in one place."""
    rows, columns = image.shape
    count = max(rows // _BAND_ROWS, 1)
    # Every fourth row is plenty for a band's mean.
    bands = cv2.resize(image[::4], (columns, count), interpolation=cv2.INTER_AREA)
    bands = cv2.blur(bands, (3, 1))
    # Bands with no steel at all lie before a coil's head or after its tail.
    darkest = np.clip(bands.mean(axis=1).max() / 4, MAX_DARK_GREY, _BRIGHTEST_BACKGROUND)
    lit = bands.max(axis=1) > darkest
    # The band that a head or a tail runs through is only partly steel, so it is left out too.
    lit &= np.r_[lit[1:], True] & np.r_[True, lit[:-1]]
    if not lit.any():
        return Strip(np.zeros(rows, np.int32), np.zeros(rows, np.int32))
    # Darkness with steel before and after it is a break in the strip, and has to be inspected.
    between = np.maximum.accumulate(lit) & np.maximum.accumulate(lit[::-1])[::-1]
    row = np.arange(rows)
    centres = (np.flatnonzero(lit) + 0.5) * rows / count
    left_step = None
    right_step = None
    if columns > MAX_CLOSE_UP_COLUMNS and rows > 1 and lit[0] and lit[-1]:
        ends = cv2.blur(image[[0, -1]], (7, 1))
        left_step = _find_step(image, ends)
        right_step = _find_step(image[:, ::-1], ends[:, ::-1])
    left = _edge(row, centres, _margins(bands[lit]), left_step)
    right = columns - _edge(row, centres, _margins(bands[lit, ::-1]), right_step)
    right = np.where(between[row * count // rows], np.maximum(right, left), left)
    if left_step is None and right_step is None:
        return Strip(left, right)
    widens = right[-1] - left[-1] >= right[0] - left[0] + _MIN_STEP_PX
    return Strip(left, right, narrow_row=0 if widens else rows - 1)


@dataclass(frozen=True, eq=False)
class _Step:
    """Says that one side of the strip is narrower in `rows`, which reach the first or last row."""

    rows: NDArray[np.intp]
    margins: NDArray[np.float64]  # There is one for each of those rows.
    wide_margin: int


def _edge(
    row: NDArray[np.intp],
    centres: NDArray[np.float64],
    margins: NDArray[np.intp],
    step: _Step | None,
) -> NDArray[np.int32]:
    """Returns the margin of each row, from the margins of the bands at these centres."""
    if step is None:
        return np.interp(row, centres, _steadied(margins)).astype(np.int32)
    reach = _BAND_ROWS // 2
    wide = (centres < step.rows.min() - reach) | (centres > step.rows.max() + reach)
    edge = np.full(len(row), step.wide_margin, np.int32)
    if wide.any():
        edge[:] = np.interp(row, centres[wide], _steadied(margins[wide]))
    edge[step.rows] = step.margins
    return edge


def _find_step(image: Pixels, ends: Pixels) -> _Step | None:
    """Finds a square step in the left edge, as at a coil boundary. A bite is round or jagged.

    `ends` holds the first and the last row, smoothed.
    """
    first, last = _margins(ends).tolist()
    if abs(first - last) < _MIN_STEP_PX:
        return None
    narrow = max(first, last)  # The narrow part of the strip has the larger margin.
    wide = min(first, last)
    order = slice(None, None, 1 if first > last else -1)  # It puts the narrow end first.
    stop = narrow + 3 * _EDGE_WIDTH_PX
    steel = np.median(ends[:, narrow:stop], axis=1).min()
    background = np.median(ends[order][0, wide:narrow])
    if background > _MAX_CORNER_SHARE * steel:
        return None
    is_steel = cv2.blur(image[order, :stop], (3, 1)) > (background + steel) / 2
    margins = np.where(is_steel.any(axis=1), is_steel.argmax(axis=1), stop)
    length = int((margins < (narrow + wide) / 2).argmax())
    rows_before_step = max(length - _STEP_ROWS, min(length, 2))
    line = _straight_line(margins[:rows_before_step])
    if line is None:
        return None
    first_row_after = min(length + _STEP_ROWS, len(margins) - 1)
    after = margins[first_row_after : first_row_after + _BAND_ROWS]
    is_gradual = after[0] > np.median(after) + _STRAIGHT_PX
    is_too_small = line[-1] - after[0] < _MIN_STEP_PX - 1
    if is_gradual or is_too_small:
        return None
    # The rim leaves the last row to the wide part, so that the two ends can be compared.
    row_count = min(length + _STEP_RIM_ROWS, len(image) - 1)
    rows = np.arange(len(image))[order][:row_count]
    return _Step(rows, np.pad(line, (0, len(rows) - len(line)), mode="edge"), wide)


def _straight_line(margins: NDArray[np.intp]) -> NDArray[np.float64] | None:
    """Returns the line that these margins follow to both ends, if it runs along the strip."""
    count = len(margins)
    if not count:
        return None
    before = np.median(margins[: (count + 1) // 2])
    after = np.median(margins[count // 2 :])
    slope = np.clip(2 * (after - before) / count, -_MAX_STRAIGHT_SLOPE, _MAX_STRAIGHT_SLOPE)
    line = np.asarray((before + after) / 2 + slope * (np.arange(count) - (count - 1) / 2))
    on_line = np.abs(margins - line) <= (_STRAIGHT_PX if count >= _BAND_ROWS else 1)
    is_straight = on_line[0] and on_line[-1] and on_line.mean() >= _MIN_STRAIGHT_SHARE
    return np.maximum(line, 0) if is_straight else None


def _margins(bands: Pixels) -> NDArray[np.intp]:
    """Returns, for each band, how many columns of background lie before the strip starts.

    An edge is the first sharp rise after a dark side. Glare, or a lamp that fades, rises slowly.
    """
    margins = np.zeros(len(bands), np.intp)
    dark_side = bands[:, 0] <= _BRIGHTEST_BACKGROUND
    if bands.shape[1] <= _EDGE_WIDTH_PX or not dark_side.any():
        return margins
    level = bands[dark_side].astype(np.int16)
    # A sharp rise is by half the grey level plus 10, within the width of an edge.
    rises = 2 * level[:, _EDGE_WIDTH_PX:] >= 3 * level[:, :-_EDGE_WIDTH_PX] + 20
    foot = rises.argmax(axis=1)
    span = np.minimum(foot[:, None] + np.arange(3 * _EDGE_WIDTH_PX), level.shape[1] - 1)
    slope = np.take_along_axis(level, span, axis=1)
    low = slope[:, 0]
    steel = np.median(slope[:, _EDGE_WIDTH_PX:], axis=1)
    is_edge = rises.any(axis=1) & (low <= 2 * _BRIGHTEST_BACKGROUND)
    is_edge &= steel >= 2 * level[:, 0] + 8  # Steel is at least twice as bright as the background.
    halfway = foot + (slope >= ((low + steel) / 2)[:, None]).argmax(axis=1)
    margins[dark_side] = np.where(is_edge, halfway, 0)
    return margins


def _steadied(margins: NDArray[np.intp]) -> NDArray[np.float64]:
    """Returns the margins without bites. A bite then lies on the strip, where it is a defect."""
    if not margins.any():
        return margins.astype(np.float64)
    width = min(_STEADY_BANDS, len(margins))
    usual = np.quantile(sliding_window_view(margins, width), 0.2, axis=1, method="lower")
    usual = np.pad(usual, ((width - 1) // 2, width // 2), mode="edge")
    follows = np.abs(margins - usual) <= np.where(usual > 0, _SLANT_PX, 0)
    return np.where(follows, margins, usual).astype(np.float64)
