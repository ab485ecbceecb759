"""`inspect`, for images, folders and videos."""

import argparse
from pathlib import Path

from inspector.commands.arguments import Commands, Options, add_command, assignment
from inspector.jobs.channel import send, warn
from inspector.jobs.messages import FilesInspected


def add_to(commands: Commands) -> None:
    inspect = add_command(commands, "inspect", "inspect images, folders and videos", _inspect)
    inspect.add_argument("paths", type=Path, nargs="+", metavar="PATH")
    inspect.add_argument("--out", type=Path, required=True, metavar="DIR", help="where results go")
    inspect.add_argument("--model", default="steel", metavar="NAME_OR_FILE", help="default: steel")
    inspect.add_argument(
        "--param",
        type=assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a process parameter that the model takes",
    )
    inspect.add_argument(
        "--device", choices=["auto", "cpu", "cuda"], default="auto", help="default: auto"
    )
    inspect.add_argument(
        "--bits",
        type=int,
        choices=range(8, 17),
        metavar="8..16",
        help="how many bits of a 16-bit file the camera fills; default: a guess",
    )
    inspect.add_argument(
        "--backlit",
        action=argparse.BooleanOptionalAction,
        help="whether a lamp behind the strip makes openings white; default: as an edge shows",
    )
    inspect.add_argument("--no-overlays", action="store_true", help="write no STEM.overlay.jpg")


def _inspect(options: Options) -> int:
    from inspector.batch.run import RESULTS_FILE, inspect_files
    from inspector.vision.card import SIMULATED_MODEL
    from inspector.vision.model import Model

    model = Model(options.model, options.device)
    if model.card.simulated:
        warn(SIMULATED_MODEL)
    readings = dict(options.param)
    for parameter in model.card.parameters:
        if parameter.is_outside(readings.get(parameter.name)):
            warn(f"the model knows {parameter.name} only from {parameter.span}")
    results = inspect_files(
        options.paths,
        options.out,
        model,
        readings,
        overlays=not options.no_overlays,
        bits=options.bits,
        backlit=options.backlit,
    )
    for error in results.errors:
        warn(f"{error['file']}: {error['error']}")
    for image in results.faulty_images:
        warn(f"{image['stem']}: not inspected. {image['fault_detail']}")
    results_file = options.out / RESULTS_FILE
    print(f"{results.summary} Results: {results_file}")
    send(FilesInspected(str(results_file)))
    return 1 if results.errors else 0
