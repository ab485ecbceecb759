"""Finds welds in one camera's frames.

A weld is a sharp, straight line across all the steel in view. It is a seam, or a step from one
coil's brightness to the next one's, or both. Folds, stains and scale are curved, soft or shorter.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from inspector.domain.findings import Findings
from inspector.domain.pixels import Floats, Mask
from inspector.vision.exposure import MAX_CLOSE_UP_COLUMNS
from inspector.vision.row_profile import RowProfile

_SEAM_ROWS = 6  # A weld's line reaches this far from its middle.
_SIDE_ROWS = 2 * _SEAM_ROWS  # A line is judged once this many rows after it have been seen.
_CALM_ROWS = 40  # Within this many rows, nothing else is nearly as sharp as a weld.
_STEP_ROWS = 3  # A change of brightness is measured over this many rows.
_KEPT_ROWS = 80  # So many rows of earlier frames are searched again, for a weld at a border.
_DARK_GREY = 8.0  # It is added before the logarithm, so that noise in the dark is no contrast.
_MIN_CONTRAST = 0.04  # This is a share of the brightness.
_MIN_CONTRAST_TO_TEXTURE = 4.0
_MIN_CONTRAST_TO_SURROUND = 1.5
_WEAK_LANES_QUANTILE = 0.2
_MIN_WEAK_LANES_CONTRAST = 0.65  # This is a share of the line's usual contrast.
_MIN_VIEW_MM = 200.0  # One scratch can cross a close-up that is narrower than this.
_MIN_LANES = 6
_MIN_STEEL_SHARE = 0.6  # Of the lanes between the edges. The others may lie in a notch.
_MIN_LINE_SHARE = 0.8  # Of the lanes that show steel.
_MAX_SLOPE = 0.02
_SLACK_ROWS = 2  # A weld may be this far from straight.
_MAX_NOTCH_BRIGHTNESS = 0.6  # This is a share of the brightness of the steel.
_MIN_SIDE_GREY = 14.0
_MIN_SIDE_SHARE = 0.15  # One coil has at least this share of the other's brightness.
_MIN_UNEVEN_STEP = 0.03  # A change of light is more even across the strip than this.
_MIN_STEP_SHARPNESS = 0.25  # This share of a step comes within `_STEP_ROWS`.
_MIN_SLANT_ROWS = 1.5  # Between the left and the right third of the line.


class WeldLine(NamedTuple):
    """A weld crosses these rows. They count from the frame's first new row, and may be negative."""

    top: int
    bottom: int

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


class _Line(NamedTuple):
    """A straight line. Both arrays have one entry for each lane."""

    rows: NDArray[np.intp]
    is_shown: Mask


class WeldFinder:
    """Follows one camera. It may give a weld near a frame's end again with the next frame."""

    def __init__(self, mm_per_column: float) -> None:
        self._mm_per_column = mm_per_column
        self._kept: Floats | None = None

    def cut(self) -> None:
        """Forgets the earlier frames, because the next one does not adjoin them."""
        self._kept = None

    def find(self, profile: RowProfile, findings: Findings) -> list[WeldLine]:
        """Takes the profile of a frame's new rows, and returns the welds that it shows."""
        columns = findings.shape[1]
        if columns <= MAX_CLOSE_UP_COLUMNS and columns * self._mm_per_column < _MIN_VIEW_MM:
            return []
        levels = np.log(profile.grey + _DARK_GREY)
        kept = levels[:0]
        if self._kept is not None and self._kept.shape[1] == levels.shape[1]:
            # A jump exactly between two frames is a new exposure or an unrelated file.
            kept = self._kept + (levels[0] - self._kept[-1])
        joined = np.vstack([kept, levels])
        self._kept = joined[-_KEPT_ROWS:]
        on_strip = joined[:, profile.lanes_within(*findings.strip_columns)]
        welds = []
        for line in _sharp_lines(on_strip, profile.lane_px):
            top = int(line.rows.min()) - len(kept)
            bottom = int(line.rows.max()) - len(kept)
            is_due = -_SIDE_ROWS - _SEAM_ROWS <= bottom < len(levels) - _SIDE_ROWS
            if is_due and _is_weld(on_strip, line):
                welds.append(WeldLine(top - _SEAM_ROWS, bottom + _SEAM_ROWS))
        return sorted(welds)


def _sharp_lines(levels: Floats, lane_px: int) -> Iterator[_Line]:
    """Yields the lines that most lanes show. `levels` are logarithms of the brightness."""
    rows, lanes = levels.shape
    if rows < 2 * _SIDE_ROWS or lanes < _MIN_LANES:
        return
    min_lanes = max(_MIN_LINE_SHARE * _MIN_STEEL_SHARE * lanes, _MIN_LANES)
    reach = math.ceil(_MAX_SLOPE * lanes * lane_px / 2)
    contrast = _contrast(levels)
    if np.count_nonzero(contrast.max(axis=0) > _MIN_CONTRAST) < min_lanes:
        return
    sample = np.sort(contrast[:: _STEP_ROWS + 1], axis=0)
    texture = sample[len(sample) // 2]
    is_sharp = contrast > np.maximum(_MIN_CONTRAST_TO_TEXTURE * texture, _MIN_CONTRAST)
    crossed_lanes = _widened(is_sharp, reach + _SLACK_ROWS).sum(axis=1)
    middles = np.flatnonzero(crossed_lanes >= min_lanes)
    if not middles.size:
        return
    # Among the lines that equally many lanes show, the one with the most contrast is the best.
    votes = _widened(is_sharp, _SLACK_ROWS) + np.minimum(contrast, 1) / (lanes + 1)
    votes = np.pad(votes, ((reach, reach), (0, 0)))
    lane = np.arange(lanes)
    shifts = np.outer(np.arange(-reach, reach + 1), np.linspace(-1, 1, lanes)).round().astype(int)
    searched = votes[middles[0] : middles[-1] + 2 * reach + 1]
    shifted = sliding_window_view(searched, middles[-1] + 1 - middles[0], axis=0)
    scores = shifted[shifts + reach, lane].sum(axis=1)  # By slope and by middle row.
    best_scores = scores.max(axis=0)
    while best_scores.max() >= min_lanes:
        place = int(best_scores.argmax())
        line_rows = middles[0] + place + shifts[scores[:, place].argmax()]
        yield _Line(line_rows + _STEP_ROWS // 2, votes[line_rows + reach, lane] >= 1)
        best_scores[max(place - _SIDE_ROWS, 0) : place + _SIDE_ROWS] = 0


def _contrast(levels: Floats) -> Floats:
    return cv2.absdiff(levels[_STEP_ROWS:], levels[:-_STEP_ROWS])


def _widened(marked: Mask, rows: int) -> Mask:
    kernel = np.ones((2 * rows + 1, 1), np.uint8)
    return cv2.dilate(marked.view(np.uint8), kernel).view(bool)


def _along(levels: Floats, line: _Line, reach: int) -> Floats:
    """Returns the rows within `reach` of a line, moved so that the line is level."""
    rows = np.clip(line.rows + np.arange(-reach, reach + 1)[:, None], 0, len(levels) - 1)
    return np.take_along_axis(levels, rows, axis=0)


def _is_weld(levels: Floats, line: _Line) -> bool:
    around = _along(levels, line, _CALM_ROWS)[:, line.is_shown]
    if not (_stands_alone(around) and _is_all_steel(around)):
        return False
    near = _along(levels, line, _SIDE_ROWS)
    before = near[:_SEAM_ROWS].mean(axis=0)
    after = near[-_SEAM_ROWS:].mean(axis=0)
    steel_lanes = _lanes_between_notches(np.maximum(before, after), line.is_shown)
    if line.is_shown.sum() < _MIN_LINE_SHARE * steel_lanes:
        return False
    before = before[line.is_shown]
    after = after[line.is_shown]
    near = near[:, line.is_shown]
    if _has_seam(near[_SEAM_ROWS:-_SEAM_ROWS], before, after):
        return True
    step = np.median(np.abs(after - before))
    if np.median(_contrast(near).max(axis=0)) < _MIN_STEP_SHARPNESS * step:
        return False
    is_strong = step >= 2 * _MIN_CONTRAST  # The place of a weaker step is too uncertain.
    return _is_uneven(before, after) or (is_strong and _is_slanted(near, line.rows[line.is_shown]))


def _stands_alone(levels: Floats) -> bool:
    """Says whether the middle rows hold one unbroken line. Scratches come in broken bundles."""
    change = levels[_STEP_ROWS:] - levels[:-_STEP_ROWS]
    middle = len(change) // 2
    on_line = np.abs(change[middle - _SEAM_ROWS : middle + _SEAM_ROWS]).max(axis=0)
    others = change[np.abs(np.arange(len(change)) - middle) >= _SIDE_ROWS]
    # What all lanes share is a parallel line, such as the other side of a wide seam.
    beside = np.abs(others - np.median(others, axis=1, keepdims=True)).max(axis=0)
    if np.mean(on_line > _MIN_CONTRAST_TO_SURROUND * beside) < 0.5:
        return False
    weak, usual = np.quantile(on_line, [_WEAK_LANES_QUANTILE, 0.5])
    return bool(weak > _MIN_WEAK_LANES_CONTRAST * usual)


def _is_all_steel(levels: Floats) -> bool:
    """Says whether no row is as dark as the background, as at a head, a tail or a break."""
    greys = np.exp(np.median(levels, axis=1)) - _DARK_GREY
    return bool(greys.min() >= max(_MIN_SIDE_GREY, _MIN_SIDE_SHARE * greys.max()))


def _lanes_between_notches(levels: Floats, is_shown: Mask) -> int:
    """Counts the lanes, without those at either side that are far darker or brighter than steel."""
    is_like_steel = np.abs(levels - np.median(levels[is_shown])) < -math.log(_MAX_NOTCH_BRIGHTNESS)
    steel = np.flatnonzero(is_shown | is_like_steel)
    return int(steel[-1] - steel[0] + 1)


def _has_seam(near: Floats, before: Floats, after: Floats) -> bool:
    """Says whether some row is darker, or brighter, than the steel at both sides."""
    dip = np.median(np.minimum(before, after) - near, axis=1).max()
    rise = np.median(near - np.maximum(before, after), axis=1).max()
    return bool(max(dip, rise) > _MIN_CONTRAST)


def _is_uneven(before: Floats, after: Floats) -> bool:
    """Says whether a step differs from lane to lane. A change of light scales all lanes alike."""
    grey_before, grey_after = np.maximum(np.exp([before, after]) - _DARK_GREY, 1)
    step = np.log(grey_after / grey_before)
    return bool(np.median(np.abs(step - np.median(step))) > _MIN_UNEVEN_STEP)


def _is_slanted(near: Floats, line_rows: NDArray[np.intp]) -> bool:
    """Says whether a step comes earlier at one side. Light changes in all lanes at once."""
    weights = _contrast(near) ** 2
    step_rows = line_rows + np.arange(len(weights)) @ weights / weights.sum(axis=0)
    left, _, right = np.array_split(step_rows, 3)
    return bool(abs(np.median(left) - np.median(right)) > _MIN_SLANT_ROWS)
