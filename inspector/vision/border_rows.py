"""Shows the network the end of the frame before, where a mark lies at a frame's first rows."""

import cv2
import numpy as np

from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.vision.model import Maps, Model
from inspector.vision.tiling import round_up

_BORDER_ROWS = 4  # A mark in this many first rows may go on from the frame before.
_MIN_PROBABILITY = 0.3
_OWN_ROWS = 64
_KEPT_ROWS = 32
_BESIDE_PX = 64


def add_border_marks(
    maps: Maps, model: Model, image: Pixels, above: Pixels, readings: Readings | None
) -> Maps:
    """Returns the maps with what the network finds at the border when it sees both sides.

    It only adds, so nothing that the frame shows by itself is lost.
    """
    stride = maps.stride
    first_rows = maps.defect[: max(_BORDER_ROWS // stride, 1)]
    suspect = np.flatnonzero(first_rows.max(axis=0) >= 255 * _MIN_PROBABILITY) * stride
    if not suspect.size or len(above) % stride:
        return maps
    align = model.card.align_px
    left = max(int(suspect[0]) - _BESIDE_PX, 0) // align * align
    right = min(round_up(int(suspect[-1]) + _BESIDE_PX, align), image.shape[1])
    window = cv2.vconcat([above[:, left:right], image[:_OWN_ROWS, left:right]])
    again = model.predict_between(window, 0, right - left, readings)
    rows = min(_KEPT_ROWS, len(image)) // stride
    own = (
        slice(len(above) // stride, len(above) // stride + rows),
        slice((right - left) // stride),
    )
    target = (slice(rows), slice(left // stride, left // stride + (right - left) // stride))
    is_surer = again.defect[own] > maps.defect[target]
    planes = [plane.copy() for plane in maps[1:]]
    for plane, new in zip(planes, again[1:], strict=True):
        np.copyto(plane[target], new[own], where=is_surer)
    return Maps(stride, *planes)
