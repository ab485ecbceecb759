"""The step from a frame to its results, and the state that the engine's threads share."""

import logging
import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from inspector.config.plant import Output
from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.readings import UNITS
from inspector.engine.api.station_info import station_info_of
from inspector.engine.booking.booker import Booker, InspectedFrame
from inspector.engine.booking.throughput import Totals
from inspector.engine.clock import Clock
from inspector.engine.inputs.line_state import LineState
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.unsaved import EssentialRecords
from inspector.engine.tracking.coils.boundaries import LOST_CHANGE
from inspector.engine.tracking.coils.ids import BLIP_S
from inspector.engine.tracking.coils.tracker import CoilTracker
from inspector.engine.tracking.motion.travel import StripKind
from inspector.engine.tracking.positioning.frame_positioner import FramePositioner
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.engine.tracking.strip_tracker import StripTracker
from inspector.link.messages import Activity, DeviceState, Request, Status, TrendPoint, Update
from inspector.sessions.records import ActionRecord, CoilResult, NewSession, Record, StatusSample
from inspector.verdicts import judge
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_CLOCK_STEP_S = 5.0
_BEAT_STALL_S = 1.0
_SIMULATOR_AGE_S = 3600.0
_MAX_OUTPUT_DELAY_S = 0.1
_NOTE_EVERY_S = 1.0
_NOT_SEEING = "A camera is not inspecting"


@dataclass(eq=False)
class PendingFrame:
    """A passage's place in the order in which all are booked."""

    passage: PositionedFrame
    model: Model
    admitted_s: float
    outcome: InspectedFrame | None = None


class Pipeline:
    """Any thread may call it. The model runs outside the lock, on several frames at once."""

    def __init__(self, station: Station, model: Model, clock: Clock, before: Checkpoint) -> None:
        self.station = station
        self.setup = station_info_of(station, model)
        self.line = LineState(station, model.card.parameters, clock, before)
        self.devices: tuple[DeviceState, ...] = ()
        self._model, self._clock = model, clock
        self._lock = self.line.lock
        self._travel = self.line.travel
        self._coils = CoilTracker(station, clock, before.coils, before.coil_memory)
        self._positioner = FramePositioner(station, self._travel, before.lanes)
        self._tracker = StripTracker(
            self._positioner, self._coils, self.line.coil_ids, self._travel
        )
        lanes = self._positioner.states
        self._ledger = Booker(station, clock, self._coils, self._travel, lanes, before)
        self._tickets: deque[PendingFrame] = deque()
        self._uninspected: deque[PendingFrame] = deque()
        self._run_started_at = before.run_started_at or clock.time()
        self._drained_serial = before.serial
        self._drained_s = self._noted_s = clock.uptime_s()
        self._rising: dict[Output, tuple[int, float]] = {}
        self._finished = False
        self._ticked_s = self._moment_s = clock.uptime_s()
        self.begin_session()

    @contextmanager
    def books(self) -> Iterator[Booker]:
        """The ledger, for as long as nobody else touches it."""
        with self._lock:
            yield self._ledger

    @property
    def in_hand(self) -> int:
        return len(self._tickets)

    def step(self, frame: Frame) -> None:
        self.admit(frame)
        self.inspect_waiting()

    def admit(self, frame: Frame) -> None:
        """Takes each camera's frames in order. What is to be inspected waits for a thread."""
        is_self_fed = bool(frame.readings) and not self.station.feeds
        if is_self_fed and frame.camera == 0:
            self.line.put(frame.readings, "simulator", _SIMULATOR_AGE_S)
        with self._lock:
            now_s = self._advance()
            name = self.setup.cameras[frame.camera].name
            self._ledger.watch.condition(Fault.CAMERA_LOST, "", name)
            self._positioner.place(frame, now_s if frame.captured_s is None else frame.captured_s)
            self._queue_placed()

    def inspect_waiting(self) -> None:
        """Inspects frames until none waits. Several threads may call it at once."""
        while ticket := self.take_waiting():
            self.inspect(ticket)

    def take_waiting(self) -> PendingFrame | None:
        with self._lock:
            return self._uninspected.popleft() if self._uninspected else None

    def inspect(self, ticket: PendingFrame) -> None:
        """A frame that cannot be inspected, for whatever reason, is booked as a gap."""
        passage, model, started_s = ticket.passage, ticket.model, self._clock.uptime_s()
        image = passage.frame.image if passage.frame else None
        assert image is not None
        findings, fault, detail = None, None, ""
        try:
            findings = inspect_image(model, image, model.card.wanted(passage.readings))
        except Exception as error:  # Inspection goes on with the next frame.
            fault, detail = Fault.INSPECTION_FAILED, str(error)
        busy_s = self._clock.uptime_s() - started_s
        self.complete(
            ticket, InspectedFrame(passage, model.identity, findings, fault, detail, busy_s)
        )

    def complete(self, ticket: PendingFrame, outcome: InspectedFrame) -> None:
        with self._lock:
            ticket.outcome = outcome
            self._book_ready()

    def camera_lost(self, camera: int, detail: str) -> None:
        name = self.setup.cameras[camera].name
        with self._lock:
            self._ledger.seeing[camera] = False
            self._ledger.watch.condition(Fault.CAMERA_LOST, f"{name}: {detail}", name)
            self._advance()
            self._positioner.lose_camera(camera)
            self._queue_placed()

    def use_model(self, model: Model) -> None:
        """Frames that are already in hand keep the model that they were given."""
        setup = station_info_of(self.station, model, self.setup.run_id)
        with self._lock:
            self._model, self.setup = model, setup
            self.line.use_parameters(model.card.parameters)

    def note(self, who: str, action: str, detail: str = "") -> None:
        log.info("%s%s%s", action, detail and f": {detail}", who and f" ({who})")
        with self._lock:
            self._ledger.journal.add(ActionRecord(self._clock.time(), who, action, detail))

    def tick(self) -> None:
        """What falls due with time and not with frames."""
        with self._lock:
            self.line.tick()
            ledger, now_s = self._ledger, self._advance()
            self._ticked_s = now_s
            if not self._finished:
                self._positioner.tick()
                self._queue_placed()
                ledger.close_passed_coils()
                ledger.report_unmarked()
                self._watch_coil_id()
            ledger.end_gap_alarms()
            ledger.watch.tick(self.line.sensed())
            self._journal_news()
            if now_s - max(self._drained_s, self._noted_s) > _NOTE_EVERY_S:
                ledger.unsaved.is_due.set()  # The session is not being saved.
            if now_s - self._moment_s >= 1 and not self._finished:
                self._moment_s = now_s
                self._mark_moment()
                self._turn_session()

    def finish(self, *, cut_short: bool = False) -> None:
        """No more frames will come, and no other thread has one in hand."""
        with self._lock:
            if self._finished:
                return
            self._advance()
            self._positioner.finish()
            self._queue_placed()
            self.inspect_waiting()
            self._mark_moment()
            self._end_coils(cut_short=cut_short)
            self._ledger.end_gap_alarms(at_once=True)
            self._ledger.unsaved.is_due.set()
            self._finished = True

    def level(self, output: Output) -> bool:
        """An output comes on once a crash cannot lose its cause, but waits only a moment."""
        with self._lock:
            ledger, now_s = self._ledger, self._advance()
            beating = output.signal == "heartbeat" and self._is_beating
            alarms = ledger.watch.alarms.listed if output.signal in ("horn", "stop") else ()
            is_on = ledger.signalling.level(output, alarms, self._clock.time(), inspecting=beating)
            if not is_on or output.signal == "heartbeat":
                self._rising.pop(output, None)
                return is_on
            if output not in self._rising:
                self._journal_news()
                self._rising[output] = (ledger.unsaved.urgent_serial, now_s)
            serial, since_s = self._rising[output]
            return ledger.unsaved.is_noted(serial) or now_s - since_s > _MAX_OUTPUT_DELAY_S

    def update(self, request: Request) -> Update:
        with self._lock:
            if request.status_only:
                return Update(self.setup, self.status(), 0)
            cursor = request.cursor if request.run_id == self.setup.run_id else 0
            return self._ledger.board.since(cursor, self.setup, self.status())

    def status(self) -> Status:
        with self._lock:
            ledger, activity = self._ledger, self._activity
            coil = self._shown_coil(activity)
            recent = ledger.meter.recent if activity is Activity.INSPECTING else Totals()
            measured, readings = self._travel.plant.m_per_s, self.line.shown()
            # Where a feed's speed has been lost, the one that is reckoned with is a guess.
            lost = any(reading.name in UNITS for reading in readings)
            counted = None if lost else recent.speed_m_per_min
            return Status(
                activity=activity,
                time=self._clock.time(),
                stalled_s=self._stalled_s,
                session=ledger.session,
                coil=coil,
                judgement=judge(coil, self.station, so_far=True) if coil else None,
                speed_m_per_min=counted if measured is None else 60 * measured,
                frames_per_s=0.0 if activity is Activity.STOPPED else recent.frames_per_s,
                alarms=ledger.watch.alarms.listed,
                readings=readings,
                devices=self.devices,
            )

    def drain(self) -> tuple[list[Record], Checkpoint]:
        """All that has not been recorded yet, and the state that it leads to.

        The caller must have saved what it drained the time before.
        """
        with self._lock:
            self._ledger.unsaved.forget_saved(self._drained_serial)
            self._journal_news()
            self._journal_open_coils()
            state = self._checkpoint()
            self._drained_serial = state.serial
            self._drained_s = self._clock.uptime_s()
            return self._ledger.journal.take(), state

    def unsaved_state(self) -> tuple[Checkpoint, EssentialRecords]:
        """The present state, and the records that it must not be without."""
        with self._lock:
            self._journal_news()
            self._ledger.unsaved.is_due.clear()
            self._noted_s = self._clock.uptime_s()
            return self._checkpoint(), self._ledger.unsaved.essentials()

    def _checkpoint(self) -> Checkpoint:
        ledger, positioner = self._ledger, self._positioner
        self._advance()
        lanes = tuple(
            replace(lane, standing=positioner.standing_view(lane, camera))
            for camera, lane in enumerate(ledger.lanes)
        )
        return Checkpoint(
            saved_at=self._clock.time(),
            serial=ledger.unsaved.next_serial(),
            running=not self._finished,
            station=self.setup.station,
            settings_digest=self.setup.settings_digest,
            alarms=ledger.watch.alarms.listed,
            next_defect_id=ledger.next_defect_id,
            entries=self.line.entries(),
            camera_references=ledger.camera_checks.references,
            travel=self._travel.state,
            pending_rejects=ledger.signalling.pending,
            run_started_at=self._run_started_at,
            lanes=lanes if self._coils.saved_coils else (),
            coils=self._coils.saved_coils,
            coil_memory=self._coils.memory,
            coil_ids=self.line.coil_ids.state,
            known_defects=dict(ledger.known_defects.places),
            rule_windows=ledger.strip_rules.state,
        )

    def _advance(self) -> float:
        self._travel.advance(self._clock.uptime_s())
        return self._travel.now_s

    def _shown_coil(self, activity: Activity) -> Coil | None:
        """The newest coil. Doubts that may go away again are shown, though not recorded."""
        coil, last = self._coils.newest, self._ledger.last_closed
        if coil is None or self._finished:
            return last.coil if last else None
        doubts = [LOST_CHANGE] if self.line.coil_ids.is_unsure else []
        if activity is Activity.BLIND and not coil.gap_m:
            doubts.append(_NOT_SEEING)
        return coil.doubted(doubts, self._clock.time())

    def _end_coils(self, *, cut_short: bool) -> None:
        """On a real line, a coil that the plant has named is carried on by the next engine."""
        ledger, newest = self._ledger, self._coils.newest
        is_real = self._travel.kind is StripKind.REAL
        cut_short |= is_real and False in ledger.seeing
        if is_real and newest and (newest.named or self._coils.plant_names_coils):
            for coil in self._coils.ended_now(ledger.booked_m, cut_short=cut_short):
                if coil.length_m:
                    ledger.record_end(coil)
            return
        if newest:
            self._positioner.level_lanes()
            self._queue_placed()
        self._coils.close_all(ledger.booked_m, cut_short=cut_short, is_final=not is_real)
        ledger.record_coil_news()

    def _watch_coil_id(self) -> None:
        is_blank = self.line.coil_ids.blank_s > BLIP_S
        detail = "The plant gives no usable coil id." if is_blank else ""
        self._ledger.watch.condition(Fault.COIL_ID_DOUBTED, detail, "blank")

    @property
    def _is_beating(self) -> bool:
        is_inspecting = self._activity in (Activity.INSPECTING, Activity.STOPPED)
        return is_inspecting and self._stalled_s < _BEAT_STALL_S

    @property
    def _activity(self) -> Activity:
        seeing = self._ledger.seeing
        if self._finished:
            return Activity.FINISHED
        if False in seeing:
            return Activity.BLIND
        if self.line.is_stopped() and self._clock.uptime_s() - self._ledger.meter.totals.at_s > 0.5:
            return Activity.STOPPED
        return Activity.STARTING if None in seeing else Activity.INSPECTING

    @property
    def _stalled_s(self) -> float:
        since_s = min(
            self._ticked_s, self._tickets[0].admitted_s if self._tickets else self._ticked_s
        )
        return self._clock.uptime_s() - since_s

    def _queue_placed(self) -> None:
        ledger = self._ledger
        has_started = bool(self._coils.saved_coils)
        passages, doubts = self._tracker.take(self.line.entered_ids)
        if not self._coils.saved_coils:
            return
        if not has_started:
            start_m = self._positioner.start_m or 0.0
            ledger.lanes = [replace(lane, end_m=start_m) for lane in ledger.lanes]
        ledger.record_coil_news()
        for doubt in doubts:
            ledger.doubt_places(doubt)
        for passage in passages:
            ticket = PendingFrame(passage, self._model, self._clock.uptime_s())
            self._tickets.append(ticket)
            if passage.frame is None:
                fault, detail = passage.fault, passage.detail
                ticket.outcome = InspectedFrame(passage, self.setup.model, None, fault, detail)
            else:
                self._add_readings(passage, passage.frame)
                self._uninspected.append(ticket)
        self._book_ready()

    def _add_readings(self, passage: PositionedFrame, frame: Frame) -> None:
        passage.readings.update(self.line.in_force(passage.at_s, passage.lane.end_m))
        if frame.readings and not self.station.feeds:
            entered = {name: value for name, (value, _) in self.line.entries().items()}
            passage.readings.update({**frame.readings, **entered})

    def _book_ready(self) -> None:
        while self._tickets and (outcome := self._tickets[0].outcome):
            self._tickets.popleft()
            self._ledger.book(outcome)

    def _journal_news(self) -> None:
        for event in self._ledger.watch.alarms.take_history():
            self._ledger.journal.add(event)
            if event.action != "carried":
                self._ledger.unsaved.add(event)
            if event.action in ("raised", "repeated"):
                log.warning("ALARM %s: %s", event.alarm.title, event.alarm.detail)
            elif event.action == "carried":
                if event.alarm.needs_ack:
                    log.warning("ALARM %s, from before: %s", event.alarm.title, event.alarm.detail)
            else:
                who = event.who and f" ({event.who})"
                log.info("%s: %s%s", event.action.capitalize(), event.alarm.title, who)
        for reading in self.line.take_readings():
            self._ledger.journal.add(reading)

    def _journal_open_coils(self) -> None:
        for coil in () if self._finished else self._coils.open:
            if coil.length_m:
                self._ledger.journal.add(CoilResult(coil, judge(coil, self.station)))

    def _mark_moment(self) -> None:
        step, status = self._ledger.meter.take_step(), self.status()
        coil, area, has_gap = status.coil, step.area_percent, step.gap_m > 0
        values = {
            reading.name: reading.value
            for reading in status.readings
            if reading.quality.usable and isinstance(reading.value, float)
        }
        point = TrendPoint(status.time, area, coil.area_percent if coil else None, has_gap, values)
        self._ledger.board.add_trend(point)
        rates = status.speed_m_per_min, status.frames_per_s
        self._ledger.journal.add(
            StatusSample(status.time, status.activity, coil, area, has_gap, *rates)
        )

    def _turn_session(self) -> None:
        """After its hours, or when the PC's clock has been set, which a session cannot follow."""
        step_s = self._clock.pc_time() - self._clock.time()
        age_s = self._clock.uptime_s() - self._session_s
        if abs(step_s) > _CLOCK_STEP_S or age_s > 3600 * self.station.recording.session_hours:
            self._journal_open_coils()
            self._clock.follow_pc()
            self.begin_session()
        if abs(step_s) > _CLOCK_STEP_S:
            way = "forward" if step_s > 0 else "back"
            text = f"The PC's clock went {way} by {abs(step_s):.0f} s, and a new session has begun"
            self._ledger.watch.report(Fault.CLOCK, text)

    def begin_session(self) -> None:
        """With the books held."""
        ledger, now = self._ledger, self._clock.time()
        self._session_s = self._clock.uptime_s()
        ledger.session = f"{self._clock.stamp('%Y-%m-%d_%H%M%S')}_{secrets.token_hex(2)}"
        ledger.cut()
        ledger.journal.add(NewSession(ledger.session, now, self.setup.model, self.setup.provider))
        ledger.watch.alarms.carry_over(now)
        self.line.take_readings(afresh=True)
