"""Collects one image's boxes and outlines, for the formats that have both."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.domain.pixels import Box, Floats, Mask, Pixels
from training.data.labels import ImageShape, Labels, TypedBox, checked_box


class LabelDrawing:
    """Builds `Labels` from shapes. Points are rows of x and y, with the image's corner at 0, 0."""

    def __init__(self, shape: ImageShape) -> None:
        self._shape = shape
        self._boxes: list[TypedBox] = []
        self._boxes_around_outlines: list[TypedBox] = []
        self._mask: Pixels | None = None

    def add_box(self, type_number: int, points: Floats) -> None:
        self._boxes.append((type_number, self._checked_box(points)))

    def add_polygon(self, type_number: int, points: Floats) -> None:
        inside = np.zeros(self._shape, np.uint8)
        cv2.fillPoly(inside, [self._checked_pixels(points)], color=1)
        self.add_mask(type_number, inside > 0)

    def add_line(self, type_number: int, points: Floats, width_px: int) -> None:
        inside = np.zeros(self._shape, np.uint8)
        corners = self._checked_pixels(points)
        cv2.polylines(inside, [corners], isClosed=False, color=1, thickness=width_px)
        self.add_mask(type_number, inside > 0)

    def add_mask(self, type_number: int, inside: Mask) -> None:
        if self._mask is None:
            self._mask = np.zeros(self._shape, np.uint8)
        self._mask[inside] = type_number
        box = Box.sized(*cv2.boundingRect(np.ascontiguousarray(inside).view(np.uint8)))
        if box.width:
            self._boxes_around_outlines.append((type_number, box))

    def labels(self) -> Labels:
        """Returns the labels. If any defect has only a box, all get one, so that each is scored."""
        if self._boxes:
            return Labels(boxes=self._boxes + self._boxes_around_outlines, mask=self._mask)
        return Labels(mask=self._mask)

    def _checked_box(self, points: Floats) -> Box:
        left, top = points.min(axis=0)
        right, bottom = points.max(axis=0)
        return checked_box(left, top, right, bottom, self._shape)

    def _checked_pixels(self, points: Floats) -> NDArray[np.int32]:
        """Returns the pixel that each point lies in. Refuses a shape that is outside the image."""
        self._checked_box(points)
        return np.round(points - 0.5).astype(np.int32)
