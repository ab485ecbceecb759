"""Finds openings with no network: places that show the background, up to a sharp rim.

The images here have a dark background. For a backlight, they are the negatives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from inspector.domain.defects import HOLE_TYPE
from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.background import Background
from inspector.vision.dark_spots import DarkSpot, find_seeds, measure_spot
from inspector.vision.edges import RIM_PX, Strip
from inspector.vision.exposure import MAX_BACKGROUND_GREY, grey_quantile
from inspector.vision.outline.bites import MIN_BITE_PX
from inspector.vision.outline.ends import Ends

SEVERITY = 3
CONFIDENCE = 0.99
LEVEL_TOLERANCE = 7  # An opening may be this many grey levels lighter than the background.
BLACK_GREY = 13  # This dark, a spot has the level of any background.
MAX_SPLIT_PX = 64  # A wider dark lane through a whole image is a lamp that has failed.

_SAMPLE_STEP = 16
_STEEL_QUANTILE = 0.75
_MAX_SEED_SHARE = 0.55  # This is a share of the steel's brightness.
_DARKER_SHARE = 0.6  # A spot that is no opening is searched again, with this share of the limit.
_USUAL_BLACK_GREY = 10
SAME_GREY = 2
_MAX_LIMIT_SHARE = 0.8
_MIN_SEED_LIMIT = 5
_MIN_AREA_PX = 32
_MIN_THICKNESS_PX = 6
_SPLIT_ASPECT = 1.5
_HOLE_PX = 9  # A thinner spot is more doubtful, unless it runs along the strip.
_MIN_CUT_PX = 5
_SMALL_CUT_PX = 500
_LARGE_PX = 24
_MAX_GREY_SHARE = 0.5
_MAX_UNMATCHED_GREY_SHARE = 0.33
_MIN_BITE_DEPTH_PX = 10
_MIN_SIDE_BITE_ROWS = 64
_MIN_END_WIDTH_PX = 400
_END_ASPECT = 6  # A dark area at a border that is this much wider than long is a head or a tail.
_MIN_END_SLIT_ROWS = 24

# A spot's doubt is its softness and its unevenness, and these further parts.
_RAGGED_DOUBT = 0.6
_LARGE_RAGGED_DOUBT = 1.0
_MOTTLED_DOUBT = 0.15
_SMALL_DOUBT = 0.25
_CUT_DOUBT = 0.1
_GREY_LEVEL_DOUBT = 0.05  # For each grey level above the background.
_NEAR_LEVEL_DOUBT = 2.2
_UNMATCHED_DOUBT = 0.4
_BITE_TRUST = 0.15
_MAX_DOUBT = 0.6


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


def find_openings(search: Search) -> list[Region]:
    """Returns every plain opening, as a region of the type `hole`."""
    limit = _seed_limit(search)
    above = search.above
    if above is None or not _darker_than(limit, search, rows=2).any():
        return [*_openings_under(limit, search), *_step_corners(search)]
    # An opening that the border cuts is judged whole.
    image = np.vstack([above, search.image])
    extended = Search(image, search.strip.extended(len(above)), search.background, above)
    parts = (region.below(len(above)) for region in _openings_under(limit, extended))
    return [*filter(None, parts), *_step_corners(search)]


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
        return (box.width > MAX_SPLIT_PX or at_side) and not (at_edge and strip.has_bite)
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
    if _doubt(spot, search, at_edge=at_edge) > _MAX_DOUBT:
        return None
    if is_outside(spot.box, search, at_edge=at_edge):
        return None
    return Region(HOLE_TYPE, SEVERITY, CONFIDENCE, spot.box, spot.mask, area_px, at_edge)


def _doubt(spot: DarkSpot, search: Search, *, at_edge: bool) -> float:
    """Returns how far a spot is from a perfect opening. Stains and shadows fail in several ways."""
    doubt = spot.softness + spot.unevenness + _level_doubt(spot, search, at_edge=at_edge)
    doubt += _RAGGED_DOUBT * spot.raggedness + _MOTTLED_DOUBT * min(spot.mottling, 1.0)
    if spot.thickness_px >= _LARGE_PX and not at_edge:
        doubt += _LARGE_RAGGED_DOUBT * spot.raggedness  # Beside its size, a hole's rim is smooth.
    box = spot.box
    if at_edge and search.background:
        # It joins the background, so the steel beside it may be dim or rough.
        is_same = spot.grey <= search.background.near + SAME_GREY
        return doubt - (2 * _BITE_TRUST if is_same else _BITE_TRUST)
    if is_cut(box, search.image) and min(box.width, box.height) >= _MIN_CUT_PX:
        is_unsure = box.width * box.height < _SMALL_CUT_PX and search.background is None
        return doubt + (_CUT_DOUBT if is_unsure else 0)
    is_lengthwise = box.width >= _MIN_CUT_PX and box.height >= _SPLIT_ASPECT * box.width
    is_small = min(box.width, box.height, spot.thickness_px + 1) < _HOLE_PX and not is_lengthwise
    return doubt + (_SMALL_DOUBT if is_small else 0)


def _level_doubt(spot: DarkSpot, search: Search, *, at_edge: bool) -> float:
    """Returns the doubt that comes from a spot's grey level."""
    background = search.background
    grey_share = spot.grey / max(spot.steel_grey, 1)
    if background is None:
        is_large_bite = at_edge and spot.thickness_px >= _LARGE_PX
        is_dark = grey_share <= _MAX_UNMATCHED_GREY_SHARE or is_large_bite
        may_match = is_dark or spot.grey <= BLACK_GREY
        excess = spot.grey - _USUAL_BLACK_GREY
    else:
        may_match = spot.grey <= search.lightest_opening(at_edge=True)
        level = background.near if at_edge else background.usual
        excess = spot.grey - max(level + SAME_GREY, _USUAL_BLACK_GREY)
    if grey_share > _MAX_GREY_SHARE or not may_match:
        return np.inf
    if background and spot.grey < background.darkest:
        return _UNMATCHED_DOUBT
    doubt = float(np.clip(_GREY_LEVEL_DOUBT * excess, 0, _UNMATCHED_DOUBT))
    if background and spot.grey <= background.near + SAME_GREY:
        # Scale can be as dark as the background beside an edge, but it is never as even.
        return min(doubt, _NEAR_LEVEL_DOUBT * spot.unevenness)
    return doubt


def _step_corners(search: Search) -> Iterator[Region]:
    """Yields the steel that is missing where one edge alone has stepped inwards."""
    strip = search.strip
    columns = search.image.shape[1]
    lightest = search.lightest_opening(at_edge=True) if search.background else MAX_BACKGROUND_GREY
    if strip.wide_left is not None:
        corner = _corner(search.image, strip.wide_left, strip.left, lightest)
        if corner:
            yield corner
    if strip.wide_right is not None:
        mirrored = search.image[:, ::-1]
        corner = _corner(mirrored, columns - strip.wide_right, columns - strip.right, lightest)
        if corner:
            box = corner.box._replace(
                left=columns - corner.box.right, right=columns - corner.box.left
            )
            yield replace(corner, box=box, mask=corner.mask[:, ::-1])


def _corner(image: Pixels, wide: int, margins: Pixels, lightest: float) -> Region | None:
    """Returns the background between the wide edge and the narrow one, at the left side."""
    narrow = int(margins.max())
    steel = image[:, narrow + RIM_PX : narrow + RIM_PX + _LARGE_PX]
    if narrow - wide < MIN_BITE_PX or not steel.size:
        return None
    greys = image[:, wide:narrow]
    is_beyond = np.arange(wide, narrow) < margins[:, None]
    is_beyond &= (margins - wide >= MIN_BITE_PX)[:, None]
    grey = grey_quantile(greys[is_beyond], 0.25)
    steel_grey = grey_quantile(steel, 0.5)
    if grey > min(lightest, _MAX_GREY_SHARE * steel_grey):
        return None
    mask = is_beyond & (greys < (grey + steel_grey) / 2)
    whole = Region(HOLE_TYPE, SEVERITY, CONFIDENCE, Box(0, 0, 0, 0), mask, 0, at_edge=True)
    return replace(whole, may_be_step=True).with_mask(mask, left=wide, top=0)
