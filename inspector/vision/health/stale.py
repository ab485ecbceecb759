"""Finds pictures that a camera has given before."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Pixels

MAX_CYCLE = 32
MIN_CYCLE = 16  # This many pictures are remembered, whatever their size.
MAX_KEPT_BYTES = 2**27
SAMPLE_SIZE = (16, 8)
MAX_SAMPLE_DIFFERENCE = 6  # This is the mean difference, in grey levels.
MAX_DARK_GREY = 16  # A dark picture has an alarm of its own.
# A copy differs by less than a sensor's noise: a little everywhere, or more in a few places.
MAX_COPY_DIFFERENCE = 2
MAX_SPARSE_DIFFERENCE = 8
MAX_SPARSE_MEAN_DIFFERENCE = 0.2
# A video codec changes some stale pictures by more. They count only soon after a true copy.
MAX_CODEC_FRAMES = 8
MAX_CODEC_DIFFERENCE = 40
MAX_CODEC_SHARE = 0.6  # This is a share of the difference that moving the strip would make.
MOVED_ROWS = 4
MAX_COPIES_IN_FILES = 2  # A folder may hold a few copies of a picture, one after another.


@dataclass(frozen=True, eq=False)
class _Picture:
    image: Pixels
    origin: str
    slot: int  # This is its row in the array of samples.


class StaleFrameDetector:
    """It remembers one camera's last pictures, which must not be changed afterwards.

    A sensor's noise makes every picture new, so a picture that comes again is stale. The exception
    is a played file that comes again because its folder or video loops. It is not thread-safe.
    """

    def __init__(self, *, is_played: bool) -> None:
        self._is_played = is_played
        self._pictures: deque[_Picture] = deque()
        self._samples = np.zeros((MAX_CYCLE, SAMPLE_SIZE[0] * SAMPLE_SIZE[1]), np.int16)
        self._count = 0
        self._repeats = 0
        self._codec_frames_left = 0

    def is_stale(self, image: Pixels, origin: str = "") -> bool:
        """Call it once for each picture, and only while the strip moves."""
        sample = cv2.resize(image, SAMPLE_SIZE, interpolation=cv2.INTER_NEAREST_EXACT).ravel()
        self._codec_frames_left = max(self._codec_frames_left - 1, 0)
        self._repeats = self._repeats + 1 if self._was_seen(image, sample, origin) else 0
        self._remember(image, sample, origin)
        return self._repeats > (MAX_COPIES_IN_FILES if self._is_played else 0)

    def _was_seen(self, image: Pixels, sample: Pixels, origin: str) -> bool:
        differences = np.abs(self._samples - sample).sum(axis=1) / len(sample)
        limit = MAX_SAMPLE_DIFFERENCE if self._codec_frames_left else MAX_COPY_DIFFERENCE
        similar = (differences <= limit).tolist()
        if not any(similar) or image.max() <= MAX_DARK_GREY:
            return False
        is_recoded = False
        for age, earlier in enumerate(reversed(self._pictures)):
            if not similar[earlier.slot] or earlier.image.shape != image.shape:
                continue
            if _is_copy(image, earlier.image):
                if self._is_played and age > 0 and origin and origin == earlier.origin:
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
        self._pictures.append(_Picture(image, origin, slot))
        limit = min(max(MAX_KEPT_BYTES // image.size, MIN_CYCLE), MAX_CYCLE)
        while len(self._pictures) > limit:
            self._pictures.popleft()


def _is_copy(image: Pixels, earlier: Pixels) -> bool:
    for step in (64, 1):  # A few rows are enough to tell most pictures apart.
        rows, earlier_rows = image[::step], earlier[::step]
        if cv2.norm(rows, earlier_rows, cv2.NORM_INF) <= MAX_COPY_DIFFERENCE:
            continue
        if not _differs_within(
            rows, earlier_rows, MAX_SPARSE_DIFFERENCE, MAX_SPARSE_MEAN_DIFFERENCE
        ):
            return False
    return True


def _is_recoded(image: Pixels, earlier: Pixels) -> bool:
    if len(image) <= MOVED_ROWS:
        return False
    moved = _mean_difference(image[MOVED_ROWS:], image[:-MOVED_ROWS])
    return _differs_within(image, earlier, MAX_CODEC_DIFFERENCE, MAX_CODEC_SHARE * moved)


def _differs_within(image: Pixels, earlier: Pixels, peak: float, mean: float) -> bool:
    return (
        cv2.norm(image, earlier, cv2.NORM_INF) <= peak and _mean_difference(image, earlier) <= mean
    )


def _mean_difference(image: Pixels, other: Pixels) -> float:
    return cv2.norm(image, other, cv2.NORM_L1) / image.size
