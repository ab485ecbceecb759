"""Compares the column brightness of two images, to tell one strip from unrelated images."""

import cv2
import numpy as np

from inspector.domain.pixels import Floats

MIN_SHARED_PX = 96
EDGE_MARGIN_PX = 16
STREAK_PX = 15
MAX_STREAK_SPREADS = 2.0  # A defect must not outweigh the streaks.
MIN_STREAK_CORRELATION = 0.45
MIN_SHADING_PX = 400  # Over fewer columns, unrelated images are often shaded alike.
MAX_SHADING_CHANGE = 0.035
MAX_LOST_BRIGHTNESS = 0.6  # This is a share of the brightness that the same columns had before.


def shows_same_strip(before: Floats, now: Floats, left: int, right: int) -> bool:
    """Says whether two profiles have the same shading, or the same streaks, in these columns."""
    shared = slice(left + EDGE_MARGIN_PX, max(right - EDGE_MARGIN_PX, 0))
    first = np.log(before[shared] + 1)
    second = np.log(now[shared] + 1)
    if len(first) < MIN_SHARED_PX:
        return False
    if len(first) >= MIN_SHADING_PX and np.median(np.abs(second - first)) < MAX_SHADING_CHANGE:
        return True
    correlation = float(_streaks(first) @ _streaks(second))
    return correlation > MIN_STREAK_CORRELATION


def has_gone_dark(before: Floats, now: Floats, first: int, last: int) -> bool:
    """Says whether these columns became darker. If not, only the search for the edge has varied."""
    return bool(now[first:last].sum() < MAX_LOST_BRIGHTNESS * before[first:last].sum())


def _streaks(profile: Floats) -> Floats:
    """Returns the fine detail of a profile, as a vector of length 1."""
    detail = profile - cv2.blur(profile[None], (STREAK_PX, 1))[0]
    limit = MAX_STREAK_SPREADS * np.median(np.abs(detail))
    detail = np.clip(detail, -limit, limit)
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-9))
