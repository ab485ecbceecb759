"""Reads and changes the station file for the Cameras page, behind the engineer's PIN."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from inspector.config.changes import differences
from inspector.config.editing import save_camera_keys
from inspector.config.station import Station
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.ui.client.context import PageContext
from inspector.ui.common.task import Task
from inspector.ui.dialogs.waiting import run_in_thread

NO_FILE = "This trial has no station file, so nothing is saved. Press Set up my line to make one."
_UNLOCKED_S = 600


class CameraSettings:
    """`station` is what the station file holds. The engine may still run with older settings."""

    def __init__(self, page: QWidget, context: PageContext) -> None:
        assert context.station is not None
        self.station = context.station.settings
        self.file = context.station.file
        self.fault = ""  # Why the file could not be read.
        self._digest = self.station.digest
        self._page = page
        self._context = context
        self._pin: str | None = None
        self._used_at_s = 0.0
        self._reading = Task(page, self._keep_fault)

    @property
    def needs_restart(self) -> bool:
        running = self._context.engine.state.setup
        return running is not None and running.settings_digest != self._digest

    def read_again(self) -> None:
        if self.file:
            self._reading.start(partial(load_station, self.file), self._keep)

    def unlock(self) -> str | None:
        """Returns the engineer's PIN, or None if it was not given. It asks once in a visit."""
        if self._pin is None or time.monotonic() - self._used_at_s > _UNLOCKED_S:
            self._pin = self._context.operator.ask_for_pin(Message(Code.SETTING_UP_CAMERA))
        self._used_at_s = time.monotonic()
        return self._pin

    def lock(self) -> None:
        self._pin = None

    def save(self, camera_name: str, keys_of: Callable[[Path], dict[str, Any]]) -> bool:
        """Saves a camera's keys, and records who did. Returns False if the PIN was not given.

        `keys_of` gets the station file's path. It runs on another thread, and may write a file.
        """
        file = self.file
        if file is None:
            raise InspectorError(NO_FILE)
        if self.unlock() is None:
            return False

        def write() -> tuple[Station, list[str]]:
            before = load_station(file)
            after = save_camera_keys(file, camera_name, keys_of(file))
            return after, differences(before, after)

        station, changes = run_in_thread(self._page, "The station file is being saved.", write)
        self._keep(station)
        if changes:
            self._context.engine.record(Code.SETTINGS_SAVED, Message.of_text("; ".join(changes)))
        return True

    def _keep(self, station: Station) -> None:
        self.station = station
        self._digest = station.digest
        self.fault = ""

    def _keep_fault(self, text: str) -> None:
        self.fault = text
