"""Puts every camera's frames on the strip, and finds the strip that no frame shows."""

from inspector.config.cameras import Camera, DeviceSource
from inspector.config.station import Station
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.tracking.motion.travel import StripKind, Travel
from inspector.engine.tracking.positioning.area_scan import AreaScanPositioner
from inspector.engine.tracking.positioning.camera import CameraPositioner
from inspector.engine.tracking.positioning.line_scan import LineScanPositioner
from inspector.engine.tracking.positioning.live_camera import LeadingCamera
from inspector.engine.tracking.positioning.numbered_camera import NumberedPositioner
from inspector.engine.tracking.positioning.positioned import (
    CameraProgress,
    PlaceDoubt,
    PositionedFrame,
    StoppedView,
)

_MAX_REVERSAL_M = 30.0


def last_camera_m(station: Station) -> float:
    """Returns how far the last camera is downstream of the first."""
    return max(_downstream_m(station, camera) for camera in station.cameras)


def strip_kind(station: Station) -> StripKind:
    if any(isinstance(camera.source, DeviceSource) for camera in station.cameras):
        return StripKind.REAL
    return StripKind.PLAYED if station.cameras[0].is_played else StripKind.SIMULATED


def _downstream_m(station: Station, camera: Camera) -> float:
    first_mm = min(other.offset_mm.along for other in station.cameras)
    return (camera.offset_mm.along - first_mm) / 1000


class FramePositioner:
    """Positions the frames of all cameras. `take` returns the results."""

    def __init__(self, station: Station, travel: Travel, saved: tuple[CameraProgress, ...]) -> None:
        self._station = station
        self._travel = travel
        self._last_camera_m = last_camera_m(station)
        lead = LeadingCamera()
        self._cameras = [
            self._make_positioner(i, camera, lead) for i, camera in enumerate(station.cameras)
        ]
        for positioner, progress in zip(self._cameras, saved, strict=False):
            positioner.resume(progress)
        # The run at which booking began. On a live line, the first frame decides it.
        has_numbers = any(
            isinstance(positioner, NumberedPositioner) for positioner in self._cameras
        )
        self.start_m = (
            min(positioner.end_m for positioner in self._cameras) if saved or has_numbers else None
        )

    @property
    def progress(self) -> tuple[CameraProgress, ...]:
        return tuple(positioner.progress for positioner in self._cameras)

    @property
    def placed_m(self) -> float:
        """The furthest run that any camera has reached."""
        return max(positioner.end_m for positioner in self._cameras)

    @property
    def retraced_m(self) -> float:
        """How far the line is behind the furthest place that it has reached."""
        if self._travel.kind is not StripKind.REAL or self.start_m is None:
            return 0.0
        return self.placed_m - self._travel.head_m

    @property
    def is_unproven(self) -> bool:
        """Whether no camera confirms the travel now, or one has images that it cannot place."""
        is_any_waiting = any(positioner.is_waiting for positioner in self._cameras)
        return is_any_waiting or all(positioner.is_blind for positioner in self._cameras)

    def stopped_view(self, booked: CameraProgress, camera: int) -> StoppedView | None:
        """Returns None unless all that this camera has placed has been booked."""
        positioner = self._cameras[camera]
        if isinstance(positioner, AreaScanPositioner) and positioner.end_m == booked.end_m:
            return positioner.stopped_view()
        return None

    def place(self, frame: Frame, at_s: float) -> None:
        positioner = self._cameras[frame.camera]
        rows = 0 if frame.image is None else len(frame.image)
        self._start(at_s, rows * positioner.row_m)
        positioner.place(frame, at_s)
        if self._travel.kind is StripKind.PLAYED:
            self._travel.follow(self.placed_m)

    def lose_camera(self, camera: int) -> None:
        self._start(self._travel.now_s, 0.0)
        self._cameras[camera].lose_camera()

    def tick(self) -> None:
        for positioner in self._cameras:
            positioner.tick()
        if self.retraced_m > _MAX_REVERSAL_M:
            detail = Message.of(Code.REVERSED_TOO_FAR, limit_m=_MAX_REVERSAL_M)
            self._cameras[0].doubts.append(
                PlaceDoubt(0, self._travel.head_m, self.placed_m, detail)
            )

    def finish(self) -> None:
        for positioner in self._cameras:
            positioner.finish()

    def level_cameras(self) -> None:
        """Books as gaps what some cameras have seen, and the others never will."""
        placed_m = self.placed_m
        for positioner in self._cameras:
            if placed_m - positioner.end_m > 1e-6:
                positioner.add_gap(placed_m - positioner.end_m, self._travel.now_s, None)

    def take(self) -> tuple[list[PositionedFrame], list[PlaceDoubt]]:
        positioned: list[PositionedFrame] = []
        doubts: list[PlaceDoubt] = []
        for positioner in self._cameras:
            positioned += positioner.positioned
            doubts += positioner.doubts
            positioner.positioned.clear()
            positioner.doubts.clear()
        return positioned, doubts

    def _make_positioner(self, index: int, camera: Camera, lead: LeadingCamera) -> CameraPositioner:
        downstream_m = _downstream_m(self._station, camera)
        if not isinstance(camera.source, DeviceSource):
            return NumberedPositioner(
                index, camera, downstream_m, self._last_camera_m - downstream_m
            )
        kind = AreaScanPositioner if camera.is_area_scan else LineScanPositioner
        return kind(index, camera, downstream_m, self._travel, lead)

    def _start(self, at_s: float, frame_m: float) -> None:
        if self.start_m is None:
            self.start_m = self._travel.head_at(at_s) - self._last_camera_m - frame_m
            for positioner in self._cameras:
                positioner.end_m = self.start_m
