"""Tries the main commands of an installed or packaged `inspector`, outside the checkout.

python bundle/try_installed.py PATH_TO_INSPECTOR [--images FOLDER] [--quick]

The program runs with no Python on its path. On Linux, give this script a display, as xvfb-run does.
"""

import argparse
import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

_MAX_COMMAND_S = 180
_KEPT_VARIABLES = (
    "DISPLAY",
    "XAUTHORITY",
    "SYSTEMROOT",
    "USERNAME",
    "TEMP",
    "LOCALAPPDATA",
    "USERPROFILE",
)
_SIMULATED_SOURCE = "{kind: simulator, defect_rate: 30}"
_IMAGE_FOLDER = "Bilder ä"  # Its name checks that a space and a letter beyond ASCII work.
_STATION = """\
name: Trial
cameras: [{{source: {source}}}]
feeds:
  - {{kind: serial, port: "socket://127.0.0.1:{serial_port}", fields: {{tension: tension}}}}
  - kind: opcua
    url: opc.tcp://127.0.0.1:{opcua_port}
    server_certificate: plc/simulator.der
    tags: {{roll_force: "ns=2;s=Line.roll_force"}}
"""


def require(holds: object, what: str) -> None:
    print(f"{'ok' if holds else 'FAILED':<7} {what}", flush=True)
    if not holds:
        sys.exit(1)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Trial:
    """Runs the program in a folder of its own, with almost no environment variables."""

    def __init__(self, program: Path, folder: Path) -> None:
        self._program = program
        self.folder = folder
        self._environment = {
            name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ
        }
        self._environment |= {"PATH": str(folder), "HOME": str(folder)}

    def start(self, *arguments: object) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self._program, *map(str, arguments)],
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )

    def run(self, *arguments: object) -> str:
        """Runs a command that must succeed, and returns its output."""
        with self.start(*arguments) as process:
            output, _ = process.communicate(timeout=_MAX_COMMAND_S)
        succeeded = process.returncode == 0 and "Traceback" not in output
        command = " ".join(map(str, arguments))
        require(succeeded, command if succeeded else f"{command}\n{output}")
        return output

    def exported_rows(self, name: str) -> list[dict[str, str]]:
        with (self.folder / "csv" / f"{name}.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))


def inspect_images(trial: Trial, images: Path) -> None:
    shutil.copytree(images, trial.folder / _IMAGE_FOLDER)
    trial.run("inspect", _IMAGE_FOLDER, "--out", "results")
    results = json.loads((trial.folder / "results" / "results.json").read_bytes())["images"]
    has_defects = any(result["defects"] for result in results)
    require(has_defects, f"defects were found in {len(results)} images")


def run_the_line(trial: Trial, source: str) -> None:
    """Runs the station against a simulated plant, and then uses the session that it recorded."""
    serial_port = free_port()
    opcua_port = free_port()
    station = _STATION.format(source=source, serial_port=serial_port, opcua_port=opcua_port)
    (trial.folder / "line.yaml").write_text(station, "utf-8")
    ports = ("--serial-port", serial_port, "--opcua-port", opcua_port)
    with trial.start("simulate", *ports, "--secure", "plc") as plant:
        try:
            assert plant.stdout is not None
            require("SIMULATED" in plant.stdout.readline(), "simulate")
            trial.run("check", "line.yaml", "--wait", 30)
            trial.run("run", "line.yaml", "--duration", 8)
        finally:
            plant.terminate()
    trial.run("export", "sessions", "--out", "csv")
    good = {row["name"] for row in trial.exported_rows("readings") if row["quality"] == "good"}
    require({"tension", "roll_force"} <= good, "both feeds were read and recorded")
    frames = trial.exported_rows("frames")
    defects = trial.exported_rows("defects")
    require(frames and defects, "frames and defects were recorded")
    trial.run("replay", "sessions", "--duration", 2)
    trial.run("report", "sessions", "--out", "report.pdf")
    require((trial.folder / "report.pdf").read_bytes().startswith(b"%PDF"), "the report is a PDF")
    trial.run("support", "line.yaml", "--out", "support.zip")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument(
        "--images", type=Path, help="of real steel; without them, simulated strip is used"
    )
    parser.add_argument("--quick", action="store_true", help="only inspect, with no window")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options.program.resolve(), Path(folder))
        if options.images and options.images.is_dir():
            inspect_images(trial, options.images)
            source = f"{{kind: folder, path: {_IMAGE_FOLDER}, fps: 10, loop: true}}"
        else:
            print("note    no real images, so simulated strip is used")
            source = _SIMULATED_SOURCE
        output = trial.run("run", "--headless", "--duration", 2)
        require("Inspected 0 " not in output, "frames were inspected")
        if not options.quick:
            run_the_line(trial, source)


if __name__ == "__main__":
    main()
