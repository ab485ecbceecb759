"""Decides for each image whether its camera was seeing the strip."""

from collections.abc import Collection
from dataclasses import replace

from inspector.config.station import Station
from inspector.domain.findings import Findings
from inspector.domain.pixels import Span
from inspector.engine.booking.defect_tracker import DefectTracker
from inspector.engine.booking.edge_steps import Place, StepJudge
from inspector.engine.booking.saved_references import SavedReference
from inspector.engine.tracking.coils.tracker import CoilTracker
from inspector.engine.tracking.positioning.frame_positioner import last_camera_m
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.vision.health.monitor import CameraHealth, CameraMonitor, Doubt
from inspector.vision.health.reference import CameraReference
from inspector.vision.health.width import expected_width_mm, judge_width
from inspector.vision.ignored_lanes import columns_in, measured_beside

_BOUNDARY_DELAY_M = 1.0


class CameraChecks:
    """Holds a health monitor for each camera. It is not thread-safe."""

    def __init__(
        self, station: Station, coils: CoilTracker, saved: dict[str, CameraReference]
    ) -> None:
        self._coils = coils
        self._width_mm = station.line.strip_width_mm
        self._critical_types = station.alarms.critical_types
        self._saved = [SavedReference(camera) for camera in station.cameras]
        # A simulated camera that stands apart announces a coil only after the frame with its head.
        may_be_late = bool(station.feeds) or (station.is_simulated and last_camera_m(station) > 0)
        self._delay_m = _BOUNDARY_DELAY_M if may_be_late else 0.0
        if station.line.welds:
            self._delay_m = max(_BOUNDARY_DELAY_M, station.line.welds.within_m)
        if station.line.pieces:
            self._delay_m = max(_BOUNDARY_DELAY_M, station.line.pieces.end_m)
        self._wrong_width_from_m: dict[int, float] = {}
        self._first_coil: int | None = None
        self._step_judges = [StepJudge(self._delay_m) for _ in station.cameras]
        self._monitors = [
            CameraMonitor(
                camera.mm_per_px.across,
                station.alarms.critical_types,
                own.restored(saved),
                is_played=camera.is_played,
                boundary_delay_m=self._delay_m,
            )
            for own, camera in zip(self._saved, station.cameras, strict=True)
        ]

    @property
    def references(self) -> dict[str, CameraReference]:
        return {
            own.key: own.to_save(monitor.reference)
            for own, monitor in zip(self._saved, self._monitors, strict=True)
        }

    def accept_current_view(self) -> None:
        for monitor in self._monitors:
            monitor.accept_current_view()

    def expect_brightening(self, camera: int, brightening: float) -> None:
        self._monitors[camera].expect_brightening(brightening)

    def dirty_columns(self, camera: int) -> tuple[Span, ...]:
        streaks = self._monitors[camera].reference.streaks
        return tuple((streak.first, streak.stop) for streak in streaks if streak.is_reported)

    def without_new_coil_steps(
        self, positioned: PositionedFrame, findings: Findings, *, is_near_end: bool
    ) -> Findings:
        """Leaves out the steps in an edge that are, or may still be, a change of coil."""
        totals = self._coils.totals
        if self._first_coil is None:
            self._first_coil = totals.at(positioned.run_m).key
        judge = self._step_judges[positioned.camera]
        if judge.is_idle(findings):
            return findings
        # The start of the station's first coil is no change from one width to another.
        has_changed = totals.at(positioned.end_m + _BOUNDARY_DELAY_M).key != self._first_coil
        is_near_boundary = has_changed and self._coils.is_near_boundary(positioned.run_m)
        place = Place(
            run_m=positioned.run_m,
            end_m=positioned.end_m,
            coil_key=totals.at(positioned.run_m + positioned.length_m / 2).key,
            is_near_boundary=is_near_boundary or is_near_end,
        )
        return judge.judge(findings, place)

    def check(
        self,
        positioned: PositionedFrame,
        findings: Findings,
        tracker: DefectTracker,
        *,
        is_near_end: bool,
        is_id_out_of_step: bool,
    ) -> CameraHealth:
        """Checks one frame. `findings` are of the whole image, and `tracker` has seen them.

        `is_near_end` says that a weld, a head or a tail is near. With `is_id_out_of_step`, the
        plant's readings may be those of the coil before or after.
        """
        expected_mm = expected_width_mm(positioned.readings, self._width_mm)
        if is_id_out_of_step:
            expected_mm = None
        is_near_boundary = is_near_end or self._coils.is_near_boundary(positioned.run_m)
        health = self._monitors[positioned.camera].check(
            _measured_beside_bites(findings, self._critical_types),
            coil=self._coils.totals.at(positioned.run_m + positioned.length_m / 2).key,
            run_m=positioned.run_m,
            length_m=positioned.length_m,
            expected_width_mm=expected_mm,
            near_coil_boundary=is_near_boundary,
            beside_the_strip=tracker.is_beside_the_strip(positioned.camera),
        )
        if health.gap:
            self._step_judges[positioned.camera].note_gap()
            return health
        view_mm = tracker.view_mm
        wrong = None
        if view_mm and not is_near_boundary:
            wrong = judge_width(tracker.edges_mm, view_mm, expected_mm)
        if wrong is None:
            self._wrong_width_from_m.pop(positioned.camera, None)
            return health
        from_m = self._wrong_width_from_m.setdefault(positioned.camera, positioned.run_m)
        if positioned.end_m - from_m < self._delay_m:
            return health  # The plant may be about to announce a new coil.
        self._step_judges[positioned.camera].note_gap()
        return replace(health, gap=Doubt(wrong.fault, wrong.detail, from_m))


def _measured_beside_bites(findings: Findings, critical_types: Collection[str]) -> Findings:
    """Keeps a bite or a notch that fills a frame from passing for a failed lamp.

    This hides no fault, because such an opening raises an alarm unless a weld explains it.
    """
    bites = [
        (region.box.left, region.box.right)
        for region in findings.regions
        if region.at_edge and region.type in critical_types
    ]
    if not bites or findings.lanes is None:
        return findings
    is_bitten = columns_in(bites, findings.shape[1])
    return replace(findings, lanes=measured_beside(findings.lanes, is_bitten))
