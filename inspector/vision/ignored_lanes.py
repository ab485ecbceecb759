"""Keeps the lanes of a camera's `ignore_columns` out of the inspection, except for openings.

A lane is covered before anything looks at the image, so it can be neither a mark, an edge nor a
fault of the camera. What may be an opening is left uncovered, and is then judged as anywhere else.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import cv2
import numpy as np

from inspector.domain.defects import HOLE_TYPE
from inspector.domain.findings import Findings, LaneMeasures, Region
from inspector.domain.pixels import Floats, Mask, Pixels, Span
from inspector.vision.background import MIN_BACKLIGHT_GREY
from inspector.vision.exposure import USUAL_BACKGROUND_GREY, WHITE
from inspector.vision.health.lanes import median, running_median
from inspector.vision.outline.bites import MIN_BITE_PX

_STEADY_ROWS = 32
_STEADY_STEP_ROWS = 4
_MAX_OPENING_SHARE = 0.5  # This is a share of the grey that steel has in that column.
_MIN_OPENING_CONTRAST = 12  # In grey levels. A dead column's noise stays under it.
_MIN_SHADED_SHARE = 0.4  # Columns with less light than this may be background.
_MIN_STEEL_GREY = 24
_MAX_BLIND_SHARE = 0.25
_SMALLEST_OPENING = np.ones((3, 3), np.uint8)
_SURROUND = np.ones((19, 19), np.uint8)  # The steel around an opening shows how sharp its rim is.
_USUAL_QUANTILE = 0.75
_SAMPLE_STEP_ROWS = 8
_HALF_LIFE_ROWS = 4096  # A column that goes dark is first an opening, and only later dead.
_MARK_RIM_PX = 8  # A mark at the border of a covered lane reaches this far beyond it.
_MAX_COVERED_SHARE = 0.25  # A band with more covered columns cannot be measured.


class LaneCover:
    """Covers one ignored lane in a camera's frames, which must come in order."""

    def __init__(self, columns: Span) -> None:
        self._first, self._stop = columns
        self._dark = _OpeningFinder(self._stop - self._first)
        self._backlit = _OpeningFinder(self._stop - self._first)

    def cover(self, image: Pixels) -> None:
        """Fills the lane, in place, with the grey of the strip at its sides."""
        lane = image[:, self._first : self._stop].astype(np.float32)
        left, right = self._sides(image, lane)
        ramp = np.linspace(0, 1, lane.shape[1], dtype=np.float32)
        covered = left + (right - left) * ramp
        brighter = np.maximum(left, right)
        darker = np.minimum(left, right)
        # In these rows, an edge of the strip lies in the lane.
        ends_in_light = (brighter >= MIN_BACKLIGHT_GREY) & (darker > USUAL_BACKGROUND_GREY)
        ends_in_light &= 255 - brighter < _MAX_OPENING_SHARE * (255 - darker)
        at_edge = ends_in_light | (darker < _MAX_OPENING_SHARE * brighter)
        ends_in_dark = at_edge & (brighter < MIN_BACKLIGHT_GREY)
        if at_edge.any():
            covered = np.where(at_edge, _sharp_edge(lane, left, right, ends_in_light), covered)
        # Steel beside a dark background is no backlit opening, and the other way round.
        negative = self._backlit.uncovered(255 - covered, 255 - lane, steel=255 - darker)
        covered = np.where(ends_in_dark, covered, 255 - negative)
        with_dark = self._dark.uncovered(covered, lane, steel=brighter)
        covered = np.where(ends_in_light, covered, with_dark)
        image[:, self._first : self._stop] = np.clip(covered.round(), 0, 255)

    def explains(self, region: Region) -> bool:
        """Says whether a bite is only the edge's jump across blind columns. Any thread may ask."""
        first = max(region.box.left - self._first, 0)
        stop = max(region.box.right - self._first, 0)
        is_blind = self._dark.is_blind | self._backlit.is_blind
        blind_px = int(np.count_nonzero(is_blind[first:stop]))
        return region.at_edge and blind_px > 0 and region.box.width - blind_px < MIN_BITE_PX

    def _sides(self, image: Pixels, lane: Floats) -> tuple[Floats, Floats]:
        """Returns the grey to the left and to the right of the lane, as one column each."""
        before = image[:, max(self._first - 1, 0) : self._first]
        after = image[:, self._stop : self._stop + 1]
        if before.size and after.size:
            return _steady_grey(before), _steady_grey(after)
        inner = _steady_grey(before if before.size else after)
        other_border = image[:, 0 if before.size else -1]
        if np.median(other_border) >= MIN_BACKLIGHT_GREY:
            outer = 255 - _outer_grey(255 - lane, 255 - inner)
        else:
            outer = _outer_grey(lane, inner)
        return (inner, outer) if before.size else (outer, inner)


class _OpeningFinder:
    """Finds the places in a lane that are far darker than their columns usually are.

    A dead column is never darker than usual, so it shows no opening.
    """

    def __init__(self, columns: int) -> None:
        self._usual_grey: Floats = np.zeros(columns, np.float32)
        self._usual_share: Floats = np.zeros(columns, np.float32)  # Of the steel's grey.

    @property
    def is_blind(self) -> Mask:
        """Says which columns have not shown steel lately."""
        return np.asarray(self._usual_share < _MAX_BLIND_SHARE)

    def uncovered(self, covered: Floats, lane: Floats, steel: Floats) -> Floats:
        """Returns the covered lane, with those places and their surround as the camera saw them."""
        self._follow(lane, steel)
        expected = self._usual_share * steel
        # A stuck column only seems to get darker when a brighter coil comes.
        has_changed = lane < self._usual_grey - _MIN_OPENING_CONTRAST
        is_dark = has_changed & (lane < _MAX_OPENING_SHARE * expected)
        if not is_dark.any():
            return covered
        openings = cv2.erode(is_dark.view(np.uint8), _SMALLEST_OPENING)
        is_shown = cv2.dilate(openings, _SURROUND).view(bool) & (expected > _MIN_OPENING_CONTRAST)
        # Shaded steel is made as bright as the cover, and an opening keeps its own level.
        steel_share = np.minimum(lane / np.maximum(expected, _MIN_SHADED_SHARE * steel + 1), 1)
        shown = np.minimum(lane + (steel - expected) * steel_share**2, covered)
        return np.where(is_shown, shown, covered)

    def _follow(self, lane: Floats, steel: Floats) -> None:
        """Learns each column's usual level. It rises at once, and falls slowly."""
        rows = np.arange(0, len(lane), _SAMPLE_STEP_ROWS)
        # Rows with no steel at either side say nothing. Until steel is known, it may be very dark.
        knows_steel = self._usual_grey.max() > USUAL_BACKGROUND_GREY
        rows = rows[steel[rows, 0] > (USUAL_BACKGROUND_GREY if knows_steel else _MIN_STEEL_GREY)]
        if not rows.size:
            return
        rank = int(_USUAL_QUANTILE * len(rows))
        grey = np.sort(lane[rows], axis=0)[rank]
        share = np.sort(lane[rows] / np.maximum(steel[rows], 1), axis=0)[rank]
        kept = 0.5 ** (len(lane) / _HALF_LIFE_ROWS)
        self._usual_grey = np.maximum(grey, kept * self._usual_grey)
        self._usual_share = np.maximum(np.minimum(share, 1), kept * self._usual_share)


def _outer_grey(lane: Floats, inner: Floats) -> Floats:
    """Returns the grey beyond a lane at the image's border. Dark columns in it are background."""
    columns = lane.mean(axis=0)
    dark = columns[columns < _MIN_SHADED_SHARE * inner.max()]
    if not dark.size:
        return inner
    background = np.minimum(np.quantile(dark, _USUAL_QUANTILE), inner)
    return np.where(inner > USUAL_BACKGROUND_GREY, background, inner)


def _sharp_edge(lane: Floats, left: Floats, right: Floats, is_backlit: Mask) -> Floats:
    """Returns rows that step from the background's grey to the steel's, at the outermost steel."""
    steel_is_left = (left > right) != is_backlit
    steel = np.where(steel_is_left, left, right)
    is_steel = np.abs(lane - steel) < np.abs(left - right) / 2
    is_steel &= (lane < WHITE) | (steel >= MIN_BACKLIGHT_GREY)  # White columns may be stuck.
    up_to_last = np.maximum.accumulate(is_steel[:, ::-1], axis=1)[:, ::-1]
    from_first = np.maximum.accumulate(is_steel, axis=1)
    return np.where(np.where(steel_is_left, up_to_last, ~from_first), left, right)


def _steady_grey(column: Pixels) -> Floats:
    """Returns each row's grey without small marks, which the cover would spread across the lane."""
    greys = column[:, 0].astype(np.float32)
    return running_median(greys, reach=_STEADY_ROWS, step=_STEADY_STEP_ROWS)[:, None]


def without_lanes(
    findings: Findings, lanes: Sequence[Span], critical_types: Collection[str]
) -> Findings:
    """Takes the lanes out of the findings of a covered image. Holes and critical types stay."""
    kept_types = {HOLE_TYPE, *critical_types}
    columns = findings.shape[1]
    is_ignored = columns_in(lanes, columns)
    is_near = columns_in([(max(a - _MARK_RIM_PX, 0), b + _MARK_RIM_PX) for a, b in lanes], columns)
    regions = (
        region if region.type in kept_types else _outside(region, is_ignored, is_near)
        for region in findings.regions
    )
    on_strip = is_ignored[slice(*findings.strip_columns)]
    ignored_share = np.count_nonzero(on_strip) / max(len(on_strip), 1)
    # A strip that lies wholly in a lane is still in view.
    strip_px = max(round(findings.strip_px * (1 - ignored_share)), min(findings.strip_px, 1))
    return replace(
        findings,
        regions=tuple(filter(None, regions)),
        strip_px=strip_px,
        lanes=measured_beside(findings.lanes, is_ignored) if findings.lanes else None,
    )


def columns_in(spans: Sequence[Span], columns: int) -> Mask:
    chosen = np.zeros(columns, bool)
    for first, stop in spans:
        chosen[first:stop] = True
    return chosen


def _outside(region: Region, is_ignored: Mask, is_near: Mask) -> Region | None:
    across = region.box.slices[1]
    if is_near[across].all():
        return None
    if not is_ignored[across].any():
        return region
    return region.with_mask(
        region.mask & ~is_ignored[across], left=region.box.left, top=region.box.top
    )


def measured_beside(measures: LaneMeasures, is_ignored: Mask) -> LaneMeasures:
    """Gives each covered band the measures of the nearest other band. A cover has no grain."""
    count = len(measures.brightness)
    first = measures.columns(0)[0]
    bands = is_ignored[first : first + count * measures.width_px].reshape(count, -1)
    usable = np.flatnonzero(bands.mean(axis=1) <= _MAX_COVERED_SHARE)
    if len(usable) in (0, count):
        return measures
    nearest = usable[np.abs(np.arange(count)[:, None] - usable).argmin(axis=1)]
    return replace(
        measures,
        brightness=measures.brightness[nearest],
        contrast=measures.contrast[nearest],
        grain=measures.grain[nearest],
        sharpness=measures.sharpness[nearest],
        white_share=measures.white_share[nearest],
        median_contrast=median(measures.contrast[nearest]),
        median_grain=median(measures.grain[nearest]),
        median_sharpness=median(measures.sharpness[nearest]),
    )
