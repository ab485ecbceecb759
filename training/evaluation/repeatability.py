"""Measures how much a result changes when the same steel passes the camera again."""

import cv2
import numpy as np

from inspector.domain.grading import grade
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from training.evaluation.metrics import Figures, ratio

# These are down and right. They fall on different phases of the network's grids.
_SHIFTS_PX = ((0, 0), (3, 5), (7, 2), (2, 9), (11, 13))


class Repeatability:
    """Inspects each image in five passes, each shifted by a few pixels."""

    def __init__(self) -> None:
        self._defect_counts: list[list[int]] = []  # They are by image and then by pass.
        self._changed_grades = 0

    def add(self, model: Model, image: Pixels, readings: Readings) -> None:
        passes = [inspect_image(model, _shifted(image, *shift), readings) for shift in _SHIFTS_PX]
        self._defect_counts.append([len(findings.regions) for findings in passes])
        grades = {grade(findings.area_percent) for findings in passes}
        self._changed_grades += len(grades) > 1

    def figures(self) -> Figures:
        counts = np.array(self._defect_counts)
        totals = counts.sum(axis=0)
        return {
            "fewest defects in a pass": int(totals.min()),
            "most defects in a pass": int(totals.max()),
            "defects that come and go": ratio(np.ptp(counts, axis=1).sum(), totals.mean()),
            "grades that change": ratio(self._changed_grades, len(counts)),
        }


def _shifted(image: Pixels, down_px: int, right_px: int) -> Pixels:
    rows, columns = image.shape
    padded = cv2.copyMakeBorder(
        image, top=down_px, bottom=0, left=right_px, right=0, borderType=cv2.BORDER_REFLECT
    )
    return np.ascontiguousarray(padded[:rows, :columns])
