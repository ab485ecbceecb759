"""Chooses a pylon or GenTL camera, and sets its GenICam features."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from inspector.cameras.source import CameraError
from inspector.config.cameras import Features

T = TypeVar("T")


def choose(by_serial: Mapping[str, T], serial: str | None) -> T:
    """Returns the camera with this serial number. With no number, there must be only one camera."""
    if serial is None and len(by_serial) == 1:
        return next(iter(by_serial.values()))
    if serial is not None and serial in by_serial:
        return by_serial[serial]
    if not by_serial and not serial:
        raise CameraError("no camera was found")
    found = f"those found are {', '.join(by_serial)}" if by_serial else "none was found"
    wanted = f"no camera has the serial number {serial}" if serial else "say which camera by serial"
    raise CameraError(f"{wanted}; {found}")


def set_features(features: Features, node: Callable[[str], Any], method: str) -> None:
    """Sets each feature in order. `method` is the library's name for setting a node from text."""
    for name, value in features.items():
        text = str(int(value)) if isinstance(value, bool) else str(value)
        try:
            set_from_text = getattr(node(name), method)
            set_from_text(text)
        except Exception as error:  # Each maker's library has errors of its own.
            why = str(error).partition(" : ")[0]
            if isinstance(value, bool):
                why += "; put On and Off in quotes"
            raise CameraError(f"features.{name}: the camera refuses {value!r} ({why})") from error
