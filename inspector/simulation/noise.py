"""Makes the random fields from which the simulated steel and its defects are drawn."""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats


def field(rng: Generator, shape: tuple[int, ...], along_px: float, across_px: float) -> Floats:
    """Returns smooth noise of about unit spread, with features of the given size."""
    cells = (int(shape[0] / along_px) + 2, int(shape[1] / across_px) + 2)
    coarse = rng.standard_normal(cells, np.float32)
    return 1.15 * cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def endless_field(
    rng: Generator, shape: tuple[int, int], along_px: int, across_px: float
) -> Floats:
    """Returns a field whose last row runs on into its first. `along_px` must divide the rows."""
    rows, columns = shape
    coarse = rng.standard_normal((rows // along_px, int(columns / across_px) + 2), np.float32)
    wrapped = np.pad(coarse, ((2, 2), (0, 0)), mode="wrap")
    fine = cv2.resize(wrapped, (columns, rows + 4 * along_px), interpolation=cv2.INTER_CUBIC)
    return 1.15 * fine[2 * along_px : -2 * along_px]


def ramp(values: Floats, low: float, high: float) -> Floats:
    """Returns 0 up to `low`, 1 from `high`, and a straight line between."""
    return np.clip((values - low) / (high - low), 0, 1).astype(np.float32)
