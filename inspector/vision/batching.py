"""Gathers the frames that several threads want run into one batch, which suits a GPU."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from inspector.domain.pixels import Floats, Pixels

_MAX_PIXELS = 20_000_000
Run = Callable[[Pixels, Floats], list[Pixels]]


class Batcher:
    """Nobody waits for a batch to fill: it is whatever has come while the last one ran."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._waiting: list[tuple[Pixels, Floats, Future[list[Pixels]]]] = []
        self._adding, self._running = threading.Lock(), threading.Lock()

    def __call__(self, frames: Pixels, parameters: Floats) -> list[Pixels]:
        """Takes and gives a batch of one."""
        result: Future[list[Pixels]] = Future()
        with self._adding:
            self._waiting.append((frames, parameters, result))
        while not result.done():
            with self._running:
                if not result.done():
                    self._run_the_oldest()
        return result.result()

    def _run_the_oldest(self) -> None:
        with self._adding:
            first = self._waiting[0][0]
            batch = [item for item in self._waiting if item[0].shape == first.shape]
            frames, parameters, results = zip(
                *batch[: max(_MAX_PIXELS // first.size, 1)], strict=True
            )
            self._waiting = [item for item in self._waiting if item[2] not in results]
        try:
            outputs = self._run(np.concatenate(frames), np.concatenate(parameters))
        except Exception as error:  # Each frame's own thread books it as a gap.
            for result in results:
                result.set_exception(error)
            return
        for index, result in enumerate(results):
            result.set_result([output[index : index + 1] for output in outputs])
