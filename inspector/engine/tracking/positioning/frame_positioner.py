"""Puts every camera's frames on the strip, and finds the strip that no frame shows."""

from inspector.config.cameras import Camera, DeviceSource
from inspector.config.station import Station
from inspector.domain.frames import Frame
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
    StandingView,
)

_MAX_REVERSAL_M = 30.0


def last_camera_m(station: Station) -> float:
    """How far the last camera is downstream of the first."""
    return max(_downstream_m(station, camera) for camera in station.cameras)


def strip_kind(station: Station) -> StripKind:
    if any(isinstance(camera.source, DeviceSource) for camera in station.cameras):
        return StripKind.REAL
    return StripKind.PLAYED if station.cameras[0].is_played else StripKind.SIMULATED


def _downstream_m(station: Station, camera: Camera) -> float:
    first_mm = min(other.offset_mm.along for other in station.cameras)
    return (camera.offset_mm.along - first_mm) / 1000


class FramePositioner:
    """Each of its methods leaves what follows from it for `take`."""

    def __init__(self, station: Station, travel: Travel, saved: tuple[CameraProgress, ...]) -> None:
        self._station = station
        self._travel = travel
        self._last_camera_m = last_camera_m(station)
        lead = LeadingCamera()
        self._lanes = [self._make_lane(i, camera, lead) for i, camera in enumerate(station.cameras)]
        for lane, state in zip(self._lanes, saved, strict=False):
            lane.resume(state)
        # The run at which booking began. On a live line, the first frame decides it.
        has_numbers = any(isinstance(lane, NumberedPositioner) for lane in self._lanes)
        self.start_m = min(lane.end_m for lane in self._lanes) if saved or has_numbers else None

    @property
    def states(self) -> tuple[CameraProgress, ...]:
        return tuple(lane.state for lane in self._lanes)

    @property
    def placed_m(self) -> float:
        """The furthest run that any camera has reached."""
        return max(lane.end_m for lane in self._lanes)

    @property
    def retraced_m(self) -> float:
        """How far the line is behind the furthest place that it has reached."""
        if self._travel.kind is not StripKind.REAL or self.start_m is None:
            return 0.0
        return self.placed_m - self._travel.head_m

    @property
    def is_unproven(self) -> bool:
        """Whether no camera confirms the travel now, or one has pictures that it cannot place."""
        lanes = self._lanes
        return any(lane.is_waiting for lane in lanes) or all(lane.is_blind for lane in lanes)

    def standing_view(self, booked: CameraProgress, camera: int) -> StandingView | None:
        """None unless all that this camera has placed has been booked."""
        lane = self._lanes[camera]
        if isinstance(lane, AreaScanPositioner) and lane.end_m == booked.end_m:
            return lane.standing_view()
        return None

    def place(self, frame: Frame, at_s: float) -> None:
        lane = self._lanes[frame.camera]
        rows = 0 if frame.image is None else len(frame.image)
        self._start(at_s, rows * lane.row_m)
        lane.place(frame, at_s)
        if self._travel.kind is StripKind.PLAYED:
            self._travel.follow(self.placed_m)

    def lose_camera(self, camera: int) -> None:
        self._start(self._travel.now_s, 0.0)
        self._lanes[camera].lose_camera()

    def tick(self) -> None:
        for lane in self._lanes:
            lane.tick()
        if self.retraced_m > _MAX_REVERSAL_M:
            detail = (
                f"The line seems to have reversed by over {_MAX_REVERSAL_M:.0f} m. "
                "Check the speed's sign, and the camera's rotation"
            )
            self._lanes[0].doubts.append(PlaceDoubt(0, self._travel.head_m, self.placed_m, detail))

    def finish(self) -> None:
        for lane in self._lanes:
            lane.finish()

    def level_lanes(self) -> None:
        """Books as gaps what some cameras have seen, and the others never will."""
        placed_m = self.placed_m
        for lane in self._lanes:
            if placed_m - lane.end_m > 1e-6:
                lane.add_gap(placed_m - lane.end_m, self._travel.now_s, None)

    def take(self) -> tuple[list[PositionedFrame], list[PlaceDoubt]]:
        passages: list[PositionedFrame] = []
        doubts: list[PlaceDoubt] = []
        for lane in self._lanes:
            passages += lane.passages
            doubts += lane.doubts
            lane.passages.clear()
            lane.doubts.clear()
        return passages, doubts

    def _make_lane(self, index: int, camera: Camera, lead: LeadingCamera) -> CameraPositioner:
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
            for lane in self._lanes:
                lane.end_m = self.start_m
