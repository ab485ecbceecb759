"""Serves the camera set-up page: it gives snapshots, and changes and saves a camera's controls."""

import logging
from dataclasses import replace
from pathlib import Path

from inspector.cameras.controls import Adjustable, adjust
from inspector.config.editing import save_camera_keys
from inspector.config.station import Station
from inspector.config.targets import load_station
from inspector.domain.controls import Control
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.inputs.acquisition import Acquisition
from inspector.engine.pipeline import Pipeline
from inspector.link.commands import SetControl
from inspector.link.snapshots import Snapshot, SnapshotRequest

log = logging.getLogger(__name__)


class CameraSetup:
    """`file` is the station file. A trial has none, so its controls hold only until it ends."""

    def __init__(self, pipeline: Pipeline, file: Path | None) -> None:
        self._pipeline = pipeline
        self._file = file
        # The link starts before the cameras do, and this is None until then.
        self.acquisition: Acquisition | None = None

    def snapshot(self, request: SnapshotRequest) -> Snapshot:
        if self.acquisition is None or not self._has_camera(request.camera):
            return Snapshot()
        fault = dict(self.acquisition.faults()).get(request.camera, "")
        snapshot = self.acquisition.taps[request.camera].snapshot(request.known_serial, fault)
        return replace(snapshot, dirty_columns=self._pipeline.dirty_columns(request.camera))

    def set_control(self, command: SetControl, who: str) -> None:
        """Waits for the camera and for the disk, so it must not run on the link's thread."""
        if self.acquisition is None or not self._has_camera(command.camera):
            raise InspectorError("That camera is not running")
        name = self._pipeline.station.cameras[command.camera].name

        def change(camera: Adjustable) -> tuple[Control, Control]:
            before, after = adjust(camera, command.name, command.value)
            # Camera health must know before the next frame is read.
            self._pipeline.note_control(command.camera, before, after)
            return before, after

        before, after = self.acquisition.taps[command.camera].call(change)
        detail = Message.of(
            Code.CONTROL_SET, camera=name, control=after.name, old=before.text, new=after.text
        )
        self._pipeline.records.log_action(who, Code.CAMERA_ADJUSTED, detail)
        if self._file is None:
            return
        try:
            save_camera_keys(self._file, name, {"controls": {after.name: after.value}})
        except InspectorError as error:
            raise InspectorError(
                f"The camera has the new {after.name}, but only until the station restarts. "
                f"It could not be saved: {error}"
            ) from error

    def _has_camera(self, index: int) -> bool:
        return 0 <= index < len(self._pipeline.station.cameras)


def with_saved_controls(station: Station, file: Path | None) -> Station:
    """Returns the settings with the controls that the station file has now.

    After a crash, the launcher gives an engine the settings from its own start. The controls may
    have been changed since then.
    """
    if file is None:
        return station
    try:
        saved = {camera.name: camera for camera in load_station(file).cameras}
    except InspectorError as error:
        log.warning("The cameras' controls were not read again: %s", error)
        return station
    cameras = list(station.cameras)
    for index, camera in enumerate(cameras):
        in_file = saved.get(camera.name)
        if in_file and in_file.source == camera.source:
            cameras[index] = camera.model_copy(update={"controls": in_file.controls})
    return station.model_copy(update={"cameras": cameras})
