"""What pylon and GenTL cameras share: choosing one, and setting its GenICam features."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from inspector.cameras.source import CameraError
from inspector.config.cameras import Features

T = TypeVar("T")


def choose(by_serial: Mapping[str, T], serial: str | None) -> T:
    if serial is None and len(by_serial) == 1:
        return next(iter(by_serial.values()))
    if serial is not None and serial in by_serial:
        return by_serial[serial]
    found = f"those found are {', '.join(by_serial)}" if by_serial else "none was found"
    wanted = f"no camera has the serial number {serial}" if serial else "say which camera by serial"
    raise CameraError(f"{wanted}; {found}" if by_serial or serial else "no camera was found")


def set_features(features: Features, node: Callable[[str], Any], method: str) -> None:
    """`method` is the library's name for setting a node from text."""
    for name, value in features.items():
        try:
            getattr(node(name), method)(str(int(value) if isinstance(value, bool) else value))
        except Exception as error:  # Each maker's library has errors of its own.
            why = str(error).partition(" : ")[0] + "; put On and Off in quotes" * isinstance(
                value, bool
            )
            raise CameraError(f"features.{name}: the camera refuses {value!r} ({why})") from error
