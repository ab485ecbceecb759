"""Measures what lies behind the strip, and recognises a backlight."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Pixels
from inspector.vision.edges import RIM_PX, Strip
from inspector.vision.exposure import MAX_DARK_GREY, MIN_WHOLE_FRAME_COLUMNS, grey_quantile
from inspector.vision.outline.margins import BAND_ROWS, find_margins

MIN_BACKLIGHT_GREY = 205
_NEAR_PX = 48
_MIN_MARGIN_PX = 8
_SAMPLED_ROWS = 8
_MIN_BACKLIT_SHARE = 0.4  # At least this share of the rows with steel shows the backlight.
_SURE_SHARE = 0.9  # With this share, the edge may be torn.
_MAX_BACKLIGHT_GRAIN = 8  # A backlight has only the sensor's noise, and bright steel has grain.
_RIM_STEP_PX = 3
_MIN_RIM_SHARE = 0.55  # Beside a backlight, most of the contrast lies within a few pixels.
_STEEL_PX = 24
_MAX_EDGE_STEP_PX = 3


@dataclass(frozen=True)
class Background:
    """Holds grey levels of the background. For a backlight, they are those of the negative.

    `usual` is the median. `near` is the level beside the brighter edge, where the lamp or a roll
    often makes the background lighter. Nothing behind the strip is darker than `darkest`.
    """

    usual: float
    near: float
    darkest: float = 0.0


def measure_background(image: Pixels, strip: Strip) -> Background | None:
    """Measures a dark background beyond the strip's edges. Returns None if no edge is in view."""
    rows, columns = image.shape
    left, right = strip.reach
    sample = image[:: max(rows // _SAMPLED_ROWS, 1)]
    # Each side starts at the edge, and runs outwards.
    sides = (sample[:, : max(left - RIM_PX, 0)][:, ::-1], sample[:, right + RIM_PX :])
    seen = [side for side in sides if side.shape[1] >= _MIN_MARGIN_PX]
    if not seen or columns < MIN_WHOLE_FRAME_COLUMNS:
        return None
    usual = _median(np.hstack([side[:, ::4] for side in seen]))
    return Background(usual, near=max(usual, *(_median(side[:, :_NEAR_PX]) for side in seen)))


def shows_backlight(image: Pixels) -> bool:
    """Says whether a side of the image is bright and even, up to a sharp, straight edge.

    Glints and overexposed steel are white too, but they are uneven, or fade into the steel.
    """
    if image.shape[1] < MIN_WHOLE_FRAME_COLUMNS:
        return False
    rows = image[:: max(min(len(image) // _SAMPLED_ROWS, BAND_ROWS), 1)]
    darker, brighter = sorted(_median(rows[:, column]) for column in (0, -1))
    if brighter < MIN_BACKLIGHT_GREY:
        return False
    if darker <= MAX_DARK_GREY and any(map(_has_sharp_edge, _sides(rows))):
        return False  # The other edge has a dark background.
    negative = cv2.bitwise_not(rows)
    with_steel = negative[negative.max(axis=1) > 255 - MIN_BACKLIGHT_GREY]
    return any(map(_has_sharp_edge, _sides(with_steel)))


def _sides(rows: Pixels) -> tuple[Pixels, Pixels]:
    return rows, rows[:, ::-1]


def _has_sharp_edge(rows: Pixels) -> bool:
    """Says whether most of these rows start with an even background, and then a sharp rim."""
    margins = find_margins(rows)
    is_sharp = np.zeros(len(rows), bool)
    for index in np.flatnonzero(margins > _RIM_STEP_PX):
        row = rows[index].astype(np.int16)
        margin = margins[index]
        outside = row[: margin - _RIM_STEP_PX + 1]
        inside = row[margin + _RIM_STEP_PX - 1 :][:_STEEL_PX]
        if not inside.size:
            continue
        background = _median(outside)
        is_even = np.abs(np.diff(outside, prepend=background)).mean() <= _MAX_BACKLIGHT_GRAIN
        rim_share = (inside[0] - outside[-1]) / max(_median(inside) - background, 1)
        is_sharp[index] = is_even and rim_share >= _MIN_RIM_SHARE
    if not is_sharp.any() or is_sharp.mean() < _MIN_BACKLIT_SHARE:
        return False
    moves = np.abs(np.diff(margins[is_sharp]))
    is_straight = not moves.size or grey_quantile(moves, 0.25) <= _MAX_EDGE_STEP_PX
    return is_straight or is_sharp.mean() >= _SURE_SHARE


def _median(greys: Pixels) -> float:
    return grey_quantile(greys, 0.5)
