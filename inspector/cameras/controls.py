"""Defines how a camera's exposure, gain and trigger are read and set."""

from typing import Protocol, runtime_checkable

from inspector.cameras.source import CameraError
from inspector.domain.controls import Control, ControlName, ControlValue


@runtime_checkable
class Adjustable(Protocol):
    """A source or a grabber that may have controls. Only the thread that reads it may call it."""

    def read_controls(self) -> tuple[Control, ...]:
        """Returns the controls that the camera has, with the values that it reports now."""

    def write_control(self, name: ControlName, value: ControlValue) -> None:
        """Sets a control. The camera may take the nearest value that it has."""


def adjust(camera: Adjustable, name: ControlName, value: ControlValue) -> tuple[Control, Control]:
    """Checks a value, and sets it. Returns the control before and after, as the camera reports."""
    before = _find(camera, name)
    if objection := before.objection_to(value):
        raise CameraError(f"{name}: {objection}")
    camera.write_control(name, value)
    return before, _find(camera, name)


def apply_saved(camera: Adjustable, saved: dict[ControlName, ControlValue]) -> None:
    """Sets the controls that the station file gives. A refusal names the key."""
    for name, value in saved.items():
        try:
            adjust(camera, name, value)
        except CameraError as error:
            raise CameraError(f"controls.{error}") from error


def _find(camera: Adjustable, name: ControlName) -> Control:
    for control in camera.read_controls():
        if control.name == name:
            return control
    raise CameraError(f"{name}: this camera does not have that control")
