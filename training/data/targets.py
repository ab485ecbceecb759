"""Turns masks and boxes into one kind of pixel target, weighted by how far it can be trusted."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Box, Floats, Mask, Pixels
from training.data.formats import Labelled
from training.data.severity import rule_severity
from training.recipe import TypeRecipe

# The planes of `Sample.planes`.
GREY, TYPE, SEVERITY, WEIGHT = range(4)

FULL_WEIGHT = 40  # A weight of 1, so that a byte holds weights up to about 6.
SMALL_DEFECT_PX = 1_500
_DOUBTFUL = {"dark": 0.3, "oval": 0.15, "texture": 0.0}  # In a box, but not in its outline.
_BESIDE_TEXTURE = 0.12
_CORE_SHARE = 0.14


@dataclass(frozen=True)
class Sample:
    """`planes` is rows x columns x 4 bytes, so that one warp moves the image and its labels."""

    planes: Pixels
    defects: list[tuple[int, Box]]


def make_sample(labelled: Labelled, types: list[TypeRecipe]) -> Sample:
    image = labelled.image
    numbers = np.zeros_like(image) if labelled.mask is None else labelled.mask.copy()
    weight = np.ones(image.shape, np.float32)
    boxes = [(number, box) for number, box in labelled.boxes if box.width and box.height]
    if any(types[number - 1].box == "texture" for number, _ in boxes):
        weight[:] = _BESIDE_TEXTURE

    # Largest first, so that a small defect is drawn over the one that it lies in.
    for number, box in sorted(boxes, key=lambda item: -item[1].width * item[1].height):
        if labelled.mask is not None:
            if np.count_nonzero(labelled.mask[box.slices]) < _CORE_SHARE * box.width * box.height:
                inside = numbers[box.slices]
                inside[_core(image, box) & (inside == 0)] = number
            continue
        style = types[number - 1].box
        weight[box.slices] = _DOUBTFUL[style]
        numbers[box.slices][_outline(image, box, style)] = number

    severity = np.zeros_like(image)
    defects = []
    for number in map(int, np.unique(numbers[numbers > 0])):
        count, parts, stats, _ = cv2.connectedComponentsWithStats(
            (numbers == number).view(np.uint8)
        )
        for part in range(1, count):
            left, top, width, height, area = map(int, stats[part])
            box = Box(left, top, left + width, top + height)
            near = box.grown(8).clipped(image.shape).slices
            defect = parts[near] == part
            points = types[number - 1].severity_points
            severity[near][defect] = rule_severity(image[near], defect, points)
            # The steel beside a true outline weighs as much as the defect, or outlines would swell.
            rim = 1 if labelled.mask is None else 9
            heavy = cv2.dilate(defect.view(np.uint8), np.ones((rim, rim), np.uint8)) > 0
            weight[near][heavy] = defect_weight(area)
            if area >= 24:
                defects.append((number, box))
    scaled = np.round(weight * FULL_WEIGHT).astype(np.uint8)
    return Sample(np.dstack([image, numbers, severity, scaled]), defects)


def defect_weight(area_px: int) -> float:
    """Small defects weigh more for each pixel, or missing one would cost next to nothing."""
    return float(np.clip(np.sqrt(SMALL_DEFECT_PX / max(area_px, 1)), 1, 3))


def _core(image: Pixels, box: Box) -> Mask:
    """What stands out most in a box that the image's mask all but leaves out."""
    smooth = cv2.GaussianBlur(image[box.slices].astype(np.float32), (0, 0), 1.5, sigmaY=4)
    standing_out = np.abs(smooth - np.median(smooth)) * _centre_weight(box)
    core: Mask = standing_out >= np.quantile(standing_out, 1 - _CORE_SHARE)
    return core


def _centre_weight(box: Box) -> Floats:
    return np.outer(np.hanning(box.height + 2)[1:-1], np.hanning(box.width + 2)[1:-1]) ** 0.5


def _outline(image: Pixels, box: Box, style: str) -> Mask:
    """A rule-derived mask for a box, so that the network does not learn to draw rectangles."""
    if style == "dark":
        smooth = cv2.GaussianBlur(image[box.slices], (0, 0), 1.0)
        _, dark = cv2.threshold(smooth, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
        dark = cv2.morphologyEx(dark, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        if dark.mean() >= 0.2:
            return dark.astype(bool)
    y, x = np.ogrid[: box.height, : box.width]
    across, along = (2 * x + 1) / box.width - 1, (2 * y + 1) / box.height - 1
    roundness = 6 if style == "texture" else 3
    oval: Mask = np.abs(across) ** roundness + np.abs(along) ** roundness <= 0.9
    return oval
