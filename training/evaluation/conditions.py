"""Degrades images as poor light, poor focus or dust would, to test how robust a model is."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Pixels
from training.data.augment import dust_shadows, to_grey_levels

AS_TAKEN = "as taken"
CONDITIONS: dict[str, Callable[[Floats, Generator], Floats]] = {
    AS_TAKEN: lambda image, _: image,
    "30% darker": lambda image, _: 0.7 * image,
    "30% brighter": lambda image, _: 1.3 * image,
    "uneven light, ±25% across": lambda image, _: image * np.linspace(0.75, 1.25, image.shape[1]),
    "blur, σ 1 px": lambda image, _: cv2.GaussianBlur(image, (0, 0), 1.0),
    "noise, σ 4 levels": lambda image, rng: image + rng.normal(0, 4, image.shape),
    "dust": lambda image, rng: image * dust_shadows(image.shape, rng),
}


def apply_condition(condition: str, image: Pixels, seed: int) -> Pixels:
    changed = CONDITIONS[condition](image.astype(np.float32), np.random.default_rng(seed))
    return to_grey_levels(changed)
