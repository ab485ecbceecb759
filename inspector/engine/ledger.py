"""Books each frame and each gap to its coil, and raises the alarms that they call for."""

import logging
from dataclasses import replace
from enum import Enum

from inspector.domain.alarms import Alarm, Alarms
from inspector.domain.coils import Coil
from inspector.domain.defects import Defect, type_label
from inspector.domain.findings import Findings
from inspector.domain.frames import Frame, Stretch
from inspector.domain.joining import Joiner, Track
from inspector.domain.pixels import Pixels
from inspector.domain.width import WidthWatch
from inspector.engine.board import Board
from inspector.engine.checkpoint import Checkpoint
from inspector.engine.clock import Clock
from inspector.engine.meter import Meter, Totals
from inspector.engine.previews import RecentFrames, frame_picture, mark_of
from inspector.link.messages import CloseUp, Setup, Slice, TrendPoint

log = logging.getLogger(__name__)

_GAP_ALARM_HOLD_S = 5.0  # So that a fault which comes and goes is one alarm.
_USUAL_ROWS = 256  # The length given to a lost frame before any has been seen.


class GapCause(Enum):
    DROPPED = "Frames lost"
    UNREADABLE = "Frame unreadable"
    NO_STRIP = "No strip in view"
    ERROR = "Inspection failed"
    RESTART = "Engine restarted"

    @property
    def alarm_key(self) -> str:
        return self.name.lower()


class Ledger:
    """Plain synchronous book-keeping, with no I/O. Not thread-safe."""

    def __init__(self, setup: Setup, side: str, clock: Clock, before: Checkpoint) -> None:
        self._setup = setup
        self._side = side
        self._clock = clock
        self.alarms = Alarms(before.alarms)
        # Whether a condition still holds is for this engine to find out.
        for alarm in before.alarms:
            self.alarms.end(alarm.key)
        self.board = Board()
        self.meter = Meter()
        self.coil = before.coil
        self.next_frame = before.next_frame
        self.frame_m = before.frame_m or setup.scale.metres(_USUAL_ROWS)
        self.next_defect_id = before.next_defect_id
        self.last_inspected = False
        self._joiner = Joiner(setup.critical_types, before.next_defect_id)
        self._recent = RecentFrames()
        self._width = WidthWatch()
        # The last frame's defects, and whether each is critical.
        self._counted: dict[int, bool] = {}
        self._last_gap_s: dict[GapCause, float] = {}
        self._restarted = before.running

    def arrive(self, frame: Frame) -> None:
        """Books the strip that went unseen before this frame, and moves on to the frame's coil."""
        missed = frame.number - self.next_frame
        missed_m = missed * self.frame_m
        cause = GapCause.RESTART if self._restarted else GapCause.DROPPED
        detail = f"{missed} frames went by unseen"
        if self.coil is None or frame.coil not in (None, self.coil.id):
            on_new_coil_m = min(frame.coil_position_m, missed_m) if self.coil else missed_m
            if missed_m - on_new_coil_m > 1e-6:
                self.gap(cause, detail, missed_m - on_new_coil_m)
            self._cut()
            self._width = WidthWatch()
            self.coil = Coil(frame.coil or self._clock.stamp())
            missed_m = on_new_coil_m
        if missed_m > 0:
            self.gap(cause, detail, missed_m)
        self._restarted = False
        self.next_frame = frame.number + 1
        if frame.image is not None:
            self.frame_m = self._setup.scale.metres(len(frame.image))

    def gap(self, cause: GapCause, detail: str, length_m: float) -> None:
        coil, stretch = self._next_stretch(length_m)
        self._cut()
        self.coil = replace(coil, gap_m=coil.gap_m + length_m)
        self.last_inspected = False
        self.board.add_slice(Slice(stretch, None, note=cause.value))
        self.meter.add(self._clock.uptime_s(), Totals(gap_m=length_m))
        self._last_gap_s[cause] = self._clock.uptime_s()
        text = f"{detail}. Coil {coil.id} has {self.coil.gap_m:.1f} m not inspected."
        self.begin_alarm(cause.alarm_key, cause.value, text)

    def inspected(self, image: Pixels, origin: str, findings: Findings, busy_s: float) -> None:
        scale = self._setup.scale
        coil, stretch = self._next_stretch(scale.metres(len(image)))
        self.coil = replace(
            coil,
            inspected_m=coil.inspected_m + stretch.length_m,
            strip_mm2=coil.strip_mm2 + scale.square_mm(findings.strip_px),
            defect_mm2=coil.defect_mm2 + scale.square_mm(findings.defect_px),
        )
        if lost_mm := self._width.loss(findings.strip_px / len(image) * scale.across):
            where = f"Coil {coil.id} at {stretch.position_m:.2f} m"
            self.raise_alarm(
                "width", "Strip torn or ended", f"{where} is {lost_mm:.0f} mm narrower"
            )
        top = self._joiner.rows
        tracks = self._joiner.add(findings)
        marks = tuple(map(mark_of, findings.regions, tracks))
        strip_left = findings.strip_columns[0]
        self._recent.add(top, image, findings.regions, tracks)
        self.board.add_slice(Slice(stretch, frame_picture(image), marks, strip_left, origin))
        for track in dict.fromkeys(tracks):
            offset_m = scale.metres(track.box.top - top)
            defect = self._defect(track, stretch.coil, stretch.position_m + offset_m, strip_left)
            picture, mark = self._recent.close_up(track)
            self.board.add_close_up(
                CloseUp(defect, stretch.run_m + offset_m, picture, mark, tuple(track.absorbed))
            )
            self._count(defect, track.absorbed, origin)
        self._counted = {track.id: track.critical for track in tracks}
        self.last_inspected = True
        done = Totals(0, 1, stretch.length_m, 0, busy_s, findings.strip_px, findings.defect_px)
        self.meter.add(self._clock.uptime_s(), done)

    def tick(self) -> None:
        """What falls due with time and not with frames."""
        now_s = self._clock.uptime_s()
        for cause, last_s in self._last_gap_s.items():
            if self.last_inspected and now_s - last_s > _GAP_ALARM_HOLD_S:
                self.alarms.end(cause.alarm_key)
        if self.coil and (step := self.meter.take_trend_step(now_s)):
            point = TrendPoint(now_s, step.area_percent, self.coil.area_percent, step.gap_m > 0)
            self.board.add_trend(point)

    def finish(self) -> None:
        """The source has ended, and so has any cause of gaps."""
        for cause in GapCause:
            self.alarms.end(cause.alarm_key)

    def begin_alarm(self, key: str, title: str, detail: str) -> None:
        if alarm := self.alarms.begin(key, title, detail, self._clock.time()):
            _announce(alarm)

    def raise_alarm(self, key: str, title: str, detail: str) -> None:
        _announce(self.alarms.event(key, title, detail, self._clock.time()))

    def _next_stretch(self, length_m: float) -> tuple[Coil, Stretch]:
        assert self.coil is not None, "`arrive` comes first"
        return self.coil, Stretch(
            self.coil.id, self.coil.length_m, self.meter.totals.run_m, length_m
        )

    def _cut(self) -> None:
        self._joiner.cut()
        self._recent.cut()

    def _defect(self, track: Track, coil: str, position_m: float, strip_left: int) -> Defect:
        scale = self._setup.scale
        return Defect(
            id=track.id,
            type=track.type,
            severity=track.severity,
            confidence=track.confidence,
            critical=track.critical,
            coil=coil,
            side=self._side,
            position_m=position_m,
            across_mm=((track.box.left + track.box.right) / 2 - strip_left) * scale.across,
            length_mm=track.box.height * scale.along,
            width_mm=track.box.width * scale.across,
            area_mm2=scale.square_mm(track.area_px),
        )

    def _count(self, defect: Defect, absorbed: list[int], origin: str) -> None:
        """A defect is counted once, and alarms in the first frame that shows it to be critical."""
        assert self.coil is not None
        before = [self._counted[i] for i in (defect.id, *absorbed) if i in self._counted]
        self.coil = replace(
            self.coil,
            defects=self.coil.defects + 1 - len(before),
            critical=self.coil.critical + defect.critical - sum(before),
        )
        self.next_defect_id = max(self.next_defect_id, defect.id + 1)
        if defect.critical and not any(before):
            place = f"Coil {defect.coil} at {defect.position_m:.2f} m"
            place += f", {defect.across_mm:.0f} mm from the left edge"
            detail = f"{place} ({origin})" if origin else place
            self.raise_alarm(f"defect:{defect.type}", type_label(defect.type), detail)


def _announce(alarm: Alarm) -> None:
    log.warning("ALARM %s: %s", alarm.title, alarm.detail)
