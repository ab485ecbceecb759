"""Finds the dark spots on the strip, and measures what tells an opening from a stain."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Box, Floats, Mask, Pixels
from inspector.vision.edges import RIM_PX, Strip
from inspector.vision.exposure import grey_quantile

_WINDOW_PX = 14
_MIN_SEED_PX = 6  # This many pixels of a spot must be dark on all sides.
_BODY_REACH_PX = 5  # The rim lies within this distance of the darkest part.
_STEEL_FROM_PX = 3
_STEEL_TO_PX = 7
_DARK_STEEL_QUANTILE = 0.25
_RIM_PX = 2
_SOFTER_FROM_PX = (24, 48)  # At each of these thicknesses, the rim may be a pixel wider.
_SHADED_SOFTNESS = 0.15  # A rim has this much more if only the nearest steel confirms it.
_MAX_LIP_SOFTNESS = 0.3
_SMOOTHING_PX = 5
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class DarkSpot:
    """A dark area, outlined where it is halfway between its own grey and the steel's.

    The last four values are 0 for a perfect opening. The first three of them are shares of the
    spot's contrast with the steel.
    """

    box: Box
    mask: Mask
    grey: float
    steel_grey: float
    thickness_px: float  # The largest circle in it is this wide. A border counts as a mirror.
    roundness: float  # A disc has about 0.85.
    softness: float  # This much of the contrast lies outside its rim.
    unevenness: float  # Its own grey varies by this much.
    mottling: float  # The steel around it varies by this much.
    raggedness: float  # Its outline strays from a smooth one by this many pixels, on average.


def find_seeds(dark: Mask, within: Box) -> Iterator[tuple[Box, Mask]]:
    """Yields each solid group of dark pixels, as its box in the image and its pixels there."""
    bounds = Box.sized(*cv2.boundingRect(dark.view(np.uint8)))
    if not bounds.width:
        return
    bounds = bounds.grown(1).clipped(dark.shape)
    solid = cv2.erode(dark[bounds.slices].view(np.uint8), _SQUARE)
    contours, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        box = Box.sized(*cv2.boundingRect(contour))
        if box.width * box.height < _MIN_SEED_PX or cv2.contourArea(contour, oriented=True) > 0:
            continue  # It is tiny, or it is the border of a lighter place inside a group.
        group = solid[box.slices].copy()
        column, row = contour[0, 0].tolist()
        cv2.floodFill(group, None, (column - box.left, row - box.top), (2,), flags=8)
        seed = group == 2
        if np.count_nonzero(seed) >= _MIN_SEED_PX:
            yield box.moved(within.left + bounds.left, within.top + bounds.top), seed


def measure_spot(image: Pixels, box: Box, seed: Mask, strip: Strip) -> DarkSpot | None:
    """Measures the spot around a seed. Returns None if no brighter steel lies beside it."""
    window = box.grown(_WINDOW_PX).clipped(image.shape)
    greys = image[window.slices]
    on_strip = strip.covers(window)
    # The pixels along an edge are partly background, so they cannot stand for the steel.
    usable = strip.covers(window, RIM_PX + 1, image.shape[1])
    core = np.zeros(greys.shape, bool)
    core[box.moved(-window.left, -window.top).slices] = seed
    dark = _darker_half(greys, core, usable)
    if dark is None:
        return None
    _, labels = cv2.connectedComponents((dark & on_strip).view(np.uint8))
    body = labels == np.bincount(labels[core & dark]).argmax()
    depth = np.ceil(distance_to(~dark))
    distance = np.ceil(distance_to(body))
    thickness_px = 2 * min(float(depth[body].max()), max(greys.shape))
    rim_px = _RIM_PX + sum(thickness_px >= size for size in _SOFTER_FROM_PX)
    inner_rim = greys[body & usable & (depth == rim_px)]
    outer_rim = greys[usable & (distance == rim_px)]
    around = greys[usable & (distance > rim_px) & (distance <= rim_px + _STEEL_TO_PX)]
    steel = greys[usable & (distance > rim_px + _STEEL_TO_PX)]
    if not (inner_rim.size and outer_rim.size and around.size):
        return None
    inside = greys[body & (depth >= rim_px)]
    grey = grey_quantile(inside, 0.5)
    steel_grey = grey_quantile(steel if steel.size else around, 0.5)
    contrast = max(steel_grey - grey, 1.0)
    near_contrast = max(grey_quantile(around, 0.5) - grey, 1.0)
    rise = grey_quantile(outer_rim, 0.5) - grey_quantile(inner_rim, 0.5)
    smoothed = cv2.blur(255 * dark.view(np.uint8), (_SMOOTHING_PX, _SMOOTHING_PX)) > 127
    tight = Box.sized(*cv2.boundingRect(body.view(np.uint8)))
    return DarkSpot(
        box=tight.moved(window.left, window.top),
        mask=body[tight.slices],
        grey=grey,
        steel_grey=steel_grey,
        thickness_px=thickness_px,
        roundness=_roundness(body),
        softness=min(_softness(rise, contrast), _softness(rise, near_contrast) + _SHADED_SOFTNESS),
        unevenness=spread(inside) / contrast,
        mottling=spread(around) / contrast,
        raggedness=np.count_nonzero((smoothed != dark) & usable) / outer_rim.size,
    )


def spread(greys: Pixels) -> float:
    """Returns the range of grey levels, without the darkest and the lightest tenth."""
    return grey_quantile(greys, 0.9) - grey_quantile(greys, 0.1)


def distance_to(mask: Mask) -> Floats:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)


def _softness(rise: float, contrast: float) -> float:
    """Returns the contrast that a rim lacks. A bright lip, as beside a shadow, counts a little."""
    share = rise / contrast
    return 1 - share if share <= 1 else min(share - 1, _MAX_LIP_SOFTNESS)


def _roundness(mask: Mask) -> float:
    """Returns the share that a mask fills of the smallest circle around it."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, radius = cv2.minEnclosingCircle(np.vstack(contours))
    return float(np.count_nonzero(mask) / (np.pi * (radius + 0.5) ** 2))


def _darker_half(greys: Pixels, core: Mask, usable: Mask) -> Mask | None:
    """Returns the pixels at the core that are nearer to its grey than to the steel's."""
    distance = distance_to(core)
    around = greys[usable & (distance > _STEEL_FROM_PX) & (distance <= _STEEL_TO_PX)]
    if not around.size:
        return None
    grey = grey_quantile(greys[core], 0.5)
    steel_grey = grey_quantile(around, _DARK_STEEL_QUANTILE)
    if steel_grey <= grey + 1:
        return None
    is_near = (distance <= _BODY_REACH_PX) | ~usable
    return np.asarray((greys < (grey + steel_grey) / 2) & is_near)
