"""Finds images that a camera has given before."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Pixels
from inspector.vision.exposure import MAX_COPY_DIFFERENCE, MAX_DARK_GREY, QUICK_ROW_STEP

MAX_CYCLE = 32
MIN_CYCLE = 16  # This many images are remembered, whatever their size.
MAX_KEPT_BYTES = 2**27
SAMPLE_SIZE = (16, 8)
MAX_SAMPLE_DIFFERENCE = 6  # This is the mean difference, in grey levels.
# A copy differs by less than a sensor's noise: a little everywhere, or more in a few places.
MAX_SPARSE_DIFFERENCE = 8
MAX_SPARSE_MEAN_DIFFERENCE = 0.2
# A video codec changes some stale images by more. They count only soon after a true copy.
MAX_CODEC_FRAMES = 8
MAX_CODEC_DIFFERENCE = 40
MAX_CODEC_SHARE = 0.6  # This is a share of the difference that moving the strip would make.
MOVED_ROWS = 4
MAX_COPIES_IN_FILES = 2  # A folder may hold a few copies of an image, one after another.


@dataclass(frozen=True, eq=False)
class _SeenImage:
    image: Pixels
    origin: str
    slot: int  # This is its row in the array of samples.


class StaleFrameDetector:
    """Remembers one camera's last images, which must not be changed afterwards.

    A sensor's noise makes every image new, so an image that comes again is stale. The exception
    is a played file that comes again because its folder or video loops. It is not thread-safe.
    """

    def __init__(self, *, is_played: bool) -> None:
        self._is_played = is_played
        self._images: deque[_SeenImage] = deque()
        self._samples = np.zeros((MAX_CYCLE, SAMPLE_SIZE[0] * SAMPLE_SIZE[1]), np.int16)
        self._count = 0
        self._repeats = 0
        self._codec_frames_left = 0

    def is_stale(self, image: Pixels, origin: str = "") -> bool:
        """Says whether the image came before. Call it once for each, while the strip moves."""
        sample = cv2.resize(image, SAMPLE_SIZE, interpolation=cv2.INTER_NEAREST_EXACT).ravel()
        self._codec_frames_left = max(self._codec_frames_left - 1, 0)
        self._repeats = self._repeats + 1 if self._was_seen(image, sample, origin) else 0
        self._remember(image, sample, origin)
        max_repeats = MAX_COPIES_IN_FILES if self._is_played else 0
        return self._repeats > max_repeats

    def _was_seen(self, image: Pixels, sample: Pixels, origin: str) -> bool:
        differences = np.abs(self._samples - sample).sum(axis=1) / len(sample)
        limit = MAX_SAMPLE_DIFFERENCE if self._codec_frames_left else MAX_COPY_DIFFERENCE
        similar = (differences <= limit).tolist()
        if not any(similar) or image.max() <= MAX_DARK_GREY:
            return False
        is_recoded = False
        for age, earlier in enumerate(reversed(self._images)):
            if not similar[earlier.slot] or earlier.image.shape != image.shape:
                continue
            if _is_copy(image, earlier.image):
                is_same_file = bool(origin) and origin == earlier.origin
                if self._is_played and age > 0 and is_same_file:
                    return False
                self._codec_frames_left = MAX_CODEC_FRAMES
                return True
            if self._codec_frames_left and not is_recoded:
                is_recoded = _is_recoded(image, earlier.image)
        return is_recoded

    def _remember(self, image: Pixels, sample: Pixels, origin: str) -> None:
        slot = self._count % MAX_CYCLE
        self._count += 1
        self._samples[slot] = sample
        self._images.append(_SeenImage(image, origin, slot))
        limit = min(max(MAX_KEPT_BYTES // image.size, MIN_CYCLE), MAX_CYCLE)
        while len(self._images) > limit:
            self._images.popleft()


def _is_copy(image: Pixels, earlier: Pixels) -> bool:
    for step in (QUICK_ROW_STEP, 1):
        rows = image[::step]
        earlier_rows = earlier[::step]
        if cv2.norm(rows, earlier_rows, cv2.NORM_INF) <= MAX_COPY_DIFFERENCE:
            continue
        if not _differs_within(
            rows, earlier_rows, MAX_SPARSE_DIFFERENCE, MAX_SPARSE_MEAN_DIFFERENCE
        ):
            return False
    return True


def _is_recoded(image: Pixels, earlier: Pixels) -> bool:
    """Says whether the image differs from an earlier one only as a video codec would make it."""
    if len(image) <= MOVED_ROWS:
        return False
    moved = _mean_difference(image[MOVED_ROWS:], image[:-MOVED_ROWS])
    return _differs_within(image, earlier, MAX_CODEC_DIFFERENCE, MAX_CODEC_SHARE * moved)


def _differs_within(image: Pixels, earlier: Pixels, max_peak: float, max_mean: float) -> bool:
    if cv2.norm(image, earlier, cv2.NORM_INF) > max_peak:
        return False
    return _mean_difference(image, earlier) <= max_mean


def _mean_difference(image: Pixels, other: Pixels) -> float:
    return cv2.norm(image, other, cv2.NORM_L1) / image.size
