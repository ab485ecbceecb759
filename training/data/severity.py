"""Grades a labelled defect by a rule, because the public images have no severity labels."""

import cv2
import numpy as np

from inspector.domain.pixels import Mask, Pixels

MAX_SEVERITY = 3
_AREA_STEPS_PX = (1_000, 6_000)
_CONTRAST_STEPS = (0.20, 0.45)


def rule_severity(image: Pixels, defect: Mask, type_points: int) -> int:
    """Adds a point to the type's own for each step of area and of contrast that is reached.

    Up to one point is severity 1, two points are severity 2, and more are severity 3.
    """
    area_px = int(defect.sum())
    contrast = _contrast(image, defect)
    points = type_points
    points += sum(area_px >= step for step in _AREA_STEPS_PX)
    points += sum(contrast >= step for step in _CONTRAST_STEPS)
    return int(np.clip(points, 1, MAX_SEVERITY))


def _contrast(image: Pixels, defect: Mask) -> float:
    """Returns how much the defect's strongest tenth differs from the steel around it.

    The difference is given as a share of the steel's grey level.
    """
    grown = cv2.dilate(defect.astype(np.uint8), np.ones((13, 13), np.uint8)).astype(bool)
    around = grown & ~defect
    steel = image[around] if around.any() else image[defect]
    steel_level = float(np.median(steel))
    difference = float(np.quantile(np.abs(image[defect] - steel_level), 0.9))
    return difference / max(steel_level, 1.0)
