"""A window's hold on a station that runs apart from it, and outlives it."""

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

if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    _DETACHED = {"start_new_session": True}


class EngineHandle:
    """With no `file` it is a trial: the simulated line, or a folder or video opened as it is."""

    def __init__(self, job: LaunchRequest) -> None:
        self._job = job.model_copy(update={"for_window": True})
        self._launcher: subprocess.Popen[bytes] | None = None
        self.settings, self.file = job.station, job.file
        self._data_dir = job.station.data_dir

    @property
    def started_here(self) -> bool:
        return self._launcher is not None

    def is_running(self) -> bool:
        return is_running(self._data_dir)

    def start(self) -> None:
        """Returns once an engine answers, and raises with the engine's own reason if it refuses."""
        with self._job.blaming_the_file():
            if self.is_running() and self._can_attach():
                return
        log_path = self._start_log_path()
        with log_path.open("wb") as log:
            self._launcher = launcher = self._job.start(
                "launcher", stdout=log, stderr=log, **_DETACHED
            )
        assert launcher.stdin is not None
        launcher.stdin.close()
        deadline = time.monotonic() + WatchdogLimits().start_s
        with closing(LinkClient(self._data_dir, status_only=True)) as link:
            while link.poll(0.03) is None and time.monotonic() < deadline:
                if launcher.poll():
                    said = log_path.read_bytes().decode(errors="replace").strip()
                    raise InspectorError(said.removeprefix("inspector: ")[-2000:])
                if launcher.returncode == 0:
                    return

    def stop(self) -> None:
        deadline = time.monotonic() + 10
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
        """A trial that has played out and has nothing left to show is stopped, to play again."""
        with closing(LinkClient(self._data_dir, status_only=True)) as link:
            update = link.poll(1.0)
        if update and update.setup.station != self.settings.name:
            raise InspectorError(
                f"data_dir: the station '{update.setup.station}' is running in "
                f"{self._data_dir}; stop it, or choose another folder"
            )
        status = update.status if update and self.file is None else None
        if status and status.activity is Activity.FINISHED and not status.alarms:
            self.stop()
            return False
        return True
