"""Trains recipes several times over, for seeds or folds, and gives means and spreads."""

import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from inspector.vision.model import Model
from training.evaluation.report import figures_of, spelt, write_report
from training.evaluation.run import evaluate
from training.fit import Hardware, fit
from training.recipe_file import load_recipe


def study(
    recipes: Sequence[str],
    changes: Sequence[tuple[str, str]],
    vary: tuple[str, str],
    data: Path,
    out: Path,
    hardware: Hardware,
) -> str | None:
    """A Markdown table, or None in a process that does not lead. Finished runs are not repeated."""
    key, values = vary[0], [value.strip() for value in vary[1].split(",")]
    runs = [
        (value, load_recipe(name, [*changes, (key, value)])) for value in values for name in recipes
    ]
    results: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for value, recipe in runs:
        run = out / re.sub(r"[^\w.-]", "_", f"{recipe.name}-{key}-{value}")
        trained = fit(recipe, data, run, hardware)
        if trained.leads:
            evaluation = evaluate(Model(trained.model), recipe, data, conditions=False)
            write_report(evaluation, run / "report.html")
            for group, figures in figures_of(evaluation).items():
                for name, figure in figures.items():
                    results[group, name][recipe.name] += [] if figure is None else [figure]
    if not results:
        return None
    names = list(dict.fromkeys(recipe.name for _, recipe in runs))
    simulated = " Simulated." if any(recipe.simulated for _, recipe in runs) else ""
    lines = [
        f"Mean ± standard deviation over {key} = {', '.join(values)}.{simulated}\n",
        f"| set | figure | {' | '.join(names)} |",
        "|---" * (2 + len(names)) + "|",
    ]
    for (group, name), by_recipe in results.items():
        lines.append(
            f"| {group} | {name} | {' | '.join(_spread(by_recipe[n], name) for n in names)} |"
        )
    table = "\n".join(lines)
    (out / "study.md").write_text(table + "\n", "utf-8")
    return table


def _spread(values: list[float], name: str) -> str:
    if len(values) < 2:
        return spelt(values[0] if values else None, name)
    return f"{spelt(statistics.mean(values), name)} ± {spelt(statistics.stdev(values), name)}"
