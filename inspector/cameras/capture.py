"""Reads network streams and USB cameras through OpenCV."""

import cv2

from inspector.cameras.device import Grab
from inspector.cameras.source import CameraError
from inspector.config.cameras import RtspSource, UsbSource
from inspector.imaging.files import from_bits

_OPEN_TIMEOUT_MS = 3000
_READ_TIMEOUT_MS = 2000


class Capture:
    """A `Grabber` for a camera that OpenCV has opened."""

    def __init__(self, capture: cv2.VideoCapture, bits: int = 8) -> None:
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
    return Capture(capture)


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
    return Capture(capture, settings.bits)
