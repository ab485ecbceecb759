"""`run`, `replay`, and the station's own processes."""

import os
import signal
import sys
import threading
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.commands.arguments import Commands, Options, add_command, positive
from inspector.config.targets import load_station, trial_station
from inspector.domain.errors import InspectorError
from inspector.host.logs import logging_to_file
from inspector.launcher.launch_request import LaunchRequest

if TYPE_CHECKING:
    from inspector.launcher.engine_handle import EngineHandle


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
    # The station's own processes, which take a `Job` on standard input. They are not listed.
    commands.add_parser("launcher").set_defaults(
        command=lambda _: _launch(LaunchRequest.receive(sys.stdin.buffer))
    )
    commands.add_parser("engine").set_defaults(command=_engine)


def run(options: Options) -> int:
    job = _job(options.station, options.duration)
    if options.headless:
        return _launch(job)
    from inspector.launcher.engine_handle import EngineHandle

    return _window(EngineHandle(job), job.station.data_dir, options)


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def _replay(options: Options) -> int:
    from inspector.sessions.session import Sessions

    Sessions.required(options.place).close()
    return _window(options.place.resolve(), options.place, options)


def _window(subject: "EngineHandle | Path", place: Path, options: Options) -> int:
    from inspector.launcher.engine_handle import EngineHandle
    from inspector.ui.shell.system import require_desktop

    require_desktop()
    from inspector.ui.shell.app import run_window

    with logging_to_file("window", place):
        return run_window(
            subject,
            lambda target: EngineHandle(_job(target)),
            options.duration,
            full_screen=options.full_screen,
        )


def _job(target: Path | None, duration_s: float | None = None) -> LaunchRequest:
    if target is None or target.is_dir():
        return LaunchRequest(station=trial_station(target), duration_s=duration_s)
    if target.suffix.lower() not in (".yaml", ".yml"):
        from inspector.cameras.video import VIDEO_SUFFIXES
        from inspector.imaging.files import IMAGE_SUFFIXES

        if target.suffix.lower() in IMAGE_SUFFIXES:
            raise InspectorError(
                f"{target} is one image: run its folder, or use 'inspector inspect'"
            )
        if target.suffix.lower() in VIDEO_SUFFIXES:
            return LaunchRequest(station=trial_station(target), duration_s=duration_s)
    return LaunchRequest(station=load_station(target), file=target, duration_s=duration_s)


def _logging(role: str, job: LaunchRequest) -> AbstractContextManager[None]:
    return logging_to_file(role, job.station.data_dir, to_console=not job.for_window)


def _launch(job: LaunchRequest) -> int:
    from inspector.launcher.watchdog import Watchdog

    with job.blaming_the_file(), _logging("launcher", job):
        return Watchdog(job, stop_on_signals()).run()


def _engine(_: Options) -> None:
    """Stops in order at a byte from the launcher. If the launcher dies, that is a crash."""
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A service manager signals the launcher too. A signal for the engine alone is a crash.
    signal.signal(signal.SIGTERM, lambda *_: stop.wait(1) or os._exit(1))
    job = LaunchRequest.receive(sys.stdin.buffer)

    from inspector.engine.service import run_engine

    def watch_launcher() -> None:
        if not os.read(sys.stdin.fileno(), 1):
            os._exit(1)
        stop.set()

    # Only now: on Windows, a blocked read of standard input can hang the loading of a library.
    threading.Thread(target=watch_launcher, daemon=True).start()
    with job.blaming_the_file(), _logging("engine", job):
        run_engine(job, stop)
