"""Books each frame and each gap to its coil, and passes on what follows from them."""

import logging
from dataclasses import dataclass
from itertools import count

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.defects import Defect
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings
from inspector.domain.frames import Stretch
from inspector.domain.models import ModelIdentity
from inspector.domain.readings import COIL_ID, LINE_POSITION, Value, spelt
from inspector.domain.width import WidthWatch
from inspector.engine.board import Board
from inspector.engine.checkpoint import Checkpoint, LaneState
from inspector.engine.clock import Clock
from inspector.engine.coil_book import CoilBook
from inspector.engine.journal import Journal
from inspector.engine.meter import Meter, Totals
from inspector.engine.placing import Passage
from inspector.engine.signalling import Signalling
from inspector.engine.surface import Surface
from inspector.engine.watch import Watch
from inspector.link.messages import Slice
from inspector.link.pictures import FRAME_PIXELS, picture_of
from inspector.quality.verdicts import judge
from inspector.sessions.records import (
    SAMPLES_PER_SEGMENT,
    Found,
    Gap,
    Inspected,
    Judged,
    KeptFrame,
    Sampled,
)

log = logging.getLogger(__name__)

NOT_HERE = "Not at this camera during the run"
_DARK = "The picture is dark: check the lamp and the lens"
_BLUR_FRAMES_PER_S = 70
_GAP_ALARM_HOLD_S = 5.0  # So that a fault which comes and goes is one alarm.
_ALARMED_ELSEWHERE = (None, Fault.CAMERA_LOST, Fault.RESTARTED)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of looking at a passage: its findings, or the fault that makes it a gap."""

    passage: Passage
    model: ModelIdentity
    findings: Findings | None = None
    fault: Fault | None = None
    detail: str = ""
    busy_s: float = 0.0


class Ledger:
    """Plain synchronous book-keeping, with no I/O. Not thread-safe."""

    def __init__(
        self,
        station: Station,
        clock: Clock,
        coils: CoilBook,
        lanes: tuple[LaneState, ...],
        before: Checkpoint,
    ) -> None:
        self._station, self._clock, self._coils = station, clock, coils
        self._views = [camera.view for camera in station.cameras]
        ids = count(before.next_defect_id)
        self._surfaces = {
            side: Surface(
                {index: view for index, view in enumerate(self._views) if view.side == side},
                station.alarms.critical_types,
                ids,
            )
            for side in {view.side for view in self._views}
        }
        self._widths = [(0, WidthWatch()) for _ in self._views]
        self._last_gap_s: dict[tuple[Fault, int], float] = {}
        self._sampled = (0, -1)
        self.session = ""
        self.signalling = Signalling(station, before.rejects)
        self.watch = Watch(station.alarms, clock, before.alarms, self.signalling.flag)
        self.journal = Journal(station.recording)
        self.board = Board()
        self.meter = Meter()
        self.lanes = list(lanes)
        self.seeing: list[bool | None] = [None] * len(lanes)  # None before a camera's first frame.
        self.next_defect_id = before.next_defect_id
        self.last_closed: Judged | None = None

    def book(self, outcome: Outcome) -> None:
        passage, findings = outcome.passage, outcome.findings
        surface = self._surfaces[self._views[passage.camera].side]
        if findings is None:
            self._gap(passage, outcome.fault, outcome.detail)
        else:
            own = surface.own_part(passage.camera, findings)
            if findings.strip_px or surface.is_beside_the_strip(passage.camera):
                self._frame(outcome, own, surface)
            else:
                self._gap(passage, Fault.NO_STRIP, _DARK)
        self.lanes[passage.camera] = passage.lane
        surface.seams.pass_by(min(lane.end_m for lane in self.lanes))
        self.close_passed_coils()

    def close_passed_coils(self) -> None:
        for coil in self._coils.close_passed(min(lane.end_m for lane in self.lanes)):
            self._close(coil)

    def close_coils(self, *, cut_short: bool) -> None:
        for coil in self._coils.close_all(cut_short=cut_short):
            self._close(coil)

    def cut(self) -> None:
        """No defect goes on from what has been booked so far."""
        for index, view in enumerate(self._views):
            self._surfaces[view.side].cut(index)
            self._surfaces[view.side].seams.cut()

    def end_gap_alarms(self, *, at_once: bool = False) -> None:
        for (fault, camera), last_s in list(self._last_gap_s.items()):
            held = self._clock.uptime_s() - last_s > _GAP_ALARM_HOLD_S
            if held and fault is Fault.SPEED_DOUBTED:
                self.seeing[camera] = True  # The picture is still again, and so gives no frames.
            if at_once or (self.seeing[camera] and held):
                self.watch.condition(fault, "", self._views[camera].name)
                del self._last_gap_s[fault, camera]

    def _gap(self, passage: Passage, fault: Fault | None, detail: str) -> None:
        camera, view = passage.camera, self._views[passage.camera]
        cause, time = fault.title if fault else NOT_HERE, self._clock.time(passage.at_s)
        self._surfaces[view.side].cut(camera)
        self.meter.add(passage.at_s, Totals(gap_m=passage.length_m / len(self._views)))
        for coil, at in self._coils.add_gap(passage.run_m, passage.length_m):
            self.board.add_slice(Slice(camera, at, None, note=cause))
            self.journal.add(
                Gap(time, camera, coil.key, at.position_m, at.run_m, at.length_m, cause)
            )
        if fault:
            self.seeing[camera] = False
            self.signalling.flag(fault.name.lower(), passage.run_m, passage.lane.end_m)
        if fault and fault not in _ALARMED_ELSEWHERE:
            self._last_gap_s[fault, camera] = self._clock.uptime_s()
            text = (
                f"{self._of(camera)}{detail}. Coil {coil.id} has {coil.gap_m:.1f} m not inspected."
            )
            self.watch.condition(fault, text, view.name)

    def _frame(self, outcome: Outcome, findings: Findings, surface: Surface) -> None:
        passage, frame = outcome.passage, outcome.passage.frame
        assert frame is not None and frame.image is not None  # noqa: PT018
        camera, scale = passage.camera, self._views[passage.camera].scale
        areas = scale.square_mm(findings.strip_px), scale.square_mm(findings.defect_px)
        product = _named(passage.readings, self._station.quality.product_from)
        coil, stretch = self._coils.add_frame(
            passage.run_m, passage.length_m, *areas, spelt(product)
        )
        marks, changes = surface.add(camera, frame.image, findings, coil, stretch)
        time, edge_mm = self._clock.time(passage.at_s), surface.edges_mm[0]

        def place(defect: Defect) -> str:
            side = f", {defect.side} side" if len(self._surfaces) > 1 else ""
            where = f"Coil {coil.id} at {defect.position_m:.2f} m{side}"
            where += f", {defect.across_mm:.0f} mm from the left edge"
            return f"{where} ({frame.origin})" if frame.origin else where

        ids = tuple(mark.defect_id for mark in marks)
        self.journal.add_frame(
            Inspected(
                time, camera, frame.number, coil.key, stretch, findings, ids, edge_mm,
                frame.origin, outcome.model,
            ),
            KeptFrame(frame.image, frame.file, passage.readings),
        )  # fmt: skip
        for change, close_up in changes:
            self.watch.defect(change, place, self.session)
            self._coils.count(change)
            self.board.add_close_up(close_up)
            shown = close_up.picture, close_up.mark.outlines
            self.journal.add(Found(time, change.defect, change.absorbed, *shown))
            self.next_defect_id = max(self.next_defect_id, change.defect.id + 1)
        self.watch.frame(findings, scale, stretch)
        self._watch_width(camera, findings, coil, stretch)
        self._sample(coil, stretch, passage.readings)
        # No eye follows a strip this fast, and the window's share of the cores is wanted here.
        hurried = (self.meter.recent.frames_per_s or 0) > _BLUR_FRAMES_PER_S and not any(
            c.defect.critical for c, _ in changes
        )
        picture = picture_of(
            frame.image, min(frame.image.size // 4 + 1, FRAME_PIXELS) if hurried else FRAME_PIXELS
        )
        self.board.add_slice(Slice(camera, stretch, picture, tuple(marks), edge_mm, frame.origin))
        self.seeing[camera] = True
        length_m = passage.length_m / len(self._views)
        self.meter.add(passage.at_s, Totals(0, 1, length_m, 0, outcome.busy_s, *areas))

    def _watch_width(self, camera: int, findings: Findings, coil: Coil, stretch: Stretch) -> None:
        view = self._views[camera]
        if self._widths[camera][0] != coil.key:
            self._widths[camera] = (coil.key, WidthWatch())
        width_mm = findings.strip_px / findings.shape[0] * view.scale.across
        if lost_mm := self._widths[camera][1].loss(width_mm):
            where = f"Coil {coil.id} at {stretch.position_m:.2f} m"
            self.watch.report(Fault.TORN, f"{self._of(camera)}{where} is {lost_mm:.0f} mm narrower")
            self._doubt(Fault.TORN, coil, stretch)
        if (band_mm := self._surfaces[view.side].unseen_band_mm(camera)) > view.scale.across:
            text = f"No camera sees the {band_mm:.0f} mm to the right of {view.name}"
            self.watch.condition(Fault.CAMERAS_APART, f"{text}; check offset_mm", view.name)
            self._doubt(Fault.CAMERAS_APART, coil, stretch)

    def _doubt(self, fault: Fault, coil: Coil, stretch: Stretch) -> None:
        self._coils.doubt(coil, fault.title)
        self.signalling.flag(fault.name.lower(), stretch.run_m, stretch.end_m)

    def _sample(self, coil: Coil, stretch: Stretch, readings: dict[str, Value]) -> None:
        step_m = self._station.quality.subgroup_m / SAMPLES_PER_SEGMENT
        if (place := (coil.key, int(stretch.position_m // step_m))) > self._sampled:
            self._sampled = place
            numbers = {
                name: value
                for name, value in readings.items()
                if isinstance(value, float) and name not in (LINE_POSITION, COIL_ID)
            }
            self.journal.add(Sampled(coil.key, *divmod(place[1], SAMPLES_PER_SEGMENT), numbers))

    def _close(self, coil: Coil) -> None:
        if coil.length_m:
            self.last_closed = judged = Judged(coil, judge(coil, self._station))
            self.journal.add(judged)
            verdict, reasons = judged.judgement.verdict, judged.judgement.reasons
            log.info("Coil %s, %.1f m: %s", coil.id, coil.length_m, ". ".join([verdict, *reasons]))

    def _of(self, camera: int) -> str:
        return f"{self._views[camera].name}: " if len(self._views) > 1 else ""


def _named(readings: dict[str, Value], name: str) -> Value | None:
    return next((value for key, value in readings.items() if key.lower() == name.lower()), None)
