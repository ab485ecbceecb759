"""Changes of view and of light, which leave what is on the steel as it was."""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Pixels
from training.data.targets import GREY


def cut(
    planes: Pixels, centre: tuple[float, float], shape: tuple[int, int], rng: Generator
) -> Pixels:
    """A flipped and rescaled crop around `centre` (x, y), mirrored where the image ends.

    It is never turned far: along and across the strip are different directions to a defect.
    """
    zoom = (
        np.exp(rng.normal(0, 0.14) + rng.normal(0, 0.08, 2)) if rng.random() < 0.7 else np.ones(2)
    )
    rows, columns = shape
    wanted = np.maximum(np.round(np.array([columns, rows]) / zoom), 8).astype(int)
    have = np.array(planes.shape[1::-1])
    slack = have - wanted
    corner = np.clip(np.round(centre - wanted / 2), np.minimum(slack, 0), np.maximum(slack, 0))
    left, top = corner.astype(int)
    right, bottom = corner.astype(int) + wanted
    inside = planes[max(top, 0) : bottom, max(left, 0) : right]
    above, below, before, after = np.maximum(
        [-top, bottom - have[1], -left, right - have[0]], 0
    ).tolist()
    window = cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REFLECT)
    if (flip := int(rng.integers(-1, 3))) < 2:
        window = cv2.flip(window, flip)
    if rng.random() < 0.15:
        window = _slanted(window, rng.normal(0, 0.25))
    crop = cv2.resize(window, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
    grey = cv2.extractChannel(window, GREY)
    crop[..., GREY] = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_CUBIC)
    return crop


def _slanted(planes: Pixels, slope: float) -> Pixels:
    rows, columns = planes.shape[:2]
    shear = np.array([[1, slope, -slope * rows / 2], [0, 1, 0]])
    slanted = cv2.warpAffine(
        planes, shear, (columns, rows), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
    )
    grey = cv2.extractChannel(planes, GREY)
    slanted[..., GREY] = cv2.warpAffine(grey, shear, (columns, rows), borderMode=cv2.BORDER_REFLECT)
    return slanted


def smooth_noise(shape: tuple[int, ...], cells: tuple[int, int], rng: Generator) -> Floats:
    """Unit noise that varies over `cells` (rows, columns) steps across an image of `shape`."""
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR)


def relight(grey: Pixels, grain: Floats, rng: Generator) -> Pixels:
    """Another lamp, lens and sensor. `grain` is unit noise of the same shape."""
    image: Floats = grey.astype(np.float32)
    if rng.random() < 0.5:
        mean = cv2.mean(grey)[0]
        darkest = cv2.minMaxLoc(grey)[0]
        # Flattening must not lift black, which is what tells a hole from a stain.
        contrast = float(np.exp(rng.normal(0, 0.2))) if darkest > 30 else 1.0
        image = (image - mean) * contrast + mean
    if rng.random() < 0.4:
        image *= 1 + rng.uniform(0, 0.14) * smooth_noise(grey.shape, (2, 3), rng)
    if rng.random() < 0.12:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    image *= rng.uniform(0.6, 1.4) if rng.random() < 0.8 else 1.0
    if rng.random() < 0.25:
        image += grain * rng.uniform(0.5, 4)
    return np.asarray(np.clip(image + 0.5, 0, 255), np.uint8)
