"""Lets a stronger and slower model, the teacher, label the images that have no labels."""

from dataclasses import replace

import cv2
import numpy as np

from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from training.data.labels import FULL_TRUST, ClassMap, LabelledImage, Labels

_MIN_CONFIDENCE = 0.85
_HALF_TRUST = 128


def label_with_teacher(item: LabelledImage, teacher: Model, class_map: ClassMap) -> LabelledImage:
    """Labels the regions that the teacher is sure of. Its other regions get half the trust."""
    mask = np.zeros_like(item.image)
    trust = np.full_like(item.image, FULL_TRUST)
    for region in inspect_image(teacher, item.image).regions:
        if region.confidence >= _MIN_CONFIDENCE:
            mask[region.box.slices][region.mask] = class_map.type_number(region.type)
        else:
            trust[region.box.slices][region.mask] = _HALF_TRUST
    # This widens each doubtful region by two pixels.
    trust = cv2.erode(trust, np.ones((5, 5), np.uint8))
    return replace(item, labels=Labels(mask=mask), trust=trust)
