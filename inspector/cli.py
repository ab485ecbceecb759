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
from inspector.jobs import channel
from inspector.launcher.launch_request import REFUSED

_INTERRUPTED = 130  # Shells give this exit status for Ctrl+C.
_LOWEST_PRIORITY = 19


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_streams()
    console = logging.StreamHandler()
    console.setFormatter(FORMAT)
    logging.basicConfig(level=logging.INFO, handlers=[console])
    return run_command(_parser(), arguments)


def run_command(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Runs the chosen `command`, and turns a fault that the user can put right into one message."""
    channel.open_if_wanted()
    options = parser.parse_args(arguments)
    if os.environ.get(BACKGROUND):
        _lower_priority()
    command: Callable[[argparse.Namespace], int | None] = options.command
    try:
        return command(options) or 0
    except InspectorError as error:
        channel.fail(parser.prog, str(error))
    except OSError as error:
        channel.fail(parser.prog, f"{error.filename or 'error'}: {error.strerror or error}")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return REFUSED


def _prepare_streams() -> None:
    """Makes printing safe with no console, and with a console that lacks some characters."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def _lower_priority() -> None:
    """Leaves the cores to inspection, for work that a window has started."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    else:
        psutil.Process().nice(_LOWEST_PRIORITY)
        # Linux may share the cores between sessions first, so the session needs the priority too.
        with contextlib.suppress(OSError):
            os.setsid()
            Path("/proc/self/autogroup").write_text(str(_LOWEST_PRIORITY))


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
