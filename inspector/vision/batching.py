"""Gathers the frames that several threads want run into one batch, which suits a GPU."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from inspector.domain.pixels import Floats, Pixels

_MAX_PIXELS = 20_000_000
Run = Callable[[Pixels, Floats], list[Pixels]]


@dataclass(frozen=True, eq=False)
class _Request:
    frames: Pixels
    parameters: Floats
    result: Future[list[Pixels]] = field(default_factory=Future)


class Batcher:
    """Runs together all frames that came while the last batch ran. It never waits for more."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._waiting: list[_Request] = []
        self._waiting_lock = threading.Lock()
        self._run_lock = threading.Lock()

    def __call__(self, frames: Pixels, parameters: Floats) -> list[Pixels]:
        """Takes a batch of one frame, and returns its outputs. Any thread may call it."""
        request = _Request(frames, parameters)
        with self._waiting_lock:
            self._waiting.append(request)
        while not request.result.done():
            with self._run_lock:
                if not request.result.done():
                    self._run_batch(self._take_batch())
        return request.result.result()

    def _take_batch(self) -> list[_Request]:
        """Removes and returns the oldest request, with others of the same shape."""
        with self._waiting_lock:
            oldest = self._waiting[0].frames
            max_frames = max(_MAX_PIXELS // oldest.size, 1)
            alike = [request for request in self._waiting if request.frames.shape == oldest.shape]
            batch = alike[:max_frames]
            self._waiting = [request for request in self._waiting if request not in batch]
        return batch

    def _run_batch(self, batch: list[_Request]) -> None:
        try:
            frames = np.concatenate([request.frames for request in batch])
            parameters = np.concatenate([request.parameters for request in batch])
            outputs = self._run(frames, parameters)
        except Exception as error:  # Each frame's own thread books it as a gap.
            for request in batch:
                request.result.set_exception(error)
            return
        for index, request in enumerate(batch):
            request.result.set_result([output[index : index + 1] for output in outputs])
