"""Pictures that cannot show the strip's surface, whatever the model would make of them."""

import cv2
import numpy as np

from inspector.domain.pixels import Pixels

WHITE = 250
MAX_WHITE_SHARE = 0.4
# A close-up shows so little strip that one bright defect can fill most of it.
MAX_CLOSE_UP_WHITE_SHARE = 0.7
MAX_CLOSE_UP_COLUMNS = 256
_DARK = 16
_CODEC_NOISE = 2
_BLOCK_PX = 8
_BLOCK_NOISE = 4


def is_saturated(image: Pixels) -> bool:
    """Says whether too much of the strip is white."""
    sample = image[::8, ::8]
    white = int(np.count_nonzero(sample >= WHITE))
    if not white:
        return False
    lit = max(int(np.count_nonzero(sample > _DARK)), sample.size / 4)
    is_close_up = image.shape[1] <= MAX_CLOSE_UP_COLUMNS
    return white > lit * (MAX_CLOSE_UP_WHITE_SHARE if is_close_up else MAX_WHITE_SHARE)


def is_repeat(image: Pixels, before: Pixels | None) -> bool:
    """No sensor gives one picture twice. A dark one has its own alarm."""
    if before is None or image.shape != before.shape:
        return False
    return all(
        cv2.norm(image[::step], before[::step], cv2.NORM_INF) <= _CODEC_NOISE for step in (64, 1)
    ) and bool(image.max() > _DARK)


def shows_the_same(image: Pixels, before: Pixels | None) -> bool:
    """But for noise and flicker. Any defect that is in one alone makes it false."""
    if before is None or image.shape != before.shape:
        return False
    difference = cv2.blur(cv2.subtract(image, before, dtype=cv2.CV_16S), (_BLOCK_PX, _BLOCK_PX))
    least, most, *_ = cv2.minMaxLoc(difference)
    return most - least <= 2 * _BLOCK_NOISE
