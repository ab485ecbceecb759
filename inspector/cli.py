"""The `inspector` command.

Each command imports what it needs when it runs, so that the engine never loads Qt, and the
window and the launcher never load ONNX Runtime.
"""

import argparse
import ctypes
import logging
import os
import sys
from collections.abc import Callable, Sequence

from inspector import BACKGROUND, __version__
from inspector.commands import files, running, stored, teaching, wiring
from inspector.domain.errors import InspectorError
from inspector.engine.job import REFUSED


def main(arguments: Sequence[str] | None = None) -> int:
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S"
    )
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
    """Work that a window has started must not take the cores from inspection."""
    if sys.platform == "win32":
        kernel, idle_priority = ctypes.windll.kernel32, 0x40
        kernel.SetPriorityClass(ctypes.c_void_p(kernel.GetCurrentProcess()), idle_priority)
    else:
        os.nice(19)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="inspector",
        description="Inspects steel strip. With no command, shows the simulated line.",
    )
    parser.add_argument("--version", action="version", version=f"inspector {__version__}")
    parser.set_defaults(command=running.run, station=None, headless=False, duration=None)
    commands = parser.add_subparsers(metavar="COMMAND")
    for group in (running, wiring, files, stored, teaching):
        group.add_to(commands)
    return parser
