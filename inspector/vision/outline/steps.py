"""Finds a square step in an edge, as a change of coil leaves it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.domain.pixels import Pixels
from inspector.vision.outline.margins import BAND_ROWS, EDGE_WIDTH_PX, find_margins

MIN_STEP_PX = 5
_STEP_ROWS = 2  # A square step is complete within this many rows of its middle.
_STEP_RIM_ROWS = 8  # The model marks a few rows of steel beside the dark corner of a step.
_MAX_CORNER_SHARE = 0.4  # A corner with more of the steel's brightness than this is dark steel.
_STRAIGHT_PX = 2
_MAX_STRAIGHT_SLOPE = 0.04
_MIN_STRAIGHT_SHARE = 0.75  # The other rows may have a bite, which stays on the strip.


@dataclass(frozen=True, eq=False)
class Step:
    """Says that one side of the strip is narrower in `rows`, which reach the first or last row."""

    rows: NDArray[np.intp]
    margins: NDArray[np.float64]  # There is one for each of those rows.
    wide_margin: int
    row: int  # The step itself lies here.

    @property
    def narrows(self) -> bool:
        """Says whether the narrow part comes last."""
        return bool(self.rows[0] > 0)


def find_step(image: Pixels, ends: Pixels) -> Step | None:
    """Finds a square step in the left edge, as at a coil boundary. A bite is round or jagged.

    `ends` holds the first and the last row, smoothed.
    """
    first, last = find_margins(ends).tolist()
    if abs(first - last) < MIN_STEP_PX:
        return None
    narrow = max(first, last)  # The narrow part of the strip has the larger margin.
    wide = min(first, last)
    order = slice(None, None, 1 if first > last else -1)  # It puts the narrow end first.
    stop = narrow + 3 * EDGE_WIDTH_PX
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
    after = margins[first_row_after : first_row_after + BAND_ROWS]
    is_gradual = after[0] > np.median(after) + _STRAIGHT_PX
    is_too_small = line[-1] - after[0] < MIN_STEP_PX - 1
    if is_gradual or is_too_small:
        return None
    # The rim leaves the last row to the wide part, so that the two ends can be compared.
    row_count = min(length + _STEP_RIM_ROWS, len(image) - 1)
    rows = np.arange(len(image))[order][:row_count]
    return Step(
        rows,
        margins=np.pad(line, (0, len(rows) - len(line)), mode="edge"),
        wide_margin=wide,
        row=length if first > last else len(image) - length,
    )


def _straight_line(margins: NDArray[np.intp]) -> NDArray[np.float64] | None:
    """Returns the line that these margins follow to both ends, if it runs along the strip."""
    count = len(margins)
    if not count:
        return None
    before = np.median(margins[: (count + 1) // 2])
    after = np.median(margins[count // 2 :])
    slope = np.clip(2 * (after - before) / count, -_MAX_STRAIGHT_SLOPE, _MAX_STRAIGHT_SLOPE)
    line = np.asarray((before + after) / 2 + slope * (np.arange(count) - (count - 1) / 2))
    on_line = np.abs(margins - line) <= (_STRAIGHT_PX if count >= BAND_ROWS else 1)
    is_straight = on_line[0] and on_line[-1] and on_line.mean() >= _MIN_STRAIGHT_SHARE
    return np.maximum(line, 0) if is_straight else None
