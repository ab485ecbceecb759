"""The `inspector` command.

Each command imports what it needs when it runs, so that the engine never loads Qt, and the
window and the launcher never load ONNX Runtime.
"""

import argparse
import contextlib
import logging
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from inspector import __version__
from inspector.config.targets import load_station, trial_station
from inspector.domain.errors import InspectorError
from inspector.engine.job import REFUSED, Job


def main(arguments: Sequence[str] | None = None) -> int:
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S"
    )
    return run_command(_parser(), arguments)


def run_command(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Runs the chosen `command`, and turns a fault that the user can put right into one message."""
    options = parser.parse_args(arguments)
    command: Callable[[argparse.Namespace], int | None] = options.command
    try:
        return command(options) or 0
    except InspectorError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
    except OSError as error:
        print(
            f"{parser.prog}: {error.filename or 'error'}: {error.strerror or error}",
            file=sys.stderr,
        )
    except KeyboardInterrupt:
        return 130
    return REFUSED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="inspector",
        description="Inspects steel strip. With no command, shows the simulated line.",
    )
    parser.add_argument("--version", action="version", version=f"inspector {__version__}")
    parser.set_defaults(command=_run, station=None, headless=False, duration=None)
    commands = parser.add_subparsers(metavar="COMMAND")

    run = commands.add_parser("run", help="run a station, or show one that is running")
    run.add_argument(
        "station",
        type=Path,
        nargs="?",
        metavar="STATION",
        help="a station file, or a folder of images or a video to run with default settings",
    )
    run.add_argument("--headless", action="store_true", help="inspect without a window")
    run.add_argument("--duration", type=_seconds, metavar="SECONDS", help="stop after this long")

    inspect = commands.add_parser("inspect", help="inspect images, folders and videos")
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
    inspect.add_argument("--no-overlays", action="store_true", help="write no STEM.overlay.jpg")
    inspect.set_defaults(command=_inspect)

    # The station's own processes, which take a `Job` on standard input. They are not listed.
    commands.add_parser("launcher").set_defaults(
        command=lambda _: _launch(Job.receive(sys.stdin.buffer))
    )
    commands.add_parser("engine").set_defaults(command=_engine)
    return parser


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise argparse.ArgumentTypeError("give a number of seconds above 0")


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write '{text}' as NAME=VALUE")
    return name.strip(), value


def _job(target: Path | None, duration_s: float | None = None) -> Job:
    from inspector.cameras.images import IMAGE_SUFFIXES
    from inspector.cameras.video import VIDEO_SUFFIXES

    if target and target.suffix.lower() in IMAGE_SUFFIXES:
        raise InspectorError(f"{target} is one image: run its folder, or use 'inspector inspect'")
    trial = target is None or target.is_dir() or target.suffix.lower() in VIDEO_SUFFIXES
    station = load_station(target) if target and not trial else trial_station(target)
    return Job(station=station, file=None if trial else target, duration_s=duration_s)


def _run(options: argparse.Namespace) -> int:
    job = _job(options.station, options.duration)
    if options.headless:
        return _launch(job)

    from inspector.engine.remote import RemoteStation
    from inspector.ui.system import require_desktop

    require_desktop()
    from inspector.ui.app import run_window

    return run_window(RemoteStation(job), lambda media: RemoteStation(_job(media)), job.duration_s)


def _launch(job: Job) -> int:
    from inspector.engine.launcher import Launcher

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with job.blaming_the_file():
        return Launcher(job, stop).run()


def _engine(_: argparse.Namespace) -> None:
    """Stops in order at a byte from the launcher. If the launcher dies, that is a crash."""
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A service manager signals the launcher too. A signal for the engine alone is a crash.
    signal.signal(signal.SIGTERM, lambda *_: stop.wait(1) or os._exit(1))
    job = Job.receive(sys.stdin.buffer)

    from inspector.engine.service import logging_aside, run_engine

    def watch_launcher() -> None:
        if not os.read(sys.stdin.fileno(), 1):
            os._exit(1)
        stop.set()

    # Only now: on Windows, a blocked read of standard input can hang the loading of a library.
    threading.Thread(target=watch_launcher, daemon=True).start()
    with job.blaming_the_file(), logging_aside():
        run_engine(job, stop)


def _inspect(options: argparse.Namespace) -> int:
    from inspector.batch.run import inspect_files
    from inspector.vision.card import SIMULATED_MODEL
    from inspector.vision.model import Model

    model = Model(options.model, options.device)
    if model.card.simulated:
        print(f"inspector: {SIMULATED_MODEL}", file=sys.stderr)
    readings = dict(options.param)
    for parameter in model.card.parameters:
        if parameter.is_outside(readings.get(parameter.name)):
            print(
                f"inspector: the model knows {parameter.name} only from {parameter.span}",
                file=sys.stderr,
            )
    results = inspect_files(
        options.paths, options.out, model, readings, overlays=not options.no_overlays
    )
    for error in results.errors:
        print(f"inspector: {error['file']}: {error['error']}", file=sys.stderr)
    defects = sum(len(image["defects"]) for image in results.images)
    blank = sum(not image["strip_px"] for image in results.images)
    print(
        f"Images: {len(results.images)}. Defects: {defects}. Unreadable: {len(results.errors)}. "
        + (f"No strip in view: {blank}. " if blank else "")
        + f"Results: {options.out / 'results.json'}"
    )
    return 1 if results.errors else 0
