"""`run`, `replay`, and the station's own processes."""

import os
import signal
import sys
import threading
from contextlib import AbstractContextManager
from pathlib import Path

from inspector.commands.arguments import Commands, Options, add_command, positive
from inspector.host.logs import logging_to_file
from inspector.launcher.engine_handle import EngineHandle
from inspector.launcher.launch_request import LaunchRequest
from inspector.launcher.watchdog import Watchdog


def add_to(commands: Commands) -> None:
    command = add_command(commands, "run", "run a station, or show one that is running", run)
    command.add_argument(
        "station",
        type=Path,
        nargs="?",
        metavar="STATION",
        help="a station file, or a folder of images or a video to run with default settings",
    )
    command.add_argument("--headless", action="store_true", help="inspect without a window")
    replay = add_command(commands, "replay", "play a session, or browse a data folder", _replay)
    replay.add_argument("place", type=Path, metavar="SESSION")
    for each in (command, replay):
        each.add_argument("--full-screen", action="store_true", help="F11 switches it too")
        each.add_argument(
            "--duration", type=positive, metavar="SECONDS", help="stop after this long"
        )
    # These are the station's own processes, so the help does not list them.
    commands.add_parser("launcher").set_defaults(
        command=lambda _: _launch(LaunchRequest.receive(sys.stdin.buffer))
    )
    commands.add_parser("engine").set_defaults(command=_engine)


def run(options: Options) -> int:
    request = LaunchRequest.for_target(options.station, options.duration)
    if options.headless:
        return _launch(request)
    return _show_window(EngineHandle(request), request.station.data_dir, options)


def stop_on_signals() -> threading.Event:
    """Returns an event that is set by Ctrl+C, or by a request to terminate."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def _replay(options: Options) -> int:
    from inspector.sessions.session import Sessions

    Sessions.required(options.place).close()
    return _show_window(options.place.resolve(), options.place, options)


def _show_window(subject: EngineHandle | Path, place: Path, options: Options) -> int:
    from inspector.ui.shell.system import require_desktop

    require_desktop()
    from inspector.ui.shell.app import run_window

    with logging_to_file("window", place):
        return run_window(subject, options.duration, full_screen=options.full_screen)


def _logging(role: str, request: LaunchRequest) -> AbstractContextManager[None]:
    return logging_to_file(role, request.station.data_dir, to_console=not request.for_window)


def _launch(request: LaunchRequest) -> int:
    with request.naming_the_file(), _logging("launcher", request):
        return Watchdog(request, stop_on_signals()).run()


def _engine(_: Options) -> None:
    """Runs the engine until the launcher sends a byte. If the launcher dies, it exits at once."""
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def handle_termination(*_: object) -> None:
        # A service manager signals the launcher too. A signal for the engine alone is a crash.
        if not stop.wait(timeout=1):
            os._exit(1)

    signal.signal(signal.SIGTERM, handle_termination)
    request = LaunchRequest.receive(sys.stdin.buffer)

    from inspector.engine.service import run_engine

    def watch_launcher() -> None:
        if not os.read(sys.stdin.fileno(), 1):
            os._exit(1)
        stop.set()

    # This follows the import, since on Windows a blocked read can hang the loading of a library.
    threading.Thread(target=watch_launcher, daemon=True).start()
    with request.naming_the_file(), _logging("engine", request):
        run_engine(request, stop)
