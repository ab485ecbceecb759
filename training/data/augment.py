"""Changes of view and of light, which leave what is on the steel as it was."""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Pixels
from training.data.targets import GREY
from training.recipe import Augmentation


def cut(
    planes: Pixels,
    centre: tuple[float, float],
    shape: tuple[int, int],
    chance: Augmentation,
    rng: Generator,
) -> Pixels:
    """A flipped and rescaled crop around `centre` (x, y), mirrored where the image ends.

    It is never turned far: along and across the strip are different directions to a defect.
    """
    zoom = np.full(2, rng.uniform(*chance.scale))
    if rng.random() < chance.stretch:
        zoom *= np.exp(rng.normal(0, 0.08, 2))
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
    for axis in (0, 1):
        if rng.random() < chance.flip:
            window = cv2.flip(window, axis)
    if rng.random() < chance.slant:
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


def relight(grey: Pixels, grain: Floats, chance: Augmentation, rng: Generator) -> Pixels:
    """Another lamp, lens and sensor. `grain` is unit noise of the same shape."""
    image: Floats = grey.astype(np.float32)
    if rng.random() < chance.light:
        # Flattening must not lift black, which is what tells a hole from a stain.
        if rng.random() < 0.5 and cv2.minMaxLoc(grey)[0] > 30:
            mean = cv2.mean(grey)[0]
            image = (image - mean) * float(np.exp(rng.normal(0, 0.2))) + mean
        if rng.random() < 0.45:
            image *= 1 + rng.uniform(0, 0.14) * smooth_noise(grey.shape, (2, 3), rng)
        image *= rng.uniform(0.6, 1.4)
    if rng.random() < chance.dust:
        image *= dust_shadows(grey.shape, rng)
    if rng.random() < chance.blur:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    if rng.random() < chance.noise:
        image += grain * rng.uniform(0.5, 4)
    return np.asarray(np.clip(image + 0.5, 0, 255), np.uint8)


def dust_shadows(shape: tuple[int, ...], rng: Generator) -> Floats:
    """Gains for a dirty line-scan camera: specks in the air, and soft stripes from the lens."""
    rows, columns = shape
    gain = np.ones((rows, columns), np.float32)
    for x, y in rng.integers(
        (columns, rows), size=(rng.poisson(rows * columns / 15_000), 2)
    ).tolist():
        cv2.circle(gain, (x, y), 1, rng.uniform(0.5, 0.85), -1)
    across = np.arange(columns, dtype=np.float32)
    for x in rng.uniform(0, columns, rng.poisson(columns / 400)):
        gain *= 1 - rng.uniform(0.02, 0.06) * np.exp(-(((across - x) / rng.uniform(8, 20)) ** 2))
    return cv2.GaussianBlur(gain, (0, 0), 0.7)
