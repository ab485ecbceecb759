"""Searches an image for dark spots, and keeps those that are plain openings."""

from collections.abc import Iterator, Sequence

import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.edges import RIM_PX
from inspector.vision.exposure import MAX_BACKGROUND_GREY, grey_quantile
from inspector.vision.openings.dark_spots import DarkSpot, find_seeds, measure_spot
from inspector.vision.openings.doubt import MAX_DOUBT, doubt_of
from inspector.vision.openings.search import (
    LEVEL_TOLERANCE,
    MAX_SPLIT_PX,
    Search,
    is_outside,
    opening_of,
    reaches_edge,
)
from inspector.vision.openings.step_corners import find_step_corners

_SAMPLE_STEP = 16
_STEEL_QUANTILE = 0.75
_MAX_SEED_SHARE = 0.55  # This is a share of the steel's brightness.
_DARKER_SHARE = 0.6  # A spot that is no opening is searched again, with this share of the limit.
_MAX_LIMIT_SHARE = 0.8
_MIN_SEED_LIMIT = 5
_MIN_AREA_PX = 32
_MIN_THICKNESS_PX = 6
_MIN_BITE_DEPTH_PX = 10


def find_openings(search: Search) -> list[Region]:
    """Returns every plain opening, as a region of the type `hole`."""
    limit = _seed_limit(search)
    above = search.above
    if above is None or not _darker_than(limit, search, rows=2).any():
        return [*_openings_under(limit, search), *find_step_corners(search)]
    # An opening that the border cuts is judged whole.
    image = np.vstack([above, search.image])
    extended = Search(image, search.strip.extended(len(above)), search.background, above)
    parts = (region.below(len(above)) for region in _openings_under(limit, extended))
    return [*filter(None, parts), *find_step_corners(search)]


def without_splits(image: Pixels, openings: Sequence[Region]) -> Pixels:
    """Covers each long split with the steel beside it, so that it passes for no failed lamp."""
    rows, columns = image.shape
    covered = image
    for opening in openings:
        box = opening.box
        if opening.at_edge or box.width > MAX_SPLIT_PX or 2 * box.height < rows:
            continue
        shift = box.width if box.left + box.right < columns else -box.width
        source = box.moved(shift, 0)
        if source == source.clipped(image.shape):
            covered = covered.copy()
            np.copyto(covered[box.slices], image[source.slices], where=opening.mask)
    return covered


def _seed_limit(search: Search) -> float:
    """Returns the grey level under which an opening may lie."""
    left, right = search.strip.reach
    sample = search.image[::_SAMPLE_STEP, left:right:_SAMPLE_STEP]
    limit = _MAX_SEED_SHARE * grey_quantile(sample, _STEEL_QUANTILE)
    if search.background is None:
        return min(limit, MAX_BACKGROUND_GREY)
    return min(limit, search.lightest_opening(at_edge=True) + LEVEL_TOLERANCE)


def _darker_than(limit: float, search: Search, rows: int) -> Mask:
    """Returns the strip's dark pixels in these first rows, between its outermost edges."""
    strip = search.strip
    left, right = strip.reach
    dark = search.image[:rows, left:right] <= int(limit)
    # Only the columns near an edge have to be compared with it row by row.
    inner_left = min(int(strip.left.max()) + RIM_PX, right)
    inner_right = max(int(strip.right.min()) - RIM_PX, left)
    sides = [(left, right)] if strip.ends else [(left, inner_left), (inner_right, right)]
    for first, last in sides:
        part = dark[:, first - left : last - left]
        if part.any():
            part &= strip.covers(Box(first, 0, last, len(dark)), RIM_PX, search.image.shape[1])
    return np.asarray(dark)


def _openings_under(limit: float, search: Search) -> Iterator[Region]:
    left, right = search.strip.reach
    rows = len(search.image)
    dark = _darker_than(limit, search, rows)
    if not dark.any():
        return
    found: list[Region] = []
    for region in _openings_among(dark, Box(left, 0, right, rows), limit, search):
        if not any(region.overlap_px(other) for other in found):
            found.append(region)
            yield region


def _openings_among(dark: Mask, within: Box, limit: float, search: Search) -> Iterator[Region]:
    """Yields the openings among these dark pixels. One may lie inside a stain or a shadow."""
    for box, seed in find_seeds(dark, within):
        greys = search.image[box.slices]
        spot = None
        if _may_be_opening(greys[seed], limit, search):
            spot = measure_spot(search.image, box, seed, search.strip)
        if spot and (region := _as_opening(spot, search)):
            yield region
        elif (lower := _DARKER_SHARE * limit) >= _MIN_SEED_LIMIT:
            yield from _openings_among(seed & (greys <= int(lower)), box, lower, search)


def _may_be_opening(greys: Pixels, limit: float, search: Search) -> bool:
    """Spares the measuring of spots that are too light, or are only just under the limit."""
    grey = grey_quantile(greys, 0.5)
    if grey <= search.lightest_opening(at_edge=True):
        return True
    return search.background is None and grey <= _MAX_LIMIT_SHARE * limit


def _as_opening(spot: DarkSpot, search: Search) -> Region | None:
    area_px = int(np.count_nonzero(spot.mask))
    if area_px < _MIN_AREA_PX or spot.thickness_px < _MIN_THICKNESS_PX:
        return None
    at_edge = reaches_edge(spot.box, spot.mask, search.strip, search.image.shape[1])
    if at_edge and spot.mask.sum(axis=1).max() < _MIN_BITE_DEPTH_PX:
        return None
    if doubt_of(spot, search, at_edge=at_edge) > MAX_DOUBT:
        return None
    if is_outside(spot.box, search, at_edge=at_edge):
        return None
    return opening_of(spot.box, spot.mask, at_edge=at_edge)
