"""Collects one image's boxes and outlines, for the formats that mix them."""

import cv2
import numpy as np

from inspector.domain.pixels import Box, Floats, Mask, Pixels
from training.data.labels import Labels, Shape, checked_box


class Drawing:
    """Points are rows of x and y, with the image's corner at 0, 0."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._boxes: list[tuple[int, Box]] = []
        self._outlined: list[tuple[int, Box]] = []
        self._mask: Pixels | None = None

    def box(self, number: int, points: Floats) -> None:
        self._boxes.append((number, self._around(points)))

    def polygon(self, number: int, points: Floats, width_px: int = 0) -> None:
        """With a width, an open line through the points."""
        self._around(points)
        inside = np.zeros(self._shape, np.uint8)
        corners = [np.round(points - 0.5).astype(np.int32)]
        if width_px:
            cv2.polylines(inside, corners, False, 1, width_px)
        else:
            cv2.fillPoly(inside, corners, 1)
        self.pixels(number, inside > 0)

    def pixels(self, number: int, inside: Mask) -> None:
        if self._mask is None:
            self._mask = np.zeros(self._shape, np.uint8)
        self._mask[inside] = number
        box = Box.sized(*cv2.boundingRect(np.ascontiguousarray(inside).view(np.uint8)))
        if box.width:
            self._outlined.append((number, box))

    def labels(self) -> Labels:
        """If any defect has only a box, all get one, so that each is scored."""
        return Labels(self._boxes + self._outlined if self._boxes else [], self._mask)

    def _around(self, points: Floats) -> Box:
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        return checked_box(left, top, right, bottom, self._shape)
