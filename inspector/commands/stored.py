"""`export` and `copy`, which work on stored sessions."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.commands.arguments import Commands, Options, add_command

if TYPE_CHECKING:
    from inspector.sessions.session import Sessions

PLACE = "DATA_DIR_OR_SESSION"


def add_to(commands: Commands) -> None:
    export = add_command(commands, "export", "write sessions as CSV tables", _export)
    copy = add_command(commands, "copy", "copy sessions or one coil, to open on another PC", _copy)
    copy.add_argument("--coil", metavar="ID", help="only the latest coil with this id")
    for command in (export, copy):
        command.add_argument("place", type=Path, metavar=PLACE)
        command.add_argument("--out", type=Path, required=True, metavar="DIR")


@contextmanager
def opened(place: Path) -> Iterator["Sessions"]:
    """Says which sessions cannot be opened, and goes on with the others."""
    from inspector.sessions.session import Sessions

    with closing(Sessions.required(place)) as sessions:
        for fault in sessions.faults:
            print(f"inspector: {fault}", file=sys.stderr)
        yield sessions


def _export(options: Options) -> int:
    from inspector.sessions.export import export

    with opened(options.place) as sessions:
        tables = export(sessions, options.out)
        print(f"Sessions: {len(sessions)}. In {options.out}: {', '.join(t.name for t in tables)}")
        return int(bool(sessions.faults))


def _copy(options: Options) -> int:
    from inspector.sessions.copying import copy_session
    from inspector.sessions.history import find_coil

    with opened(options.place) as sessions:
        record = options.coil and find_coil(sessions, options.coil)
        for session in record.sessions if record else sessions:
            print(
                f"Copied: {copy_session(session, options.out, record.coil.key if record else None)}"
            )
        return int(bool(sessions.faults))
