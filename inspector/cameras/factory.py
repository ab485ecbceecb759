"""Opens the source that a camera's settings name."""

from collections.abc import Callable
from functools import partial
from typing import assert_never

from inspector.cameras.capture import open_stream, open_usb
from inspector.cameras.controls import apply_saved
from inspector.cameras.device import DeviceCamera, Grabber
from inspector.cameras.folder import FolderCamera
from inspector.cameras.simulator import SimulatorCamera
from inspector.cameras.source import CameraError, Odometer, Source
from inspector.cameras.video import VideoCamera
from inspector.config import cameras as kinds


def open_source(
    camera: kinds.Camera,
    speed_m_per_min: float,
    odometer: Odometer,
    first: int = 0,
    lead_m: float = 0.0,
) -> Source:
    """Opens a source, at frame `first` if it can choose. A real camera need not be there yet.

    `lead_m` is how far this camera is upstream of the last one. mypy reports a kind of source that
    has no case here or in `_connector`.
    """
    mm_per_row = camera.mm_per_px.along
    settings = camera.source
    match settings:
        case kinds.SimulatorSource():
            simulator = SimulatorCamera(settings, mm_per_row, odometer, first, lead_m)
            apply_saved(simulator, camera.controls.given)
            return simulator
        case kinds.FolderSource():
            rows_per_s = speed_m_per_min / 60 * 1000 / mm_per_row
            return FolderCamera(settings, rows_per_s, first)
        case kinds.VideoSource():
            return VideoCamera(settings, first)
        case _:  # `_connector` takes only a `DeviceSource`.
            return DeviceCamera(_connector(settings), mm_per_row, odometer, camera.controls.given)


def _connector(settings: kinds.DeviceSource) -> Callable[[], Grabber]:
    """Returns the call that opens a real camera. A maker's library is loaded only if needed."""
    try:
        match settings:
            case kinds.RtspSource():
                return partial(open_stream, settings)
            case kinds.UsbSource():
                return partial(open_usb, settings)
            case kinds.PylonSource():
                from inspector.cameras.pylon import PylonGrabber

                return partial(PylonGrabber, settings)
            case kinds.GenicamSource():
                from inspector.cameras.gentl import GentlGrabber

                return partial(GentlGrabber, settings)
            case _:
                assert_never(settings)
    except ImportError as error:
        extra = f'pip install -e ".[{settings.kind}]"'
        raise CameraError(f"this needs the {settings.kind} extra: {extra}") from error
