"""Reduces an image to the brightness of each row in each lane, which shows what runs across it."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Floats, Pixels

_MAX_LANES = 48
_MIN_LANE_PX = 8


@dataclass(frozen=True, eq=False)
class RowProfile:
    """`grey` has one row for each row of the image, and one column for each lane of `lane_px`."""

    grey: Floats
    lane_px: int

    @classmethod
    def of(cls, image: Pixels) -> "RowProfile":
        rows, columns = image.shape
        lane_px = min(max(-(-columns // _MAX_LANES), _MIN_LANE_PX), columns)
        lanes = columns // lane_px
        # With one lane of one row in each row of the array, OpenCV takes its fastest path.
        pieces = np.ascontiguousarray(image[:, : lanes * lane_px]).reshape(-1, lane_px)
        sums = cv2.reduce(pieces, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
        return cls(sums.reshape(rows, lanes).astype(np.float32) / lane_px, lane_px)

    def lanes_within(self, left: int, right: int) -> slice:
        """Returns the lanes that lie wholly between two columns."""
        return slice(-(-left // self.lane_px), right // self.lane_px)
