"""Trains recipes several times over, for seeds or folds, and gives means and spreads."""

import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from inspector.vision.model import Model
from training.evaluation.report import figures_by_group, format_figure, write_report
from training.evaluation.run import evaluate
from training.fit import Hardware, fit
from training.recipe_file import load_recipe

# This holds each run's value, by group and figure, and then by recipe.
_Results = dict[tuple[str, str], dict[str, list[float]]]


def study(
    recipe_names: Sequence[str],
    changes: Sequence[tuple[str, str]],
    varied_key: str,
    values: Sequence[str],
    data_folder: Path,
    out: Path,
    hardware: Hardware,
) -> str | None:
    """Trains each recipe with each value of the key. Finished runs are not repeated.

    The main process writes a Markdown table and returns it. Any other process returns None.
    """
    # All recipes are loaded first, so that a bad one is refused before any training.
    runs = [
        (value, load_recipe(name, [*changes, (varied_key, value)]))
        for value in values
        for name in recipe_names
    ]
    results: _Results = defaultdict(lambda: defaultdict(list))
    for value, recipe in runs:
        run_folder = out / re.sub(r"[^\w.-]", "_", f"{recipe.name}-{varied_key}-{value}")
        trained = fit(recipe, data_folder, run_folder, hardware)
        if not trained.is_main_process:
            continue
        evaluation = evaluate(Model(trained.model_path), recipe, data_folder, all_conditions=False)
        write_report(evaluation, run_folder / "report.html")
        for group, figures in figures_by_group(evaluation).items():
            for figure_name, figure in figures.items():
                if figure is not None:
                    results[group, figure_name][recipe.name].append(figure)
    if not results:
        return None
    title = f"Mean ± standard deviation over {varied_key} = {', '.join(values)}."
    if any(recipe.simulated for _, recipe in runs):
        title += " Simulated."
    columns = list(dict.fromkeys(recipe.name for _, recipe in runs))
    text = f"{title}\n\n{_markdown_table(results, columns)}"
    (out / "study.md").write_text(text + "\n", "utf-8")
    return text


def _markdown_table(results: _Results, recipe_names: list[str]) -> str:
    header = ["set", "figure", *recipe_names]
    lines = [_table_row(header), "|---" * len(header) + "|"]
    for (group, figure_name), by_recipe in results.items():
        cells = [_mean_and_deviation(by_recipe[name], figure_name) for name in recipe_names]
        lines.append(_table_row([group, figure_name, *cells]))
    return "\n".join(lines)


def _table_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _mean_and_deviation(values: list[float], figure_name: str) -> str:
    if len(values) < 2:
        return format_figure(values[0] if values else None, figure_name)
    mean = format_figure(statistics.mean(values), figure_name)
    deviation = format_figure(statistics.stdev(values), figure_name)
    return f"{mean} ± {deviation}"
