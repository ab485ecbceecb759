"""Makes a model's marked area agree with true area, by moving each type's outline threshold."""

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from inspector.domain.errors import InspectorError
from inspector.vision.card import ModelCard
from inspector.vision.edges import find_strip
from inspector.vision.model import Model
from training.data.sets import read_set
from training.model_file import ANY_DEFECT, save_model
from training.recipe import Recipe

# The model gives a probability as a level from 0 to 255.
_LEVEL_COUNT = 256
_OUTLINE_LEVELS = np.arange(26, 230)  # Outlines stay between 0.1 and 0.9.


def calibrate(model: Model, recipe: Recipe, data_folder: Path, out: Path) -> ModelCard:
    """Writes a copy of the model with new outline thresholds, and returns its card.

    The thresholds are moved, and no factor is applied, so that masks and areas still agree.
    """
    card = model.card
    marked_px, true_px = _count_pixels(model, recipe, data_folder)
    true_px_by_name = dict(zip(recipe.types, true_px[1:], strict=True))
    defect_px = true_px[1:].sum()
    if not defect_px:
        raise InspectorError("calibration needs training images with masks of defects")
    true_px_by_name.setdefault(ANY_DEFECT, defect_px)
    types = []
    for type_number, defect_type in enumerate(card.types, 1):
        if area_px := true_px_by_name.get(defect_type.name):
            outline = _best_outline(marked_px[type_number], area_px)
            types.append(defect_type.model_copy(update={"outline": outline}))
        else:
            types.append(defect_type)
    notes = {**card.training, "calibration": "Outlines set so that marked area matches true area."}
    calibrated = card.model_copy(update={"types": tuple(types), "training": notes})
    save_model(onnx.load(model.path), calibrated, out)
    return calibrated


def _count_pixels(
    model: Model, recipe: Recipe, data_folder: Path
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Counts the model's pixels by its type and level, and the true pixels by the recipe's type.

    Only training images with masks are used, because a box does not give an exact area.
    """
    marked_px = np.zeros((len(model.card.types) + 1, _LEVEL_COUNT), np.int64)
    true_px = np.zeros(len(recipe.types) + 1, np.int64)
    for data_set in recipe.sets:
        for item in read_set(recipe, data_set, data_folder, "train"):
            if item.labels.mask is None:
                continue
            maps = model.predict(item.image, model.card.wanted(item.readings))
            on_strip = find_strip(item.image).cells(maps.defect.shape, maps.stride)
            indices = maps.type[on_strip].astype(np.intp) * _LEVEL_COUNT + maps.defect[on_strip]
            cells = np.bincount(indices, minlength=marked_px.size).reshape(marked_px.shape)
            marked_px += cells * maps.stride**2
            true_px += np.bincount(item.labels.mask.ravel(), minlength=len(true_px))
    return marked_px, true_px


def _best_outline(pixels_by_level: NDArray[np.int64], true_px: int) -> float:
    """Returns the threshold at which the marked area is nearest to the true one."""
    pixels_at_or_above = pixels_by_level[::-1].cumsum()[::-1]
    errors_px = np.abs(pixels_at_or_above[_OUTLINE_LEVELS] - true_px)
    level = int(_OUTLINE_LEVELS[errors_px.argmin()])
    return round(level / 255, 3)
