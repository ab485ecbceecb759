"""Turns masks and boxes into one kind of pixel target, weighted by how far it can be trusted."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.parameters import encode_readings
from inspector.domain.pixels import Box, Floats, Mask, Pixels
from training.data.labels import Labelled, parts_of
from training.data.severity import rule_severity
from training.recipe import Loss, Recipe, TypeRecipe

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
    parameters: Floats  # Encoded, with NaN for missing.


def make_sample(item: Labelled, recipe: Recipe) -> Sample:
    image, labels, types = item.image, item.labels, list(recipe.types.values())
    numbers, weight = _draw_boxes(item, types, recipe.loss)
    severity = np.zeros_like(image)
    defects = []
    for number, box, part in parts_of(numbers):
        window = box.grown(8).clipped(image.shape)
        near, area = window.slices, int(part.sum())
        defect = np.zeros((window.height, window.width), bool)
        defect[box.moved(-window.left, -window.top).slices] = part
        if labels.severity is not None:
            severity[near][defect] = labels.severity[near][defect]
        if (ungraded := defect & (severity[near] == 0)).any():
            points = types[number - 1].severity_points
            severity[near][ungraded] = rule_severity(image[near], defect, points)
        if recipe.loss.balance == "defects":
            # The steel beside a true outline weighs as much as the defect, or outlines would swell.
            rim = 1 if labels.mask is None else 9
            heavy = cv2.dilate(defect.view(np.uint8), np.ones((rim, rim), np.uint8)) > 0
            weight[near][heavy] = defect_weight(area) * (
                recipe.loss.box_weight if labels.mask is None else 1
            )
        if area >= recipe.min_area_px:
            defects.append((number, box))
    if labels.unreviewed is not None:
        weight[labels.unreviewed] = 0
    if item.trust is not None:
        weight *= item.trust / 255
    planes = np.dstack([image, numbers, severity, np.round(weight * FULL_WEIGHT).astype(np.uint8)])
    return Sample(
        planes, defects, np.array(encode_readings(recipe.parameters, item.readings), np.float32)
    )


def _draw_boxes(item: Labelled, types: list[TypeRecipe], loss: Loss) -> tuple[Pixels, Floats]:
    """Type numbers and weights."""
    image, mask = item.image, item.labels.mask
    numbers = np.zeros_like(image) if mask is None else mask.copy()
    weight = np.ones(image.shape, np.float32)
    if loss.boxes == "outlined" and any(
        types[n - 1].box == "texture" for n, _ in item.labels.boxes
    ):
        weight[:] = _BESIDE_TEXTURE
    # Largest first, so that a small defect is drawn over the one that it lies in.
    for number, box in sorted(item.labels.boxes, key=lambda pair: -pair[1].width * pair[1].height):
        inside, style = numbers[box.slices], types[number - 1].box
        if mask is not None:
            if (
                loss.boxes == "outlined"
                and np.count_nonzero(mask[box.slices]) < _CORE_SHARE * inside.size
            ):
                inside[_core(image, box) & (inside == 0)] = number
        elif loss.boxes == "filled":
            inside[:] = number
            weight[box.slices] = loss.box_weight
        else:
            outline = _outline(image, box, style)
            inside[outline] = number
            weight[box.slices] = loss.box_weight * np.where(outline, 1, _DOUBTFUL[style])
    return numbers, weight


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
