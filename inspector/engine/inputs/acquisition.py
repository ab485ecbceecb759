"""Reads each source on a thread of its own, so that decoding overlaps with inspection."""

import contextlib
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from inspector.cameras.mounting import upright
from inspector.cameras.source import Odometer, Source
from inspector.config.cameras import Camera
from inspector.domain.frames import Frame
from inspector.domain.text import valid_unicode
from inspector.engine.clock import Clock
from inspector.engine.inputs.camera_tap import CameraTap

_LIVE_QUEUE = 32
# An area camera's images mostly overlap, so a backlog is soon gone, and losing one costs more.
_AREA_QUEUE_BYTES = 128_000_000
_FILE_QUEUE = 3
_RETRY_S = 0.5
_SILENCE_S = 5.0


@dataclass(eq=False)
class _CameraQueue:
    camera: Camera
    source: Source
    frames: deque[Frame] = field(default_factory=deque)
    error: str = ""
    reading_since_s: float | None = None
    taken: int = 0
    ended: bool = False
    resumed: bool = False


class Acquisition:
    """A live source's frames are dropped when its queue is full; their numbers show the gap."""

    def __init__(
        self, cameras: Sequence[Camera], sources: Sequence[Source], odometer: Odometer, clock: Clock
    ) -> None:
        self._odometer = odometer
        self._clock = clock
        self._queues = [_CameraQueue(*pair) for pair in zip(cameras, sources, strict=True)]
        self.taps = [CameraTap(source, clock) for source in sources]
        self._change = threading.Condition()
        self._closing = threading.Event()
        self._threads = [
            threading.Thread(target=self._read, args=(index,), name=camera.name, daemon=True)
            for index, camera in enumerate(cameras)
        ]
        for thread in self._threads:
            thread.start()

    def next(self, timeout_s: float) -> Frame | None:
        """Returns the oldest frame, or None if none comes in time."""
        with self._change:
            waiting = self._change.wait_for(self._waiting_queues, timeout_s)
            if not waiting:
                return None
            queue = min(waiting, key=_turn)
            queue.taken += 1
            self._change.notify_all()
            return queue.frames.popleft()

    @property
    def ended(self) -> bool:
        return all(queue.ended and not queue.frames for queue in self._queues)

    def faults(self) -> Iterator[tuple[int, str]]:
        """Yields each camera from which no frames come though they should, and why."""
        for index, queue in enumerate(self._queues):
            since_s = queue.reading_since_s
            hung_s = 0 if since_s is None else self._clock.uptime_s() - since_s
            hung = hung_s > _SILENCE_S + 3 * queue.source.period_s
            if not queue.frames and (queue.error or hung):
                yield index, queue.error or f"No frame for {hung_s:.0f} s"

    def close(self) -> None:
        """Stops the threads. It does not wait long for a read that hangs."""
        self._closing.set()
        for thread in self._threads:
            thread.join(1.0)

    def _waiting_queues(self) -> list[_CameraQueue]:
        return [queue for queue in self._queues if queue.frames]

    def _read(self, index: int) -> None:
        queue = self._queues[index]
        tap = self.taps[index]
        with contextlib.closing(queue.source) as source:
            while not self._closing.is_set() and not source.ended:
                if not source.live and self._odometer.is_stopped():
                    self._closing.wait(0.02)
                    continue
                queue.reading_since_s = self._clock.uptime_s()
                try:
                    tap.serve()
                    frame = source.read()
                except Exception as error:  # Whatever a source raises, it is tried again.
                    queue.error = str(error) or type(error).__name__
                    self._closing.wait(_RETRY_S)
                    continue
                finally:
                    queue.reading_since_s = None
                captured_s = self._clock.uptime_s()
                # A camera that opens again and stays silent is still lost, unless the line stands.
                if frame or self._odometer.is_stopped():
                    queue.error = ""
                if frame:
                    origin = valid_unicode(frame.origin)
                    frame = replace(frame, camera=index, origin=origin, captured_s=captured_s)
                    frame = upright(frame, queue.camera)
                    tap.put(frame)
                    self._offer(queue, frame)
        queue.ended = True

    def _offer(self, queue: _CameraQueue, frame: Frame) -> None:
        with self._change:
            while not queue.source.live and len(queue.frames) >= _FILE_QUEUE:
                if self._closing.is_set():
                    return
                self._change.wait(0.1)
            queue.resumed |= frame.resumed  # It passes to the next frame that has room.
            if len(queue.frames) < _queue_limit(queue.camera, frame):
                queue.frames.append(replace(frame, resumed=queue.resumed))
                queue.resumed = False
                self._change.notify_all()


def _turn(queue: _CameraQueue) -> float:
    """Live frames go by their time. Files take turns, so that they keep step."""
    return (queue.frames[0].captured_s or 0.0) if queue.source.live else queue.taken


def _queue_limit(camera: Camera, frame: Frame) -> int:
    if camera.is_area_scan and frame.image is not None:
        return max(_LIVE_QUEUE, _AREA_QUEUE_BYTES // frame.image.nbytes)
    return _LIVE_QUEUE
