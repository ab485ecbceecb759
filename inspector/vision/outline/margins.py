"""Measures the margin, which is the background between the image's left side and the steel.

Mirror the image to measure the right side.
"""

import numpy as np
from numpy.typing import NDArray

from inspector.domain.pixels import Floats, Pixels
from inspector.vision.exposure import (
    MAX_BACKGROUND_GREY,
    MIN_WHOLE_FRAME_COLUMNS,
    USUAL_BACKGROUND_GREY,
    grey_quantile,
)

BAND_ROWS = 16
EDGE_WIDTH_PX = 12
_WIDE_STEEL_PX = 128
_MAX_STRAY_PX = 6
_SAME_EDGE_PX = 40
_MIN_SAME_EDGE_SHARE = 0.6
_DARK_SHARE = 0.8
_MAX_EVEN_GREY = 8
_MIN_STEEL_RATIO = 1.5
_MIN_STEEL_STEP = 5
_SAME_STEEL_SHARE = 0.75


def find_margins(bands: Pixels) -> NDArray[np.intp]:
    """Returns, for each band, how many columns of background lie before the strip starts.

    An edge is the first sharp rise after a dark side. Glare, or a lamp that fades, rises slowly.
    """
    margins = np.zeros(len(bands), np.intp)
    is_whole_frame = bands.shape[1] >= MIN_WHOLE_FRAME_COLUMNS
    dark_side = bands[:, 0] <= (MAX_BACKGROUND_GREY if is_whole_frame else USUAL_BACKGROUND_GREY)
    if bands.shape[1] <= EDGE_WIDTH_PX or not dark_side.any():
        return margins
    level = bands[dark_side].astype(np.int16)
    # A sharp rise is by half the grey level plus 10, within the width of an edge.
    rises = 2 * level[:, EDGE_WIDTH_PX:] >= 3 * level[:, :-EDGE_WIDTH_PX] + 20
    foot = rises.argmax(axis=1)
    span = np.minimum(foot[:, None] + np.arange(3 * EDGE_WIDTH_PX), level.shape[1] - 1)
    slope = np.take_along_axis(level, span, axis=1)
    low = slope[:, 0]
    steel = np.median(slope[:, EDGE_WIDTH_PX:], axis=1)
    is_edge = rises.any(axis=1) & (low <= 2 * USUAL_BACKGROUND_GREY)
    is_edge &= steel >= 2 * level[:, 0] + 8  # Steel is at least twice as bright as the background.
    is_edge &= ~_follows_steel(level, foot, steel)
    # A lighter side may be dim steel, with a bright streak that looks like an edge.
    for band in np.flatnonzero(is_edge & (level[:, 0] > USUAL_BACKGROUND_GREY)):
        further = level[band, foot[band] + EDGE_WIDTH_PX :][:_WIDE_STEEL_PX]
        is_wide = np.quantile(further, 0.1) >= 2 * max(low[band], level[band, 0])
        is_edge[band] = is_wide and low[band] <= MAX_BACKGROUND_GREY
    halfway = foot + (slope >= ((low + steel) / 2)[:, None]).argmax(axis=1)
    margins[dark_side] = np.where(is_edge, halfway, 0)
    return margins


def _follows_steel(
    level: NDArray[np.int16], foot: NDArray[np.intp], steel: Floats
) -> NDArray[np.bool_]:
    """Says for each band whether its rise is the far rim of an opening, and so is no edge.

    Where the light fades towards a side, the steel there is as dark as a background.
    """
    before = level[:, : foot.max() + 1]
    is_outside = np.arange(before.shape[1]) <= foot[:, None]
    brightest = (before * is_outside).max(axis=1)
    return np.asarray(brightest >= _SAME_STEEL_SHARE * steel)


def without_strays(margins: NDArray[np.intp], bands: Pixels) -> NDArray[np.intp]:
    """Corrects the bands whose margin differs from the usual one, though their grey does not.

    A missed edge would make all other bands seem to have lost steel. A bright mark on dim steel
    would pass for the corner of a head.
    """
    usual = int(np.sort(margins)[len(margins) // 2])
    offsets = margins - usual
    strays = np.flatnonzero(np.abs(offsets) > _MAX_STRAY_PX)
    if not strays.size or bands.shape[1] < MIN_WHOLE_FRAME_COLUMNS:
        return margins
    is_one_edge = np.mean(np.abs(offsets) <= _SAME_EDGE_PX) >= _MIN_SAME_EDGE_SHARE
    usual_greys = np.median(bands[offsets == 0, : margins.max()], axis=0)
    beyond = usual_greys[: max(usual - _MAX_STRAY_PX, 1)]
    is_one_edge |= np.ptp(beyond) <= _MAX_EVEN_GREY
    corrected = margins.copy()
    for band in strays:
        first, last = sorted((margins[band], usual))
        # Where steel is missing, nearly all of the band is dark.
        share = _DARK_SHARE if offsets[band] > 0 else 0.5
        own = grey_quantile(bands[band, first:last], share)
        other = float(np.median(usual_greys[first:last]))
        background, steel = (own, other) if offsets[band] > 0 else (other, own)
        is_alike = steel < _MIN_STEEL_RATIO * background + _MIN_STEEL_STEP
        is_alike |= offsets[band] > 0 and own > MAX_BACKGROUND_GREY
        if is_alike and (is_one_edge or offsets[band] > 0):
            corrected[band] = usual
    return corrected
