"""Draws openings and strip edges, which show the background, and stains, which only look dark.

The real holes in the public images are all the same oval. Each function changes `planes` in place.
"""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Mask, Pixels
from training.data.severity import MAX_SEVERITY
from training.data.targets import (
    FULL_WEIGHT,
    GREY,
    LABEL_PLANES,
    SEVERITY,
    TYPE,
    WEIGHT,
    defect_weight,
)

_MIN_LEVEL_UNDER_MARK = 40  # A hole or a stain in darker steel could not be seen.
_MAX_MARK_SHARE = 0.85
_BREAK_CHANCE = 0.08
_SPLIT_CHANCE = 0.2
_OUT_OF_FOCUS_CHANCE = 0.15
_COIL_END_CHANCE = 0.25
_BITE_CHANCE = 0.35


def dark_background(planes: Pixels, noise: Floats, rng: Generator) -> Floats:
    """Returns what the camera sees where there is no steel. `noise` is unit noise."""
    level = min(rng.uniform(0, 24), 0.22 * float(planes[..., GREY].mean()))
    return level + noise * rng.uniform(0, 1.5)


def add_hole(planes: Pixels, hole_number: int, background: Floats, rng: Generator) -> None:
    """Draws a hole of any size and shape, a break across the strip, or a split along it."""
    rows, columns = background.shape
    centre = rng.uniform(0, (columns, rows))
    radii_px = _random_radii(min_px=4, max_px=150, rng=rng)
    kind = rng.random()
    if kind < _BREAK_CHANCE:
        radii_px = np.array([20 * columns, rng.uniform(3, rows / 6)])
        centre[1] = rng.uniform(0.3, 0.7) * rows
    elif kind < _BREAK_CHANCE + _SPLIT_CHANCE:
        radii_px = np.array([rng.uniform(2.5, 10), rows * np.exp(rng.uniform(-2, 2))])
        centre[0] = rng.uniform(0.15, 0.85) * columns
    _open(planes, _blob(background.shape, centre, radii_px, rng), hole_number, background, rng)


def add_stain(planes: Pixels, stain_number: int, rng: Generator) -> None:
    """Draws a dark spot through which the steel still shows.

    It teaches only that such a spot is no hole. Whether it is a defect at all is left open.
    """
    rows, columns = planes.shape[:2]
    centre = rng.uniform(0, (columns, rows))
    stain = _blob((rows, columns), centre, _random_radii(min_px=3, max_px=40, rng=rng), rng)
    if not _can_be_seen(planes, stain) or planes[..., TYPE][stain].any():
        return
    opacity = cv2.GaussianBlur(stain.astype(np.float32), (0, 0), rng.uniform(0.6, 3))
    planes[..., GREY] = planes[..., GREY] * (1 - rng.uniform(0.3, 0.62) * opacity)
    planes[..., LABEL_PLANES][stain] = (stain_number, 1, 0)


def add_edge(planes: Pixels, hole_number: int | None, background: Floats, rng: Generator) -> None:
    """Draws a strip edge or a coil's curved end. With a `hole_number`, an edge may have a bite."""
    is_coil_end = rng.random() < _COIL_END_CHANCE
    if is_coil_end:
        planes = planes.transpose(1, 0, 2)
        background = background.T
    mirror = int(rng.choice([-1, 1]))
    planes = planes[:, ::mirror]
    rows, columns = background.shape
    row = np.arange(rows, dtype=np.float32)
    edge_columns = rng.uniform(0.02, 0.6) * columns + rng.normal(0, 0.03) * row
    if is_coil_end:
        edge_columns += rng.uniform(0, 0.001) * (row - rng.uniform(0, rows)) ** 2
    elif hole_number and rng.random() < _BITE_CHANCE:
        bite_row = rng.integers(rows)
        centre = np.array([edge_columns[bite_row], bite_row])
        radii_px = np.array([rng.uniform(14, 60), rng.uniform(5, rows / 3)])
        _open(planes, _blob((rows, columns), centre, radii_px, rng), hole_number, background, rng)
    beyond_px = edge_columns[:, None] - np.arange(columns, dtype=np.float32)
    opacity = np.clip(beyond_px / rng.uniform(1, 8), 0, 1)
    _show_background(planes, opacity, background)
    planes[..., LABEL_PLANES][opacity > 0.5] = (0, 0, FULL_WEIGHT)


def _open(planes: Pixels, hole: Mask, hole_number: int, background: Floats, rng: Generator) -> None:
    if not _can_be_seen(planes, hole):
        return
    max_blur_px = 3 if rng.random() < _OUT_OF_FOCUS_CHANCE else 1.3
    opacity = cv2.GaussianBlur(hole.astype(np.float32), (0, 0), rng.uniform(0.4, max_blur_px))
    _show_background(planes, opacity / opacity.max(), background)
    planes[..., TYPE][hole] = hole_number
    planes[..., SEVERITY][hole] = MAX_SEVERITY
    planes[..., WEIGHT][hole] = round(FULL_WEIGHT * defect_weight(int(hole.sum())))


def _can_be_seen(planes: Pixels, mark: Mask) -> bool:
    if not mark.any() or mark.mean() > _MAX_MARK_SHARE:
        return False
    return bool(np.quantile(planes[..., GREY][mark], 0.1) >= _MIN_LEVEL_UNDER_MARK)


def _random_radii(*, min_px: float, max_px: float, rng: Generator) -> Floats:
    log_radius = rng.uniform(np.log(min_px), np.log(max_px))
    return np.exp(log_radius + rng.normal(0, 0.25, 2))


def _blob(shape: tuple[int, ...], centre: Floats, radii_px: Floats, rng: Generator) -> Mask:
    """Returns an ellipse with a wavy rim. `centre` and `radii_px` are across and then along."""
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    harmonics = np.arange(2, 9)[:, None]
    amplitudes = rng.normal(0, 1, harmonics.shape) / harmonics
    phases = rng.uniform(0, 7, harmonics.shape)
    waves = (amplitudes * np.sin(harmonics * angle + phases)).sum(axis=0)
    roughness = rng.uniform(0, 0.35)
    rim = np.exp(roughness * waves)[:, None]
    outline = centre + rim * radii_px * np.c_[np.cos(angle), np.sin(angle)]
    filled = np.zeros(shape, np.uint8)
    cv2.fillPoly(filled, [outline.astype(np.int32)], color=1)
    return filled > 0


def _show_background(planes: Pixels, opacity: Floats, background: Floats) -> None:
    grey = planes[..., GREY].astype(np.float32)
    planes[..., GREY] = np.clip(grey + opacity * (background - grey), 0, 255)
