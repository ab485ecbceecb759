"""`check` and `simulate`, for connecting a station to a plant."""

import argparse
import os
from pathlib import Path

from inspector.commands.arguments import Commands, Options, add_command, positive
from inspector.commands.running import stop_on_signals
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.jobs.channel import send
from inspector.jobs.messages import PartChecked, StationChecked


def add_to(commands: Commands) -> None:
    check = add_command(commands, "check", "try a station's file, model and devices", _check)
    check.add_argument("station", type=Path, metavar="STATION")
    check.add_argument(
        "--wait", type=positive, default=5, metavar="SECONDS", help="for each device"
    )
    check.add_argument(
        "--picture", type=Path, metavar="FILE.png", help="save the first camera's frame"
    )

    simulate = add_command(
        commands, "simulate", "serve the simulated line's process by OPC UA and serial", _simulate
    )
    simulate.add_argument(
        "--opcua-port", type=_port, default=4840, metavar="PORT", help="default: 4840"
    )
    simulate.add_argument(
        "--serial-port", type=_port, default=7010, metavar="PORT", help="default: 7010"
    )
    simulate.add_argument(
        "--pty", type=Path, metavar="LINK", help="also a pseudo-terminal, linked here"
    )
    simulate.add_argument(
        "--speed", type=positive, default=60.0, metavar="M_PER_MIN", help="default: 60"
    )
    simulate.add_argument("--seed", type=int, default=2, help="the simulated camera's; default: 2")
    simulate.add_argument(
        "--welds", action="store_true", help="count welds 10 m upstream, and give ids 3 m early"
    )
    simulate.add_argument(
        "--secure", type=Path, metavar="DIR", help="sign and encrypt, with DIR/simulator.der"
    )
    simulate.add_argument(
        "--user", help="ask for this user, and the password in SIMULATOR_PASSWORD"
    )
    simulate.add_argument(
        "--duration", type=positive, metavar="SECONDS", help="stop after this long"
    )


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65_536:
        raise argparse.ArgumentTypeError("give a port from 1 to 65535")
    return int(text)


def _check(options: Options) -> int:
    from inspector.diagnostics.check import CheckResult, check_station
    from inspector.imaging.files import write_image

    station = load_station(options.station)
    print(CheckResult("ok", "station file", str(options.station)))
    image_file = options.picture
    failed = 0
    for result in check_station(station, options.wait):
        print(result, flush=True)
        send(PartChecked(result.state, result.subject, result.text))
        if result.state == "FAILED":
            failed += 1
        if image_file and result.image is not None:
            write_image(image_file, result.image)
            image_file = None  # Only the first camera's frame is saved.
    checked = StationChecked(failed)
    print(checked.summary)
    send(checked)
    return 1 if failed else 0


def _simulate(options: Options) -> None:
    from inspector.plant.simulator import PlantSimulator

    password = os.environ.get("SIMULATOR_PASSWORD")
    if options.user and not password:
        raise InspectorError("--user needs a password in the variable SIMULATOR_PASSWORD")
    if options.pty and os.name == "nt":
        raise InspectorError("Windows has no pseudo-terminals; use the socket:// port")
    login = (options.user, password) if options.user and password else None
    simulator = PlantSimulator(
        options.opcua_port,
        options.serial_port,
        options.pty,
        abs(options.seed),
        options.speed,
        options.secure,
        login,
        has_welds=options.welds,
    )
    simulator.run(stop_on_signals(), options.duration)
