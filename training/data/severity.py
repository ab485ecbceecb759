"""The rule that grades a labelled defect, since the public images carry no severity."""

import cv2
import numpy as np

from inspector.domain.pixels import Mask, Pixels

AREA_STEPS_PX = (1_000, 6_000)
CONTRAST_STEPS = (0.20, 0.45)


def rule_severity(image: Pixels, defect: Mask, type_points: int) -> int:
    """One point for each step of area and of contrast passed, plus the type's own points.

    Up to one point is severity 1, two points are severity 2, and more are severity 3.
    """
    area, strength = int(defect.sum()), contrast(image, defect)
    points = type_points
    points += sum(area >= step for step in AREA_STEPS_PX)
    points += sum(strength >= step for step in CONTRAST_STEPS)
    return int(np.clip(points, 1, 3))


def contrast(image: Pixels, defect: Mask) -> float:
    """How far the defect's strongest tenth lies from the steel around it, as a share of that."""
    around = cv2.dilate(defect.astype(np.uint8), np.ones((13, 13), np.uint8)).astype(bool) & ~defect
    steel = float(np.median(image[around if around.any() else defect]))
    return float(np.quantile(np.abs(image[defect] - steel), 0.9)) / max(steel, 1.0)
