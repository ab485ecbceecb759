"""Reads Basler cameras through pypylon."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pypylon import pylon

from inspector.cameras.device import DRIVER_BUFFERS, WAIT_S, Grab
from inspector.cameras.features import choose, set_features
from inspector.cameras.genicam_controls import GenicamControls
from inspector.cameras.source import CameraError
from inspector.config.cameras import PylonSource

_DEVICE_CLASSES = {
    "gige": "BaslerGigE",
    "usb": "BaslerUsb",
    "cxp": "BaslerGTC/Basler/CXP",
    "emulator": "BaslerCamEmu",
}
_NO_ID = 2**64 - 1
_opening = threading.Lock()


class PylonGrabber:
    def __init__(self, settings: PylonSource) -> None:
        if settings.transport == "emulator":
            os.environ.setdefault("PYLON_CAMEMU", "1")
        with _opening:
            layer = pylon.TlFactory.GetInstance().CreateTl(_DEVICE_CLASSES[settings.transport])
            if layer is None:
                raise CameraError(f"transport: pylon has no driver for {settings.transport}")
            found = {info.GetSerialNumber(): info for info in layer.EnumerateDevices()}
            device = layer.CreateDevice(choose(found, settings.serial))
            self.camera = pylon.InstantCamera(device)
        try:
            self.camera.Open()
            set_features(settings.features, self.camera.GetNodeMap().GetNode, "FromString")
            self.camera.MaxNumBuffer.Value = DRIVER_BUFFERS
            self.camera.StartGrabbing(pylon.GrabStrategy_OneByOne)
        except Exception:
            self.close()
            raise
        self._to_grey = pylon.ImageFormatConverter()
        self._to_grey.OutputPixelFormat = pylon.PixelType_Mono8

    @property
    def controls(self) -> GenicamControls:
        return GenicamControls(self._find_feature, self._paused)

    def grab(self) -> Grab | None:
        if not self.camera.IsGrabbing():
            raise CameraError("it has been unplugged, or has lost power")
        result = self.camera.RetrieveResult(round(1000 * WAIT_S), pylon.TimeoutHandling_Return)
        if not result.IsValid():
            return None
        with result:
            if not result.GrabSucceeded():
                return Grab(None, why=result.GetErrorDescription())
            counter = None if result.BlockID == _NO_ID else result.BlockID
            return Grab(self._to_grey.Convert(result).GetArray(), counter)

    def close(self) -> None:
        self.camera.DestroyDevice()

    def _find_feature(self, name: str) -> "_Feature | None":
        node = self.camera.GetNodeMap().GetNode(name)
        return _Feature(node) if node.IsReadable() else None

    @contextmanager
    def _paused(self) -> Iterator[None]:
        self.camera.StopGrabbing()
        try:
            yield
        finally:
            self.camera.StartGrabbing(pylon.GrabStrategy_OneByOne)


class _Feature:
    """A `Feature` in pylon's words."""

    def __init__(self, node: Any) -> None:
        self._node = node

    @property
    def is_writable(self) -> bool:
        return bool(self._node.IsWritable())

    @property
    def value(self) -> Any:
        return self._node.Value

    @property
    def limits(self) -> tuple[float, float]:
        return self._node.Min, self._node.Max

    @property
    def step(self) -> int | None:
        return self._node.Inc if isinstance(self.value, int) else None

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self._node.GetSettableValues())

    def write(self, text: str) -> None:
        self._node.FromString(text)
