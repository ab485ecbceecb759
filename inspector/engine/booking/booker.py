"""Books each frame and each gap to its coil, and passes on what follows from them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.defects import Defect
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings, Region
from inspector.domain.frames import Stretch
from inspector.domain.models import ModelIdentity
from inspector.domain.pixels import Pixels
from inspector.domain.readings import COIL_ID, LINE_POSITION, Value, format_value
from inspector.domain.seams import DefectChange
from inspector.engine.alarms.monitor import AlarmMonitor
from inspector.engine.alarms.strip_rules import Breach, StripRules
from inspector.engine.api.live_buffer import LiveBuffer
from inspector.engine.booking.camera_checks import CameraChecks
from inspector.engine.booking.defect_tracker import DefectTracker
from inspector.engine.booking.known_defects import KnownDefect, KnownDefects, split_findings
from inspector.engine.booking.throughput import Throughput, Totals
from inspector.engine.clock import Clock
from inspector.engine.outputs.controller import OutputController
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.record_queue import RecordQueue
from inspector.engine.recording.unsaved import UnsavedRecords
from inspector.engine.tracking.coils.totals import TINY_M, stretch_on
from inspector.engine.tracking.coils.tracker import CoilTracker
from inspector.engine.tracking.motion.travel import StripKind, Travel
from inspector.engine.tracking.positioning.positioned import (
    CameraProgress,
    Overlap,
    PlaceDoubt,
    PositionedFrame,
)
from inspector.link.messages import CloseUp, Slice
from inspector.link.previews import FRAME_PIXELS, preview_of
from inspector.sessions.records import (
    CAMERA_VALUE_PREFIX,
    SAMPLES_PER_SEGMENT,
    CoilResult,
    DefectRecord,
    FrameRecord,
    Gap,
    KeptFrame,
    ReadingsSample,
)
from inspector.verdicts import judge
from inspector.vision.health.monitor import CameraHealth

log = logging.getLogger(__name__)

NOT_HERE = "Not at this camera during the run"
_MISPLACED = "A critical defect was found whose place is not certain"
_BLUR_FRAMES_PER_S = 70
_GAP_ALARM_HOLD_S = 5.0  # So that a fault which comes and goes is one alarm.
_ALARMED_ELSEWHERE = (None, Fault.CAMERA_LOST, Fault.RESTARTED)
_REGISTER_M = 0.25  # Real cameras that share no trigger agree on a place to within this.
_ADJOINING_M = 0.03


@dataclass(frozen=True, eq=False)
class InspectedFrame:
    """Of looking at a passage: its findings, or the fault that makes it a gap."""

    passage: PositionedFrame
    model: ModelIdentity
    findings: Findings | None = None
    fault: Fault | None = None
    detail: str = ""
    busy_s: float = 0.0


class Booker:
    """Plain synchronous book-keeping, with no I/O. Not thread-safe."""

    def __init__(
        self,
        station: Station,
        clock: Clock,
        coils: CoilTracker,
        travel: Travel,
        lanes: tuple[CameraProgress, ...],
        before: Checkpoint,
    ) -> None:
        self._station, self._clock, self._coils = station, clock, coils
        self._views = [camera.view for camera in station.cameras]
        self._critical_types = station.alarms.critical_types
        ids = count(before.next_defect_id)
        self._surfaces = {
            side: DefectTracker(
                {index: view for index, view in enumerate(self._views) if view.side == side},
                self._critical_types,
                ids,
                coils.at,
                _REGISTER_M if travel.kind is StripKind.REAL else 0.0,
            )
            for side in {view.side for view in self._views}
        }
        self._last_fault_s: dict[tuple[Fault, int], float] = {}
        self._sampled = (0, -1)
        self._camera_values: dict[int, Mapping[str, float]] = {}
        self._error_m = 0.0  # Of the passage that is being booked.
        self.session = ""
        self.camera_checks = CameraChecks(station, coils, before.camera_references)
        self.known_defects = KnownDefects(before.known_defects)
        self.strip_rules = StripRules(station.alarms, self._views, before.rule_windows)
        self.signalling = OutputController(station, travel, before.pending_rejects)
        self.watch = AlarmMonitor(station.alarms, clock, before.alarms, self._flag)
        self.journal = RecordQueue(station.recording)
        self.unsaved = UnsavedRecords(before.serial)
        self.board = LiveBuffer()
        self.meter = Throughput()
        self.lanes = list(lanes)
        self.seeing: list[bool | None] = [None] * len(lanes)  # None before a camera's first frame.
        self.next_defect_id = before.next_defect_id
        self.last_closed: CoilResult | None = None

    @property
    def booked_m(self) -> float:
        """Every camera has been booked up to this run."""
        return min(lane.end_m for lane in self.lanes)

    def book(self, outcome: InspectedFrame) -> None:
        passage = outcome.passage
        self._error_m = passage.error_m
        surface = self._surfaces[self._views[passage.camera].side]
        if outcome.findings is None:
            self._gap(passage, outcome.fault, outcome.detail)
        else:
            self._picture(outcome, outcome.findings, surface)
        self.lanes[passage.camera] = passage.lane
        surface.seams.pass_by(self.booked_m)
        if self.strip_rules.rules:
            self.watch.clear(self.strip_rules.pass_by([lane.end_m for lane in self.lanes]))
        self.close_passed_coils()

    def doubt_places(self, doubt: PlaceDoubt) -> None:
        self._coils.doubt(doubt.start_m, doubt.end_m, Fault.SPEED_DOUBTED.title)
        self._raise(Fault.SPEED_DOUBTED, doubt.camera, f"{doubt.detail}.")
        self._flag(Fault.SPEED_DOUBTED.name.lower(), doubt.start_m, doubt.end_m, is_defect=False)

    def close_passed_coils(self) -> None:
        self._coils.close_passed(self.booked_m)
        self.record_coil_news()

    def record_coil_news(self) -> None:
        news, now = self._coils.take_news(), self._clock.time()
        for move in news.moves:
            self.journal.add(move)
            self.unsaved.is_due.set()
        for defect in news.moved_defects:
            self.record(DefectRecord(now, defect))
        for coil in news.finished:
            self.record_end(coil)
        for coil in news.amended:
            judged = CoilResult(coil, judge(coil, self._station))
            self.record(judged)
            log.info("Coil %s is now held: %s", coil.id, ". ".join(judged.judgement.reasons))
            if self.last_closed and self.last_closed.coil.key == coil.key:
                self.last_closed = judged
        for warning in news.warnings:
            self.watch.report(Fault.COIL_ID_DOUBTED, warning)

    def record_end(self, coil: Coil) -> None:
        self.last_closed = judged = CoilResult(coil, judge(coil, self._station))
        self.record(judged)
        verdict, reasons = judged.judgement.verdict, judged.judgement.reasons
        log.info("Coil %s, %.1f m: %s", coil.id, coil.length_m, ". ".join([verdict, *reasons]))

    def record(self, record: DefectRecord | CoilResult) -> None:
        """Records a defect or a finished coil, and keeps it from being lost in a crash."""
        self.journal.add(record)
        self.unsaved.add(record)

    def report_unmarked(self) -> None:
        for reject in self.signalling.take_unmarked(self._clock.time()):
            name, position_m = reject.coil, reject.position_m
            # Its coil may have been renamed or moved since.
            if reject.output and (coil := self._coils.find(reject.start_m)):
                name, position_m = coil.id, reject.start_m - coil.start_run_m
            self.watch.unmarked(name, position_m, reject.end_m - reject.start_m)

    def cut(self) -> None:
        """No defect goes on from what has been booked so far, and none of it changes its coil."""
        for index, view in enumerate(self._views):
            self._surfaces[view.side].cut(index)
            self._surfaces[view.side].seams.cut()
        if self._coils.saved_coils:
            self._coils.totals.freeze(max(lane.end_m for lane in self.lanes))

    def end_gap_alarms(self, *, at_once: bool = False) -> None:
        for (fault, camera), last_s in list(self._last_fault_s.items()):
            is_over = self._clock.uptime_s() - last_s > _GAP_ALARM_HOLD_S
            if at_once or (self.seeing[camera] and is_over):
                self.watch.condition(fault, "", self._views[camera].name)
                del self._last_fault_s[fault, camera]

    def _gap(self, passage: PositionedFrame, fault: Fault | None, detail: str) -> None:
        camera, view = passage.camera, self._views[passage.camera]
        if fault:
            self.seeing[camera] = False
        if passage.length_m > TINY_M:
            self._surfaces[view.side].cut(camera)
            self._book_gap(passage, fault.title if fault else NOT_HERE)
            if fault:
                self._flag(fault.name.lower(), passage.run_m, passage.lane.end_m, is_defect=False)
        if fault and fault not in _ALARMED_ELSEWHERE:
            coil = self._coils.totals.at(passage.lane.end_m - 2 * TINY_M)
            so_far = f" Coil {coil.id} has {coil.gap_m:.1f} m not inspected." if coil.gap_m else ""
            self._raise(fault, camera, f"{detail}.{so_far}")

    def _book_gap(self, passage: PositionedFrame, cause: str) -> None:
        camera, time = passage.camera, self._clock.time(passage.at_s)
        self.meter.add(passage.at_s, Totals(gap_m=passage.length_m / len(self._views)))
        self._coils.note_flaw(passage.run_m, passage.lane.end_m)
        for coil, at in self._coils.totals.add_gap(passage.run_m, passage.length_m, time):
            self.board.add_slice(Slice(camera, at, None, note=cause))
            self.journal.add(
                Gap(time, camera, coil.key, at.position_m, at.run_m, at.length_m, cause)
            )

    def _picture(self, outcome: InspectedFrame, whole: Findings, surface: DefectTracker) -> None:
        passage, overlap = outcome.passage, outcome.passage.overlap
        own = surface.own_part(passage.camera, whole)
        if passage.length_m <= TINY_M:
            self._add_unknown_critical(passage, own, surface)
            return
        health = self.camera_checks.check(passage, whole, surface)
        self._report_health(passage, health)
        if health.gap:
            believed = surface.own_part(passage.camera, replace(whole, regions=health.regions))
            self._gap(passage, health.gap.fault, health.gap.detail)
            self._add_unknown_critical(passage, believed, surface)
            return
        if overlap is None:
            self._frame(outcome, own, surface)
            return
        split = split_findings(
            own,
            overlap,
            self._known_regions(passage, own.regions, overlap),
            self._critical_types,
            continues_defect=surface.continues_defect(passage.camera),
        )
        if split.missed:
            self._add_unknown_critical(passage, replace(own, regions=split.missed), surface)
        self._frame(outcome, split.new, surface)

    def _known_regions(
        self, passage: PositionedFrame, regions: tuple[Region, ...], overlap: Overlap
    ) -> list[Region]:
        view = self._views[passage.camera]
        critical = (region for region in regions if region.type in self._critical_types)
        return [region for region in critical if self.known_defects.includes(region, view, overlap)]

    def _add_unknown_critical(
        self, passage: PositionedFrame, findings: Findings, surface: DefectTracker
    ) -> None:
        """A critical defect alarms even in a picture, or rows of one, that are not booked."""
        overlap = passage.overlap or Overlap(0, passage.run_m, _ADJOINING_M, is_exact=True)
        known = self._known_regions(passage, findings.regions, overlap)
        regions = [r for r in findings.regions if r.type in self._critical_types and r not in known]
        if regions:
            unknown = replace(findings, regions=tuple(regions))
            changes = surface.add_alone(passage.camera, _image(passage), unknown, overlap.start_m)
            self._add_defects(passage, changes, surface)
            first_m = min(change.defect.run_m for change, _ in changes)
            if not overlap.is_exact and first_m < passage.run_m - _REGISTER_M:
                # It should have been found when that strip first passed, so it may lie further on.
                self._coils.doubt(first_m, passage.run_m, _MISPLACED)
            breaches = self.strip_rules.add_frame(passage.camera, unknown, overlap.start_m)
            self._report_breaches(breaches)

    def _frame(self, outcome: InspectedFrame, findings: Findings, surface: DefectTracker) -> None:
        passage, frame = outcome.passage, outcome.passage.frame
        assert frame is not None
        image = _image(passage)[-findings.shape[0] :]
        camera, scale = passage.camera, self._views[passage.camera].scale
        time, edge_mm = self._clock.time(passage.at_s), surface.edges_mm[0]
        areas = scale.square_mm(findings.strip_px), scale.square_mm(findings.defect_px)
        product = format_value(_named(passage.readings, self._station.quality.product_from))
        place = (passage.run_m, passage.length_m)
        coil, stretch = self._coils.totals.add_frame(place, areas, product, time)
        marks, changes = surface.add(camera, image, findings, coil, stretch)
        ids = tuple(mark.defect_id for mark in marks)
        self.journal.add_frame(
            FrameRecord(
                time, camera, frame.number, coil.key, stretch, findings, ids, edge_mm,
                frame.origin, outcome.model,
            ),
            KeptFrame(image, b"" if passage.overlap else frame.file, passage.readings),
        )  # fmt: skip
        self._add_defects(passage, changes, surface)
        self._report_breaches(self.strip_rules.add_frame(camera, findings, stretch.run_m))
        self._check_band(passage, surface)
        self._sample(coil, stretch, passage.readings)
        # No eye follows a strip this fast, and the window's share of the cores is wanted here.
        hurried = (self.meter.recent.frames_per_s or 0) > _BLUR_FRAMES_PER_S and not any(
            c.defect.critical for c, _ in changes
        )
        picture = preview_of(
            image, min(image.size // 4 + 1, FRAME_PIXELS) if hurried else FRAME_PIXELS
        )
        self.board.add_slice(Slice(camera, stretch, picture, tuple(marks), edge_mm, frame.origin))
        self.seeing[camera] = True
        length_m = passage.length_m / len(self._views)
        self.meter.add(passage.at_s, Totals(0, 1, length_m, 0, outcome.busy_s, *areas))

    def _add_defects(
        self,
        passage: PositionedFrame,
        changes: list[tuple[DefectChange, CloseUp]],
        surface: DefectTracker,
    ) -> None:
        origin = passage.frame.origin if passage.frame else ""

        def place(defect: Defect) -> str:
            coil = self._coils.totals.coils.get(defect.coil) or self._coils.at(defect.run_m)
            side = f", {defect.side} side" if len(self._surfaces) > 1 else ""
            where = f"Coil {coil.id} at {defect.position_m:.2f} m{side}"
            where += f", {defect.across_mm:.0f} mm from the left edge"
            return f"{where} ({origin})" if origin else where

        for change, close_up in changes:
            defect = change.defect
            self.watch.defect(change, place, self.session)
            self._report_breaches(self.strip_rules.add_defect(change))
            self._coils.count(change)
            self.board.add_close_up(close_up)
            shown = close_up.picture, close_up.mark.outlines
            self.record(
                DefectRecord(self._clock.time(passage.at_s), defect, change.absorbed, *shown)
            )
            self.next_defect_id = max(self.next_defect_id, defect.id + 1)
            if defect.critical:
                self.known_defects.add(defect.id, KnownDefect.of(defect, surface.edges_mm[0]))

    def _report_breaches(self, breaches: list[Breach]) -> None:
        for breach in breaches:
            end = stretch_on(self._coils.totals.at(breach.end_m), breach.end_m, 0.0)
            self.watch.breach(breach, f"{end.position_m:.1f} m of coil {end.coil}")

    def _report_health(self, passage: PositionedFrame, health: CameraHealth) -> None:
        camera, name = passage.camera, self._views[passage.camera].name
        self._camera_values[camera] = health.chart_values
        warning = f"{self._of(camera)}{health.warning}" if health.warning else ""
        self.watch.condition(Fault.CAMERA_DECLINING, warning, name)
        if health.gap and health.gap.from_run_m < passage.run_m:
            # Strip that was booked as inspected already had the first signs of this fault.
            coil = self._coils.totals.at(health.gap.from_run_m + _ADJOINING_M)
            if coil.key != self._coils.totals.at(passage.run_m).key and not coil.gap_m:
                self._coils.doubt(health.gap.from_run_m, passage.run_m, health.gap.fault.title)
        if tear := health.tear:
            at = stretch_on(self._coils.totals.at(tear.from_run_m), tear.from_run_m, 0.0)
            where = f"Coil {at.coil} at {at.position_m:.2f} m"
            self.watch.report(Fault.TORN, f"{self._of(camera)}{where}: {tear.detail}")
            self._doubt(Fault.TORN, tear.from_run_m, passage.lane.end_m)

    def _check_band(self, passage: PositionedFrame, surface: DefectTracker) -> None:
        view = self._views[passage.camera]
        if (band_mm := surface.unseen_band_mm(passage.camera)) > view.scale.across:
            text = f"No camera sees the {band_mm:.0f} mm to the right of {view.name}"
            self.watch.condition(Fault.CAMERAS_APART, f"{text}; check offset_mm", view.name)
            self._doubt(Fault.CAMERAS_APART, passage.run_m, passage.lane.end_m)

    def _doubt(self, fault: Fault, start_m: float, end_m: float) -> None:
        self._coils.doubt(start_m, end_m, fault.title)
        self._flag(fault.name.lower(), start_m, end_m, is_defect=False)

    def _raise(self, fault: Fault, camera: int, text: str) -> None:
        self._last_fault_s[fault, camera] = self._clock.uptime_s()
        self.watch.condition(fault, f"{self._of(camera)}{text}", self._views[camera].name)

    def _flag(self, name: str, start_m: float, end_m: float, *, is_defect: bool) -> None:
        stretch = stretch_on(self._coils.at(start_m), start_m, end_m - start_m)
        self.signalling.flag(name, stretch, self._error_m, self._clock.time(), is_defect=is_defect)

    def _sample(self, coil: Coil, stretch: Stretch, readings: dict[str, Value]) -> None:
        step_m = self._station.quality.subgroup_m / SAMPLES_PER_SEGMENT
        place = (coil.key, int(stretch.position_m // step_m))
        if place <= self._sampled and self._sampled[0] in self._coils.totals.coils:
            return
        self._sampled = place
        numbers = {
            name: value
            for name, value in readings.items()
            if isinstance(value, float) and name not in (LINE_POSITION, COIL_ID)
        }
        for camera, values in self._camera_values.items():
            prefix = f"{CAMERA_VALUE_PREFIX}{self._views[camera].name}"
            numbers |= {f"{prefix} {name}": value for name, value in values.items()}
        self.journal.add(ReadingsSample(coil.key, *divmod(place[1], SAMPLES_PER_SEGMENT), numbers))

    def _of(self, camera: int) -> str:
        return f"{self._views[camera].name}: " if len(self._views) > 1 else ""


def _image(passage: PositionedFrame) -> Pixels:
    assert passage.frame is not None
    assert passage.frame.image is not None
    return passage.frame.image


def _named(readings: dict[str, Value], name: str) -> Value | None:
    return next((value for key, value in readings.items() if key.lower() == name.lower()), None)
