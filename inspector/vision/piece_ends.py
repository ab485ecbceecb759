"""Tells the head or the tail of a piece from a lamp that comes on or fails.

Light changes in all lanes at the same moment. The end of a piece is curved or slanted, so it
passes one lane after another.
"""

import numpy as np

from inspector.domain.pixels import Floats
from inspector.vision.exposure import MAX_DARK_GREY

_STEEL_QUANTILE = 0.75
_MIN_STEEL_SHARE = 0.4  # Of the brightness of the brightest lane, in a usual row.
_MAX_GONE_SHARE = 0.25  # Of a lane's own brightness on steel.
_STILL_THERE_SHARE = 0.6
# A rolled end curves away from the lamp. Its lanes may be dim, if the ended ones are far darker.
_DIM_END_SHARE = 0.3
_DIM_END_RATIO = 4.0
_MIN_LANES = 2
_MIN_DIFFERENT_ENDS = 3  # Two lamps that fail one after the other give only two.


def steel_rows(grey: Floats) -> tuple[int, int]:
    """Returns the first row of a profile that shows any steel, and the row after the last."""
    brightest = grey.max(axis=1)
    limit = max(_MIN_STEEL_SHARE * float(np.quantile(brightest, _STEEL_QUANTILE)), MAX_DARK_GREY)
    rows = np.flatnonzero(brightest > limit)
    return (int(rows[0]), int(rows[-1]) + 1) if rows.size else (0, len(grey))


def shows_an_end(grey: Floats) -> bool:
    """Says whether a piece ends in a profile, whose rows must go from steel to empty line."""
    _, end = steel_rows(grey)
    usual = np.median(grey[:end], axis=0)
    is_steel = usual > max(_MIN_STEEL_SHARE * float(usual.max()), MAX_DARK_GREY)
    shares = grey[:, is_steel] / usual[is_steel]
    # A lane has ended only where it stays dark, so that a stain or a hole is no end.
    brightest_from_here = np.maximum.accumulate(shares[::-1], axis=0)[::-1]
    has_ended = brightest_from_here < _MAX_GONE_SHARE
    if shares.shape[1] < _MIN_LANES:
        return False
    ended_share = np.sort(np.where(has_ended, shares, np.inf), axis=1)[:, _MIN_LANES - 1]
    min_share = np.clip(_DIM_END_RATIO * ended_share, _DIM_END_SHARE, _STILL_THERE_SHARE)
    is_still_there = shares > min_share[:, None]
    is_partly_there = np.minimum(has_ended.sum(axis=1), is_still_there.sum(axis=1)) >= _MIN_LANES
    ends = has_ended.argmax(axis=0)[has_ended[-1]]
    while_lit = ends[ends <= np.flatnonzero(is_partly_there).max(initial=-1)]
    # The lanes that are still there at the last such row end in one more row.
    return len(np.unique(while_lit)) + 1 >= _MIN_DIFFERENT_ENDS
