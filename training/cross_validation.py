"""Trains a recipe on each fold of its training images, and chooses thresholds on the rest.

A set's own `val` is never read, so that it stays fit for reporting.
"""

from pathlib import Path

import yaml

from inspector.domain.errors import InspectorError
from inspector.vision.metadata import save_with_card
from inspector.vision.model import Model
from training.data.sets import read_set
from training.evaluation.report import summary_lines, write_report
from training.evaluation.run import evaluate
from training.fit import Hardware, fit
from training.recipe import TASKS_WITH_TYPES, Recipe
from training.thresholds import Choice, ThresholdChooser, with_choices


def choose_thresholds(
    recipe: Recipe, data_folder: Path, out: Path, hardware: Hardware
) -> list[str]:
    """Writes `thresholds.yaml`, and returns the lines to print. Finished folds are not repeated."""
    if recipe.network.task not in TASKS_WITH_TYPES:
        raise InspectorError("thresholds are chosen by type; set network.task to both or type")
    fold_recipes = [_with_fold(recipe, fold) for fold in range(recipe.split.folds)]
    results = [
        fit(fold_recipe, data_folder, out / f"fold-{fold}", hardware)
        for fold, fold_recipe in enumerate(fold_recipes)
    ]
    if not results[0].is_main_process:
        return []
    folds = list(zip(fold_recipes, (result.model_path for result in results), strict=True))

    chooser = ThresholdChooser()
    for fold_recipe, model_path in folds:
        model = Model(model_path)
        for data_set in recipe.sets:
            chooser.add(model, data_set.name, read_set(fold_recipe, data_set, data_folder, "val"))
    choices = chooser.choices()

    lines = []
    for fold_recipe, model_path in folds:
        save_with_card(model_path, with_choices(Model(model_path).card, choices), model_path)
        evaluation = evaluate(Model(model_path), fold_recipe, data_folder, all_conditions=False)
        write_report(evaluation, model_path.with_name("report.html"))
        lines += [f"Fold {fold_recipe.split.fold}, {line}" for line in summary_lines(evaluation)]
    path = out / "thresholds.yaml"
    path.write_text(_types_as_yaml(recipe, choices), "utf-8")
    return [*lines, f"Copy the types in {path} into the recipe."]


def _with_fold(recipe: Recipe, fold: int) -> Recipe:
    return recipe.model_copy(update={"split": recipe.split.model_copy(update={"fold": fold})})


def _types_as_yaml(recipe: Recipe, choices: dict[str, Choice]) -> str:
    types = {}
    for name, settings in recipe.types.items():
        chosen = choices[name]._asdict() if name in choices else {}
        types[name] = settings.model_dump(exclude_defaults=True) | chosen
    return yaml.safe_dump({"types": types}, default_flow_style=None, sort_keys=False, width=200)
