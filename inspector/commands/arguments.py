"""Helps the commands to declare and read their arguments."""

import argparse
import contextlib
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

Options: TypeAlias = argparse.Namespace
if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Commands = object


def add_command(
    commands: Commands, name: str, summary: str, action: Callable[[Options], int | None]
) -> argparse.ArgumentParser:
    command = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    command.set_defaults(command=action)
    return command


def positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        number = float(text)
        if 0 < number < math.inf:
            return number
    raise argparse.ArgumentTypeError("give a number above 0")


def assignment(text: str) -> tuple[str, str]:
    """Reads NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write '{text}' as NAME=VALUE")
    return name.strip(), value
