"""Keeps an engine running: restarts one that dies or sticks, within a budget."""

import logging
import subprocess
import threading
import time
from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass

from inspector.domain.errors import InspectorError
from inspector.launcher.launch_request import REFUSED, LaunchRequest
from inspector.launcher.locks import claim
from inspector.link.client import LinkClient

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WatchdogLimits:
    start_s: float = 60.0  # CUDA can take most of this to load.
    stuck_s: float = 15.0
    restarts: int = 5
    within_s: float = 600.0


class Watchdog:
    def __init__(
        self, job: LaunchRequest, stop: threading.Event, patience: WatchdogLimits | None = None
    ) -> None:
        self._job = job
        self._stop = stop
        self._patience = patience or WatchdogLimits()
        self._first_heard_at: float | None = None

    def run(self) -> int:
        """Returns the exit status."""
        patience = self._patience
        restarts: deque[float] = deque(maxlen=patience.restarts)
        with claim(self._job.station.data_dir, "launcher", wait_s=0.5):
            while True:
                status = self._run_engine()
                if status == 0 or self._stop.is_set():
                    return 0
                if status == REFUSED and self._first_heard_at is None:
                    return REFUSED  # It has said why.
                if (
                    len(restarts) == patience.restarts
                    and time.monotonic() - restarts[0] < patience.within_s
                ):
                    raise InspectorError(
                        f"the engine failed {patience.restarts + 1} times within "
                        f"{patience.within_s / 60:.0f} minutes, and is not being restarted"
                    )
                restarts.append(time.monotonic())
                log.error("The engine stopped with status %d; restarting it", status)

    def _run_engine(self) -> int:
        job = self._job
        if job.duration_s and self._first_heard_at is not None:
            left_s = job.duration_s - (time.monotonic() - self._first_heard_at)
            job = job.model_copy(update={"duration_s": max(left_s, 1e-3)})
        engine = job.start("engine")
        try:
            self._watch(engine)
        finally:
            assert engine.stdin is not None
            with suppress(OSError), engine.stdin:
                engine.stdin.write(b".")  # Which tells it to stop.
            try:
                engine.wait(5)
            except subprocess.TimeoutExpired:
                engine.kill()
        return engine.wait()

    def _watch(self, engine: subprocess.Popen[bytes]) -> None:
        """An engine is alive while its inspection loop comes round, not while it merely answers."""
        deadline = time.monotonic() + self._patience.start_s
        with closing(LinkClient(self._job.station.data_dir, status_only=True)) as link:
            while engine.poll() is None and not self._stop.wait(0.2):
                if update := link.poll(0.05):
                    self._first_heard_at = self._first_heard_at or time.monotonic()
                    deadline = time.monotonic() + self._patience.stuck_s - update.status.stalled_s
                if time.monotonic() > deadline:
                    log.error("The engine is stuck")
                    engine.kill()
                    engine.wait()
