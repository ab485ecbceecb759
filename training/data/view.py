"""Chooses how a training image is seen in a crop: where, how large, mirrored and slanted."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Box, Floats, Pixels
from training.data.targets import GREY
from training.recipe import Augmentation

_MIN_WINDOW_PX = 8
_MAX_OTHER_SCALE = 2.0
_SMOOTH_BELOW_ZOOM = 0.7  # Below this, plain interpolation would turn grain into noise.


@dataclass(frozen=True)
class View:
    """Maps a `window` of an image onto a crop of `shape`. Beyond its border, an image is mirrored.

    A crop is never rotated, because a defect's type depends on its direction on the strip.
    """

    window: Box
    shape: tuple[int, int]
    flipped_axes: tuple[int, ...]
    slope: float

    def crop(self, planes: Pixels) -> Pixels:
        window = self._cut_window(planes)
        for axis in self.flipped_axes:
            window = cv2.flip(window, axis)
        if self.slope:
            window = _slanted(window, self.slope)
        rows, columns = self.shape
        # Labels must not be interpolated, so only the grey plane is resized smoothly.
        crop = cv2.resize(window, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
        is_shrunk = columns < _SMOOTH_BELOW_ZOOM * self.window.width
        method = cv2.INTER_AREA if is_shrunk else cv2.INTER_CUBIC
        grey = cv2.extractChannel(window, GREY)
        crop[..., GREY] = cv2.resize(grey, (columns, rows), interpolation=method)
        return crop

    def source_points(self, stride: int) -> Floats:
        """Returns the point (x, y) in the image that the centre of each cell of the crop shows."""
        rows, columns = self.shape
        width = self.window.width
        height = self.window.height
        x, y = np.meshgrid(
            np.arange(stride / 2, columns, stride) * width / columns,
            np.arange(stride / 2, rows, stride) * height / rows,
        )
        x = x - self.slope * (y - height / 2)
        x = width - np.abs(width - np.abs(x))  # A slanted window is mirrored at its sides.
        if 0 in self.flipped_axes:
            y = height - y
        if 1 in self.flipped_axes:
            x = width - x
        return np.dstack([x + self.window.left, y + self.window.top]).astype(np.float32)

    def _cut_window(self, planes: Pixels) -> Pixels:
        rows, columns = planes.shape[:2]
        left, top, right, bottom = self.window
        overhang = [-top, bottom - rows, -left, right - columns]
        above, below, before, after = np.maximum(overhang, 0).tolist()
        inside = planes[max(top, 0) : bottom, max(left, 0) : right]
        return cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REFLECT)


def random_view(
    image_shape: tuple[int, ...],
    centre: tuple[float, float],
    shape: tuple[int, int],
    augmentation: Augmentation,
    rng: Generator,
) -> View:
    """Returns a view of `shape` that lies as near to `centre` (x, y) as fits."""
    zoom = np.full(2, rng.uniform(*augmentation.scale))
    if rng.random() < augmentation.other_scale:
        zoom[:] = _MAX_OTHER_SCALE ** rng.uniform(-1, 1)
    if rng.random() < augmentation.stretch:
        zoom *= np.exp(rng.normal(0, 0.08, 2))
    rows, columns = shape
    size = np.maximum(np.round(np.array([columns, rows]) / zoom), _MIN_WINDOW_PX).astype(int)
    slack = np.array([image_shape[1], image_shape[0]]) - size
    corner = np.clip(np.round(centre - size / 2), np.minimum(slack, 0), np.maximum(slack, 0))
    window = Box.sized(*corner.astype(int).tolist(), *size.tolist())
    flipped_axes = tuple(axis for axis in (0, 1) if rng.random() < augmentation.flip)
    slope = rng.normal(0, 0.25) if rng.random() < augmentation.slant else 0.0
    return View(window, shape, flipped_axes, slope)


def _slanted(planes: Pixels, slope: float) -> Pixels:
    rows, columns = planes.shape[:2]
    shear = np.array([[1, slope, -slope * rows / 2], [0, 1, 0]])
    slanted = cv2.warpAffine(
        planes, shear, (columns, rows), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
    )
    grey = cv2.extractChannel(planes, GREY)
    slanted[..., GREY] = cv2.warpAffine(grey, shear, (columns, rows), borderMode=cv2.BORDER_REFLECT)
    return slanted
