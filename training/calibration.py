"""Makes a model's marked area agree with true area, by moving each type's outline threshold."""

from pathlib import Path

import numpy as np
import onnx

from inspector.domain.errors import InspectorError
from inspector.vision.card import ModelCard
from inspector.vision.edges import find_strip
from inspector.vision.model import Model
from training.data.sets import read_set
from training.model_file import ANY_DEFECT, save_model
from training.recipe import Recipe

_LEVELS = np.arange(26, 230)  # Outlines stay between 0.1 and 0.9.


def calibrate(model: Model, recipe: Recipe, root: Path, out: Path) -> ModelCard:
    """On training images that have masks, since a box says nothing exact about area.

    A threshold is moved, and no factor applied, so that masks and areas still agree.
    """
    card = model.card
    marked = np.zeros((len(card.types) + 1, 256), np.int64)  # Pixels by type and probability.
    true = np.zeros(len(recipe.types) + 1, np.int64)
    for data in recipe.sets:
        for item in read_set(recipe, data, root, "train"):
            if item.labels.mask is None:
                continue
            maps = model.predict(item.image, model.card.wanted(item.readings))
            on_strip = find_strip(item.image).cells(maps.defect.shape, maps.stride)
            pairs = maps.type[on_strip].astype(np.intp) * 256 + maps.defect[on_strip]
            marked += maps.stride**2 * np.bincount(pairs, minlength=marked.size).reshape(
                marked.shape
            )
            true += np.bincount(item.labels.mask.ravel(), minlength=len(true))
    if not true[1:].any():
        raise InspectorError("calibration needs training images with masks of defects")
    wanted = {ANY_DEFECT: true[1:].sum(), **dict(zip(recipe.types, true[1:], strict=True))}
    at_least = marked[:, ::-1].cumsum(axis=1)[:, ::-1]
    types = []
    for number, kind in enumerate(card.types, 1):
        if area := wanted.get(kind.name):
            level = _LEVELS[np.abs(at_least[number, _LEVELS] - area).argmin()]
            types.append(kind.model_copy(update={"outline": round(int(level) / 255, 3)}))
        else:
            types.append(kind)
    notes = {**card.training, "calibration": "Outlines set so that marked area matches true area."}
    calibrated = card.model_copy(update={"types": tuple(types), "training": notes})
    save_model(onnx.load(model.path), calibrated, out)
    return calibrated
