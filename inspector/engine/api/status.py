"""Works out the status that windows, outputs and plant systems are given."""

from dataclasses import dataclass

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.messages.codes import Code
from inspector.domain.readings import UNITS
from inspector.engine.alarms.monitor import AlarmMonitor
from inspector.engine.booking.booker import Booker
from inspector.engine.booking.coil_judge import CoilJudge
from inspector.engine.booking.throughput import Throughput, Totals
from inspector.engine.clock import Clock
from inspector.engine.frame_queue import FrameQueue
from inspector.engine.inputs.line_state import LineState
from inspector.engine.tracking.strip_tracker import StripTracker
from inspector.link.messages import Activity, DeviceState, ShownReading, Status, TrendPoint
from inspector.sessions.records import StatusSample
from inspector.verdicts import judge

_MAX_HEARTBEAT_STALL_S = 1.0
_STOPPED_AFTER_S = 0.5  # The line counts as stopped once no strip has been booked for this long.


@dataclass
class LoopState:
    """Says how far the engine's main loop has come. `Pipeline` owns it."""

    ticked_s: float
    has_finished: bool = False


class StatusBuilder:
    """Reads the engine's other parts, and changes none of them. It is not thread-safe."""

    def __init__(
        self,
        station: Station,
        clock: Clock,
        *,
        line: LineState,
        strip: StripTracker,
        frames: FrameQueue,
        booker: Booker,
        coil_judge: CoilJudge,
        throughput: Throughput,
        alarms: AlarmMonitor,
    ) -> None:
        self._station = station
        self._clock = clock
        self._line = line
        self._strip = strip
        self._frames = frames
        self._booker = booker
        self._coil_judge = coil_judge
        self._throughput = throughput
        self._alarms = alarms
        self.devices: tuple[DeviceState, ...] = ()

    def is_healthy(self, loop: LoopState) -> bool:
        """Whether the heartbeat output should go on beating."""
        is_inspecting = self._activity(loop) in (Activity.INSPECTING, Activity.STOPPED)
        return is_inspecting and self._stalled_s(loop) < _MAX_HEARTBEAT_STALL_S

    def status(self, session: str, loop: LoopState) -> Status:
        activity = self._activity(loop)
        coil = self._shown_coil(activity)
        recent = self._throughput.recent if activity is Activity.INSPECTING else Totals()
        readings = self._line.shown()
        return Status(
            activity=activity,
            time=self._clock.time(),
            stalled_s=self._stalled_s(loop),
            session=session,
            coil=coil,
            judgement=judge(coil, self._station, so_far=True) if coil else None,
            speed_m_per_min=self._speed_m_per_min(readings, recent),
            frames_per_s=0.0 if activity is Activity.STOPPED else recent.frames_per_s,
            alarms=self._alarms.listed,
            readings=readings,
            devices=self.devices,
        )

    def _activity(self, loop: LoopState) -> Activity:
        is_seeing = self._booker.is_seeing
        if loop.has_finished:
            return Activity.FINISHED
        if False in is_seeing:
            return Activity.BLIND
        idle_s = self._clock.uptime_s() - self._throughput.totals.at_s
        if self._line.is_stopped() and idle_s > _STOPPED_AFTER_S:
            return Activity.STOPPED
        return Activity.STARTING if None in is_seeing else Activity.INSPECTING

    def _stalled_s(self, loop: LoopState) -> float:
        """Returns by how long the main loop, or the oldest frame, is overdue."""
        due_s = self._frames.oldest_due_s
        since_s = loop.ticked_s if due_s is None else min(loop.ticked_s, due_s)
        return self._clock.uptime_s() - since_s

    def _speed_m_per_min(self, readings: tuple[ShownReading, ...], recent: Totals) -> float | None:
        if (m_per_s := self._strip.travel.plant.m_per_s) is not None:
            return 60 * m_per_s
        # If a feed should give the speed, the one that the engine works with is only a guess.
        has_speed_feed = any(reading.name in UNITS for reading in readings)
        return None if has_speed_feed else recent.speed_m_per_min

    def _shown_coil(self, activity: Activity) -> Coil | None:
        """Returns the newest coil. It has the hold reasons that may still go away, too."""
        coil = self._strip.coils.newest
        is_line_empty = self._strip.pieces is not None and not (coil and coil.length_m)
        if coil is None or activity is Activity.FINISHED or is_line_empty:
            last = self._coil_judge.last_result
            return last.coil if last else None
        reasons = [Code.CHANGE_MAY_BE_MISSED] if self._strip.ids.is_unsure else []
        if activity is Activity.BLIND and not coil.gap_m:
            reasons.append(Code.CAMERA_NOT_INSPECTING)
        return coil.held_for(reasons, self._clock.time())


def trend_point(status: Status, step: Totals) -> TrendPoint:
    """`step` is the strip that has passed since the point before."""
    values = {
        reading.name: reading.value
        for reading in status.readings
        if reading.quality.usable and isinstance(reading.value, float)
    }
    return TrendPoint(
        time=status.time,
        area_percent=step.area_percent,
        coil_area_percent=status.coil.area_percent if status.coil else None,
        has_gap=step.gap_m > 0,
        values=values,
    )


def status_sample(status: Status, step: Totals) -> StatusSample:
    return StatusSample(
        time=status.time,
        activity=status.activity,
        coil=status.coil,
        area_percent=step.area_percent,
        has_gap=step.gap_m > 0,
        speed_m_per_min=status.speed_m_per_min,
        frames_per_s=status.frames_per_s,
    )
