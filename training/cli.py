"""The `inspector-train` command."""

import argparse
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from inspector.cli import run_command
from inspector.domain.errors import InspectorError
from training.recipe import load_recipe


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="inspector-train", description="Builds and judges models."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary)
        command.add_argument(
            "recipe", metavar="RECIPE", help="a recipe file, or a bundled one's name"
        )
        return command

    fit = add("fit", "train a network, or carry on training it, and export it")
    fit.add_argument("--data", type=Path, required=True, help="the folder that holds the sets")
    fit.add_argument("--out", type=Path, required=True, help="the run's folder")
    fit.set_defaults(command=_fit)

    export = add("export", "write weights as an ONNX model")
    export.add_argument("--weights", type=Path, required=True)
    export.add_argument("--out", type=Path, required=True, help="the .onnx file")
    export.set_defaults(command=lambda o: _export(o.recipe, o.weights, o.out))
    return run_command(parser, arguments)


def _require_torch() -> None:
    if not all(map(find_spec, ("torch", "lightning", "timm"))):
        raise InspectorError("this needs the training extra: pip install -e '.[training]'")


def _fit(options: argparse.Namespace) -> None:
    _require_torch()
    from training.fit import fit

    weights = fit(load_recipe(options.recipe), options.data, options.out)
    _export(options.recipe, weights, weights.with_suffix(".onnx"))


def _export(recipe_name: str, weights: Path, path: Path) -> None:
    _require_torch()
    from training.export import export, load_network

    recipe = load_recipe(recipe_name)
    export(recipe, load_network(recipe, weights), path)
    print(f"Model: {path}")
