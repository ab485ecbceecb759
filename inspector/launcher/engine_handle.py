"""Lets a window start and stop a station, which runs in other processes and can outlive it."""

import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from inspector.domain.errors import InspectorError
from inspector.files import is_disk_full, make_spare_path
from inspector.launcher.launch_request import LaunchRequest
from inspector.launcher.locks import is_running
from inspector.launcher.watchdog import WatchdogLimits
from inspector.link.client import LinkClient
from inspector.link.messages import Activity

_STOP_S = 10.0
_MAX_REASON_CHARACTERS = 2000

if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    _DETACHED = {"start_new_session": True}


class EngineHandle:
    """Reaches one station. `start` and `stop` wait, so a window calls them on another thread.

    A station with no `file` is a trial: the simulated line, a folder or a video, with default
    settings. A trial ends with its window.
    """

    def __init__(self, request: LaunchRequest) -> None:
        self._request = request.model_copy(update={"for_window": True})
        self._launcher: subprocess.Popen[bytes] | None = None
        self.settings = request.station
        self.file = request.file
        self._data_dir = request.station.data_dir

    @classmethod
    def for_target(cls, target: Path | None) -> "EngineHandle":
        return cls(LaunchRequest.for_target(target))

    @property
    def started_here(self) -> bool:
        return self._launcher is not None

    def is_running(self) -> bool:
        return is_running(self._data_dir)

    def start(self) -> None:
        """Returns once an engine answers, and raises with the engine's own reason if it refuses."""
        with self._request.naming_the_file():
            if self.is_running() and self._can_attach():
                return
        log_path = self._start_log_path()
        with log_path.open("wb") as log:
            launcher = self._request.start("launcher", stdout=log, stderr=log, **_DETACHED)
        self._launcher = launcher
        assert launcher.stdin is not None
        launcher.stdin.close()
        deadline = time.monotonic() + WatchdogLimits().start_s
        with closing(LinkClient(self._data_dir, status_only=True)) as link:
            while link.poll(0.03) is None and time.monotonic() < deadline:
                if launcher.poll():
                    reason = log_path.read_bytes().decode(errors="replace").strip()
                    raise InspectorError(
                        reason.removeprefix("inspector: ")[-_MAX_REASON_CHARACTERS:]
                    )
                if launcher.returncode == 0:
                    return

    def stop(self) -> None:
        deadline = time.monotonic() + _STOP_S
        with closing(LinkClient(self._data_dir, status_only=True)) as link:
            while self.is_running() and time.monotonic() < deadline:
                link.stop_engine()
                link.poll(0.1)
                time.sleep(0.05)
        if self._launcher:
            self._launcher.terminate()
            self._launcher.wait()

    def _start_log_path(self) -> Path:
        """Returns a file that has room for the launcher's reason, if it refuses to start."""
        path = self._data_dir / "last-start.txt"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"\n")
        except OSError as error:
            if not is_disk_full(error):
                raise
            return make_spare_path(path)
        return path

    def _can_attach(self) -> bool:
        """Returns False after it stops a finished trial with no alarms, to run that again."""
        with closing(LinkClient(self._data_dir, status_only=True)) as link:
            update = link.poll(1.0)
        if update and update.info.station != self.settings.name:
            raise InspectorError(
                f"data_dir: the station '{update.info.station}' is running in "
                f"{self._data_dir}; stop it, or choose another folder"
            )
        status = update.status if update and self.file is None else None
        if status and status.activity is Activity.FINISHED and not status.alarms:
            self.stop()
            return False
        return True
