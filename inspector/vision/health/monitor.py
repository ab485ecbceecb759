"""Decides for each frame whether its camera was seeing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from inspector.domain.faults import Fault
from inspector.domain.findings import Findings, ImageFault, LaneMeasures, Region
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Span
from inspector.vision.exposure import MIN_WHOLE_FRAME_COLUMNS
from inspector.vision.health.dirt import DirtMonitor
from inspector.vision.health.edge_monitor import EdgeFrame, EdgeMonitor, Tear
from inspector.vision.health.image_check import (
    MIN_LANE_FAULT_ROWS,
    touches,
)
from inspector.vision.health.lane_monitor import HEALTHY, LaneMonitor, LaneResult
from inspector.vision.health.reference import CameraReference, SavedLanes
from inspector.vision.health.width import width_tolerance_mm


@dataclass(frozen=True)
class Doubt:
    """Says that the strip from `from_run_m` to the end of the current frame has this fault."""

    fault: Fault
    detail: Message
    from_run_m: float


@dataclass(frozen=True, eq=False)
class CameraHealth:
    """Holds the result for one frame.

    With a `gap`, the frame is not inspected, and `regions` holds only those that are still to be
    believed. `warning` is the detail of `Fault.CAMERA_DECLINING` for as long as that lasts, and
    `dirt` is that of `Fault.CAMERA_DIRTY`.
    """

    gap: Doubt | None
    regions: tuple[Region, ...]
    tear: Doubt | None = None
    warning: Code | None = None
    dirt: Message | None = None
    chart_values: Mapping[str, float] = field(default_factory=dict)


class CameraMonitor:
    """Follows one camera. Give it every inspected frame, in order. It is not thread-safe.

    `is_played` says that the frames come from files, which may be unrelated close-ups.
    `boundary_delay_m` is how late the plant may announce a new coil. A change that could be a new
    coil is reported only after this much strip, and the report then reaches back.
    """

    def __init__(
        self,
        mm_per_column: float,
        critical_types: Collection[str],
        reference: CameraReference | None = None,
        *,
        is_played: bool = False,
        boundary_delay_m: float = 0.0,
    ) -> None:
        self._mm_per_column = mm_per_column
        self._critical_types = critical_types
        self._is_played = is_played
        self._delay_m = boundary_delay_m
        self._restore(reference or CameraReference())

    def _restore(self, reference: CameraReference) -> None:
        self._columns = reference.columns
        self._coil = reference.coil
        self._saved_lanes: SavedLanes = reference.lanes
        self._lanes: LaneMonitor | None = None
        self._may_be_close_ups = self._is_played and self._columns < MIN_WHOLE_FRAME_COLUMNS
        self._edges = EdgeMonitor(
            reference.edges, self._delay_m, may_be_close_ups=self._may_be_close_ups
        )
        self._dirt = DirtMonitor(self._columns, self._mm_per_column, reference.streaks)
        self._started_coil = False
        self._has_dark_side = False
        self._last_run_m: float | None = None
        self._suspect_from_m: float | None = None
        self._suspect_seen_m = 0.0
        self._waiting: ImageFault | None = None  # It is confirmed, but may yet be a new coil.

    @property
    def reference(self) -> CameraReference:
        """Returns the state to save, and to give to the monitor after a restart."""
        lanes = self._lanes.saved() if self._lanes else self._saved_lanes
        edges = self._edges.saved()
        return CameraReference(self._columns, self._coil, lanes, edges, self._dirt.streaks)

    def accept_current_view(self) -> None:
        """Forgets every reference, so that the next frames become the new normal.

        A person calls this after a change of lamp or product. It cannot hide a fault that one
        image proves.
        """
        self._restore(CameraReference(self._columns, self._coil))

    def expect_brightening(self, brightening: float) -> None:
        """Lets the references follow a change of exposure or gain.

        `brightening` is the logarithm of the greatest factor that the change can explain.
        """
        if brightening and (lanes := self._lanes_for(None)):
            lanes.expect_brightening(brightening)

    def check(
        self,
        findings: Findings,
        *,
        coil: int,
        run_m: float,
        length_m: float,
        expected_width_mm: float | None = None,
        near_coil_boundary: bool = False,
        beside_the_strip: bool = False,
    ) -> CameraHealth:
        """Judges one frame. `findings` must cover the whole image, and not only its own part.

        `beside_the_strip` says that another camera shows the strip to lie outside this one's view.
        """
        if findings.shape[1] != self._columns:
            self._restore(CameraReference(findings.shape[1], self._coil))
        starts_coil = self._coil is not None and coil != self._coil
        self._coil = coil
        # A boundary in the middle of a frame shows fully only in the next frame.
        is_near_boundary = near_coil_boundary or starts_coil or self._started_coil
        self._started_coil = starts_coil or (self._started_coil and not findings.strip_px)
        lanes = self._lanes_for(findings.lanes)
        if is_near_boundary and lanes:
            lanes.allow_new_surface()

        tear = self._edges.check(
            EdgeFrame(
                findings,
                run_m,
                end_m=run_m + length_m,
                is_near_boundary=is_near_boundary,
                starts_coil=starts_coil,
                has_expected_width=self._has_width(findings, expected_width_mm),
                is_getting_dark=lanes is not None and lanes.is_getting_dark,
            )
        )
        gap, regions = self._find_gap(findings, run_m, run_m + length_m, is_near_boundary)
        if beside_the_strip and not findings.strip_px:
            gap = None
        if not (gap or self._may_be_close_ups):
            self._dirt.add(findings, coil, run_m)
        self._last_run_m = run_m
        return CameraHealth(
            gap,
            regions,
            tear=self._describe(tear) if tear else None,
            warning=lanes.decline.warning if lanes else None,
            dirt=self._dirt.warning,
            chart_values=_chart_values(findings.lanes),
        )

    def _lanes_for(self, measures: LaneMeasures | None) -> LaneMonitor | None:
        if self._lanes is None:
            count = measures.count if measures else len(self._saved_lanes.camera.frames)
            if count:
                self._lanes = LaneMonitor(
                    count, self._saved_lanes, may_be_close_ups=self._may_be_close_ups
                )
        return self._lanes

    def _find_gap(
        self, findings: Findings, run_m: float, end_m: float, is_near_boundary: bool
    ) -> tuple[Doubt | None, tuple[Region, ...]]:
        result = HEALTHY
        gap = None
        if self._lanes and findings.lanes:
            may_learn = findings.fault is None
            result = self._lanes.check(findings.lanes, findings.shape[0], may_learn=may_learn)
            if is_near_boundary:
                self._waiting = None
            gap = self._lane_gap(self._lanes, result, findings, run_m, end_m)
        regions = findings.regions
        if gap and result.fault:
            regions = self._believed(findings, result)
        if findings.fault:
            from_m = gap.from_run_m if gap else run_m
            return Doubt(findings.fault.fault, findings.fault.detail, from_m), regions
        return gap or self._dark_side_gap(run_m), regions

    def _dark_side_gap(self, run_m: float) -> Doubt | None:
        was_reported = self._has_dark_side
        self._has_dark_side = self._edges.dark_side is not None
        if self._edges.dark_side is None:
            return None
        left, right = self._edges.dark_side
        detail = Message.of(Code.COLUMNS_GONE_DARK, first=left, last=right)
        from_m = None if was_reported else self._edges.narrow_from_m
        return Doubt(Fault.BAD_LIGHT, detail, run_m if from_m is None else from_m)

    def _lane_gap(
        self, lanes: LaneMonitor, result: LaneResult, findings: Findings, run_m: float, end_m: float
    ) -> Doubt | None:
        """Returns a gap once a symptom is a fault. It reaches back to where the symptom began."""
        from_m = self._suspect_from_m
        if result.fault is None:
            # A change that ends by itself was not a new coil, so it waits no longer.
            waiting = self._waiting
            self._waiting = None
            self._suspect_from_m = None
            lanes.has_fault = False
            if waiting is None or from_m is None:
                return None
            return Doubt(waiting.fault, waiting.detail, min(from_m, run_m))

        if from_m is None:
            # The symptom may have begun in the frame before.
            from_m = run_m if self._last_run_m is None else self._last_run_m
            self._suspect_from_m = from_m
            self._suspect_seen_m = run_m
        if result.is_confirmed:
            self._waiting = result.fault
        has_waited = end_m - self._suspect_seen_m >= self._delay_m
        is_due = result.is_confirmed and has_waited
        if not (is_due or lanes.has_fault or self._looks_like_a_slit(findings, result)):
            return None
        lanes.has_fault = result.is_confirmed and (has_waited or lanes.has_fault)
        if lanes.has_fault:
            self._waiting = None
        self._suspect_from_m = end_m
        return Doubt(result.fault.fault, result.fault.detail, min(from_m, run_m))

    def _looks_like_a_slit(self, findings: Findings, result: LaneResult) -> bool:
        """Says whether the model takes a dark lane for a hole, which must not wait for a frame."""
        rows = findings.shape[0]
        return rows >= MIN_LANE_FAULT_ROWS and any(
            region.type in self._critical_types
            and region.box.height >= rows
            and touches(region, result.dark_columns)
            for region in findings.regions
        )

    def _believed(self, findings: Findings, result: LaneResult) -> tuple[Region, ...]:
        """Leaves out the regions that the symptom may have caused."""
        if result.blind_columns:
            blind = _widened(result.blind_columns, findings.lanes)
            return tuple(region for region in findings.regions if not touches(region, blind))
        return tuple(
            region
            for region in findings.regions
            if region.type in self._critical_types and region.box.height < findings.shape[0]
        )

    def _has_width(self, findings: Findings, expected_mm: float | None) -> bool:
        left, right = findings.strip_columns
        if not expected_mm or left == 0 or right == findings.shape[1]:
            return False
        error_mm = (right - left) * self._mm_per_column - expected_mm
        return abs(error_mm) <= width_tolerance_mm(expected_mm)

    def _describe(self, tear: Tear) -> Doubt:
        if tear.lost_px is None:
            return Doubt(Fault.TORN, Message(Code.STRIP_MISSING), tear.run_m)
        lost_mm = tear.lost_px * self._mm_per_column
        detail = Message.of(Code.STRIP_NARROWER, lost_mm=lost_mm)
        return Doubt(Fault.TORN, detail, tear.run_m)


def _widened(spans: tuple[Span, ...], lanes: LaneMeasures | None) -> tuple[Span, ...]:
    """Adds half a lane at each side, because a fault also covers part of the next lane."""
    margin = lanes.width_px // 2 if lanes else 0
    return tuple((left - margin, right + margin) for left, right in spans)


def _chart_values(lanes: LaneMeasures | None) -> dict[str, float]:
    if lanes is None:
        return {}
    if not lanes.has_grain:
        return {"brightness": lanes.median_brightness}
    return {
        "brightness": lanes.median_brightness,
        "sharpness": lanes.median_sharpness,
        "texture": 100 * lanes.median_grain / max(lanes.median_brightness, 1.0),
    }
