"""The `inspector` command.

Each command imports what it needs when it runs, so that the engine never loads Qt, and the
window and the launcher never load ONNX Runtime.
"""

import argparse
import contextlib
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil

from inspector import BACKGROUND, __version__
from inspector.commands import files, hosting, running, stored, teaching, wiring
from inspector.domain.errors import InspectorError
from inspector.host.logs import FORMAT
from inspector.launcher.launch_request import REFUSED


def main(arguments: Sequence[str] | None = None) -> int:
    # A program with no console has no streams, and a console may lack some characters.
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    (console := logging.StreamHandler()).setFormatter(FORMAT)
    logging.basicConfig(level=logging.INFO, handlers=[console])
    return run_command(_parser(), arguments)


def run_command(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Runs the chosen `command`, and turns a fault that the user can put right into one message."""
    options = parser.parse_args(arguments)
    if os.environ.get(BACKGROUND):
        _give_way()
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


def _give_way() -> None:
    """For work that a window has started: it reads the output, and inspection needs the cores."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    else:
        psutil.Process().nice(19)
        with contextlib.suppress(
            OSError
        ):  # Linux may share the cores by session before that counts.
            os.setsid()
            Path("/proc/self/autogroup").write_text("19")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", line_buffering=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="inspector",
        description="Inspects steel strip. With no command, shows the simulated line.",
    )
    parser.add_argument("--version", action="version", version=f"inspector {__version__}")
    parser.set_defaults(
        command=running.run, station=None, headless=False, duration=None, full_screen=False
    )
    commands = parser.add_subparsers(metavar="COMMAND")
    for group in (running, wiring, files, stored, teaching, hosting):
        group.add_to(commands)
    return parser
