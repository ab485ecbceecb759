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
from training.data.labels import Labelled
from training.data.sets import read_set
from training.evaluation.conditions import AS_TAKEN, CONDITIONS, under
from training.evaluation.metrics import BoxScores
from training.evaluation.scores import Scores
from training.model_file import ANY_DEFECT
from training.recipe import Recipe

BOX_SETS = "Sets with boxes"
WITHOUT_PARAMETERS = "parameters missing"
_WORST_CASES = 6


@dataclass(frozen=True)
class Case:
    faults: int
    item: Labelled
    findings: Findings


@dataclass(frozen=True)
class Evaluation:
    """`scores` is by set and then by condition."""

    model: Model
    recipe: Recipe
    scores: dict[str, dict[str, Scores]]
    worst: dict[str, list[Case]]


def evaluate(model: Model, recipe: Recipe, root: Path, *, conditions: bool = True) -> Evaluation:
    card, types = model.card, list(recipe.types)
    typed = card.type_names != (ANY_DEFECT,)
    types += [name for name in card.type_names if typed and name not in types]
    graded = card.training.get("task", "both") in {"both", "severity"}
    names = (
        [*CONDITIONS, *[WITHOUT_PARAMETERS] * bool(card.parameters)] if conditions else [AS_TAKEN]
    )
    pooled = [data.name for data in recipe.sets if data.format in {"voc", "yolo"}]
    scores = {
        group: {name: Scores(types, typed=typed, graded=graded) for name in names}
        for group in [BOX_SETS, *(data.name for data in recipe.sets)]
    }
    worst: dict[str, list[Case]] = defaultdict(list)
    for data in recipe.sets:
        groups = [data.name, BOX_SETS] if data.name in pooled and len(pooled) > 1 else [data.name]
        for index, item in enumerate(read_set(recipe, data, root, "val")):
            for name in names:
                image = under(name, item.image, index) if name in CONDITIONS else item.image
                readings = {} if name == WITHOUT_PARAMETERS else card.wanted(item.readings)
                findings = inspect_image(model, image, readings)
                marked = findings.type_map(tuple(types) if typed else card.type_names)
                for group in groups:
                    scores[group][name].add(item.labels, findings, marked)
                if name == AS_TAKEN:
                    case = Case(_faults(item, marked, typed=typed), item, findings)
                    worst[data.name] = _worst([*worst[data.name], case])
    if not (used := {group: each for group, each in scores.items() if each[AS_TAKEN].images}):
        raise InspectorError("the recipe's sets have no val images")
    return Evaluation(model, recipe, used, dict(worst))


def _faults(item: Labelled, marked: Pixels, *, typed: bool) -> int:
    scores = BoxScores()
    scores.add(marked, item.labels.all_boxes())
    right = scores.typed if typed else scores.found
    return scores.boxes.total() - right.total() + scores.false_regions.total()


def _worst(cases: Sequence[Case]) -> list[Case]:
    return heapq.nlargest(
        _WORST_CASES, (case for case in cases if case.faults), lambda case: case.faults
    )
