"""Distillation: a stronger, slower model labels the images that nobody has."""

from dataclasses import replace

import cv2
import numpy as np

from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from training.data.labels import ClassMap, Labelled, Labels

_SURE = 0.85


def taught(item: Labelled, teacher: Model, number: ClassMap) -> Labelled:
    """Model-labelled. Where the teacher half sees something, the pupil is told less."""
    mask = np.zeros_like(item.image)
    trust = np.full_like(item.image, 255)
    for region in inspect_image(teacher, item.image).regions:
        if region.confidence >= _SURE:
            mask[region.box.slices][region.mask] = number(region.type)
        else:
            trust[region.box.slices][region.mask] = 128
    return replace(
        item, labels=Labels(mask=mask), trust=cv2.erode(trust, np.ones((5, 5), np.uint8))
    )
