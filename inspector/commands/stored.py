"""`export`, `copy` and `report`, which work on stored sessions."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.commands.arguments import Commands, Options, add_command
from inspector.domain.errors import InspectorError
from inspector.jobs.channel import warn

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
    report = add_command(commands, "report", "write a coil certificate or a shift report", _report)
    report.add_argument("place", type=Path, metavar=PLACE)
    report.add_argument("--out", type=Path, required=True, metavar="FILE.pdf")
    which = report.add_mutually_exclusive_group()
    which.add_argument("--coil", metavar="ID", help="the latest coil with this id")
    which.add_argument(
        "--at", metavar="TIME", help="the shift at this time, such as '2027-03-01 08:00'"
    )


@contextmanager
def opened(place: Path) -> Iterator["Sessions"]:
    """Says which sessions cannot be opened, and goes on with the others."""
    from inspector.sessions.session import Sessions

    with closing(Sessions.required(place)) as sessions:
        for fault in sessions.faults:
            warn(str(fault))
        yield sessions


def _export(options: Options) -> int:
    from inspector.sessions.export import export

    with opened(options.place) as sessions:
        tables = export(sessions, options.out)
        print(f"Sessions: {len(sessions)}. In {options.out}: {', '.join(t.name for t in tables)}")
        return 1 if sessions.faults else 0


def _copy(options: Options) -> int:
    from inspector.sessions.copying import copy_session
    from inspector.sessions.history import find_coil

    with opened(options.place) as sessions:
        record = find_coil(sessions, options.coil) if options.coil else None
        coil_key = record.coil.key if record else None
        copied = record.sessions if record else tuple(sessions)
        for session in copied:
            print(f"Copied: {copy_session(session, options.out, coil_key)}")
        return 1 if sessions.faults else 0


def _report(options: Options) -> int:
    from inspector.ui.shell.system import require_qt

    if options.out.suffix.lower() != ".pdf":
        raise InspectorError(f"--out {options.out}: give a file that ends in .pdf")
    require_qt()
    from inspector.ui.reports.run import write_report

    with opened(options.place) as sessions:
        zone = sessions[-1].settings.quality.time_zone
        at = _moment(options.at, zone) if options.at else None
        write_report(sessions, options.out, options.coil, at)
        print(f"Report: {options.out}")
        return 1 if sessions.faults else 0


def _moment(text: str, zone: tzinfo | None) -> float:
    """Parses a time. It takes only the order year, month, day, as any other is ambiguous."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InspectorError(f"--at {text}: write a time as 2027-03-01 08:00") from None
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
