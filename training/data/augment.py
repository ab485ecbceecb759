"""Changes the light of a training image. What is on the steel stays the same."""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Pixels
from training.recipe import Augmentation

_MAX_BLACK_LEVEL = 30
_PIXELS_PER_SPECK = 15_000
_COLUMNS_PER_STRIPE = 400


def smooth_noise(shape: tuple[int, ...], cells: tuple[int, int], rng: Generator) -> Floats:
    """Returns unit noise that is drawn on a grid of `cells` (rows, columns) and then enlarged."""
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR)


def relight(grey: Pixels, noise: Floats, augmentation: Augmentation, rng: Generator) -> Pixels:
    """Imitates another lamp, lens and sensor. `noise` is unit noise of the same shape as `grey`."""
    image: Floats = grey.astype(np.float32)
    if rng.random() < augmentation.light:
        # Less contrast would turn black into grey, and only black tells a hole from a stain.
        if rng.random() < 0.5 and cv2.minMaxLoc(grey)[0] > _MAX_BLACK_LEVEL:
            mean = cv2.mean(grey)[0]
            contrast = float(np.exp(rng.normal(0, 0.2)))
            image = (image - mean) * contrast + mean
        if rng.random() < 0.45:
            unevenness = rng.uniform(0, 0.14)
            image *= 1 + unevenness * smooth_noise(grey.shape, (2, 3), rng)
        image *= rng.uniform(0.6, 1.4)
    if rng.random() < augmentation.dust:
        image *= dust_shadows(grey.shape, rng)
    if rng.random() < augmentation.blur:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    if rng.random() < augmentation.noise:
        image += noise * rng.uniform(0.5, 4)
    return to_grey_levels(image)


def to_grey_levels(image: Floats) -> Pixels:
    """Rounds the values, and clips them to bytes."""
    return np.asarray(np.clip(image + 0.5, 0, 255), np.uint8)


def dust_shadows(shape: tuple[int, ...], rng: Generator) -> Floats:
    """Returns each pixel's gain in a dirty line-scan camera.

    Dust in the air gives specks, and dust on the lens gives soft stripes.
    """
    rows, columns = shape
    gain = np.ones((rows, columns), np.float32)
    specks = rng.poisson(rows * columns / _PIXELS_PER_SPECK)
    for x, y in rng.integers((columns, rows), size=(specks, 2)).tolist():
        cv2.circle(gain, (x, y), radius=1, color=rng.uniform(0.5, 0.85), thickness=cv2.FILLED)
    across = np.arange(columns, dtype=np.float32)
    stripes = rng.poisson(columns / _COLUMNS_PER_STRIPE)
    for x in rng.uniform(0, columns, stripes):
        depth = rng.uniform(0.02, 0.06)
        width_px = rng.uniform(8, 20)
        gain *= 1 - depth * np.exp(-(((across - x) / width_px) ** 2))
    return cv2.GaussianBlur(gain, (0, 0), 0.7)
