"""Draws what the public images lack: clean strip, holes, strip edges, and defects on other steel.

Without these, a network learns that a texture means a type, and marks whole clean coils.
Every function except `blank_strip` changes `planes` in place. `noise` is unit noise of the crop's
shape.
"""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Box, Floats, Pixels
from training.data.augment import smooth_noise
from training.data.severity import MAX_SEVERITY
from training.data.targets import (
    FULL_WEIGHT,
    GREY,
    LABEL_PLANES,
    PLANE_COUNT,
    SEVERITY,
    TYPE,
    WEIGHT,
    defect_weight,
)

_PASTE_MARGIN_PX = 10
_MIN_STEEL_LEVEL = 20
_MIN_LEVEL_UNDER_HOLE = 40  # A hole in darker steel could not be seen.
_MAX_HOLE_SHARE = 0.85
_BREAK_CHANCE = 0.08
_COIL_END_CHANCE = 0.25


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
    """Copies the donor's defect in `box` to a random place, if that place is clean steel.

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
    steel = target[..., GREY].astype(np.float32)
    # The patch brings its own grain, so the grain of the steel under it is halved.
    calmer_steel = (steel + cv2.blur(steel, (9, 9))) / 2
    pasted = patch[..., GREY] / donor_level * calmer_steel
    target[..., GREY] = np.clip(steel + opacity * (pasted - steel), 0, 255)
    target[..., LABEL_PLANES][copied > 0] = patch[..., LABEL_PLANES][copied > 0]


def add_hole(planes: Pixels, type_number: int, noise: Floats, rng: Generator) -> None:
    """Draws a hole of any size and shape, or a break. The real ones are all the same oval."""
    rows, columns = noise.shape
    filled = np.zeros((rows, columns), np.uint8)
    cv2.fillPoly(filled, [_hole_outline(rows, columns, rng).astype(np.int32)], color=1)
    hole = filled > 0
    if not hole.any() or hole.mean() > _MAX_HOLE_SHARE:
        return
    if np.quantile(planes[..., GREY][hole], 0.1) < _MIN_LEVEL_UNDER_HOLE:
        return
    opacity = cv2.GaussianBlur(filled.astype(np.float32), (0, 0), rng.uniform(0.4, 1.3))
    _blacken(planes, opacity, noise, rng)
    planes[..., TYPE][hole] = type_number
    planes[..., SEVERITY][hole] = MAX_SEVERITY
    planes[..., WEIGHT][hole] = round(FULL_WEIGHT * defect_weight(int(hole.sum())))


def _hole_outline(rows: int, columns: int, rng: Generator) -> Floats:
    """Returns the points (x, y) of an ellipse with a wavy rim."""
    log_radius = rng.uniform(np.log(4), np.log(150))
    radii_px = np.exp(log_radius + rng.normal(0, 0.25, 2))
    centre = rng.uniform(0, (columns, rows))
    if rng.random() < _BREAK_CHANCE:
        # A break is a hole that is much wider than the crop.
        radii_px = np.array([20 * columns, rng.uniform(3, rows / 6)])
        centre[1] = rng.uniform(0.3, 0.7) * rows
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    harmonics = np.arange(2, 9)[:, None]
    amplitudes = rng.normal(0, 1, harmonics.shape) / harmonics
    phases = rng.uniform(0, 7, harmonics.shape)
    waves = (amplitudes * np.sin(harmonics * angle + phases)).sum(axis=0)
    roughness = rng.uniform(0, 0.35)
    rim = np.exp(roughness * waves)[:, None]
    outline: Floats = centre + rim * radii_px * np.c_[np.cos(angle), np.sin(angle)]
    return outline


def add_edge(planes: Pixels, noise: Floats, rng: Generator) -> None:
    """Draws a strip edge, or sometimes a coil's end, with darkness beyond it."""
    if rng.random() < _COIL_END_CHANCE:
        planes = planes.transpose(1, 0, 2)
        noise = noise.T
    rows, columns = noise.shape
    first_column = rng.uniform(0.02, 0.6) * columns
    slope = rng.normal(0, 0.03)
    edge_columns = first_column + slope * np.arange(rows, dtype=np.float32)
    beyond_px = edge_columns[:, None] - np.arange(columns, dtype=np.float32)
    softness_px = rng.uniform(1, 8)
    opacity = np.clip(beyond_px / softness_px, 0, 1)
    opacity = opacity[:, :: _random_direction(rng)]
    _blacken(planes, opacity, noise, rng)
    planes[..., LABEL_PLANES][opacity > 0.5] = (0, 0, FULL_WEIGHT)


def _random_direction(rng: Generator) -> int:
    """Returns a slice's step, which either mirrors an axis or keeps it."""
    return int(rng.choice([-1, 1]))


def _blacken(planes: Pixels, opacity: Floats, noise: Floats, rng: Generator) -> None:
    grey = planes[..., GREY].astype(np.float32)
    black_level = min(rng.uniform(0, 24), 0.22 * float(grey.mean()))
    black = black_level + noise * rng.uniform(0, 1.5)
    planes[..., GREY] = np.clip(grey + opacity * (black - grey), 0, 255)
