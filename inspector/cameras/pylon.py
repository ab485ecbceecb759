"""Reads Basler cameras through pypylon."""

import os
import threading

from pypylon import pylon

from inspector.cameras.device import DRIVER_BUFFERS, WAIT_S, Grab
from inspector.cameras.features import choose, set_features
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
