"""Times a frame with a hole to its output, and a feed's return to its first good reading.

python tools/time_plant.py FOLDER_OF_FRAMES [--seconds 100]

The engine is the real one, with recording on. The devices are `inspector simulate`'s.
"""

import argparse
import itertools
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np

from inspector import own_command
from inspector.cameras.source import Pacer
from inspector.config.station import Station
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels
from inspector.engine.service import run_engine
from inspector.imaging.files import list_images, read_image
from inspector.launcher.launch_request import LaunchRequest
from inspector.link.client import LinkClient
from inspector.link.messages import Status
from inspector.plant.connection import Connection
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model

_HOLE_EVERY = 17
_OPC = {"kind": "opcua", "url": "opc.tcp://127.0.0.1:48411", "security": "none"}


class Camera:
    """Forty frames a second, with a hole now and then."""

    live = True
    ended = False
    period_s = 1 / 40

    def __init__(self, images: list[Pixels]) -> None:
        model = Model("steel")
        holed = (cv2.circle(image.copy(), (800, 128), 20, 5, -1) for image in images)
        self._holed = itertools.cycle([image for image in holed if _has_hole(model, image)])
        self._others = itertools.cycle([image for image in images if not _has_hole(model, image)])
        self._numbers = itertools.count(1)
        self._pacer = Pacer()
        self.holes_at: list[float] = []

    def read(self) -> Frame:
        self._pacer.wait(self.period_s)
        if (number := next(self._numbers)) % _HOLE_EVERY or number < 80:
            return Frame(number - 1, next(self._others))
        self.holes_at.append(time.monotonic())
        return Frame(number - 1, next(self._holed))

    def close(self) -> None:
        """It holds nothing but memory."""


def _has_hole(model: Model, image: Pixels) -> bool:
    return any(region.type == "hole" for region in inspect_image(model, image).regions)


@contextmanager
def plant(port: Path) -> Iterator[None]:
    command = own_command("simulate", "--opcua-port", 48411, "--serial-port", 48412, "--pty", port)
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        process.stderr.readline()  # It says when it serves.
        threading.Thread(target=_drain, args=(process,), daemon=True).start()
        yield
        process.terminate()


def _drain(process: "subprocess.Popen[bytes]") -> None:
    for _ in process.stderr or ():
        pass


def wait_until(link: LinkClient, condition: Callable[[Status], bool]) -> None:
    while not ((update := link.poll(0.05)) and condition(update.status)):
        time.sleep(0.01)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=100)
    options = parser.parse_args()
    camera = Camera([read_image(path) for path in list_images(options.folder)])
    written: dict[str, list[float]] = {"serial": [], "opcua": []}
    changes = Connection.changes

    def timed(connection: Connection, **how: bool) -> Iterator[Any]:
        for output, high in changes(connection, **how):
            yield output, high  # It comes back here once the write has returned.
            written[output.kind] += [time.monotonic()] * high

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(LinkClient(Path(folder), status_only=True)) as link,
    ):
        serial = {"kind": "serial", "port": str(port := Path(folder, "port"))}
        reject = {"signal": "reject", "margin_m": 0}
        settings = {
            "name": "Timing",
            "data_dir": folder,
            "cameras": [{"source": {"kind": "folder", "path": options.folder}}],
            "feeds": [
                {**serial, "fields": {"tension": "tension"}},
                {**_OPC, "tags": {"force": "ns=2;s=Line.roll_force"}},
            ],
            "outputs": [
                {**serial, **reject, "send_on": "R\\n"},
                {**_OPC, **reject, "node": "ns=2;s=Inspection.Reject"},
            ],
            "test_outputs": True,
        }
        job = LaunchRequest(station=Station.model_validate(settings))
        stop = threading.Event()
        engine = threading.Thread(target=run_engine, args=(job, stop))
        with (
            mock.patch("inspector.engine.service.open_source", return_value=camera),
            mock.patch.object(Connection, "changes", timed),
        ):
            with plant(port):
                engine.start()
                time.sleep(options.seconds)
                holes_at = camera.holes_at[:-1]
            returns_s = []
            for _ in range(5):
                wait_until(link, lambda status: not any(r.quality.usable for r in status.readings))
                with plant(port):
                    back_at = time.monotonic()
                    wait_until(link, lambda status: all(r.quality.usable for r in status.readings))
                    returns_s.append(time.monotonic() - back_at)
            stop.set()
            engine.join()
    for kind, times in written.items():
        delays_ms = 1000 * (np.array(times)[np.searchsorted(times, holes_at)] - holes_at)
        median, slow, worst = np.percentile(delays_ms, (50, 99, 100))
        print(
            f"{kind}: {len(holes_at)} holes, median {median:.1f} ms, "
            f"99% {slow:.1f} ms, worst {worst:.1f} ms"
        )
    print(f"Both feeds good again, at worst {max(returns_s):.2f} s after their return")


if __name__ == "__main__":
    main()
