"""The step from a frame to its results, and the state that the engine's threads share."""

import logging
import secrets
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from inspector.config.plant import OutputSignal
from inspector.config.station import Station
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.readings import UNITS
from inspector.engine.checkpoint import Checkpoint
from inspector.engine.clock import Clock
from inspector.engine.coil_book import CoilBook
from inspector.engine.ledger import Ledger, Outcome
from inspector.engine.line import Line
from inspector.engine.meter import Totals
from inspector.engine.placing import Passage, Placer
from inspector.engine.setup import setup_of
from inspector.link.messages import Activity, DeviceState, Request, Status, TrendPoint, Update
from inspector.quality.verdicts import judge
from inspector.sessions.records import Action, Judged, Moment, NewSession, Record
from inspector.vision.exposure import is_saturated
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_CLOCK_STEP_S = 5.0
_BEAT_STALL_S = 1.0
_SIMULATOR_AGE_S = 3600.0


@dataclass(eq=False)
class Ticket:
    """A passage's place in the order in which all are booked."""

    passage: Passage
    model: Model
    admitted_s: float
    outcome: Outcome | None = None


class Pipeline:
    """Any thread may call it. The model runs outside the lock, on several frames at once."""

    def __init__(self, station: Station, model: Model, clock: Clock, before: Checkpoint) -> None:
        self.station = station
        self.setup = setup_of(station, model)
        self.line = Line(station, model.card.parameters, clock, before)
        self.devices: tuple[DeviceState, ...] = ()
        self._model, self._clock = model, clock
        self._coils = CoilBook(station, clock, before.coils)
        self._placer = Placer(station, self.line, self._coils, before)
        self._ledger = Ledger(station, clock, self._coils, self._placer.states, before)
        self._lock = threading.RLock()
        self._tickets: deque[Ticket] = deque()
        self._finished = False
        self._ticked_s = self._moment_s = clock.uptime_s()
        self.begin_session()

    @contextmanager
    def books(self) -> Iterator[Ledger]:
        """The ledger, for as long as nobody else touches it."""
        with self._lock:
            yield self._ledger

    @property
    def in_hand(self) -> int:
        return len(self._tickets)

    def step(self, frame: Frame) -> None:
        if ticket := self.admit(frame):
            self.inspect(ticket)

    def admit(self, frame: Frame) -> Ticket | None:
        """Takes each camera's frames in order. None if there is nothing new in it to inspect."""
        if frame.readings and not self.station.feeds and frame.camera == 0:
            self.line.put(frame.readings, "simulator", _SIMULATOR_AGE_S)
        now_s = self._clock.uptime_s()
        with self._lock:
            self._ledger.watch.condition(
                Fault.CAMERA_LOST, "", self.setup.cameras[frame.camera].name
            )
            passages = self._placer.place(
                frame, now_s if frame.captured_s is None else frame.captured_s
            )
            if frame.readings and not self.station.feeds and passages:
                passages[-1].readings.update(frame.readings, **self._entered())
            return self._queue(passages)

    def inspect(self, ticket: Ticket) -> None:
        """A frame that cannot be inspected, for whatever reason, is booked as a gap."""
        passage, model, started_s = ticket.passage, ticket.model, self._clock.uptime_s()
        image = passage.frame.image if passage.frame else None
        assert image is not None
        findings, fault, detail = None, None, ""
        try:
            if is_saturated(image):
                fault, detail = Fault.SATURATED, "The picture is white: check the lamp and exposure"
            else:
                findings = inspect_image(model, image, model.card.wanted(passage.readings))
        except Exception as error:  # Inspection goes on with the next frame.
            fault, detail = Fault.INSPECTION_FAILED, str(error)
        busy_s = self._clock.uptime_s() - started_s
        self.complete(ticket, Outcome(passage, model.identity, findings, fault, detail, busy_s))

    def complete(self, ticket: Ticket, outcome: Outcome) -> None:
        with self._lock:
            ticket.outcome = outcome
            self._book_ready()

    def camera_lost(self, camera: int, detail: str) -> None:
        name = self.setup.cameras[camera].name
        with self._lock:
            self._ledger.seeing[camera] = False
            self._ledger.watch.condition(Fault.CAMERA_LOST, f"{name}: {detail}", name)
            self._queue(self._placer.place_blind(camera, self._clock.uptime_s()))

    def use_model(self, model: Model) -> None:
        """Frames that are already in hand keep the model that they were given."""
        setup = setup_of(self.station, model, self.setup.run_id)
        with self._lock:
            self._model, self.setup = model, setup
            self.line.use_parameters(model.card.parameters)

    def note(self, who: str, action: str, detail: str = "") -> None:
        log.info("%s%s%s", action, detail and f": {detail}", who and f" ({who})")
        with self._lock:
            self._ledger.journal.add(Action(self._clock.time(), who, action, detail))

    def tick(self) -> None:
        """What falls due with time and not with frames."""
        self.line.tick()
        with self._lock:
            ledger, now_s = self._ledger, self._clock.uptime_s()
            self._ticked_s = now_s
            if self.line.is_stopped() and not self._finished:
                self._placer.stand()
                ledger.close_passed_coils()
            ledger.end_gap_alarms()
            ledger.watch.tick(self.line.sensed())
            self._journal_news()
            if now_s - self._moment_s >= 1 and not self._finished:
                self._moment_s = now_s
                self._mark_moment()
                self._turn_session()

    def finish(self, *, cut_short: bool = False) -> None:
        """No more frames will come, and none is in hand."""
        with self._lock:
            if self._finished:
                return
            self._queue(self._placer.place_rest(self._clock.uptime_s()))
            self._mark_moment()
            self._ledger.close_coils(cut_short=cut_short)
            self._ledger.end_gap_alarms(at_once=True)
            self._finished = True

    def level(self, output: OutputSignal) -> bool:
        with self._lock:
            beating = self._activity in (Activity.INSPECTING, Activity.STOPPED)
            return self._ledger.signalling.level(
                output,
                self._ledger.watch.alarms.standing,
                self._placer.head_m,
                self._clock.uptime_s(),
                inspecting=beating and self._stalled_s < _BEAT_STALL_S,
            )

    def update(self, request: Request) -> Update:
        with self._lock:
            if request.status_only:
                return Update(self.setup, self.status(), 0)
            cursor = request.cursor if request.run_id == self.setup.run_id else 0
            return self._ledger.board.since(cursor, self.setup, self.status())

    def status(self) -> Status:
        with self._lock:
            ledger, activity = self._ledger, self._activity
            coil = self._coils.newest or (ledger.last_closed.coil if ledger.last_closed else None)
            recent = ledger.meter.recent if activity is Activity.INSPECTING else Totals()
            measured, readings = self.line.speeds_m_per_s()[1], self.line.shown()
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
                alarms=ledger.watch.alarms.standing,
                readings=readings,
                devices=self.devices,
            )

    def drain(self) -> tuple[list[Record], Checkpoint]:
        """All that has not been recorded yet, and the state that it leads to."""
        with self._lock:
            ledger = self._ledger
            self._journal_news()
            self._journal_open_coils()
            return ledger.journal.take(), Checkpoint(
                saved_at=self._clock.time(),
                running=not self._finished,
                station=self.setup.station,
                settings_digest=self.setup.settings_digest,
                alarms=ledger.watch.alarms.standing,
                next_defect_id=ledger.next_defect_id,
                entries=self.line.entries(),
                coils=self._coils.open,
                lanes=tuple(ledger.lanes),
                travel_m=self.line.travel_m(),
                m_per_s=self.line.speeds_m_per_s()[0],
                offset_m=self._placer.offset_m,
                rejects=ledger.signalling.pending,
            )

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

    def _entered(self) -> dict[str, float | str]:
        return {name: value for name, (value, _) in self.line.entries().items()}

    def _queue(self, passages: list[Passage]) -> Ticket | None:
        ticket = None
        for passage in passages:
            ticket = Ticket(passage, self._model, self._clock.uptime_s())
            if passage.frame is None:
                ticket.outcome = Outcome(
                    passage, self.setup.model, None, passage.fault, passage.detail
                )
            self._tickets.append(ticket)
        self._book_ready()
        return ticket if ticket and ticket.outcome is None else None

    def _book_ready(self) -> None:
        while self._tickets and (outcome := self._tickets[0].outcome):
            self._tickets.popleft()
            self._ledger.book(outcome)

    def _journal_news(self) -> None:
        for event in self._ledger.watch.alarms.take_history():
            self._ledger.journal.add(event)
            if event.action == "raised":
                log.warning("ALARM %s: %s", event.alarm.title, event.alarm.detail)
            elif event.action not in ("carried", "repeated"):
                who = event.who and f" ({event.who})"
                log.info("%s: %s%s", event.action.capitalize(), event.alarm.title, who)
        for reading in self.line.take_readings():
            self._ledger.journal.add(reading)

    def _journal_open_coils(self) -> None:
        for coil in self._coils.open:
            if coil.length_m:
                self._ledger.journal.add(Judged(coil, judge(coil, self.station)))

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
        self._ledger.journal.add(Moment(status.time, status.activity, coil, area, has_gap, *rates))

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
