"""Writes an evaluation as one HTML file, with its figures as JSON beside it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from training.data.labels import CLEAN
from training.evaluation.conditions import AS_TAKEN
from training.evaluation.metrics import Confusion, Figures
from training.evaluation.pictures import case_picture, learning_curves
from training.evaluation.run import BOX_SETS, Evaluation
from training.evaluation.scores import MARKED_PERCENT, ON_BOXES

_SHARES = {"found", "typed", "false regions", "clean frames marked"}


def figures_of(evaluation: Evaluation, condition: str = AS_TAKEN) -> dict[str, Figures]:
    """By set. Pixel scores are not pooled across sets, whose masks are drawn differently."""
    return {
        group: {
            name: value
            for name, value in scores[condition].figures().items()
            if group != BOX_SETS or name in ON_BOXES
        }
        for group, scores in evaluation.scores.items()
    }


def spelt(value: float | None, name: str) -> str:
    if value is None:
        return "–"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.1%}" if name in _SHARES else f"{value:.3f}"


def write_report(evaluation: Evaluation, path: Path) -> None:
    """It has learning curves if the model lies in its run's folder."""
    conditions = list(next(iter(evaluation.scores.values())))
    figures = {condition: figures_of(evaluation, condition) for condition in conditions}
    card = evaluation.model.card
    sets: list[dict[str, Any]] = []
    for group, by_condition in evaluation.scores.items():
        scores = by_condition[AS_TAKEN]
        matrices = {}
        if group != BOX_SETS and scores.has_masks:
            matrices["Type"] = (
                _matrix(scores.type_pixels, [CLEAN, *scores.types]) if scores.typed else None
            )
            matrices["Severity"] = (
                _matrix(scores.severity_pixels, [CLEAN, "1", "2", "3"]) if scores.graded else None
            )
            matrices["Defect or not"] = _matrix(_binary(scores.type_pixels), [CLEAN, "defect"])
        sets.append(
            {
                "name": group,
                "images": scores.images,
                "clean": len(scores.clean_percents),
                "conditions": _turned({name: figures[name][group] for name in conditions}),
                "types": scores.by_type() if group != BOX_SETS else {},
                "matrices": {title: matrix for title, matrix in matrices.items() if matrix},
                "worst": [
                    (case, case_picture(case, card.type_names))
                    for case in evaluation.worst.get(group, [])
                ],
            }
        )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["spelt"] = spelt
    page = environment.from_string(
        Path(__file__).with_name("report.html").read_text("utf-8")
    ).render(
        card=card,
        file=evaluation.model.path,
        provider=evaluation.model.provider,
        simulated=evaluation.recipe.simulated,
        summary=_turned(figures[AS_TAKEN]),
        sets=sets,
        curves=learning_curves(evaluation.model.path.parent),
        marked_percent=MARKED_PERCENT,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, "utf-8")
    by_type = {entry["name"]: entry["types"] for entry in sets if entry["types"]}
    document = {
        "model": card.name,
        "simulated": evaluation.recipe.simulated,
        "figures": figures,
        "types": by_type,
    }
    path.with_suffix(".json").write_text(json.dumps(document, indent=1), "utf-8")


def summary_lines(evaluation: Evaluation) -> Iterable[str]:
    for group, figures in figures_of(evaluation).items():
        marked = f"{group} (simulated)" if evaluation.recipe.simulated else group
        yield f"{marked}: " + ", ".join(
            f"{name} {spelt(value, name)}" for name, value in figures.items()
        )


def _turned(columns: Mapping[str, Figures]) -> dict[str, Figures]:
    """A row for each figure."""
    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    return {
        name: {column: figures.get(name) for column, figures in columns.items()} for name in names
    }


def _binary(confusion: Confusion) -> Confusion:
    binary = Confusion(1)
    binary.counts = np.add.reduceat(np.add.reduceat(confusion.counts, [0, 1], 0), [0, 1], 1)
    return binary


def _matrix(confusion: Confusion, names: list[str]) -> dict[str, dict[str, float]]:
    """Each true class's pixels, as shares by what they were marked as."""
    counts = confusion.counts
    used = np.flatnonzero(counts.sum(0) + counts.sum(1))
    return {
        names[row]: {names[column]: counts[row, column] / counts[row].sum() for column in used}
        for row in np.flatnonzero(counts.sum(1))
    }
