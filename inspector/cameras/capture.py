"""Reads network streams and USB cameras through OpenCV."""

import cv2

from inspector.cameras.controls import Adjustable
from inspector.cameras.device import Grab
from inspector.cameras.source import CameraError
from inspector.config.cameras import RtspSource, UsbSource
from inspector.domain.controls import Control, ControlName, ControlValue
from inspector.imaging.files import from_bits

_OPEN_TIMEOUT_MS = 3000
_READ_TIMEOUT_MS = 2000
_PROPERTIES: dict[ControlName, int] = {"exposure": cv2.CAP_PROP_EXPOSURE, "gain": cv2.CAP_PROP_GAIN}
_NOT_SUPPORTED = -1
_V4L2_MANUAL_EXPOSURE = 1


class UsbControls:
    """An `Adjustable` for a USB camera. OpenCV gives neither the units nor the limits."""

    def __init__(self, capture: cv2.VideoCapture) -> None:
        self._capture = capture

    def read_controls(self) -> tuple[Control, ...]:
        controls = []
        for name, property_id in _PROPERTIES.items():
            value = self._capture.get(property_id)
            if value != _NOT_SUPPORTED:
                controls.append(Control(name, value, is_automatic=self._is_automatic(name)))
        return tuple(controls)

    def write_control(self, name: ControlName, value: ControlValue) -> None:
        # The drivers on Windows end the automatic exposure by themselves.
        if self._is_automatic(name):
            self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL_EXPOSURE)
        if value == _NOT_SUPPORTED or not self._capture.set(_PROPERTIES[name], float(value)):
            raise CameraError(f"{name}: the camera refuses {value}")

    def _is_automatic(self, name: ControlName) -> bool:
        if name != "exposure" or self._capture.getBackendName() != "V4L2":
            return False
        mode = self._capture.get(cv2.CAP_PROP_AUTO_EXPOSURE)
        return mode not in (_V4L2_MANUAL_EXPOSURE, _NOT_SUPPORTED)


class _NoControls:
    """An `Adjustable` for a stream. Its camera is set up through the camera's own web page."""

    def read_controls(self) -> tuple[Control, ...]:
        return ()

    def write_control(self, name: ControlName, value: ControlValue) -> None:
        raise CameraError(f"{name}: a stream has no controls")


class Capture:
    """A `Grabber` for a camera that OpenCV has opened."""

    def __init__(self, capture: cv2.VideoCapture, controls: Adjustable, bits: int = 8) -> None:
        self.controls = controls
        self._capture = capture
        self._bits = bits

    def grab(self) -> Grab:
        delivered, image = self._capture.read()
        if not delivered:
            raise CameraError("it has stopped sending pictures")
        if image.ndim == 3:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        return Grab(image if image.itemsize == 1 else from_bits(image, self._bits))

    def close(self) -> None:
        self._capture.release()


def open_stream(settings: RtspSource) -> Capture:
    # Without the back end's name and these time-outs, a dead stream blocks for 30 s or more.
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _OPEN_TIMEOUT_MS]
    options += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _READ_TIMEOUT_MS]
    # Each further decoding thread would hold a frame back.
    options += [cv2.CAP_PROP_N_THREADS, 1]
    capture = cv2.VideoCapture(settings.url, cv2.CAP_FFMPEG, options)
    if not capture.isOpened():
        raise CameraError("the stream does not answer, or refuses this address or password")
    return Capture(capture, _NoControls())


def open_usb(settings: UsbSource) -> Capture:
    capture = cv2.VideoCapture(settings.device)
    if not capture.isOpened():
        raise CameraError(f"camera {settings.device} is not there, or another program has it")
    if settings.bits > 8:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"Y16 "))
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    if settings.fps:
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
    if settings.size_px:
        sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        for side, pixels in zip(sides, settings.size_px, strict=True):
            capture.set(side, pixels)
        # The camera may silently take another size, and every length would then be wrong.
        size = tuple(round(capture.get(side)) for side in sides)
        if size != settings.size_px:
            capture.release()
            raise CameraError(f"size_px: the nearest that the camera has is {list(size)}")
    return Capture(capture, UsbControls(capture), settings.bits)
