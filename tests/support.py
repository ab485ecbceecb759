"""Pictures, stations and clocks that several test packages share."""

import functools
import os
import socket
import subprocess
import sys
import threading
import time

import cv2
import numpy as np

from inspector.config.station import Station
from inspector.domain.frames import Frame
from inspector.engine.api.camera_setup import CameraSetup
from inspector.engine.api.command_handler import CommandHandler
from inspector.engine.clock import Clock
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.recorder import Recorder
from inspector.imaging.files import write_image
from inspector.link.messages import Request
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


def frames(count, holes=(), columns=640):
    """Adjoining frames. The holes' rows count from the first."""
    return np.split(strip(count, holes, columns), count)


def write_station(folder, images, source="fps: 20, loop: true", extra=""):
    (folder / "frames").mkdir()
    for number, image in enumerate(images):
        write_image(folder / "frames" / f"{number}.png", image)
    path = folder / "station.yaml"
    camera = f"{{source: {{kind: folder, path: frames, {source}}}}}"
    path.write_text(f"name: Line 1\ncameras: [{camera}]\n{extra}", "utf-8")
    return path


class HandClock(Clock):
    def __init__(self, now=0.0):
        self.now, self.pc_ahead_s = now, 1_800_000_000
        self.follow_pc()

    def uptime_s(self):
        return self.now

    def pc_time(self):
        return self.pc_ahead_s + self.now


def make_station(**settings):
    return Station(**{"name": "Line 1", "cameras": [{"source": {"kind": "simulator"}}], **settings})


def make_pipeline(model, clock=None, before=None, **settings):
    return Pipeline(
        make_station(model=model.card.name, **settings),
        model,
        clock or HandClock(),
        before or Checkpoint(),
    )


def handler_of(pipeline):
    return CommandHandler(pipeline, CameraSetup(pipeline, file=None), threading.Event())


def order(pipeline, *commands, who="Kim"):
    request = Request(pipeline.info.run_id, who=who, commands=commands, status_only=True)
    handler = handler_of(pipeline)

    def update_with_all_answers():
        update = handler.answer(request)
        return update if len(update.answers) == len(commands) else None

    return wait_for(update_with_all_answers)


def titles(pipeline):
    return [alarm.title for alarm in pipeline.status().alarms]


class Line:
    """A pipeline and its recorder, stepped by hand."""

    def __init__(self, model, data_dir, clock=None, before=None, **settings):
        self.clock = clock or HandClock()
        self.pipeline = make_pipeline(model, self.clock, before, data_dir=data_dir, **settings)
        self.recorder = Recorder(self.pipeline)
        self.number = before.progress[0].next_number if before and before.progress else 0

    def feed(self, *images, step_s=0.128, **details):
        for image in images:
            self.clock.now += step_s
            self.pipeline.step(Frame(self.number, image, **details))
            self.pipeline.tick()
            self.number += 1
        self.recorder.save()
        self.recorder.report()

    def stop(self):
        self.pipeline.finish()
        self.recorder.start()
        self.recorder.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def command(*arguments):
    return [sys.executable, "-m", "inspector", *map(str, arguments)]


def run_inspector(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=120, check=False, **options
    )


def wait_for(condition, pause=time.sleep):
    """The time-out only keeps a failure from hanging."""
    deadline = time.monotonic() + float(os.environ.get("PATIENCE_S", "60"))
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


class Odometer:
    """A line that starts to move when it is first asked."""

    def __init__(self, travel_m=0.0, m_per_s=1.0):
        self._from_m, self.m_per_s, self._started = travel_m, m_per_s, None

    def travel_m(self):
        self._started = self._started or time.monotonic()
        return self._from_m + self.m_per_s * (time.monotonic() - self._started)

    def gauge_offset_m(self):
        return 0.0

    def is_stopped(self):
        return not self.m_per_s
