"""The threads that inspect. One frame for each core is faster than all cores on one frame."""

import threading
from concurrent.futures import ThreadPoolExecutor

from inspector.engine.inputs.acquisition import Acquisition
from inspector.engine.pipeline import Pipeline
from inspector.vision.model import Model
from inspector.vision.runtime import cores

_MAX_PENDING_FRAMES = 64  # If one frame sticks, the others do not pile up behind it.


class Workers:
    def __init__(self, frames: Acquisition, pipeline: Pipeline, model: Model) -> None:
        self._frames = frames
        self._pipeline = pipeline
        self._turn = threading.Lock()  # Frames are admitted in the order in which they are taken.
        self._closing = threading.Event()
        count = cores() * (2 if model.on_gpu else 1)  # While some wait for a batch, others work.
        self._pool = ThreadPoolExecutor(count, "inspection")
        self._running = [self._pool.submit(self._work) for _ in range(count)]

    def are_done(self) -> bool:
        """Whether all workers have ended. It raises what any of them has raised."""
        done = [worker for worker in self._running if worker.done()]
        for worker in done:
            worker.result()
        return len(done) == len(self._running)

    def close(self) -> None:
        self._closing.set()
        self._pool.shutdown()

    def _work(self) -> None:
        while not (self._closing.is_set() or self._frames.ended):
            self._pipeline.inspect_waiting()
            if self._pipeline.pending_frames > _MAX_PENDING_FRAMES:
                self._closing.wait(0.01)
                continue
            with self._turn:
                if frame := self._frames.next(0.05):
                    self._pipeline.admit(frame)
        self._pipeline.inspect_waiting()
