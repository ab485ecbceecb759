"""Draws what the public images lack: clean strip, and defects on other steel.

Without these, a network learns that a texture means a type, and marks whole clean coils.
"""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Box, Floats, Pixels
from training.data.augment import smooth_noise
from training.data.targets import (
    FULL_WEIGHT,
    GREY,
    LABEL_PLANES,
    PLANE_COUNT,
    TYPE,
    WEIGHT,
)

_PASTE_MARGIN_PX = 10
_MIN_STEEL_LEVEL = 20
_FAINT_CHANCE = 0.3


def blank_strip(noise: Floats, rng: Generator) -> Pixels:
    """Returns the planes of clean steel with a random finish: grain, rolling streaks and mottle."""
    rows, columns = noise.shape
    grain = cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.3, 1.2), sigmaY=rng.uniform(0.3, 2.0))
    relief = grain * (rng.uniform(0.005, 0.09) / grain.std())
    streak_cells = (int(rng.integers(1, 6)), columns // int(rng.integers(2, 16)))
    relief += rng.uniform(0, 0.025) * smooth_noise(noise.shape, streak_cells, rng)
    mottle_cells = (rows // int(rng.integers(12, 32)), columns // int(rng.integers(8, 32)))
    relief += rng.uniform(0, 0.02) * smooth_noise(noise.shape, mottle_cells, rng)
    level = rng.uniform(50, 190)
    planes = np.zeros((rows, columns, PLANE_COUNT), np.uint8)
    planes[..., GREY] = np.clip(level * (1 + relief), 0, 255)
    planes[..., WEIGHT] = FULL_WEIGHT
    return planes


def paste_defect(planes: Pixels, donor: Pixels, box: Box, rng: Generator) -> None:
    """Copies the donor's defect in `box` to a random place in `planes`, if that is clean steel.

    The defect is copied as a ratio to the donor's steel, so that no border shows.
    """
    rows, columns = planes.shape[:2]
    patch = donor[box.grown(_PASTE_MARGIN_PX).clipped(donor.shape).slices]
    patch = patch[:rows, :columns]
    patch = patch[:: _random_direction(rng), :: _random_direction(rng)]
    patch_rows, patch_columns = patch.shape[:2]
    top = int(rng.integers(rows - patch_rows + 1))
    left = int(rng.integers(columns - patch_columns + 1))
    target = planes[top : top + patch_rows, left : left + patch_columns]
    defect = patch[..., TYPE] > 0
    if defect.all() or target[..., TYPE].any() or target[..., GREY].min() < _MIN_STEEL_LEVEL:
        return
    donor_steel = patch[..., GREY][~defect]
    donor_level = float(np.median(donor_steel))
    if donor_steel.min() < 0.4 * donor_level or donor_level < _MIN_STEEL_LEVEL:
        return  # The defect lies at a strip edge, which would be copied with it.
    copied = cv2.dilate(defect.view(np.uint8), np.ones((7, 7), np.uint8)).astype(np.float32)
    opacity = cv2.blur(copied, (7, 7))
    # A paler copy of a hole would be a stain.
    if rng.random() < _FAINT_CHANCE and patch[..., GREY].min() > 0.4 * donor_level:
        opacity = opacity * rng.uniform(0.55, 1)
    steel = target[..., GREY].astype(np.float32)
    # The patch brings its own grain, so the grain of the steel under it is halved.
    calmer_steel = (steel + cv2.blur(steel, (9, 9))) / 2
    pasted = patch[..., GREY] / donor_level * calmer_steel
    target[..., GREY] = np.clip(steel + opacity * (pasted - steel), 0, 255)
    target[..., LABEL_PLANES][copied > 0] = patch[..., LABEL_PLANES][copied > 0]


def _random_direction(rng: Generator) -> int:
    """Returns a slice's step, which either mirrors an axis or keeps it."""
    return int(rng.choice([-1, 1]))
