"""Keeps an engine running: restarts one that dies or hangs, a limited number of times."""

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

_STOP_S = 5.0


@dataclass(frozen=True)
class WatchdogLimits:
    start_s: float = 60.0  # CUDA can take most of this to load.
    stuck_s: float = 15.0
    restarts: int = 5
    within_s: float = 600.0


class Watchdog:
    def __init__(
        self, request: LaunchRequest, stop: threading.Event, limits: WatchdogLimits | None = None
    ) -> None:
        self._request = request
        self._stop = stop
        self._limits = limits or WatchdogLimits()
        self._first_heard_at: float | None = None

    @property
    def has_heard_engine(self) -> bool:
        return self._first_heard_at is not None

    def run(self) -> int:
        """Runs engines until one ends normally or `stop` is set. Returns the exit status."""
        limits = self._limits
        restarts: deque[float] = deque(maxlen=limits.restarts)
        with claim(self._request.station.data_dir, "launcher", wait_s=0.5):
            while True:
                status = self._run_engine()
                if status == 0 or self._stop.is_set():
                    return 0
                if status == REFUSED and not self.has_heard_engine:
                    return REFUSED  # The engine has printed the reason.
                is_full = len(restarts) == limits.restarts
                if is_full and time.monotonic() - restarts[0] < limits.within_s:
                    raise InspectorError(
                        f"the engine failed {limits.restarts + 1} times within "
                        f"{limits.within_s / 60:.0f} minutes, and is not being restarted"
                    )
                restarts.append(time.monotonic())
                log.error("The engine stopped with status %d; restarting it", status)

    def _run_engine(self) -> int:
        request = self._request
        if request.duration_s and self._first_heard_at is not None:
            left_s = request.duration_s - (time.monotonic() - self._first_heard_at)
            request = request.model_copy(update={"duration_s": max(left_s, 1e-3)})
        engine = request.start("engine")
        try:
            self._watch(engine)
        finally:
            assert engine.stdin is not None
            with suppress(OSError), engine.stdin:
                engine.stdin.write(b".")  # Any byte tells the engine to stop.
            try:
                engine.wait(_STOP_S)
            except subprocess.TimeoutExpired:
                engine.kill()
        return engine.wait()

    def _watch(self, engine: subprocess.Popen[bytes]) -> None:
        """Returns when the engine must stop. It kills one whose inspection loop has hung."""
        deadline = time.monotonic() + self._limits.start_s
        with closing(LinkClient(self._request.station.data_dir, status_only=True)) as link:
            while engine.poll() is None and not self._stop.wait(0.2):
                if update := link.poll(0.05):
                    self._first_heard_at = self._first_heard_at or time.monotonic()
                    deadline = time.monotonic() + self._limits.stuck_s - update.status.stalled_s
                if time.monotonic() > deadline:
                    log.error("The engine is stuck")
                    engine.kill()
                    engine.wait()
