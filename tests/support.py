"""Pictures, stations and clocks that several test packages share."""

import functools
import subprocess
import sys
import time

import cv2
import numpy as np

from inspector.cameras.images import write_image
from inspector.config.station import Station
from inspector.engine.checkpoint import Checkpoint
from inspector.engine.clock import Clock
from inspector.engine.pipeline import Pipeline
from inspector.simulation.line import SimulatedLine


@functools.cache
def _clean_line(columns):
    return SimulatedLine(seed=6, columns=columns, defect_rate=0)


def strip(frames=1, holes=(), columns=640):
    """Clean simulated strip, with a round hole 40 pixels wide at each (x, y)."""
    image = np.vstack([_clean_line(columns).image(number) for number in range(frames)])
    for centre in holes:
        cv2.circle(image, centre, 20, 8, -1)
    return image


def write_station(folder, images, source="fps: 20, loop: true", extra=""):
    (folder / "frames").mkdir()
    for number, image in enumerate(images):
        write_image(folder / "frames" / f"{number}.png", image)
    path = folder / "station.yaml"
    camera = f"{{source: {{kind: folder, path: frames, {source}}}}}"
    path.write_text(f"name: Line 1\ncameras: [{camera}]\n{extra}", "utf-8")
    return path


class HandClock(Clock):
    def __init__(self):
        self.now = 0.0

    def uptime_s(self):
        return self.now

    def time(self):
        return 1_800_000_000 + self.now


def make_pipeline(model, clock=None, before=None, **settings):
    station = Station(name="Line 1", cameras=[{"source": {"kind": "simulator"}}], **settings)
    return Pipeline(station, model, clock or HandClock(), before or Checkpoint())


def command(*arguments):
    return [sys.executable, "-m", "inspector", *map(str, arguments)]


def run_inspector(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=120, check=False, **options
    )


def wait_for(condition, pause=time.sleep):
    """The time-out only keeps a failure from hanging."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        pause(0.02)
    return result


def write_video(path, images):
    size = images[0].shape[::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), 25, size, isColor=False)
    for image in images:
        writer.write(image)
    writer.release()
    return path
