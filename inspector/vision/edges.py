"""Finds the strip's edges and ends, so that the dark beyond them is neither a hole nor strip."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.exposure import MAX_CLOSE_UP_COLUMNS, MAX_DARK_GREY, USUAL_BACKGROUND_GREY
from inspector.vision.outline.ends import Ends, find_ends
from inspector.vision.outline.margins import BAND_ROWS, find_margins, without_strays
from inspector.vision.outline.side import Edge, EdgeTrack, Side
from inspector.vision.outline.steps import MIN_STEP_PX, Step, find_step

RIM_PX = 5
_SAME_ROWS = BAND_ROWS // 2
_FLARE_ROWS = 1024
_FULL_WIDTH_QUANTILE = 0.75


@dataclass(frozen=True, eq=False)
class StripTrack:
    """Holds what the next frame needs to know about the strip in this one.

    `awaited` says which columns have had no steel yet, while a head is passing.
    """

    left: EdgeTrack | None = None
    right: EdgeTrack | None = None
    awaited: Mask | None = None
    flare_rows: int = 0  # This many more rows lie near a head.


@dataclass(frozen=True, eq=False)
class Strip:
    """Holds, for each row, the first column on the strip and the first beyond it.

    A bite out of an edge lies on the strip. Where an edge steps, `narrow_row` is the first or the
    last row, whichever has less strip. If only one edge has stepped, `wide_left` or `wide_right`
    is its column on the wide side of the step, which may lie in an earlier frame.
    """

    left: NDArray[np.int32]
    right: NDArray[np.int32]
    narrow_row: int | None = None
    ends: Ends | None = None
    wide_left: int | None = None
    wide_right: int | None = None
    has_bite: bool = False
    tapers: tuple[bool, bool] = (False, False)  # Towards the first row, and towards the last.
    track: StripTrack = StripTrack()

    @cached_property
    def area_px(self) -> int:
        if self.ends is None:
            return int((self.right - self.left).sum(dtype=np.int64))
        whole = Box(0, 0, len(self.ends.top), len(self.left))
        return int(np.count_nonzero(self.covers(whole)))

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
        if self.ends:
            # A curved head is narrower than the strip behind it.
            widths = self.right - self.left
            steel = widths >= np.quantile(widths[steel], _FULL_WIDTH_QUANTILE)
        return int(self.left[steel].mean()), int(self.right[steel].mean())

    @property
    def reach(self) -> tuple[int, int]:
        """Returns the outermost edges of all rows."""
        return int(self.left.min()), int(self.right.max())

    def extended(self, rows: int) -> "Strip":
        """Returns the strip with this many more rows before its first. It must have no ends."""
        left = np.pad(self.left, (rows, 0), mode="edge")
        return replace(self, left=left, right=np.pad(self.right, (rows, 0), mode="edge"))

    def covers(self, box: Box, rim_px: int = 0, columns: int = 0) -> Mask:
        """Returns which pixels of a box lie on the strip, at least `rim_px` from its outline.

        The border of an image with this many `columns` is no edge, so it has no rim.
        """
        left = self.left[box.top : box.bottom, None]
        right = self.right[box.top : box.bottom, None]
        left = left + rim_px * (left > 0)
        right = right - rim_px * (right < columns)
        if left.max() <= box.left and box.right <= right.min():
            inside = np.ones((box.height, box.width), bool)
        else:
            across = np.arange(box.left, box.right, dtype=np.int32)
            inside = (across >= left) & (across < right)
        return inside & self.ends.between(box, rim_px) if self.ends else inside

    def holds(self, region: Region, columns: int) -> bool:
        """Says whether a region is on the strip. A sliver along an edge is only the background."""
        return bool((region.mask & self.covers(region.box, RIM_PX, columns)).any())

    def cells(self, shape: tuple[int, ...], stride: int) -> Mask:
        """Returns which cells of a grid lie on the strip."""
        on_strip = np.zeros(shape, bool)
        left = self.left[::stride, None]
        right = self.right[::stride, None]
        starts = np.arange(0, shape[1] * stride, stride, dtype=np.int32)
        on_strip[: len(left)] = (starts >= left) & (starts < right)
        if self.ends:
            columns = np.minimum(starts, len(self.ends.top) - 1)
            rows = np.arange(0, shape[0] * stride, stride)[:, None]
            on_strip &= (rows >= self.ends.top[columns]) & (rows < self.ends.bottom[columns])
        return on_strip


def find_strip(image: Pixels, before: StripTrack | None = None) -> Strip:
    """Finds the strip in front of a dark background. A row with no steel has both edges at once.

    `before` comes from the frame that this one adjoins.
    """
    rows, columns = image.shape
    before = before or StripTrack()
    bands = _bands(image)
    lit = _lit_bands(bands)
    if not lit.any():
        nowhere = np.zeros(rows, np.int32)
        return Strip(nowhere, nowhere, track=StripTrack(awaited=np.ones(columns, bool)))
    ends = find_ends(image, bands, before.awaited)
    has_steel = _rows_with_steel(lit, ends, rows)
    if ends:
        # Beyond an end, a step between a sensor's segments would pass for an edge.
        lit &= ends.full_bands(len(bands), rows)
        if not lit.any():
            return _tip(ends, has_steel)
    steps: tuple[Step | None, Step | None] = (None, None)
    if columns > MAX_CLOSE_UP_COLUMNS and rows > 1 and lit[0] and lit[-1] and not ends:
        steps = _find_steps(image)
    centres = (np.flatnonzero(lit) + 0.5) * rows / len(bands)
    left_side, right_side = (
        Side((rows, columns), centres, without_strays(find_margins(side), side), step, track)
        for side, step, track in zip(
            (bands[lit], bands[lit, ::-1]), steps, (before.left, before.right), strict=True
        )
    )
    left, right = _edges(left_side, right_side, ends, after_head=before.flare_rows > 0)
    right_columns = np.where(
        has_steel, np.maximum(columns - right.margins, left.margins), left.margins
    )
    return Strip(
        left.margins,
        right_columns,
        narrow_row=_narrow_row(right_columns - left.margins) if any(steps) else None,
        ends=ends,
        wide_left=left.wide,
        wide_right=None if right.wide is None else columns - right.wide,
        has_bite=left.has_bite or right.has_bite,
        tapers=(left.tapers[0] or right.tapers[0], left.tapers[1] or right.tapers[1]),
        track=_track(left, right, ends, rows, before),
    )


def _tip(ends: Ends, has_steel: Mask) -> Strip:
    """Returns the strip of an image that shows only the tip of a head or of a tail."""
    steel_columns = np.flatnonzero(ends.top < ends.bottom)
    first, last = steel_columns[[0, -1]] if steel_columns.size else (0, -1)
    left = np.full(len(has_steel), first, np.int32)
    right = np.where(has_steel, last + 1, left).astype(np.int32)
    return Strip(
        left,
        right,
        ends=ends,
        track=StripTrack(awaited=ends.awaited(len(left)), flare_rows=_FLARE_ROWS),
    )


def _bands(image: Pixels) -> Pixels:
    rows, columns = image.shape
    size = (columns, max(rows // BAND_ROWS, 1))
    # Every fourth row is plenty for a band's mean.
    return cv2.blur(cv2.resize(image[::4], size, interpolation=cv2.INTER_AREA), (3, 1))


def _lit_bands(bands: Pixels) -> Mask:
    """Returns the bands with steel. The others lie before a head, after a tail, or in a break."""
    darkest = np.clip(bands.mean(axis=1).max() / 4, MAX_DARK_GREY, USUAL_BACKGROUND_GREY)
    lit = bands.max(axis=1) > darkest
    # The band that a head or a tail runs through is only partly steel, so it is left out too.
    return np.asarray(lit & np.r_[lit[1:], True] & np.r_[True, lit[:-1]])


def _rows_with_steel(lit: Mask, ends: Ends | None, rows: int) -> Mask:
    """Returns the rows from the first steel to the last. A break between them is inspected."""
    row = np.arange(rows)
    band = row * len(lit) // rows
    after_head = np.maximum.accumulate(lit)[band]
    before_tail = np.maximum.accumulate(lit[::-1])[::-1][band]
    if ends and ends.has_head:
        after_head = row >= ends.top.min()
    if ends and ends.has_tail:
        before_tail = row < ends.bottom.max()
    return np.asarray(after_head & before_tail)


def _find_steps(image: Pixels) -> tuple[Step | None, Step | None]:
    outer_rows = cv2.blur(image[[0, -1]], (7, 1))
    return find_step(image, outer_rows), find_step(image[:, ::-1], outer_rows[:, ::-1])


def _edges(left: Side, right: Side, ends: Ends | None, *, after_head: bool) -> tuple[Edge, Edge]:
    """Returns both edges. What happens to both at once is an end, or a change of width."""
    ends_at = (
        bool(ends and ends.has_head) or (left.narrows_to(0) and right.narrows_to(0)),
        bool(ends and ends.has_tail) or (left.narrows_to(-1) and right.narrows_to(-1)),
    )
    left_row = left.moved_at_row
    right_row = right.moved_at_row
    changes_width = (
        left_row is not None and right_row is not None and abs(left_row - right_row) <= _SAME_ROWS
    )
    is_near_end = after_head or ends is not None
    return (
        left.edge(ends_at=ends_at, is_near_end=is_near_end, changes_width=changes_width),
        right.edge(ends_at=ends_at, is_near_end=is_near_end, changes_width=changes_width),
    )


def _narrow_row(widths: NDArray[np.int32]) -> int:
    return 0 if widths[-1] >= widths[0] + MIN_STEP_PX else len(widths) - 1


def _track(left: Edge, right: Edge, ends: Ends | None, rows: int, before: StripTrack) -> StripTrack:
    """Returns the track. The edges are followed only once the strip has reached its width."""
    if ends:
        return StripTrack(awaited=ends.awaited(rows), flare_rows=_FLARE_ROWS)
    if before.flare_rows > rows:
        return StripTrack(flare_rows=before.flare_rows - rows)
    return StripTrack(left.track, right.track)
