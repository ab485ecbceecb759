"""Lets other threads see a camera's latest image, and use its controls."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar

import numpy as np

from inspector.cameras.controls import Adjustable
from inspector.cameras.source import CameraError, Source
from inspector.domain.controls import Control
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels
from inspector.domain.timing import Every
from inspector.engine.clock import Clock
from inspector.link.snapshots import Snapshot

T = TypeVar("T")
_READ_CONTROLS_EVERY_S = 1.0
_MAX_WAIT_S = 5.0


class _Latest(NamedTuple):
    serial: int
    image: Pixels
    captured_s: float


class CameraTap:
    """It stands beside the path of the frames, so it also shows those that become gaps.

    The camera's thread calls `put` and `serve`, and never waits for another thread. Only that
    thread touches the camera, and it reads the controls only while somebody takes snapshots.
    """

    def __init__(self, source: Source, clock: Clock) -> None:
        self._camera = source if isinstance(source, Adjustable) else None
        self._clock = clock
        self._latest: _Latest | None = None
        self._unreadable = ""
        self._controls: tuple[Control, ...] | None = None if self._camera else ()
        self._reading_controls = Every(_READ_CONTROLS_EVERY_S, clock.uptime_s)
        self._wants_controls = threading.Event()
        self._jobs: deque[tuple[Callable[[Adjustable], Any], Future[Any]]] = deque()

    def put(self, frame: Frame) -> None:
        if frame.image is None:
            self._unreadable = frame.origin or "A frame could not be read"
            return
        self._unreadable = ""
        serial = self._latest.serial + 1 if self._latest else 1
        self._latest = _Latest(serial, frame.image, frame.captured_s or 0.0)

    def serve(self) -> None:
        """Does what other threads have asked of the camera since the last frame."""
        if self._camera is None:
            return
        while self._jobs:
            job, future = self._jobs.popleft()
            if future.set_running_or_notify_cancel():
                self._run(self._camera, job, future)
        if self._wants_controls.is_set():
            self._wants_controls.clear()
            self._read_controls(self._camera)

    def snapshot(self, known_serial: int, camera_fault: str) -> Snapshot:
        """Returns at once. The controls are those that the camera's thread has last read."""
        if self._reading_controls.due():
            self._wants_controls.set()
        fault = camera_fault or self._unreadable
        latest = self._latest
        if latest is None:
            return Snapshot(fault=fault, controls=self._controls)
        rows, columns = latest.image.shape
        is_known = latest.serial == known_serial
        return Snapshot(
            serial=latest.serial,
            rows=rows,
            columns=columns,
            data=None if is_known else np.ascontiguousarray(latest.image).data,
            age_s=self._clock.uptime_s() - latest.captured_s,
            fault=fault,
            controls=self._controls,
        )

    def call(self, job: Callable[[Adjustable], T]) -> T:
        """Runs a job on the camera's thread, between two frames, and waits for its result."""
        if self._camera is None:
            raise CameraError("This source has no exposure, gain or trigger")
        future: Future[T] = Future()
        self._jobs.append((job, future))
        wait([future], _MAX_WAIT_S)
        if future.cancel():
            raise CameraError("The camera does not answer, so nothing was changed")
        return future.result()

    def _run(self, camera: Adjustable, job: Callable[[Adjustable], T], future: Future[T]) -> None:
        try:
            result = job(camera)
        except Exception as error:  # It is raised again on the thread that waits.
            future.set_exception(error)
            return
        self._read_controls(camera)
        future.set_result(result)

    def _read_controls(self, camera: Adjustable) -> None:
        try:
            self._controls = camera.read_controls()
        except CameraError:
            self._controls = None
