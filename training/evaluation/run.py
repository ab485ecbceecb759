"""Runs a model over a recipe's validation images."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inspector.domain.errors import InspectorError
from inspector.domain.findings import Findings
from inspector.domain.pixels import Pixels
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from training.data.labels import LabelledImage
from training.data.sets import read_set
from training.data.splits import run_name
from training.evaluation.conditions import AS_TAKEN, CONDITIONS, apply_condition
from training.evaluation.metrics import BoxScores
from training.evaluation.repeatability import Repeatability
from training.evaluation.scores import GroupScores
from training.model_file import ANY_DEFECT
from training.recipe import TASKS_WITH_SEVERITY, DataSet, Recipe

BOX_SETS = "Sets with boxes"  # This group pools the sets in `_BOX_FORMATS`, if there are several.
_BOX_FORMATS = {"voc", "yolo"}
_WITHOUT_PARAMETERS = "parameters missing"
_MAX_WORST_CASES = 6


@dataclass(frozen=True)
class ErrorCase:
    """Holds an image, and how many defects the model missed, mistyped or falsely marked in it."""

    error_count: int
    item: LabelledImage
    findings: Findings


@dataclass(frozen=True)
class Evaluation:
    """Holds a model's scores, by group and then by condition. A group is one set, or `BOX_SETS`."""

    model: Model
    recipe: Recipe
    conditions: list[str]
    scores: dict[str, dict[str, GroupScores]]
    worst_cases: dict[str, list[ErrorCase]]
    repeatability: dict[str, Repeatability]  # It is by set, and empty without the conditions.


def evaluate(
    model: Model, recipe: Recipe, data_folder: Path, *, all_conditions: bool = True
) -> Evaluation:
    """Scores the model on the images as they were taken, and by default under each condition."""
    card = model.card
    has_types = card.type_names != (ANY_DEFECT,)
    has_severity = card.training.get("task", "both") in TASKS_WITH_SEVERITY
    type_names = list(recipe.types)
    if has_types:
        type_names += [name for name in card.region_types if name not in type_names]
    marked_types = tuple(type_names) if has_types else card.region_types
    conditions = _conditions_for(model) if all_conditions else [AS_TAKEN]
    scores = {
        group: {
            condition: GroupScores(type_names, has_types=has_types, has_severity=has_severity)
            for condition in conditions
        }
        for group in [BOX_SETS, *(data_set.name for data_set in recipe.sets)]
    }
    worst_cases: dict[str, list[ErrorCase]] = defaultdict(list)
    repeatability: dict[str, Repeatability] = defaultdict(Repeatability)
    for data_set in recipe.sets:
        groups = _groups_of(data_set, recipe)
        for index, item in enumerate(read_set(recipe, data_set, data_folder, "val")):
            run = f"{data_set.name}/{run_name(item.name, recipe.split.run_length)}"
            if all_conditions:
                repeatability[data_set.name].add(model, item.image, card.wanted(item.readings))
            for condition in conditions:
                findings = _inspect(model, item, condition, seed=index)
                marked = findings.type_map(marked_types)
                for group in groups:
                    scores[group][condition].add(item.labels, findings, marked, run)
                if condition == AS_TAKEN:
                    error_count = _count_errors(item, marked, has_types=has_types)
                    case = ErrorCase(error_count, item, findings)
                    worst_cases[data_set.name] = _worst([*worst_cases[data_set.name], case])
    with_images = {
        group: by_condition
        for group, by_condition in scores.items()
        if by_condition[AS_TAKEN].image_count
    }
    if not with_images:
        raise InspectorError("the recipe's sets have no val images")
    return Evaluation(
        model, recipe, conditions, with_images, dict(worst_cases), dict(repeatability)
    )


def _conditions_for(model: Model) -> list[str]:
    if model.card.parameters:
        return [*CONDITIONS, _WITHOUT_PARAMETERS]
    return list(CONDITIONS)


def _groups_of(data_set: DataSet, recipe: Recipe) -> list[str]:
    box_set_count = sum(other.format in _BOX_FORMATS for other in recipe.sets)
    if data_set.format in _BOX_FORMATS and box_set_count > 1:
        return [data_set.name, BOX_SETS]
    return [data_set.name]


def _inspect(model: Model, item: LabelledImage, condition: str, seed: int) -> Findings:
    if condition == _WITHOUT_PARAMETERS:
        return inspect_image(model, item.image, {})
    image = apply_condition(condition, item.image, seed)
    return inspect_image(model, image, model.card.wanted(item.readings))


def _count_errors(item: LabelledImage, marked: Pixels, *, has_types: bool) -> int:
    scores = BoxScores()
    scores.add(marked, item.labels.all_boxes())
    right = scores.typed if has_types else scores.found
    return scores.boxes.total() - right.total() + scores.false_regions.total()


def _worst(cases: Sequence[ErrorCase]) -> list[ErrorCase]:
    with_errors = [case for case in cases if case.error_count]
    return heapq.nlargest(_MAX_WORST_CASES, with_errors, key=lambda case: case.error_count)
