"""Finds images that cannot show the strip's surface, because they are white or repeated."""

import cv2
import numpy as np

from inspector.domain.pixels import Pixels

WHITE = 250
MAX_WHITE_SHARE = 0.4
# A close-up shows so little strip that one bright defect can fill most of it.
MAX_CLOSE_UP_WHITE_SHARE = 0.7
MAX_CLOSE_UP_COLUMNS = 256
# A narrower image may be a close-up, cut from any place of the strip. One soft stain can fill it.
MIN_WHOLE_FRAME_COLUMNS = 512
USUAL_BACKGROUND_GREY = 36  # An unlit background is darker than this.
MAX_BACKGROUND_GREY = 50  # A roll behind the strip can be this bright.
MAX_DARK_GREY = 16  # An image with nothing brighter shows no strip, and has an alarm of its own.
MAX_COPY_DIFFERENCE = 2  # A video codec changes a repeated image by up to this many grey levels.
_BLOCK_PX = 8
_BLOCK_NOISE = 4
QUICK_ROW_STEP = 64  # Rows this far apart are enough to tell most images apart.


def grey_quantile(greys: Pixels, share: float) -> float:
    """Returns the level under which this share of the pixels lies. It is faster than NumPy's."""
    ordered = np.sort(greys, axis=None, kind="stable")  # For bytes, this is a radix sort.
    return float(ordered[round(share * (len(ordered) - 1))])


def is_saturated(image: Pixels) -> bool:
    """Says whether too much of the strip is white."""
    sample = image[::8, ::8]
    white = int(np.count_nonzero(sample >= WHITE))
    if not white:
        return False
    lit = max(int(np.count_nonzero(sample > MAX_DARK_GREY)), sample.size / 4)
    is_close_up = image.shape[1] <= MAX_CLOSE_UP_COLUMNS
    max_share = MAX_CLOSE_UP_WHITE_SHARE if is_close_up else MAX_WHITE_SHARE
    return white > lit * max_share


def is_repeat(image: Pixels, before: Pixels | None) -> bool:
    """Says whether an image is a copy of the one before, and is not dark. No sensor gives that."""
    if before is None or image.shape != before.shape:
        return False
    for step in (QUICK_ROW_STEP, 1):
        if cv2.norm(image[::step], before[::step], cv2.NORM_INF) > MAX_COPY_DIFFERENCE:
            return False
    return bool(image.max() > MAX_DARK_GREY)


def shows_the_same(image: Pixels, before: Pixels | None) -> bool:
    """Says whether two images differ only by noise and flicker, and not by any defect."""
    if before is None or image.shape != before.shape:
        return False
    difference = cv2.blur(cv2.subtract(image, before, dtype=cv2.CV_16S), (_BLOCK_PX, _BLOCK_PX))
    min_difference, max_difference, *_ = cv2.minMaxLoc(difference)
    return max_difference - min_difference <= 2 * _BLOCK_NOISE
