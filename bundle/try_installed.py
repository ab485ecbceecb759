"""Puts an installed or packaged `inspector` through a day's work, outside the checkout.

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

_STATION = """\
name: Trial
cameras: [{{source: {source}}}]
feeds:
  - {{kind: serial, port: "socket://127.0.0.1:{serial}", fields: {{tension: tension}}}}
  - kind: opcua
    url: opc.tcp://127.0.0.1:{opcua}
    server_certificate: plc/simulator.der
    tags: {{roll_force: "ns=2;s=Line.roll_force"}}
"""


def require(holds: object, what: str) -> None:
    print(f"{'ok' if holds else 'FAILED':<7} {what}", flush=True)
    if not holds:
        sys.exit(1)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


class Trial:
    def __init__(self, program: Path, folder: Path) -> None:
        self._program, self.folder = program, folder
        kept = (
            "DISPLAY",
            "XAUTHORITY",
            "SYSTEMROOT",
            "USERNAME",
            "TEMP",
            "LOCALAPPDATA",
            "USERPROFILE",
        )
        self._environment = {name: os.environ[name] for name in kept if name in os.environ}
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
        with self.start(*arguments) as process:
            said = process.communicate(timeout=180)[0]
        failed = process.returncode or "Traceback" in said
        require(not failed, " ".join(map(str, arguments)) + f"\n{said}" * bool(failed))
        return said

    def table(self, name: str) -> list[dict[str, str]]:
        with (self.folder / "csv" / f"{name}.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))


def run_the_line(trial: Trial, source: str) -> None:
    ports = {"serial": free_port(), "opcua": free_port()}
    (trial.folder / "line.yaml").write_text(_STATION.format(source=source, **ports), "utf-8")
    served = ("--serial-port", ports["serial"], "--opcua-port", ports["opcua"], "--secure", "plc")
    with trial.start("simulate", *served) as plant:
        try:
            assert plant.stdout is not None
            require("SIMULATED" in plant.stdout.readline(), "simulate")
            trial.run("check", "line.yaml", "--wait", 30)
            trial.run("run", "line.yaml", "--duration", 8)
        finally:
            plant.terminate()
    trial.run("export", "sessions", "--out", "csv")
    good = {row["name"] for row in trial.table("readings") if row["quality"] == "good"}
    require({"tension", "roll_force"} <= good, "both feeds were read and recorded")
    require(trial.table("frames") and trial.table("defects"), "frames and defects were recorded")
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
        source = "{kind: simulator, defect_rate: 30}"
        if options.images and options.images.is_dir():
            shutil.copytree(options.images, trial.folder / "Bilder ä")
            trial.run("inspect", "Bilder ä", "--out", "results")
            images = json.loads((trial.folder / "results" / "results.json").read_bytes())["images"]
            require(
                any(image["defects"] for image in images),
                f"defects were found in {len(images)} images",
            )
            source = "{kind: folder, path: Bilder ä, fps: 10, loop: true}"
        else:
            print("note    no real images, so simulated strip is used")
        require(
            "Inspected 0 " not in trial.run("run", "--headless", "--duration", 2),
            "frames were inspected",
        )
        if not options.quick:
            run_the_line(trial, source)


if __name__ == "__main__":
    main()
