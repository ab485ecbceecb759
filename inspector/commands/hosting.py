"""`bench`, `model`, `autostart` and `support`, which are about this PC."""

import json
from dataclasses import asdict
from pathlib import Path

from inspector.commands.arguments import Commands, Options, add_command, positive
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.jobs.channel import send
from inspector.jobs.messages import ModelDescribed


def add_to(commands: Commands) -> None:
    bench = add_command(commands, "bench", "measure what this PC can inspect", _bench)
    bench.add_argument(
        "target",
        type=Path,
        nargs="?",
        metavar="STATION_OR_FOLDER",
        help=(
            "a station file for its model, scale and recording, or images; default: simulated strip"
        ),
    )
    bench.add_argument(
        "--seconds", type=positive, default=5.0, help="for each of its two runs; default: 5"
    )
    bench.add_argument("--width", type=int, default=1600, metavar="PX", help="of simulated strip")
    bench.add_argument(
        "--defect-rate", type=float, default=1.0, metavar="TIMES", help="of simulated strip"
    )
    bench.add_argument("--cameras", type=int, metavar="COUNT", help="default: the station's, or 1")
    bench.add_argument("--model", metavar="NAME_OR_FILE")
    bench.add_argument("--device", choices=["auto", "cpu", "cuda"])
    bench.add_argument("--json", action="store_true")

    model = add_command(commands, "model", "print what a model file says of itself", _model)
    model.add_argument("model", metavar="NAME_OR_FILE")

    start = add_command(
        commands, "autostart", "open a station whenever this user logs on", _autostart
    )
    start.add_argument("station", type=Path, metavar="STATION_OR_off")

    support = add_command(
        commands, "support", "gather logs and settings, without secrets", _support
    )
    support.add_argument("station", type=Path, nargs="?", metavar="STATION")
    support.add_argument("--out", type=Path, required=True, metavar="FILE.zip")


def _bench(options: Options) -> int:
    from inspector.diagnostics.bench import bench
    from inspector.diagnostics.workload import Workload

    changes = {"model": options.model, "device": options.device}
    workload = Workload.of(
        options.target, options.width, options.defect_rate, options.cameras, changes
    )
    result = bench(workload, options.seconds)
    print(json.dumps(asdict(result), indent=1) if options.json else result)
    return 1 if result.agrees_with_cpu is False else 0


def _model(options: Options) -> None:
    from inspector.vision.model import Model

    card = Model(options.model, "cpu").card
    print(card.model_dump_json(indent=1, ensure_ascii=True))
    send(ModelDescribed(card.region_types))


def _autostart(options: Options) -> None:
    from inspector.host.autostart import set_autostart

    if str(options.station) == "off":
        set_autostart(None)
        print("No station opens by itself.")
    else:
        name = load_station(options.station).name
        set_autostart(options.station)
        print(f"{name} opens, full screen, whenever this user logs on.")


def _support(options: Options) -> None:
    from inspector.host.support import write_support_bundle

    if options.out.suffix.lower() != ".zip":
        raise InspectorError(f"--out {options.out}: give a file that ends in .zip")
    names = write_support_bundle(options.station, options.out)
    print(f"{options.out}: {', '.join(names)}")
