"""Turns masks and boxes into a target for each pixel, with a weight that says how sure it is."""

from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from inspector.domain.parameters import encode_readings
from inspector.domain.pixels import Box, Floats, Mask, Pixels
from training.data.labels import FULL_TRUST, LabelledImage, TypedBox, connected_regions
from training.data.severity import rule_severity
from training.recipe import Loss, Recipe, TypeRecipe

# These are the indices of the planes in `PreparedImage.planes`.
PLANE_COUNT = 4
GREY, TYPE, SEVERITY, WEIGHT = range(PLANE_COUNT)
LABEL_PLANES = slice(TYPE, None)

FULL_WEIGHT = 40  # This byte stands for a weight of 1, so a byte holds weights up to about 6.
_SMALL_DEFECT_PX = 1_500
_MAX_DEFECT_WEIGHT = 3
_SURROUNDINGS_PX = 8
# The weight of pixels that lie in a box but outside its outline, by the type's box style.
_WEIGHT_OUTSIDE_OUTLINE = {"dark": 0.3, "oval": 0.15, "texture": 0.0}
_WEIGHT_BESIDE_TEXTURE = 0.12  # A texture often goes on outside its box.
_CORE_SHARE = 0.2
_MIN_MASKED_SHARE = 0.14
_MIN_DARK_SHARE = 0.2


@dataclass(frozen=True)
class PreparedImage:
    """Holds an image together with its targets.

    `planes` is rows x columns x 4 bytes, so that one warp moves both the image and its labels.
    """

    planes: Pixels
    defects: list[TypedBox]
    parameters: Floats  # They are encoded, with NaN for a missing one.
    features: Tensor | None = None  # See `training.data.features`.


def prepare_image(item: LabelledImage, recipe: Recipe) -> PreparedImage:
    image = item.image
    labels = item.labels
    type_settings = list(recipe.types.values())
    type_map, weight = _draw_boxes(item, type_settings, recipe.loss)
    severity = np.zeros_like(image)
    defects = []
    for type_number, box, pixels in connected_regions(type_map):
        area_px = int(pixels.sum())
        window = box.grown(_SURROUNDINGS_PX).clipped(image.shape)
        near = window.slices
        defect = np.zeros((window.height, window.width), bool)
        defect[box.moved(-window.left, -window.top).slices] = pixels
        if labels.severity is not None:
            severity[near][defect] = labels.severity[near][defect]
        ungraded = defect & (severity[near] == 0)
        if ungraded.any():
            type_points = type_settings[type_number - 1].severity_points
            severity[near][ungraded] = rule_severity(image[near], defect, type_points)
        if recipe.loss.balance == "defects":
            if labels.mask is None:
                weight[near][defect] = defect_weight(area_px) * recipe.loss.box_weight
            else:
                # The steel beside a true outline weighs as much as the defect. If it did not,
                # the network would draw its outlines too wide.
                with_rim = cv2.dilate(defect.view(np.uint8), np.ones((9, 9), np.uint8)) > 0
                weight[near][with_rim] = defect_weight(area_px)
        if area_px >= recipe.min_area_px:
            defects.append((type_number, box))
    if labels.unreviewed is not None:
        weight[labels.unreviewed] = 0
    if item.trust is not None:
        weight *= item.trust / FULL_TRUST
    weight_bytes = np.round(weight * FULL_WEIGHT).astype(np.uint8)
    planes = np.dstack([image, type_map, severity, weight_bytes])
    parameters = np.array(encode_readings(recipe.parameters, item.readings), np.float32)
    return PreparedImage(planes, defects, parameters)


def defect_weight(area_px: int) -> float:
    """Returns the weight of a defect's pixels. It is higher for a small defect.

    With equal weights, missing a small defect would cost almost nothing.
    """
    return float(np.clip(np.sqrt(_SMALL_DEFECT_PX / max(area_px, 1)), 1, _MAX_DEFECT_WEIGHT))


def _draw_boxes(
    item: LabelledImage, type_settings: list[TypeRecipe], loss: Loss
) -> tuple[Pixels, Floats]:
    """Adds the boxes to the image's mask, and returns each pixel's type number and weight."""
    image = item.image
    mask = item.labels.mask
    boxes = item.labels.boxes
    type_map = np.zeros_like(image) if mask is None else mask.copy()
    weight = np.ones(image.shape, np.float32)
    has_texture = any(type_settings[type_number - 1].box == "texture" for type_number, _ in boxes)
    if loss.boxes == "outlined" and has_texture:
        weight[:] = _WEIGHT_BESIDE_TEXTURE
    # The largest box comes first, so that a small defect is drawn over the one that it lies in.
    for type_number, box in sorted(boxes, key=_box_area_px, reverse=True):
        inside = type_map[box.slices]
        if mask is not None:
            mask_misses_box = np.count_nonzero(mask[box.slices]) < _MIN_MASKED_SHARE * inside.size
            if loss.boxes == "outlined" and mask_misses_box:
                inside[_core(image, box) & (inside == 0)] = type_number
                weight[box.slices][inside == 0] = _WEIGHT_OUTSIDE_OUTLINE["dark"]
        elif loss.boxes == "filled":
            inside[:] = type_number
            weight[box.slices] = loss.box_weight
        else:
            style = type_settings[type_number - 1].box
            outline = _outline(image, box, style)
            inside[outline] = type_number
            certainty = np.where(outline, 1, _WEIGHT_OUTSIDE_OUTLINE[style])
            weight[box.slices] = loss.box_weight * certainty
    return type_map, weight


def _box_area_px(typed_box: TypedBox) -> int:
    _, box = typed_box
    return box.width * box.height


def _core(image: Pixels, box: Box) -> Mask:
    """Returns the pixels that differ most from the rest of the box, favouring its centre."""
    smooth = cv2.GaussianBlur(image[box.slices].astype(np.float32), (0, 0), 1.5, sigmaY=4)
    difference = np.abs(smooth - np.median(smooth)) * _centre_weight(box)
    core: Mask = difference >= np.quantile(difference, 1 - _CORE_SHARE)
    return core


def _centre_weight(box: Box) -> Floats:
    # The zeros at both ends of each window are cut off.
    along = np.hanning(box.height + 2)[1:-1]
    across = np.hanning(box.width + 2)[1:-1]
    return np.outer(along, across) ** 0.5


def _outline(image: Pixels, box: Box, style: str) -> Mask:
    """Derives a mask from a box, so that the network does not learn to draw rectangles."""
    if style == "dark":
        smooth = cv2.GaussianBlur(image[box.slices], (0, 0), 1.0)
        _, dark = cv2.threshold(smooth, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
        dark = cv2.morphologyEx(dark, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        if dark.mean() >= _MIN_DARK_SHARE:
            return dark.astype(bool)
    y, x = np.ogrid[: box.height, : box.width]
    # Both run from -1 to 1 over the box.
    across = (2 * x + 1) / box.width - 1
    along = (2 * y + 1) / box.height - 1
    squareness = 6 if style == "texture" else 3
    oval: Mask = np.abs(across) ** squareness + np.abs(along) ** squareness <= 0.9
    return oval
