"""Writes an evaluation as one HTML file, with its figures as JSON beside it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined, Template

from training.data.labels import CLEAN
from training.evaluation.conditions import AS_TAKEN
from training.evaluation.illustrations import draw_case, draw_learning_curves
from training.evaluation.intervals import Interval
from training.evaluation.metrics import ConfusionMatrix, Figures
from training.evaluation.run import BOX_SETS, Evaluation
from training.evaluation.scores import BOX_FIGURES, MAX_CLEAN_MARKED_PERCENT, GroupScores

_SHOWN_AS_PERCENT = {
    "found",
    "typed",
    "false regions",
    "clean frames marked",
    "defects that come and go",
    "grades that change",
}
_Shares = dict[str, dict[str, float]]  # The keys are the true class and then the marked class.


def figures_by_group(evaluation: Evaluation, condition: str = AS_TAKEN) -> dict[str, Figures]:
    """Returns each group's figures under one condition.

    The pooled group has no pixel scores, because each set's masks are drawn differently.
    """
    by_group = {}
    for group, scores in evaluation.scores.items():
        figures = scores[condition].figures()
        if group == BOX_SETS:
            figures = {name: value for name, value in figures.items() if name in BOX_FIGURES}
        by_group[group] = figures
    return by_group


def format_figure(value: float | None, name: str) -> str:
    if value is None:
        return "–"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.1%}" if name in _SHOWN_AS_PERCENT else f"{value:.3f}"


def summary_lines(evaluation: Evaluation) -> Iterable[str]:
    for group, figures in figures_by_group(evaluation).items():
        title = f"{group} (simulated)" if evaluation.recipe.simulated else group
        intervals = _intervals(evaluation, group)
        texts = []
        for name, value in (figures | _repeatability(evaluation, group)).items():
            text = f"{name} {format_figure(value, name)}"
            if name in intervals:
                low, high = (format_figure(end, name) for end in intervals[name])
                text += f" ({low} to {high})"
            texts.append(text)
        yield f"{title}: {', '.join(texts)}"


def _intervals(evaluation: Evaluation, group: str) -> dict[str, Interval]:
    intervals = evaluation.scores[group][AS_TAKEN].intervals()
    shown = figures_by_group(evaluation)[group]
    return {name: interval for name, interval in intervals.items() if name in shown}


def _repeatability(evaluation: Evaluation, group: str) -> Figures:
    repeatability = evaluation.repeatability.get(group)
    return repeatability.figures() if repeatability else {}


def write_report(evaluation: Evaluation, path: Path) -> None:
    """Writes both files. The report has learning curves if the model lies in its run's folder."""
    model = evaluation.model
    figures = {
        condition: figures_by_group(evaluation, condition) for condition in evaluation.conditions
    }
    sections = [_section(evaluation, group, figures) for group in evaluation.scores]
    page = _template().render(
        card=model.card,
        file=model.path,
        provider=model.provider,
        simulated=evaluation.recipe.simulated,
        summary=_one_row_per_figure(figures[AS_TAKEN]),
        sets=sections,
        curves=draw_learning_curves(model.path.parent),
        marked_percent=MAX_CLEAN_MARKED_PERCENT,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, "utf-8")
    document = {
        "model": model.card.name,
        "simulated": evaluation.recipe.simulated,
        "figures": figures,
        "intervals": {section["name"]: section["intervals"] for section in sections},
        "repeatability": {section["name"]: section["repeatability"] for section in sections},
        "types": {section["name"]: section["types"] for section in sections if section["types"]},
    }
    path.with_suffix(".json").write_text(json.dumps(document, indent=1), "utf-8")


def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["format_figure"] = format_figure
    return environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))


def _section(
    evaluation: Evaluation, group: str, figures: Mapping[str, Mapping[str, Figures]]
) -> dict[str, Any]:
    """Returns what the template shows of one group. `figures` is by condition and then by group."""
    scores = evaluation.scores[group][AS_TAKEN]
    is_pooled = group == BOX_SETS
    by_condition = {condition: by_group[group] for condition, by_group in figures.items()}
    model_types = evaluation.model.card.type_names
    worst_cases = evaluation.worst_cases.get(group, [])
    return {
        "name": group,
        "images": scores.image_count,
        "clean": len(scores.clean_marked_percents),
        "intervals": _intervals(evaluation, group),
        "repeatability": _repeatability(evaluation, group),
        "conditions": _one_row_per_figure(by_condition),
        "types": {} if is_pooled else scores.by_type(),
        "matrices": {} if is_pooled else _matrices(scores),
        "worst": [(case, draw_case(case, model_types)) for case in worst_cases],
    }


def _one_row_per_figure(columns: Mapping[str, Figures]) -> dict[str, Figures]:
    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    return {
        name: {column: figures.get(name) for column, figures in columns.items()} for name in names
    }


def _matrices(scores: GroupScores) -> dict[str, _Shares]:
    """Returns the confusion matrices that have any pixels, by title."""
    if not scores.has_masks:
        return {}
    matrices = {}
    if scores.has_types:
        matrices["Type"] = _shares(scores.type_pixels, [CLEAN, *scores.type_names])
    if scores.has_severity:
        matrices["Severity"] = _shares(scores.severity_pixels, [CLEAN, "1", "2", "3"])
    matrices["Defect or not"] = _shares(scores.type_pixels.binary(), [CLEAN, "defect"])
    return {title: matrix for title, matrix in matrices.items() if matrix}


def _shares(confusion: ConfusionMatrix, class_names: list[str]) -> _Shares:
    """Returns the share of each true class's pixels that was marked as each class."""
    counts = confusion.counts
    true_px = counts.sum(axis=1)
    marked_px = counts.sum(axis=0)
    columns = np.flatnonzero(true_px + marked_px)
    return {
        class_names[row]: {
            class_names[column]: counts[row, column] / true_px[row] for column in columns
        }
        for row in np.flatnonzero(true_px)
    }
