"""Content that the public images lack: clean strip, strip edges, and defects on other steel.

Without it a network learns that a texture means a type, and paints whole clean coils.
Each function but `blank_strip` changes `planes` in place.
"""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Box, Floats, Pixels
from training.data.augment import smooth_noise
from training.data.targets import FULL_WEIGHT, GREY, SEVERITY, TYPE, WEIGHT, defect_weight


def blank_strip(grain: Floats, rng: Generator) -> Pixels:
    """Clean steel of a made-up finish: grain, rolling streaks and mottle."""
    rows, columns = grain.shape
    fine = cv2.GaussianBlur(grain, (0, 0), rng.uniform(0.3, 1.2), sigmaY=rng.uniform(0.3, 2.0))
    relief = fine * (rng.uniform(0.005, 0.09) / fine.std())
    streaks = (int(rng.integers(1, 6)), columns // int(rng.integers(2, 16)))
    relief += rng.uniform(0, 0.025) * smooth_noise(grain.shape, streaks, rng)
    mottle = (rows // int(rng.integers(12, 32)), columns // int(rng.integers(8, 32)))
    relief += rng.uniform(0, 0.02) * smooth_noise(grain.shape, mottle, rng)
    planes = np.zeros((rows, columns, 4), np.uint8)
    planes[..., GREY] = np.clip(rng.uniform(50, 190) * (1 + relief), 0, 255)
    planes[..., WEIGHT] = FULL_WEIGHT
    return planes


def paste_defect(planes: Pixels, donor: Pixels, box: Box, rng: Generator) -> None:
    """Carries the defect in `box` over as a ratio to its own steel, so that no seam shows."""
    patch = donor[box.grown(10).clipped(donor.shape).slices][: planes.shape[0], : planes.shape[1]]
    patch = patch[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    top, left = (int(rng.integers(planes.shape[axis] - patch.shape[axis] + 1)) for axis in (0, 1))
    target = planes[top : top + patch.shape[0], left : left + patch.shape[1]]
    defect = patch[..., TYPE] > 0
    if defect.all() or target[..., TYPE].any() or target[..., GREY].min() < 20:
        return
    steel = patch[..., GREY][~defect]
    level = float(np.median(steel))
    if steel.min() < 0.4 * level or level < 20:
        return  # It lies at a strip edge, which would come along.
    reach = cv2.dilate(defect.view(np.uint8), np.ones((7, 7), np.uint8)).astype(np.float32)
    alpha = cv2.blur(reach, (7, 7))
    own = target[..., GREY].astype(np.float32)
    carried = patch[..., GREY] / level * (own + cv2.blur(own, (9, 9))) / 2
    target[..., GREY] = np.clip(own + alpha * (carried - own), 0, 255)
    target[..., TYPE:][reach > 0] = patch[..., TYPE:][reach > 0]


def punch_hole(planes: Pixels, type_number: int, grain: Floats, rng: Generator) -> None:
    """A hole of any size and shape, or a break. The real ones are all the same punched oval."""
    rows, columns = grain.shape
    radii = np.exp(rng.uniform(np.log(4), np.log(150)) + rng.normal(0, 0.25, 2))
    centre = rng.uniform(0, (columns, rows))
    if rng.random() < 0.08:
        radii, centre[1] = (
            np.array([20 * columns, rng.uniform(3, rows / 6)]),
            rng.uniform(0.3, 0.7) * rows,
        )
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    waves = np.arange(2, 9)[:, None]
    wobble = (
        rng.normal(0, 1, waves.shape)
        / waves
        * np.sin(waves * angle + rng.uniform(0, 7, waves.shape))
    )
    rim = np.exp(rng.uniform(0, 0.35) * wobble.sum(0))[:, None]
    outline = centre + rim * radii * np.c_[np.cos(angle), np.sin(angle)]
    shape = np.zeros((rows, columns), np.uint8)
    cv2.fillPoly(shape, [outline.astype(np.int32)], 1)
    hole = shape > 0
    if not hole.any() or hole.mean() > 0.85 or np.quantile(planes[..., GREY][hole], 0.1) < 40:
        return
    _blacken(
        planes,
        cv2.GaussianBlur(shape.astype(np.float32), (0, 0), rng.uniform(0.4, 1.3)),
        grain,
        rng,
    )
    planes[..., TYPE][hole] = type_number
    planes[..., SEVERITY][hole] = 3
    planes[..., WEIGHT][hole] = round(FULL_WEIGHT * defect_weight(int(hole.sum())))


def end_strip(planes: Pixels, grain: Floats, rng: Generator) -> None:
    """Puts a strip edge in the crop, or now and then a coil's end, with darkness beyond it."""
    if rng.random() < 0.25:
        planes, grain = planes.transpose(1, 0, 2), grain.T
    rows, columns = grain.shape
    edge = rng.uniform(0.02, 0.6) * columns + rng.normal(0, 0.03) * np.arange(
        rows, dtype=np.float32
    )
    beyond = np.clip(
        (edge[:, None] - np.arange(columns, dtype=np.float32)) / rng.uniform(1, 8), 0, 1
    )
    beyond = beyond[:, :: rng.choice([-1, 1])]
    _blacken(planes, beyond, grain, rng)
    planes[..., TYPE:][beyond > 0.5] = (0, 0, FULL_WEIGHT)


def _blacken(planes: Pixels, alpha: Floats, grain: Floats, rng: Generator) -> None:
    grey = planes[..., GREY].astype(np.float32)
    black = min(rng.uniform(0, 24), 0.22 * float(grey.mean())) + grain * rng.uniform(0, 1.5)
    planes[..., GREY] = np.clip(grey + alpha * (black - grey), 0, 255)
