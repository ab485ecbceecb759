"""Defines the `inspector-train` command.

Each subcommand imports what it needs only when it runs, because torch is slow to load.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.cli import run_command
from inspector.commands.arguments import assignment
from inspector.domain.errors import InspectorError
from inspector.jobs.channel import send
from inspector.jobs.messages import ModelWritten
from inspector.vision.model import Model
from training.recipe import Recipe
from training.recipe_file import load_recipe

if TYPE_CHECKING:
    from training.fit import Hardware

Options = argparse.Namespace
Command = Callable[[Options], int | None]  # It may return an exit status.

_MODULES_OF_THE_EXTRA = ("torch", "lightning", "timm", "pycocotools", "matplotlib")


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(_build_parser(), arguments)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="inspector-train", description="Builds, judges and exports models."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, command: Command, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(command=partial(_run_if_extra_installed, command))
        return subparser

    check = add(
        "check", _check, "report class balance, unreadable files, bad labels and near-copies"
    )
    _add_recipe_options(check)
    _add_data_option(check)

    fit = add("fit", _fit, "train or carry on training, then export and evaluate")
    _add_recipe_options(fit)
    _add_data_option(fit)
    _add_out_option(fit, "the run's folder")
    _add_training_options(fit)

    study = add("study", _study, "train recipes over several seeds or folds, and compare them")
    _add_recipe_options(study, several_recipes=True)
    _add_data_option(study)
    _add_out_option(study, "a folder")
    study.add_argument(
        "--vary",
        type=assignment,
        required=True,
        metavar="KEY=A,B,C",
        help="such as seed=0,1,2 or split.fold=0,1,2,3,4",
    )
    _add_training_options(study)

    thresholds = add("thresholds", _thresholds, "choose thresholds by cross-validation")
    _add_recipe_options(thresholds)
    _add_data_option(thresholds)
    _add_out_option(thresholds, "a folder")
    _add_training_options(thresholds)

    evaluate = add("evaluate", _evaluate, "write an HTML report on the validation images")
    _add_model_options(evaluate, out_help="the .html file")

    calibrate = add("calibrate", _calibrate, "set outlines so that marked area matches true area")
    _add_model_options(calibrate, out_help="the new .onnx file")

    quantise = add("quantise", _quantise, "make an INT8 copy of a model")
    _add_model_options(quantise, out_help="the new .onnx file")

    export = add("export", _export, "write weights as a model, with the recipe's thresholds")
    _add_recipe_options(export)
    _add_out_option(export, "the .onnx file")
    export.add_argument("--weights", required=True, metavar="NAME_OR_FILE")
    return parser


def _add_recipe_options(parser: argparse.ArgumentParser, *, several_recipes: bool = False) -> None:
    parser.add_argument(
        "recipe",
        nargs="+" if several_recipes else None,
        metavar="RECIPE",
        help="a recipe file, or a bundled one's name",
    )
    parser.add_argument(
        "--set",
        type=assignment,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a key of the recipe, such as schedule.steps=500",
    )


def _add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="where the sets' paths start; default: beside the recipe",
    )


def _add_out_option(parser: argparse.ArgumentParser, out_help: str) -> None:
    parser.add_argument("--out", type=Path, required=True, help=out_help)


def _add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--minutes", type=float, help="a time budget for each run's training")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument(
        "--processes", type=_positive_int, default=1, help="on this machine; one for each GPU"
    )
    parser.add_argument("--machines", type=_positive_int, default=1)


def _add_model_options(parser: argparse.ArgumentParser, out_help: str) -> None:
    """Adds the options of a command that runs a finished model on a recipe's data."""
    _add_recipe_options(parser)
    _add_data_option(parser)
    _add_out_option(parser, out_help)
    parser.add_argument("--model", required=True, metavar="NAME_OR_FILE")


def _positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("give a whole number from 1")
    return int(text)


def _run_if_extra_installed(command: Command, options: Options) -> int | None:
    if not all(find_spec(module) for module in _MODULES_OF_THE_EXTRA):
        raise InspectorError('this needs the training extra: pip install -e ".[training]"')
    return command(options)


def _recipe_changes(options: Options) -> list[tuple[str, str]]:
    changes = list(options.set)
    minutes = getattr(options, "minutes", None)
    if minutes is not None:
        changes.append(("schedule.minutes", str(minutes)))
    return changes


def _recipe(options: Options) -> Recipe:
    return load_recipe(options.recipe, _recipe_changes(options))


def _data_folder(options: Options) -> Path:
    if options.data:
        return Path(options.data)
    first_recipe = options.recipe[0] if isinstance(options.recipe, list) else options.recipe
    return Path(first_recipe).parent


def _hardware(options: Options) -> "Hardware":
    from training.fit import Hardware

    return Hardware(device=options.device, processes=options.processes, machines=options.machines)


def _check(options: Options) -> int:
    from training.data.check import check_data

    check = check_data(_recipe(options), _data_folder(options))
    print(*check.text_lines(), sep="\n")
    return 1 if any(problem.fatal for problem in check.problems) else 0


def _fit(options: Options) -> None:
    from training.fit import fit

    trained = fit(_recipe(options), _data_folder(options), options.out, _hardware(options))
    if trained.is_main_process:
        print(f"Model: {trained.model_path}")
        _report(Model(trained.model_path), options, options.out / "report.html")
        send(ModelWritten(str(trained.model_path)))


def _evaluate(options: Options) -> None:
    if options.out.suffix.lower() not in {".html", ".htm"}:
        raise InspectorError(f"--out {options.out}: give a file that ends in .html")
    _report(Model(options.model), options, options.out)


def _report(model: Model, options: Options, path: Path) -> None:
    from training.evaluation.report import summary_lines, write_report
    from training.evaluation.run import evaluate

    evaluation = evaluate(model, _recipe(options), _data_folder(options))
    write_report(evaluation, path)
    print(*summary_lines(evaluation), f"Report: {path}", sep="\n")


def _study(options: Options) -> None:
    from training.study import study

    varied_key, values = options.vary
    table = study(
        recipe_names=options.recipe,
        changes=_recipe_changes(options),
        varied_key=varied_key,
        values=[value.strip() for value in values.split(",")],
        data_folder=_data_folder(options),
        out=options.out,
        hardware=_hardware(options),
    )
    if table is not None:
        print(table)


def _thresholds(options: Options) -> None:
    from training.cross_validation import choose_thresholds

    recipe = _recipe(options)
    for line in choose_thresholds(recipe, _data_folder(options), options.out, _hardware(options)):
        print(line)


def _export(options: Options) -> None:
    from training.export import export
    from training.networks.factory import load_network

    recipe = _recipe(options)
    export(recipe, load_network(recipe, options.weights), options.out)
    print(f"Model: {options.out}")


def _calibrate(options: Options) -> None:
    from training.calibration import calibrate

    model = Model(options.model)
    card = calibrate(model, _recipe(options), _data_folder(options), options.out)
    for before, after in zip(model.card.types, card.types, strict=True):
        if before != after:
            print(f"{before.name}: outline {before.outline} becomes {after.outline}")
    print(f"Model: {options.out}")


def _quantise(options: Options) -> None:
    from training.quantisation import quantise

    quantise(Model(options.model, "cpu"), _recipe(options), _data_folder(options), options.out)
    print(f"Model: {options.out}")
