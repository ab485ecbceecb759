"""Finds pictures that a camera has given before."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Pixels
from inspector.vision.exposure import is_repeat

MAX_CYCLE = 32
MAX_KEPT_BYTES = 2**27  # Large pictures are remembered for fewer frames.
MIN_CYCLE = 16  # This many pictures are remembered, whatever their size.
SAMPLE_SIZE = (16, 8)
MAX_SAMPLE_DIFFERENCE = 2
MAX_COPIES_IN_FILES = 2  # A folder may hold a few copies of a picture, one after another.


@dataclass(frozen=True, eq=False)
class _Picture:
    image: Pixels
    origin: str


class StaleFrameDetector:
    """It remembers one camera's last pictures. They must not be changed afterwards.

    A sensor's noise makes every picture new, so a picture that comes again is stale. The exception
    is a played file that comes again because its folder or video loops. It is not thread-safe.
    """

    def __init__(self, *, is_played: bool) -> None:
        self._max_repeats = MAX_COPIES_IN_FILES if is_played else 0
        self._is_played = is_played
        self._pictures: deque[tuple[int, _Picture]] = deque()
        self._samples = np.zeros((MAX_CYCLE, SAMPLE_SIZE[0] * SAMPLE_SIZE[1]), np.int16)
        self._count = 0
        self.repeats = 0  # This counts the pictures in a row that had been seen before.

    def is_stale(self, image: Pixels, origin: str = "") -> bool:
        """Call it once for each picture, and only while the strip moves."""
        sample = cv2.resize(image, SAMPLE_SIZE, interpolation=cv2.INTER_NEAREST_EXACT).ravel()
        self.repeats = self.repeats + 1 if self._repeats(image, sample, origin) else 0
        self._remember(_Picture(image, origin), sample)
        return self.repeats > self._max_repeats

    def _repeats(self, image: Pixels, sample: Pixels, origin: str) -> bool:
        similar = np.abs(self._samples - sample).max(axis=1) <= MAX_SAMPLE_DIFFERENCE
        if not np.count_nonzero(similar):
            return False
        for age, (slot, earlier) in enumerate(reversed(self._pictures)):
            if similar[slot] and is_repeat(image, earlier.image):
                is_loop = self._is_played and age > 0 and origin != "" and origin == earlier.origin
                return not is_loop
        return False

    def _remember(self, picture: _Picture, sample: Pixels) -> None:
        slot = self._count % MAX_CYCLE
        self._count += 1
        self._samples[slot] = sample
        self._pictures.append((slot, picture))
        limit = min(max(MAX_KEPT_BYTES // picture.image.size, MIN_CYCLE), MAX_CYCLE)
        while len(self._pictures) > limit:
            self._pictures.popleft()
