"""Books each frame and each gap to its coil."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings, Region
from inspector.domain.frames import Stretch
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Span
from inspector.domain.readings import Value, format_value, reading_key
from inspector.domain.seams import DefectChange
from inspector.engine.booking.camera_checks import CameraChecks
from inspector.engine.booking.defect_tracker import DefectTracker
from inspector.engine.booking.known_defects import KnownDefect, KnownDefects, split_findings
from inspector.engine.booking.piece_booker import PieceBooker
from inspector.engine.booking.results import (
    BookedDefect,
    BookedFrame,
    BookedGap,
    Booking,
    CameraFault,
    FaultyStrip,
    InspectedFrame,
    PlacedFindings,
)
from inspector.engine.booking.sampler import Sampler
from inspector.engine.booking.throughput import Totals
from inspector.engine.booking.weld_booker import WeldBooker
from inspector.engine.clock import Clock
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.tracking.coils.totals import TINY_M, stretch_on
from inspector.engine.tracking.motion.travel import StripKind
from inspector.engine.tracking.positioning.frame_positioner import strip_kind
from inspector.engine.tracking.positioning.positioned import (
    CameraProgress,
    Overlap,
    PlaceDoubt,
    PositionedFrame,
)
from inspector.engine.tracking.strip_tracker import StripTracker
from inspector.link.messages import CloseUp, Slice
from inspector.sessions.records import FrameRecord, Gap, KeptFrame, ReadingsSample
from inspector.vision.health.monitor import CameraHealth, Doubt
from inspector.vision.health.reference import CameraReference

_ALARMED_ELSEWHERE = (Fault.CAMERA_LOST, Fault.RESTARTED)
_CAMERA_ALIGNMENT_M = 0.25  # Real cameras that share no trigger agree on a place to within this.
_ADJOINING_M = 0.03
_SMALL_GAP_M = 0.05  # In metres, a shorter gap would be shown as zero.


@dataclass
class _Draft:
    """The parts of a `Booking`, while they are being gathered."""

    camera: int
    time: float
    origin: str = ""
    frame: BookedFrame | None = None
    empty_line: Slice | None = None
    gaps: list[BookedGap] = field(default_factory=list)
    defects: list[BookedDefect] = field(default_factory=list)
    findings: list[PlacedFindings] = field(default_factory=list)
    health: CameraHealth | None = None
    faults: list[CameraFault] = field(default_factory=list)
    faulty_strip: list[FaultyStrip] = field(default_factory=list)
    sample: ReadingsSample | None = None
    totals: Totals | None = None


class Booker:
    """Owns the defects, the cameras' health, and how far each camera has been booked.

    It adds to the coils' totals, and returns everything else as a `Booking`. It does no I/O, and
    it is not thread-safe.
    """

    def __init__(
        self,
        station: Station,
        clock: Clock,
        strip: StripTracker,
        before: Checkpoint,
    ) -> None:
        coils = strip.coils
        progress = strip.positioner.progress
        self._strip = strip
        self._station = station
        self._clock = clock
        self._coils = coils
        self._views = [camera.view for camera in station.cameras]
        self._critical_types = station.alarms.critical_types
        ids = count(before.next_defect_id)
        alignment_m = _CAMERA_ALIGNMENT_M if strip_kind(station) is StripKind.REAL else 0.0
        self._defect_trackers = {
            side: DefectTracker(
                {index: view for index, view in enumerate(self._views) if view.side == side},
                self._critical_types,
                ids,
                self._coil_at,
                alignment_m,
            )
            for side in {view.side for view in self._views}
        }
        self._camera_checks = CameraChecks(station, coils, before.camera_references)
        self._known_defects = KnownDefects(before.known_defects)
        self._sampler = Sampler(station.quality.subgroup_m, self._views)
        self._progress = list(progress)
        self._is_seeing: list[bool | None] = [None] * len(progress)
        self._error_m = 0.0
        self._next_defect_id = before.next_defect_id
        self.welds: WeldBooker | None = None
        self._pieces: PieceBooker | None = None
        if station.line.welds:
            self.welds = WeldBooker(station, station.line.welds, clock, strip, ids)
        if station.line.pieces and strip.pieces:
            self._pieces = PieceBooker(station.line.pieces, self._views, strip.pieces)

    @property
    def progress(self) -> tuple[CameraProgress, ...]:
        return tuple(self._progress)

    @property
    def booked_m(self) -> float:
        """Every camera has been booked up to this run."""
        return min(progress.end_m for progress in self._progress)

    @property
    def decided_m(self) -> float:
        """All that can hold a coil is known up to this run."""
        if self.welds:
            return min(self.booked_m, self.welds.undecided_from_m)
        if self._strip.pieces:
            return min(self.booked_m, self._strip.pieces.undecided_from_m)
        return self.booked_m

    @property
    def is_seeing(self) -> tuple[bool | None, ...]:
        """Whether each camera sees the strip. It is None before the camera's first frame."""
        return tuple(self._is_seeing)

    @property
    def next_defect_id(self) -> int:
        return self._next_defect_id

    @property
    def camera_references(self) -> dict[str, CameraReference]:
        return self._camera_checks.references

    @property
    def known_defects(self) -> dict[int, KnownDefect]:
        return dict(self._known_defects.places)

    def start_at(self, run_m: float) -> None:
        self._progress = [replace(progress, end_m=run_m) for progress in self._progress]

    def lose_camera(self, camera: int) -> None:
        self._is_seeing[camera] = False
        if self.welds:
            self.welds.stop_waiting()

    def accept_current_view(self) -> None:
        self._camera_checks.accept_current_view()

    def expect_brightening(self, camera: int, brightening: float) -> None:
        self._camera_checks.expect_brightening(camera, brightening)

    def find_coil_ends(self, inspected: InspectedFrame) -> None:
        """Starts the coils at the welds or heads that a frame shows. Call it just before `book`."""
        if self.welds:
            self.welds.find_welds(inspected)
        if self._pieces:
            self._pieces.find_ends(inspected)

    def dirty_columns(self, camera: int) -> tuple[Span, ...]:
        return self._camera_checks.dirty_columns(camera)

    def book(self, inspected: InspectedFrame) -> Booking:
        """Books a frame or a gap. They must come in the order in which they were positioned."""
        positioned = inspected.positioned
        origin = positioned.frame.origin if positioned.frame else ""
        draft = _Draft(positioned.camera, self._clock.time(positioned.at_s), origin)
        self._error_m = positioned.error_m
        if inspected.findings is None:
            self._book_gap(draft, positioned, inspected.fault, inspected.detail)
        else:
            is_near_end = self._is_near_end(positioned, inspected.findings)
            findings = self._camera_checks.without_new_coil_steps(
                positioned, inspected.findings, is_near_end=is_near_end
            )
            self._book_image(draft, inspected, findings)
        self._progress[positioned.camera] = positioned.progress
        self._tracker_of(positioned.camera).seams.pass_by(self.booked_m)
        if self.welds:
            # Even an image with a fault of light or focus can show a weld.
            has_strip = bool(inspected.findings and inspected.findings.strip_px)
            self.welds.pass_by(positioned, was_blind=bool(draft.gaps) and not has_strip)
        return self._freeze(draft)

    def review(self, *, is_last: bool = False) -> list[Booking]:
        """Returns the decisions at welds and pieces. `is_last` says that the strip has ended."""
        if self.welds:
            bookings = self.welds.review(is_last=is_last)
            for booking in bookings:
                self._note_ids(booking.defects)
            return bookings
        if not self._pieces:
            return []
        ends_m = [progress.end_m for progress in self._progress]
        fault = CameraFault(
            Fault.NO_STRIP, Message.of(Code.SENTENCE, detail=Message(Code.PIECE_MISSED))
        )
        cameras = self._pieces.review(ends_m, is_last=is_last)
        return [Booking(camera, self._clock.time(), faults=(fault,)) for camera in cameras]

    def book_doubt(self, doubt: PlaceDoubt) -> Booking:
        """Holds the coils whose positions may be wrong."""
        draft = _Draft(doubt.camera, self._clock.time())
        detail = Message.of(Code.SENTENCE, detail=doubt.detail)
        draft.faults.append(CameraFault(Fault.SPEED_DOUBTED, detail))
        self._hold(draft, FaultyStrip(Fault.SPEED_DOUBTED, doubt.start_m, doubt.end_m))
        return self._freeze(draft)

    def end_session(self) -> None:
        """Ends every open defect, and fixes all booked strip to its coil."""
        for camera in range(len(self._views)):
            self._tracker_of(camera).cut(camera)
            self._tracker_of(camera).seams.cut()
        if self._coils.saved_coils:
            self._coils.totals.freeze(max(progress.end_m for progress in self._progress))

    def _freeze(self, draft: _Draft) -> Booking:
        # The rules must remember the strip on which an opening may yet become a defect.
        undecided_m = self.welds.undecided_from_m if self.welds else math.inf
        return Booking(
            camera=draft.camera,
            time=draft.time,
            origin=draft.origin,
            error_m=self._error_m,
            camera_ends_m=tuple(min(progress.end_m, undecided_m) for progress in self._progress),
            frame=draft.frame,
            empty_line=draft.empty_line,
            gaps=tuple(draft.gaps),
            defects=tuple(draft.defects),
            findings=tuple(draft.findings),
            health=draft.health,
            faults=tuple(draft.faults),
            faulty_strip=tuple(draft.faulty_strip),
            sample=draft.sample,
            totals=draft.totals,
        )

    def _coil_at(self, run_m: float) -> Coil:
        """Returns the coil of a defect. One that starts just before a head is on that piece."""
        steel = self._pieces.steel if self._pieces else None
        return self._coils.at(max(run_m, steel.piece_start_m) if steel else run_m)

    def _tracker_of(self, camera: int) -> DefectTracker:
        return self._defect_trackers[self._views[camera].side]

    def _book_gap(
        self,
        draft: _Draft,
        positioned: PositionedFrame,
        fault: Fault | None,
        detail: Message | None,
    ) -> None:
        if positioned.length_m > TINY_M:
            self._add_gap(draft, positioned, fault.code if fault else Code.NOT_AT_CAMERA)
        if fault is None:
            return
        self._is_seeing[positioned.camera] = False
        if positioned.length_m > TINY_M:
            draft.faulty_strip.append(FaultyStrip(fault, positioned.run_m, positioned.end_m))
        if fault not in _ALARMED_ELSEWHERE:
            detail = self._with_gap_so_far(detail or Message(fault.code), positioned.end_m)
            draft.faults.append(CameraFault(fault, detail))

    def _with_gap_so_far(self, detail: Message, end_m: float) -> Message:
        coil = self._coils.totals.at(end_m - 2 * TINY_M)
        if not coil.gap_m:
            return Message.of(Code.SENTENCE, detail=detail)
        if coil.gap_m < _SMALL_GAP_M:
            gap_mm = max(1000 * coil.gap_m, 1.0)
            return Message.of(Code.SMALL_GAP_SO_FAR, detail=detail, coil=coil.id, gap_mm=gap_mm)
        return Message.of(Code.GAP_SO_FAR, detail=detail, coil=coil.id, gap_m=coil.gap_m)

    def _add_gap(self, draft: _Draft, positioned: PositionedFrame, cause: Code) -> None:
        camera = positioned.camera
        self._tracker_of(camera).cut(camera)
        draft.totals = Totals(at_s=positioned.at_s, gap_m=positioned.length_m / len(self._views))
        self._coils.note_held_stretch(positioned.run_m, positioned.end_m)
        parts = self._coils.totals.add_gap(positioned.run_m, positioned.length_m, draft.time)
        for coil, stretch in parts:
            record = Gap(
                time=draft.time,
                camera=camera,
                coil_key=coil.key,
                position_m=stretch.position_m,
                run_m=stretch.run_m,
                length_m=stretch.length_m,
                cause=cause,
            )
            draft.gaps.append(BookedGap(record, stretch))

    def _book_image(self, draft: _Draft, inspected: InspectedFrame, whole: Findings) -> None:
        positioned = inspected.positioned
        tracker = self._tracker_of(positioned.camera)
        own = tracker.own_part(positioned.camera, whole)
        if self.welds:
            draft.defects += self.welds.book_seams(positioned, whole, tracker.edges_mm)
            self._note_ids(draft.defects)
            own = self.welds.without_seam_marks(own, positioned)
        if positioned.length_m <= TINY_M:
            self._add_unknown_critical(draft, positioned, own)
            return
        if self._pieces and self._book_empty_line(draft, inspected, self._pieces):
            return
        health = self._camera_checks.check(
            positioned,
            whole,
            tracker,
            is_near_end=self._is_near_end(positioned, whole),
            is_id_out_of_step=bool(self._strip.welds and self._strip.welds.is_changing),
        )
        self._note_health(draft, positioned, health)
        if health.gap:
            believed = tracker.own_part(positioned.camera, replace(whole, regions=health.regions))
            self._book_gap(draft, positioned, health.gap.fault, health.gap.detail)
            self._add_unknown_critical(draft, positioned, believed)
            return
        if positioned.overlap is None:
            self._add_frame(draft, inspected, own)
            return
        split = split_findings(
            own,
            positioned.overlap,
            self._known_regions(positioned.camera, own, positioned.overlap),
            self._critical_types,
            continues_defect=tracker.continues_defect(positioned.camera),
        )
        if split.missed:
            self._add_unknown_critical(draft, positioned, replace(own, regions=split.missed))
        self._add_frame(draft, inspected, split.new)

    def _book_empty_line(
        self, draft: _Draft, inspected: InspectedFrame, pieces: PieceBooker
    ) -> bool:
        """Books a frame as the empty line between two pieces, if it is. Returns whether it is."""
        positioned = inspected.positioned
        camera = positioned.camera
        tracker = self._tracker_of(camera)
        if pieces.steel:
            cameras = range(len(self._views))
            needed = (c for c in cameras if not self._tracker_of(c).is_beside_the_strip(c))
            pieces.note_needed(camera, needed)
        if not pieces.is_empty_line or tracker.is_beside_the_strip(camera):
            return False
        tracker.cut(camera)
        stretch = Stretch("", 0.0, positioned.run_m, positioned.length_m)
        draft.empty_line = Slice(camera, stretch, inspected.preview, note=draft.origin)
        draft.totals = Totals(
            at_s=positioned.at_s,
            frames=1,
            busy_s=inspected.busy_s,
            empty_m=positioned.length_m / len(self._views),
        )
        self._is_seeing[camera] = True
        return True

    def _is_near_end(self, positioned: PositionedFrame, findings: Findings) -> bool:
        """Says whether a frame is near a weld, or near the head or the tail of a piece."""
        if self.welds:
            return self.welds.is_near_weld(positioned)
        pieces = self._strip.pieces
        if pieces and findings.strip_px:
            return findings.ends_dark or pieces.is_near_an_end(positioned.run_m, positioned.end_m)
        return False

    def _is_expected(self, tear: Doubt, positioned: PositionedFrame) -> bool:
        """Says whether missing strip is only a notch, or lies beyond the end of a piece."""
        if self.welds:
            return self.welds.explains(tear, positioned.end_m)
        pieces = self._strip.pieces
        if pieces is None or self._pieces is None:
            return False
        if tear.detail.code is Code.STRIP_NARROWER:
            return pieces.is_near_an_end(tear.from_run_m, tear.from_run_m)
        steel = self._pieces.steel
        return steel is not None and steel.is_head and tear.from_run_m < steel.piece_start_m

    def _known_regions(self, camera: int, findings: Findings, overlap: Overlap) -> list[Region]:
        """Returns the critical regions that show a defect which has been booked before."""
        return [
            region
            for region in findings.regions
            if region.type in self._critical_types
            and self._known_defects.includes(region, self._views[camera], overlap)
        ]

    def _add_unknown_critical(
        self, draft: _Draft, positioned: PositionedFrame, findings: Findings
    ) -> None:
        """Adds the new critical defects of rows that are not booked as a frame."""
        overlap = positioned.overlap or Overlap(
            rows=0, start_m=positioned.run_m, reach_m=_ADJOINING_M, is_exact=True
        )
        known = self._known_regions(positioned.camera, findings, overlap)
        regions = [r for r in findings.regions if r.type in self._critical_types and r not in known]
        if not regions:
            return
        unknown = replace(findings, regions=tuple(regions))
        tracker = self._tracker_of(positioned.camera)
        changes = tracker.add_alone(positioned.camera, positioned.image, unknown, overlap.start_m)
        self._add_defects(draft, positioned, changes)
        if self.welds:
            unknown = self.welds.without_undecided(unknown, [c.defect.id for c, _ in changes])
        draft.findings.append(PlacedFindings(unknown, overlap.start_m))
        first_m = min(change.defect.run_m for change, _ in changes)
        if not overlap.is_exact and first_m < positioned.run_m - _CAMERA_ALIGNMENT_M:
            # It should have been found when that strip first passed, so it may lie further on.
            self._coils.hold(first_m, positioned.run_m, Code.DEFECT_PLACE_UNSURE)

    def _add_frame(self, draft: _Draft, inspected: InspectedFrame, findings: Findings) -> None:
        positioned = inspected.positioned
        frame = positioned.frame
        assert frame is not None
        camera = positioned.camera
        tracker = self._tracker_of(camera)
        steel = (self._pieces and self._pieces.steel) or positioned
        coil = self._coils.totals.at((steel.run_m + steel.end_m) / 2)
        stretch = stretch_on(coil, positioned.run_m, positioned.length_m)
        marks, changes = tracker.add(camera, positioned.new_rows, findings, coil, stretch)
        record = FrameRecord(
            time=draft.time,
            camera=camera,
            number=frame.number,
            coil_key=coil.key,
            stretch=stretch,
            findings=findings,
            defect_ids=tuple(mark.defect_id for mark in marks),
            edge_mm=tracker.edges_mm[0],
            origin=frame.origin,
            model=inspected.model,
        )
        self._add_defects(draft, positioned, changes)
        if self.welds:
            record, marks = self.welds.set_aside(record, marks)
        scale = self._views[camera].scale
        strip_mm2 = scale.square_mm(findings.strip_px)
        defect_mm2 = scale.square_mm(record.findings.defect_px)
        self._coils.totals.add_frame(
            run_m=steel.run_m,
            length_m=steel.end_m - steel.run_m,
            strip_mm2=strip_mm2,
            defect_mm2=defect_mm2,
            product=self._product(positioned.readings),
            now=draft.time,
        )
        file = b"" if positioned.overlap else frame.file
        image = KeptFrame(positioned.new_rows, file, positioned.readings)
        draft.frame = BookedFrame(record, image, inspected.preview, tuple(marks))
        draft.findings.append(PlacedFindings(record.findings, stretch.run_m))
        self._check_unseen_band(draft, positioned)
        draft.sample = self._sampler.sample(
            coil.key, stretch.position_m, positioned.readings, self._coils.totals.coils
        )
        draft.totals = Totals(
            at_s=positioned.at_s,
            frames=1,
            inspected_m=positioned.length_m / len(self._views),
            busy_s=inspected.busy_s,
            strip_mm2=strip_mm2,
            defect_mm2=defect_mm2,
        )
        self._is_seeing[camera] = True

    def _product(self, readings: Mapping[str, Value]) -> str:
        wanted = reading_key(self._station.quality.product_from)
        values = (value for name, value in readings.items() if reading_key(name) == wanted)
        return format_value(next(values, None))

    def _add_defects(
        self,
        draft: _Draft,
        positioned: PositionedFrame,
        changes: list[tuple[DefectChange, CloseUp]],
    ) -> None:
        left_edge_mm = self._tracker_of(draft.camera).edges_mm[0]
        for change, close_up in changes:
            defect = change.defect
            self._next_defect_id = max(self._next_defect_id, defect.id + 1)
            if defect.critical:
                self._known_defects.add(defect.id, KnownDefect.of(defect, left_edge_mm))
            if self.welds and self.welds.take(change, close_up, positioned):
                continue
            coil = self._coils.totals.coils.get(defect.coil_key) or self._coils.at(defect.run_m)
            draft.defects.append(BookedDefect(change, close_up, coil.id))
            self._coils.count(change)

    def _note_ids(self, defects: Iterable[BookedDefect]) -> None:
        for booked in defects:
            self._next_defect_id = max(self._next_defect_id, booked.change.defect.id + 1)

    def _note_health(
        self, draft: _Draft, positioned: PositionedFrame, health: CameraHealth
    ) -> None:
        totals = self._coils.totals
        draft.health = health
        self._sampler.set_camera_values(positioned.camera, health.chart_values)
        if health.gap and health.gap.from_run_m < positioned.run_m:
            # Strip that was booked as inspected already had the first signs of this fault.
            coil = totals.at(health.gap.from_run_m + _ADJOINING_M)
            if coil.key != totals.at(positioned.run_m).key and not coil.gap_m:
                self._coils.hold(health.gap.from_run_m, positioned.run_m, health.gap.fault.code)
        tear = health.tear
        if tear and not self._is_expected(tear, positioned):
            place = stretch_on(totals.at(tear.from_run_m), tear.from_run_m, 0.0)
            detail = Message.of(
                Code.AT_COIL_POSITION,
                coil=place.coil_id,
                position_m=place.position_m,
                detail=tear.detail,
            )
            draft.faults.append(CameraFault(Fault.TORN, detail))
            self._hold(draft, FaultyStrip(Fault.TORN, tear.from_run_m, positioned.end_m))

    def _check_unseen_band(self, draft: _Draft, positioned: PositionedFrame) -> None:
        view = self._views[positioned.camera]
        band_mm = self._tracker_of(positioned.camera).unseen_band_mm(positioned.camera)
        if band_mm:
            detail = Message.of(Code.BAND_UNSEEN, band_mm=band_mm, camera=view.name)
            draft.faults.append(CameraFault(Fault.CAMERAS_APART, detail))
            self._hold(draft, FaultyStrip(Fault.CAMERAS_APART, positioned.run_m, positioned.end_m))

    def _hold(self, draft: _Draft, strip: FaultyStrip) -> None:
        self._coils.hold(strip.start_m, strip.end_m, strip.fault.code)
        draft.faulty_strip.append(strip)
