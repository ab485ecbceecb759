"""Works out how many bits of a 16-bit file the camera has filled. The file does not say."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from inspector.domain.pixels import Pixels

FULL_BITS = 16
USUAL_BITS = (10, 12, 14, 16)
MAX_SAMPLED_FILES = 16
BLOCK_PX = 16
# The blocks of a lit image differ by at least this share of the difference between two pixels.
MIN_STRUCTURE = 0.3
MIN_SHIFT_BITS = 2
LOW_BIT_SAMPLE_ROWS = 64


def guess_bits(image: Pixels) -> int:
    """Returns the depth of one image. In any doubt it is 16, which can only make it darker."""
    if image.dtype == np.uint8:
        return 8
    brightest = _brightest(image)
    if brightest < 2**8 or not _shows_structure(image):
        return FULL_BITS
    bits = next(bits for bits in USUAL_BITS if brightest < 2**bits)
    # Unused low bits mean that the values were shifted up, from eight bits or to sixteen.
    unused = unused_low_bits(image)
    if unused < MIN_SHIFT_BITS:
        return bits
    if bits > 8 + unused:
        return FULL_BITS
    return min(8 + unused, FULL_BITS)


def unused_low_bits(image: Pixels) -> int:
    """Returns how many of the lowest bits are zero all over the image."""
    sample = cv2.medianBlur(image[:LOW_BIT_SAMPLE_ROWS], 3)
    used_bits = int(np.bitwise_or.reduce(sample, axis=None))
    if not used_bits:
        return FULL_BITS
    lowest_used_bit = used_bits & -used_bits
    return lowest_used_bit.bit_length() - 1


def _brightest(image: Pixels) -> int:
    return int(cv2.medianBlur(image, 3).max())  # A hot pixel must not count.


def _shows_structure(image: Pixels) -> bool:
    """Says whether an image holds more than noise. With the lamp off, it does not."""
    rows, columns = image.shape
    if columns < 2 * BLOCK_PX:
        return False
    size = (columns // BLOCK_PX, max(rows // BLOCK_PX, 1))
    blocks = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    noise = cv2.mean(cv2.absdiff(image[::4, 1:], image[::4, :-1]))[0]
    return bool(blocks.std() > MIN_STRUCTURE * noise)


class FolderDepth:
    """Gives the files of one folder the depth of the brightest among them.

    A dim file then stays dim, even if it comes first. Files are taken to be from one camera if they
    have the same width and the same unused low bits. `decode` returns None for an unreadable file.
    """

    def __init__(self, files: Sequence[Path], decode: Callable[[Path], Pixels | None]) -> None:
        step = max(len(files) / MAX_SAMPLED_FILES, 1)
        count = min(len(files), MAX_SAMPLED_FILES)
        self._sample = [files[int(index * step)] for index in range(count)] if count > 1 else []
        self._decode = decode
        self._bits: dict[tuple[int, int], int] = {}

    def bits(self, image: Pixels) -> int:
        if image.dtype == np.uint8:
            return 8
        while self._sample:
            other = self._decode(self._sample.pop())
            if other is not None and other.dtype != np.uint8:
                self._add(other)
        return self._add(image)

    def _add(self, image: Pixels) -> int:
        if not _shows_structure(image):
            return FULL_BITS
        camera = (image.shape[1], unused_low_bits(image))
        if _brightest(image) < 2**8:
            # This image is dark at every depth, so it says nothing about the other files.
            return self._bits.get(camera, FULL_BITS)
        self._bits[camera] = max(guess_bits(image), self._bits.get(camera, 0))
        return self._bits[camera]
