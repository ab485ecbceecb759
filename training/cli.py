"""The `inspector-train` command. Each command imports what it needs: torch is slow to load."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.cli import run_command
from inspector.commands.arguments import assignment
from inspector.domain.errors import InspectorError
from inspector.vision.model import Model
from training.recipe import Recipe
from training.recipe_file import load_recipe

if TYPE_CHECKING:
    from training.fit import Hardware

Options = argparse.Namespace


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="inspector-train", description="Builds, judges and exports models."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(
        name: str, summary: str, action: Callable[[Options], int | None], out: str = ""
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument(
            "recipe",
            nargs="+" if action is _study else None,
            metavar="RECIPE",
            help="a recipe file, or a bundled one's name",
        )
        command.add_argument(
            "--set",
            type=assignment,
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help="change a key of the recipe, such as schedule.steps=500",
        )
        if action is not _export:
            command.add_argument(
                "--data",
                type=Path,
                metavar="DIR",
                help="where the sets' paths start; default: beside the recipe",
            )
        if out:
            command.add_argument("--out", type=Path, required=True, help=out)
        command.set_defaults(command=partial(_with_extra, action))
        return command

    add("check", "report class balance, unreadable files, bad labels and near-copies", _check)
    fit = add(
        "fit", "train or carry on training, then export and evaluate", _fit, "the run's folder"
    )
    study = add(
        "study", "train recipes over several seeds or folds, and compare them", _study, "a folder"
    )
    study.add_argument(
        "--vary",
        type=assignment,
        required=True,
        metavar="KEY=A,B,C",
        help="such as seed=0,1,2 or split.fold=0,1,2,3,4",
    )
    for command in (fit, study):
        command.add_argument("--minutes", type=float, help="a time budget for each run's training")
        command.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
        command.add_argument(
            "--processes", type=_count, default=1, help="on this machine; one for each GPU"
        )
        command.add_argument("--machines", type=_count, default=1)
    for command in (
        add(
            "evaluate", "write an HTML report on the validation images", _evaluate, "the .html file"
        ),
        add(
            "calibrate",
            "set outlines so that marked area matches true area",
            _calibrate,
            "the new .onnx file",
        ),
        add("quantise", "make an INT8 copy of a model", _quantise, "the new .onnx file"),
    ):
        command.add_argument("--model", required=True, metavar="NAME_OR_FILE")
    export = add(
        "export",
        "write weights as a model, with the recipe's thresholds",
        _export,
        "the .onnx file",
    )
    export.add_argument("--weights", required=True, metavar="NAME_OR_FILE")
    return run_command(parser, arguments)


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number from 1")
    return int(text)


def _with_extra(action: Callable[[Options], int | None], options: Options) -> int | None:
    if not all(map(find_spec, ("torch", "lightning", "timm", "pycocotools", "matplotlib"))):
        raise InspectorError('this needs the training extra: pip install -e ".[training]"')
    return action(options)


def _changes(options: Options) -> list[tuple[str, str]]:
    minutes = getattr(options, "minutes", None)
    return [*options.set, *([] if minutes is None else [("schedule.minutes", str(minutes))])]


def _recipe(options: Options) -> Recipe:
    return load_recipe(options.recipe, _changes(options))


def _data(options: Options) -> Path:
    recipe = options.recipe[0] if isinstance(options.recipe, list) else options.recipe
    return Path(options.data or Path(recipe).parent)


def _hardware(options: Options) -> "Hardware":
    from training.fit import Hardware

    return Hardware(options.device, options.processes, options.machines)


def _check(options: Options) -> int:
    from training.data.check import take_census

    recipe = _recipe(options)
    census = take_census(recipe, _data(options))
    print(*census.lines(list(recipe.types)), sep="\n")
    return int(any(problem.fatal for problem in census.problems))


def _fit(options: Options) -> None:
    from training.fit import fit

    trained = fit(_recipe(options), _data(options), options.out, _hardware(options))
    if trained.leads:
        print(f"Model: {trained.model}")
        _report(Model(trained.model), options, options.out / "report.html")


def _evaluate(options: Options) -> None:
    if options.out.suffix.lower() not in {".html", ".htm"}:
        raise InspectorError(f"--out {options.out}: give a file that ends in .html")
    _report(Model(options.model), options, options.out)


def _report(model: Model, options: Options, path: Path) -> None:
    from training.evaluation.report import summary_lines, write_report
    from training.evaluation.run import evaluate

    evaluation = evaluate(model, _recipe(options), _data(options))
    write_report(evaluation, path)
    print(*summary_lines(evaluation), f"Report: {path}", sep="\n")


def _study(options: Options) -> None:
    from training.study import study

    if table := study(
        options.recipe,
        _changes(options),
        options.vary,
        _data(options),
        options.out,
        _hardware(options),
    ):
        print(table)


def _export(options: Options) -> None:
    from training.export import export
    from training.networks.factory import load_network

    recipe = _recipe(options)
    export(recipe, load_network(recipe, options.weights), options.out)
    print(f"Model: {options.out}")


def _calibrate(options: Options) -> None:
    from training.calibration import calibrate

    model = Model(options.model)
    card = calibrate(model, _recipe(options), _data(options), options.out)
    for before, after in zip(model.card.types, card.types, strict=True):
        if before != after:
            print(f"{before.name}: outline {before.outline} becomes {after.outline}")
    print(f"Model: {options.out}")


def _quantise(options: Options) -> None:
    from training.quantisation import quantise

    quantise(Model(options.model, "cpu"), _recipe(options), _data(options), options.out)
    print(f"Model: {options.out}")
