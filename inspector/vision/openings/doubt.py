"""Weighs how far a dark spot is from a perfect opening.

No single measure tells an opening from a stain, a shadow or scale, but those fail in several at
once. So a spot's doubt is a sum: its softness, its unevenness, and the parts named here.
"""

import numpy as np

from inspector.vision.openings.dark_spots import DarkSpot
from inspector.vision.openings.search import (
    BLACK_GREY,
    MAX_GREY_SHARE,
    SAME_GREY,
    Search,
    is_cut,
)

MAX_DOUBT = 0.6

# These are multiplied by a measure of the spot.
_RAGGED_DOUBT = 0.6
_LARGE_RAGGED_DOUBT = 1.0
_MOTTLED_DOUBT = 0.15
_NEAR_LEVEL_DOUBT = 2.2
_ROUND_TRUST = 1.8
_GREY_LEVEL_DOUBT = 0.05  # For each grey level above the background.

# These are added or taken off as they are.
_SMALL_DOUBT = 0.25
_CUT_DOUBT = 0.1
_UNMATCHED_DOUBT = 0.4
_BITE_TRUST = 0.15

_USUAL_BLACK_GREY = 10
_MAX_UNMATCHED_GREY_SHARE = 0.33
_HOLE_PX = 9  # A thinner spot is more doubtful, unless it runs along the strip.
_LARGE_PX = 24
_MIN_ROUNDNESS = 0.64
_MAX_DISC_SOFTNESS = 0.48
_SPLIT_ASPECT = 1.5
_MIN_CUT_PX = 5
_SMALL_CUT_AREA_PX = 500


def doubt_of(spot: DarkSpot, search: Search, *, at_edge: bool) -> float:
    """Returns a spot's doubt. Up to `MAX_DOUBT`, it is an opening."""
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
        is_unsure = box.width * box.height < _SMALL_CUT_AREA_PX and search.background is None
        return doubt + (_CUT_DOUBT if is_unsure else 0)
    if spot.grey <= search.lightest_opening(at_edge=False) and spot.softness <= _MAX_DISC_SOFTNESS:
        # A black disc is a hole, even on a surface that hides its rim.
        doubt -= _ROUND_TRUST * max(spot.roundness - _MIN_ROUNDNESS, 0)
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
    if grey_share > MAX_GREY_SHARE or not may_match:
        return np.inf
    if background and spot.grey < background.darkest:
        return _UNMATCHED_DOUBT
    doubt = float(np.clip(_GREY_LEVEL_DOUBT * excess, 0, _UNMATCHED_DOUBT))
    if background and spot.grey <= background.near + SAME_GREY:
        # Scale can be as dark as the background beside an edge, but it is never as even.
        return min(doubt, _NEAR_LEVEL_DOUBT * spot.unevenness)
    return doubt
