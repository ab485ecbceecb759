"""Checks the network's marks against the openings that the image itself shows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from inspector.domain.defects import HOLE_TYPE, UNKNOWN_TYPE
from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.edges import RIM_PX
from inspector.vision.exposure import grey_quantile
from inspector.vision.openings.dark_spots import distance_to, spread
from inspector.vision.openings.search import (
    BLACK_GREY,
    SAME_GREY,
    Search,
    is_cut,
    is_outside,
    reaches_edge,
)

_SIMULATED_CRACK_TYPE = "edge_crack"
_BESIDE_PX = 6  # The network marks this much steel around an opening.
_MIN_REST_SHARE = 0.5
_MIN_REST_PX = 48
_SURROUND_PX = 10
_MIN_DARK_PX = 6
_DARK_STEEL_QUANTILE = 0.3
_MAX_GREY_SHARE = 0.7  # A lighter mark is no opening, whatever the background is.
_MAX_BLURRED_GREY_SHARE = 0.6
_MAX_LIGHTER_SHARE = 0.1  # A blur lightens an opening by this share of the steel's contrast.
_RIM_DEPTH_PX = 1.9
_LARGE_DEPTH_PX = 8
_SMALL_PX = 200
_MAX_SMALL_GREY_SHARE = 0.2
_MAX_UNEVENNESS = 0.1
_MAX_LARGE_GREY_SHARE = 0.25


def with_openings(
    marks: Sequence[Region],
    openings: Sequence[Region],
    search: Search,
    critical_types: Collection[str],
    *,
    is_simulated: bool,
) -> tuple[Region, ...]:
    """Returns the openings and the other marks. No pixel belongs to two of them.

    A mark of the type `hole` that does not show the background gets the type `unknown`.
    If holes are not critical, an opening keeps the critical type that the network gave it.
    """
    rests = [_without(mark, openings) for mark in marks]
    checked = [_checked(rest, search) for rest in rests if rest]
    kept_types = {HOLE_TYPE} if HOLE_TYPE in critical_types else {HOLE_TYPE, *critical_types}
    rated = [_rated(opening, marks, kept_types, is_simulated=is_simulated) for opening in openings]
    return (*rated, *filter(None, checked))


def as_blurred_hole(mark: Region, image: Pixels) -> Region:
    """Returns a mark as a hole if it is large, dark and quite even.

    It is for images that are out of focus. There a rim proves nothing, and the network takes a
    grey hole for a stain.
    """
    window, marked = _with_surroundings(mark, image)
    greys = image[window.slices]
    core = greys[distance_to(~marked) >= _LARGE_DEPTH_PX]
    if marked.all() or not core.size:
        return mark
    grey = grey_quantile(core, 0.5)
    steel = grey_quantile(greys[~marked], 0.5)
    is_even = spread(core) <= _MAX_UNEVENNESS * (steel - grey)
    is_hole = is_even and grey <= _MAX_BLURRED_GREY_SHARE * steel
    return replace(mark, type=HOLE_TYPE) if is_hole else mark


def _rated(
    opening: Region, marks: Sequence[Region], kept_types: set[str], *, is_simulated: bool
) -> Region:
    """Gives an opening the confidence and the severity of the network's mark, if it has one."""
    for mark in marks:
        # The simulated line has cracks, which are critical there under their own name.
        is_crack = is_simulated and mark.type == _SIMULATED_CRACK_TYPE
        is_crack &= opening.box.width > opening.box.height
        if (mark.type in kept_types or is_crack) and mark.overlap_px(opening):
            return replace(
                opening, type=mark.type, severity=mark.severity, confidence=mark.confidence
            )
    return opening


def _without(mark: Region, openings: Sequence[Region]) -> Region | None:
    """Returns what a mark covers beside the openings, if that is a defect of its own."""
    window = mark.box.grown(_BESIDE_PX)
    taken = np.zeros((window.height, window.width), bool)
    for opening in openings:
        _paint(taken, window, opening)
    if not taken.any():
        return mark
    inner = slice(_BESIDE_PX, -_BESIDE_PX)
    rest = mark.mask & (distance_to(taken)[inner, inner] > _BESIDE_PX)
    if np.count_nonzero(rest) < max(_MIN_REST_SHARE * mark.area_px, _MIN_REST_PX):
        return None
    # A hole's rest must not hold its rim, or the rim would pass for a second hole.
    mask = rest if mark.type == HOLE_TYPE else mark.mask & ~taken[inner, inner]
    return mark.with_mask(mask, left=mark.box.left, top=mark.box.top)


def _with_surroundings(mark: Region, image: Pixels) -> tuple[Box, Mask]:
    """Returns a window around a mark, and the mark's pixels in that window."""
    window = mark.box.grown(_SURROUND_PX).clipped(image.shape)
    marked = np.zeros((window.height, window.width), bool)
    _paint(marked, window, mark)
    return window, marked


def _paint(canvas: Mask, window: Box, region: Region) -> None:
    shared = region.box.moved(-window.left, -window.top).clipped(canvas.shape)
    if shared.width and shared.height:
        source = shared.moved(window.left - region.box.left, window.top - region.box.top)
        canvas[shared.slices] |= region.mask[source.slices]


def _checked(mark: Region, search: Search) -> Region | None:
    """Returns a mark with the type that the image allows, or None if it is only the outline."""
    if mark.type != HOLE_TYPE:
        return mark
    image = search.image
    strip = search.strip
    columns = image.shape[1]
    window, marked = _with_surroundings(mark, image)
    on_strip = strip.covers(window, RIM_PX, columns)
    greys = image[window.slices]
    inside = greys[marked & on_strip]
    around = greys[~marked & on_strip]
    if inside.size < _MIN_DARK_PX:
        return None
    darkest = float(np.sort(inside)[max(inside.size // 10, _MIN_DARK_PX // 2)])
    steel = grey_quantile(around if around.size else inside, _DARK_STEEL_QUANTILE)
    body = marked & strip.covers(window) & (greys < (darkest + steel) / 2)
    dark = mark.with_mask(body, left=window.left, top=window.top)
    if dark is None or darkest > _MAX_GREY_SHARE * steel:
        is_on_outline = (marked & ~on_strip).any()
        return None if is_on_outline else replace(mark, type=UNKNOWN_TYPE)
    at_edge = reaches_edge(dark.box, dark.mask, strip, columns)
    if is_outside(dark.box, search, at_edge=at_edge):
        return None
    if _is_no_opening(
        greys, body, steel, search, at_edge=at_edge, is_whole=not is_cut(dark.box, image)
    ):
        return replace(mark, type=UNKNOWN_TYPE)
    return replace(mark, at_edge=at_edge)


def _is_no_opening(
    greys: Pixels, body: Mask, steel: float, search: Search, *, at_edge: bool, is_whole: bool
) -> bool:
    """Says whether a dark mark is lighter than the background, as scale and stains are."""
    grey = grey_quantile(greys[body], 0.25)
    if search.background is None:
        is_small = int(np.count_nonzero(body)) < _SMALL_PX
        return is_small and grey > max(_MAX_SMALL_GREY_SHARE * steel, BLACK_GREY) and is_whole
    level = search.background.usual
    blurred = level + _MAX_LIGHTER_SHARE * (steel - level)
    if grey <= max(search.lightest_opening(at_edge=at_edge), blurred):
        return False
    # The background is often lighter beside an edge. A large hole may show a roll that is lighter.
    is_near_level = grey <= search.background.near + SAME_GREY
    depth_px = _RIM_DEPTH_PX if is_near_level else _LARGE_DEPTH_PX
    core = greys[distance_to(~body) >= depth_px]
    is_even = core.size > 0 and spread(core) <= _MAX_UNEVENNESS * (steel - grey)
    return not (is_even and (is_near_level or grey <= _MAX_LARGE_GREY_SHARE * steel))
