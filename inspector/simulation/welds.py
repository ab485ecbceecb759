"""Draws the weld between two coils: its seam, a notch in each edge, and a punched hole."""

import numpy as np

from inspector.domain.pixels import Pixels
from inspector.simulation.clean_surface import BACKGROUND, FRAME_ROWS, Look
from inspector.simulation.noise import ramp

# Rows count from the first row of the coil after the weld.
_SEAM_ROW = 4
_SEAM_GAINS = (1.08, 0.85, 0.7, 0.78, 1.05)
_NOTCH_DEPTH_PX = 40  # It is measured from the edge of the narrower coil.
_NOTCH_HALF_ROWS = 200
_HOLE_ROW = 180
_HOLE_RADIUS_PX = 18


def draw_weld(image: Pixels, first_row: int, looks: tuple[Look, Look], weld_row: int) -> None:
    """Draws on a frame that is next to a weld, in place.

    `first_row` and `weld_row` count along the line. `looks` are of the coils at the two sides.
    """
    rows = np.arange(FRAME_ROWS, dtype=np.float32)[:, None] + (first_row - weld_row)
    columns = np.arange(image.shape[1], dtype=np.float32)
    seam_rows = _SEAM_ROW + np.arange(len(_SEAM_GAINS)) - len(_SEAM_GAINS) // 2
    gain = np.interp(rows, seam_rows, _SEAM_GAINS, left=1.0, right=1.0)
    before, after = (look.edges(np.array(weld_row)) for look in looks)
    left, right = after if first_row >= weld_row else before
    share_of_depth = 1 - ((rows - _SEAM_ROW) / _NOTCH_HALF_ROWS) ** 2
    left_depth = max(before[0], after[0]) + _NOTCH_DEPTH_PX - left
    right_depth = right - min(before[1], after[1]) + _NOTCH_DEPTH_PX
    inside = np.minimum(
        columns - left - share_of_depth * left_depth, right - columns - share_of_depth * right_depth
    )
    from_hole = np.hypot(rows - _HOLE_ROW, columns - image.shape[1] / 2) - _HOLE_RADIUS_PX
    is_steel = ramp(np.minimum(inside, from_hole), -1, 1)
    steel = image.astype(np.float32) - BACKGROUND
    image[:] = np.clip(BACKGROUND + steel * gain * is_steel, 0, 255)
