"""Books the welds of a line: their seams, and the openings that belong to them or only seem to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from inspector.config.line import WeldSettings
from inspector.config.station import Station
from inspector.domain.defects import WELD_SEAM_TYPE, Defect
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings, Region
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Box
from inspector.domain.seams import DefectChange
from inspector.engine.booking.close_ups import close_up_of_band
from inspector.engine.booking.results import BookedDefect, Booking, CameraFault, InspectedFrame
from inspector.engine.booking.weld_openings import Opening, Role, SavedOpening, WeldOpenings
from inspector.engine.clock import Clock
from inspector.engine.tracking.coils.weld_signal import DELAY_S
from inspector.engine.tracking.coils.welds import Weld
from inspector.engine.tracking.motion.travel import StripKind
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.engine.tracking.strip_tracker import StripTracker
from inspector.link.messages import CloseUp, Mark
from inspector.link.previews import box_outline, no_preview
from inspector.sessions.records import FrameRecord
from inspector.vision.health.monitor import Doubt
from inspector.vision.welds import WeldFinder, WeldLine

_UNSEARCHED_ROWS = 24  # A weld in a frame's last rows is found only with the next frame.
_SEAM_MARGIN_ROWS = 12  # The model's marks on a seam reach this far beyond it.
_SAME_STAND_MM = 250.0  # Cameras this near to each other along the line see a weld together.
_NEAR_WELD_M = 1.0
_MAX_WAIT_S = 10.0  # With no new strip for this long, the line is taken to have stopped.


class WeldBooker:
    """Keeps each opening back until it is known whether a weld explains it. It is not thread-safe.

    Until then the opening raises no alarm, its area is not counted, and its coil stays open.
    """

    def __init__(
        self,
        station: Station,
        settings: WeldSettings,
        clock: Clock,
        strip: StripTracker,
        defect_ids: Iterator[int],
    ) -> None:
        assert strip.welds is not None
        self._settings = settings
        self._clock = clock
        self._strip = strip
        self._coils = strip.coils
        self._welds = strip.welds
        self._defect_ids = defect_ids
        self._critical_types = station.alarms.critical_types
        self._views = [camera.view for camera in station.cameras]
        along_mm = [camera.offset_mm.along for camera in station.cameras]
        # For each camera, those that have passed a place by the time that it has.
        self._not_behind = [
            [other for other, mm in enumerate(along_mm) if mm <= own_mm + _SAME_STAND_MM]
            for own_mm in along_mm
        ]
        self._finders = [WeldFinder(view.scale.across) for view in self._views]
        self._openings = WeldOpenings(settings, self._welds)
        self._ends_m = [progress.end_m for progress in strip.positioner.progress]
        self._advanced_s = [clock.uptime_s()] * len(station.cameras)
        self._lines: list[WeldLine] = []  # Of the frame that is being booked.
        self._new_lines: list[WeldLine] = []  # Those of them that no camera had seen before.
        self._seam_marks: list[Mark] = []
        self._edges_mm = (0.0, 0.0)

    @property
    def saved(self) -> tuple[SavedOpening, ...]:
        if not self._strip.has_started:
            return ()  # Every coil has been finished, so no opening waits.
        return tuple(
            SavedOpening(
                opening.defect,
                opening.role,
                self._coils.at(opening.defect.run_m).id,
                opening.camera,
                opening.error_m,
            )
            for opening in self._openings.by_id.values()
        )

    def restore(self, saved: Sequence[SavedOpening]) -> None:
        """Takes the openings of the last engine. It must have been booking the same strip."""
        for each in saved:
            close_up = bare_close_up(each.defect)
            opening = Opening(each.defect, close_up, each.camera, "", each.error_m, each.role)
            if each.role is not Role.WAITING:
                opening.is_due = False
                opening.passed_on = (opening.as_judged,)
            self._openings.by_id[each.defect.id] = opening
        self.stop_waiting()

    @property
    def undecided_from_m(self) -> float:
        """No coil that has strip after this run can be judged yet."""
        places_m = [opening.defect.run_m for opening in self._waiting]
        reach_m = self._settings.within_m
        places_m += [weld.early_m - reach_m for weld in self._welds.welds if not weld.is_checked]
        return min(places_m, default=math.inf)

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def is_near_weld(self, positioned: PositionedFrame) -> bool:
        return self._welds.nearest(positioned.run_m, positioned.end_m, _NEAR_WELD_M) is not None

    def explains(self, tear: Doubt, end_m: float) -> bool:
        """Says whether strip that has become narrower is only notched at a weld."""
        lost_mm = tear.detail.values.get("lost_mm")
        if not isinstance(lost_mm, float) or lost_mm > 2 * self._settings.max_notch_mm:
            return False
        frame_m = max(progress.frame_m for progress in self._strip.positioner.progress)
        first_frame_end_m = min(tear.from_run_m + frame_m, end_m)
        weld = self._welds.nearest(tear.from_run_m, first_frame_end_m, self._settings.within_m)
        return weld is not None

    def find_welds(self, inspected: InspectedFrame) -> None:
        """Searches a frame for welds, and starts the coils that begin at them."""
        positioned = inspected.positioned
        finder = self._finders[positioned.camera]
        findings = inspected.findings
        self._lines = []
        self._new_lines = []
        if findings is None or not findings.strip_px:
            finder.cut()
        elif inspected.row_profile:
            self._lines = finder.find(inspected.row_profile, findings)
        scale = self._views[positioned.camera].scale
        for line in self._lines:
            early_m, run_m, late_m = (
                positioned.run_m + scale.metres(row) for row in (line.top, line.middle, line.bottom)
            )
            if self._welds.add(Weld(run_m, early_m, late_m, is_seen=True)):
                self._new_lines.append(line)
        if self._lines:
            self._strip.change_coils_at_welds()

    def without_seam_marks(self, findings: Findings, positioned: PositionedFrame) -> Findings:
        """Leaves out what the model has marked on a seam itself, unless that is critical."""
        if not self._lines:
            return findings
        first_new_row = positioned.overlap.rows if positioned.overlap else 0
        regions = tuple(
            region
            for region in findings.regions
            if region.type in self._critical_types
            or not any(_lies_on(region, line, first_new_row) for line in self._lines)
        )
        return replace(findings, regions=regions)

    def take(self, change: DefectChange, close_up: CloseUp, positioned: PositionedFrame) -> bool:
        """Keeps an opening back until `review` passes it on. Returns False for other defects."""
        origin = positioned.frame.origin if positioned.frame else ""
        seen = Opening(change.defect, close_up, positioned.camera, origin, positioned.error_m)
        return self._openings.take(change, seen)

    def set_aside(self, record: FrameRecord, marks: list[Mark]) -> tuple[FrameRecord, list[Mark]]:
        """Sets aside the regions that do not count, or not yet. It adds the marks of new seams."""
        if not any(mark.defect_id in self._openings.by_id for mark in marks):
            return record, marks + self._seam_marks
        self._openings.judge(self._searched_m)
        regions = list(record.findings.regions)
        marks = list(marks)
        for index, (region, mark) in enumerate(zip(record.findings.regions, marks, strict=True)):
            opening = self._openings.by_id.get(mark.defect_id)
            if opening is None or opening.role is Role.DEFECT:
                continue
            alone = replace(record.findings, regions=(region,))
            opening.uncounted.append(replace(record, findings=alone, defect_ids=(mark.defect_id,)))
            regions[index] = replace(region, counts=False)
            marks[index] = _mark_as(mark, opening.as_judged)
        findings = replace(record.findings, regions=tuple(regions))
        return replace(record, findings=findings), marks + self._seam_marks

    def without_undecided(self, findings: Findings, defect_ids: Sequence[int]) -> Findings:
        """Leaves out the regions that are not defects, or not yet. Each has its defect's id."""
        self._openings.judge(self._searched_m)
        openings = map(self._openings.by_id.get, defect_ids)
        regions = tuple(
            region
            for region, opening in zip(findings.regions, openings, strict=True)
            if opening is None or opening.role is Role.DEFECT
        )
        return replace(findings, regions=regions)

    def book_seams(
        self, positioned: PositionedFrame, findings: Findings, edges_mm: tuple[float, float]
    ) -> list[BookedDefect]:
        """Returns the record of each weld that this frame is the first to show."""
        self._edges_mm = edges_mm
        self._seam_marks = []
        booked = []
        view = self._views[positioned.camera]
        left, right = findings.strip_columns
        for line in self._new_lines:
            run_m = positioned.run_m + view.scale.metres(line.middle)
            length_mm = (line.bottom - line.top) / 2 * view.scale.along
            defect = self._seam(run_m, length_mm, positioned.camera)
            box = Box(left, max(line.top, 0), right, max(line.bottom, 1))
            preview, outlines = close_up_of_band(positioned.new_rows, box)
            mark = Mark(defect.id, defect.type, defect.severity, (box_outline(box),))
            close_up = CloseUp(defect, preview, replace(mark, outlines=outlines))
            booked.append(self._booked(DefectChange(defect, ()), close_up))
            self._seam_marks.append(mark)
        return booked

    def pass_by(self, positioned: PositionedFrame, *, was_blind: bool) -> None:
        """Notes how far a camera has come. If it saw nothing, it may have missed a weld."""
        if positioned.length_m > 0:
            self._advanced_s[positioned.camera] = self._clock.uptime_s()
        self._ends_m[positioned.camera] = positioned.end_m
        self._welds.booked_m = min(self._ends_m)
        if was_blind:
            self.stop_waiting()

    def stop_waiting(self) -> None:
        """Makes a defect of every opening that no weld has explained so far."""
        self._openings.judge(self._searched_m)
        self._openings.stop_waiting()

    def stop_waiting_if_halted(self) -> None:
        """No weld will come while the line stands or reverses. Played files only pause."""
        travel = self._strip.travel
        if travel.kind is StripKind.PLAYED:
            return
        overdue_s = self._clock.uptime_s() - _MAX_WAIT_S
        is_overdue = any(self._advanced_s[opening.camera] < overdue_s for opening in self._waiting)
        is_reversing = (travel.plant.m_per_s or 0.0) < 0
        if travel.plant.is_stopped or is_reversing or is_overdue:
            self.stop_waiting()

    def review(self, *, is_last: bool = False) -> list[Booking]:
        """Passes on what has been decided. `is_last` says that the strip has ended."""
        bookings = []
        if self._openings.by_id:
            self._openings.judge(self._searched_m)
            bookings = [
                self._pass_on(opening)
                for opening in self._openings.by_id.values()
                if opening.is_due and opening.role is not Role.WAITING
            ]
            self._openings.forget_before(self._welds.booked_m)
        for weld in self._welds.welds:
            passed_m = weld.late_m + self._settings.within_m + self._margin_m
            if not weld.is_checked and (is_last or self._welds.booked_m > passed_m):
                bookings.append(self._check(weld))
        return bookings

    @property
    def _waiting(self) -> list[Opening]:
        return [each for each in self._openings.by_id.values() if each.role is Role.WAITING]

    @property
    def _margin_m(self) -> float:
        """A weld is known once the cameras have gone this far beyond it."""
        unsearched_m = max(view.scale.metres(_UNSEARCHED_ROWS) for view in self._views)
        if not self._strip.weld_signal.has_been_heard:
            return unsearched_m
        return max(unsearched_m, DELAY_S * self._strip.travel.m_per_s)

    @property
    def _searched_m(self) -> list[float]:
        margin_m = self._margin_m
        return [
            min(self._ends_m[camera] for camera in cameras) - margin_m
            for cameras in self._not_behind
        ]

    def _pass_on(self, opening: Opening) -> Booking:
        defect = self._on_its_coil(opening.as_judged)
        change = DefectChange(defect, opening.passed_on)
        opening.passed_on = (defect,)
        opening.is_due = False
        mark = _mark_as(opening.close_up.mark, defect)
        close_up = CloseUp(defect, opening.close_up.preview, mark, change.absorbed)
        booking = Booking(
            camera=opening.camera,
            time=self._clock.time(),
            origin=opening.origin,
            error_m=opening.error_m,
            defects=(self._booked(change, close_up),),
        )
        if opening.role is not Role.DEFECT:
            return booking
        late_areas = tuple(opening.uncounted)
        opening.uncounted.clear()
        for record in late_areas:
            defect_mm2 = self._views[record.camera].scale.square_mm(record.findings.defect_px)
            self._coils.totals.add_defect_area(defect.run_m, defect_mm2, booking.time)
        return replace(
            booking, late_areas=late_areas, doubted_punches=self._punches_beside(opening)
        )

    def _punches_beside(self, opening: Opening) -> tuple[Defect, ...]:
        """Returns the holes that have been excused in place of this one, and may be the defect."""
        defect = opening.defect
        weld = self._welds.nearest(defect.run_m, defect.end_run_m, self._settings.within_m)
        holes = self._openings.holes_at(weld) if weld else []
        if opening not in holes:
            return ()
        return tuple(hole.defect for hole in holes if hole.role is Role.PUNCH)

    def _check(self, weld: Weld) -> Booking:
        """Counts the holes of a weld that every camera has passed."""
        weld.is_checked = True
        self._strip.change_coils_at_welds()
        holes = self._openings.holes_at(weld)
        reach_m = self._settings.within_m
        has_flaw = self._coils.has_held_stretch(weld.early_m - reach_m, weld.late_m + reach_m)
        for hole in holes:
            hole.is_final = True
            if has_flaw and hole.role is Role.PUNCH:
                # The true punched hole may be the one that alarmed, or may lie in a gap.
                self._coils.hold(hole.defect.run_m, hole.defect.end_run_m, Code.FLAW_AT_CHANGE)
        booking = Booking(camera=0, time=self._clock.time())
        if not weld.is_seen:
            seam = self._seam(weld.run_m, length_mm=0.0, camera=0)
            booked = self._booked(DefectChange(seam, ()), bare_close_up(seam))
            booking = replace(booking, defects=(booked,))
        sides = [hole.defect.side for hole in holes]
        found = max(map(sides.count, sides), default=0)
        if found >= self._settings.punched_holes:
            return booking
        coil = self._coils.at(weld.run_m)
        detail = Message.of(
            Code.WELD_LACKS_HOLE,
            coil=coil.id,
            position_m=max(weld.run_m - coil.start_run_m, 0.0),
            found=found,
            expected=self._settings.punched_holes,
        )
        return replace(booking, faults=(CameraFault(Fault.WELD_DOUBTED, detail),))

    def _seam(self, run_m: float, length_mm: float, camera: int) -> Defect:
        left_mm, right_mm = self._edges_mm
        strip_mm = right_mm - left_mm
        seam = Defect(
            id=next(self._defect_ids),
            type=WELD_SEAM_TYPE,
            severity=1,
            confidence=1.0,
            critical=False,
            coil_key=0,
            side=self._views[camera].side,
            position_m=0.0,
            run_m=run_m,
            across_mm=strip_mm / 2,
            length_mm=length_mm,
            width_mm=strip_mm,
            area_mm2=0.0,
            strip_mm=strip_mm,
        )
        return self._on_its_coil(seam)

    def _on_its_coil(self, defect: Defect) -> Defect:
        """The coil may have changed at a weld since the defect was first seen."""
        coil = self._coils.at(defect.run_m)
        position_m = max(round(defect.run_m - coil.start_run_m, 6), 0.0)
        return replace(defect, coil_key=coil.key, position_m=position_m)

    def _booked(self, change: DefectChange, close_up: CloseUp) -> BookedDefect:
        self._coils.count(change)
        return BookedDefect(change, close_up, self._coils.at(change.defect.run_m).id)


def bare_close_up(defect: Defect) -> CloseUp:
    """Returns the close-up of a defect of which there is no image."""
    return CloseUp(defect, no_preview(2, 3), Mark(defect.id, defect.type, defect.severity, ()))


def _mark_as(mark: Mark, defect: Defect) -> Mark:
    return replace(mark, type=defect.type, severity=defect.severity)


def _lies_on(region: Region, line: WeldLine, first_new_row: int) -> bool:
    top = first_new_row + line.top - _SEAM_MARGIN_ROWS
    bottom = first_new_row + line.bottom + _SEAM_MARGIN_ROWS
    return top <= region.box.top and region.box.bottom <= bottom
