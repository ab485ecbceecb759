"""Evens out the brightness across a camera's image, with one gain for each column."""

import cv2
import numpy as np

from inspector.config.flat_field import FlatField
from inspector.domain.pixels import Pixels

_BLOCK_COLUMNS = 128  # OpenCV takes a table for each channel, and at most this many channels.
_MAX_SLOPE = 3  # The correction sets in this steeply beside the levels that it must not change.


class FlatFieldCorrector:
    """Applies a flat field to upright images. Any thread may call it.

    The background's level and white stay as they are, and no other pixel reaches them. So an
    opening still has the level of the background, and the checks see the sensor's own saturation.
    """

    def __init__(self, flat_field: FlatField) -> None:
        self.columns = len(flat_field.gains)
        table = _table(flat_field)
        starts = range(0, self.columns, _BLOCK_COLUMNS)
        blocks = [slice(start, start + _BLOCK_COLUMNS) for start in starts]
        self._tables = [(block, np.ascontiguousarray(table[:, None, block])) for block in blocks]

    def corrected(self, image: Pixels) -> Pixels:
        """Returns a corrected copy of an image, which must be `columns` wide."""
        if image.shape[1] != self.columns:
            raise ValueError(f"the image has {image.shape[1]} columns, and not {self.columns}")
        corrected = np.empty_like(image)
        for block, table in self._tables:
            as_channels = image[:, None, block]
            corrected[:, block] = cv2.LUT(as_channels, table).reshape(len(image), -1)
        return corrected


def _table(flat_field: FlatField) -> Pixels:
    """Returns the corrected grey for each raw grey (the rows) and each column."""
    dark = flat_field.dark_grey
    bright = flat_field.bright_grey
    between = np.arange(dark + 1, bright, dtype=np.float32)[:, None]
    above_dark = between - dark
    below_bright = bright - between
    lowest = np.maximum(dark + above_dark / _MAX_SLOPE, bright - below_bright * _MAX_SLOPE)
    highest = np.minimum(dark + above_dark * _MAX_SLOPE, bright - below_bright / _MAX_SLOPE)
    corrected = np.clip(between * np.array(flat_field.gains, np.float32), lowest, highest)
    table = np.tile(np.arange(256, dtype=np.uint8)[:, None], len(flat_field.gains))
    table[dark + 1 : bright] = np.clip(corrected.round(), dark + 1, bright - 1)
    return table
