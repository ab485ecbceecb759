"""Takes each frame through the engine's parts: position, inspect, book, and pass the result on."""

import threading
from dataclasses import replace

from inspector.config.plant import Output
from inspector.config.station import Station
from inspector.domain.controls import Control
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Span
from inspector.domain.seams import DefectChange
from inspector.engine.alarms.monitor import AlarmMonitor
from inspector.engine.api.live_buffer import LiveBuffer
from inspector.engine.api.station_info import station_info_of, with_critical_openings
from inspector.engine.api.status import LoopState, StatusBuilder, status_sample, trend_point
from inspector.engine.booking.booker import Booker
from inspector.engine.booking.coil_judge import CoilJudge
from inspector.engine.booking.results import BookedDefect, Booking, InspectedFrame
from inspector.engine.booking.throughput import Throughput, Totals
from inspector.engine.booking.weld_booker import bare_close_up
from inspector.engine.booking.weld_openings import SavedOpening
from inspector.engine.clock import Clock
from inspector.engine.frame_queue import FrameQueue, PendingFrame
from inspector.engine.inputs.line_state import LineState
from inspector.engine.inspection import inspect_frame, with_row_profile
from inspector.engine.outputs.controller import OutputController
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.pending_records import PendingRecords
from inspector.engine.recording.session_timer import SessionTimer
from inspector.engine.recording.unsaved import EssentialRecords
from inspector.engine.tracking.strip_tracker import StripTracker
from inspector.link.messages import DeviceState, Request, Status, Update
from inspector.sessions.records import CoilResult, DefectRecord, NewSession, Record
from inspector.vision.adjustments import CameraAdjustments
from inspector.vision.model import Model

_SAMPLE_EVERY_S = 1.0


class Pipeline:
    """Connects the engine's parts. Any thread may call it, and its four public parts too.

    `line` takes the feeds' readings. `alarms` takes faults and what operators do. `outputs` takes
    the state of the output devices. `records` takes what has to be recorded. They share one lock,
    so that a checkpoint shows all of them at the same moment. The model runs outside that lock,
    on several frames at once.
    """

    def __init__(self, station: Station, model: Model, clock: Clock, before: Checkpoint) -> None:
        self.station = station
        self.clock = clock
        self.info = station_info_of(station, model)
        station = with_critical_openings(station, model)
        self._model = model
        self._lock = threading.RLock()
        self._strip = StripTracker(station, clock, before)
        coils = self._strip.coils
        self.line = LineState(station, clock, self._lock, self._strip)
        self.line.use_parameters(model.card.parameters)
        self.line.restore_entries(before.entries)
        self.alarms = AlarmMonitor(
            station, clock, self._lock, coils.totals.at, before.alarms, before.rule_windows
        )
        self.records = PendingRecords(station.recording, clock, self._lock, before.serial)
        self.outputs = OutputController(
            station, clock, self._lock, self._strip, self.records, before.pending_rejects
        )
        self._adjustments = [
            CameraAdjustments(camera, station.alarms.critical_types) for camera in station.cameras
        ]
        self._booker = Booker(station, clock, self._strip, before)
        self._frames = FrameQueue(station.cameras)
        self._coil_judge = CoilJudge(station, clock)
        self._throughput = Throughput()
        self._live = LiveBuffer()
        self._session = SessionTimer(clock, station.recording.session_hours)
        self._loop = LoopState(ticked_s=clock.uptime_s())
        self._status = StatusBuilder(
            station,
            clock,
            line=self.line,
            strip=self._strip,
            frames=self._frames,
            booker=self._booker,
            coil_judge=self._coil_judge,
            throughput=self._throughput,
            alarms=self.alarms,
        )
        self._run_started_at = before.run_started_at or clock.time()
        self._sampled_s = clock.uptime_s()
        self.begin_session()
        self._resume_openings(before.openings)

    # The cameras' and the workers' threads call these.

    def step(self, frame: Frame) -> None:
        """Takes one frame through all its steps, on the calling thread."""
        self.admit(frame)
        self.inspect_waiting()

    def admit(self, frame: Frame) -> None:
        """Positions a raw frame, which then waits for inspection. Frames must come in order."""
        frame = self._adjustments[frame.camera].adjusted_frame(frame)
        with self._lock:
            self.line.put_from_frame(frame)
            now_s = self._strip.advance()
            self.alarms.end_fault(Fault.CAMERA_LOST, self.station.cameras[frame.camera].name)
            captured_s = now_s if frame.captured_s is None else frame.captured_s
            self._strip.positioner.place(frame, captured_s)
            self._queue_positioned()

    def inspect_waiting(self) -> None:
        """Inspects frames until none waits. Several threads may call it at once."""
        while pending := self.take_waiting():
            critical_types = self.station.alarms.critical_types
            frames_per_s = self._throughput.frames_per_s
            self.complete(pending, inspect_frame(pending, self.clock, critical_types, frames_per_s))

    def take_waiting(self) -> PendingFrame | None:
        with self._lock:
            return self._frames.take_uninspected()

    def complete(self, pending: PendingFrame, result: InspectedFrame) -> None:
        if result.findings:
            adjustments = self._adjustments[result.positioned.camera]
            result = replace(result, findings=adjustments.adjusted_findings(result.findings))
        result = with_row_profile(result, pending, self.station.line)
        with self._lock:
            pending.result = result
            self._book_ready()

    @property
    def pending_frames(self) -> int:
        return len(self._frames)

    def next_frame_number(self, camera: int) -> int:
        with self._lock:
            return self._booker.progress[camera].next_number

    # The main loop calls these.

    def camera_lost(self, camera: int, why: str) -> None:
        name = self.station.cameras[camera].name
        with self._lock:
            self._booker.lose_camera(camera)
            detail = Message.of(Code.OF_SOURCE, source=name, detail=why)
            self.alarms.begin_fault(Fault.CAMERA_LOST, detail, name)
            self._strip.advance()
            self._strip.positioner.lose_camera(camera)
            self._queue_positioned()
            self._review()

    def set_devices(self, devices: tuple[DeviceState, ...]) -> None:
        with self._lock:
            self._status.devices = devices

    def tick(self) -> None:
        """Does what falls due with time, and not with frames."""
        with self._lock:
            self.line.tick()
            now_s = self._strip.advance()
            self._loop.ticked_s = now_s
            is_running = not self._loop.has_finished
            if is_running:
                self._tick_tracking()
            self.alarms.tick(self.line.sensed(), self._booker.is_seeing)
            self._collect_records()
            self.records.tick()
            if is_running and now_s - self._sampled_s >= _SAMPLE_EVERY_S:
                self._sampled_s = now_s
                self._sample_status()
                self._begin_session_if_due()

    def finish(self, *, cut_short: bool = False) -> None:
        """Books what is left. No more frames may come, and no other thread may have one."""
        with self._lock:
            if self._loop.has_finished:
                return
            self._strip.advance()
            self._strip.positioner.finish()
            self._queue_positioned()
            self.inspect_waiting()
            self._sample_status()
            self._end_coils(cut_short=cut_short)
            self.alarms.end_camera_faults()
            self.records.note_is_due.set()
            self._loop.has_finished = True

    # The link, the plant devices and the OPC UA server call these.

    def use_model(self, model: Model) -> None:
        """Switches the model. Frames that have been admitted keep the one that they were given."""
        info = station_info_of(self.station, model, self.info.run_id)
        with self._lock:
            self._model = model
            self.info = info
            self.line.use_parameters(model.card.parameters)

    def accept_current_view(self) -> None:
        with self._lock:
            self._booker.accept_current_view()

    def note_control(self, camera: int, before: Control, after: Control) -> None:
        """Takes a change of a camera's control into its settings, its notices and its health."""
        with self._lock:
            self.station = self.station.with_control(camera, after.name, after.value)
            self.info = station_info_of(self.station, self._model, self.info.run_id)
            self._booker.expect_brightening(camera, after.brightening_since(before))

    def dirty_columns(self, camera: int) -> tuple[Span, ...]:
        with self._lock:
            return self._booker.dirty_columns(camera)

    def level(self, output: Output) -> bool:
        """Returns whether an output should be on now."""
        with self._lock:
            self._strip.advance()
            if output.signal == "heartbeat":
                return self.outputs.heartbeat(
                    output, is_healthy=self._status.is_healthy(self._loop)
                )
            self._collect_records()  # An output waits until a crash cannot lose its alarm.
            alarms = () if output.signal == "reject" else self.alarms.listed
            return self.outputs.level(output, alarms)

    def status(self) -> Status:
        with self._lock:
            return self._status.status(self._session.name, self._loop)

    def status_and_last_coil(self) -> tuple[Status, CoilResult | None]:
        """Returns the status and the last finished coil, both of the same moment."""
        with self._lock:
            return self.status(), self._coil_judge.last_result

    def update(self, request: Request) -> Update:
        with self._lock:
            if request.status_only:
                return Update(self.info, self.status(), cursor=0)
            cursor = request.cursor if request.run_id == self.info.run_id else 0
            return self._live.since(cursor, self.info, self.status())

    @property
    def totals(self) -> Totals:
        with self._lock:
            return self._throughput.totals

    # The recorder and the writer of the crash note call these.

    def drain(self) -> tuple[list[Record], Checkpoint]:
        """Returns all that has not been recorded yet, and the checkpoint after those records.

        The caller must have saved what it drained the time before.
        """
        with self._lock:
            self._collect_records()
            self._record_open_coils()
            records, serial = self.records.take_for_session()
            return records, self._checkpoint(serial)

    def unsaved_state(self) -> tuple[Checkpoint, EssentialRecords]:
        """Returns the present state, and the records that must be kept with it."""
        with self._lock:
            self._collect_records()
            essentials, serial = self.records.take_for_note()
            return self._checkpoint(serial), essentials

    def begin_session(self) -> None:
        with self._lock:
            self._session.begin()
            self._booker.end_session()
            now = self.clock.time()
            info = self.info
            self.records.add(NewSession(self._session.name, now, info.model, info.provider))
            self.alarms.carry_over()
            self.line.begin_session()

    # The caller of each method below must hold the lock.

    def _queue_positioned(self) -> None:
        strip = self._strip
        has_started = strip.has_started
        frames, doubts = strip.take()
        if not strip.has_started:
            return
        if not has_started:
            self._booker.start_at(strip.positioner.start_m or 0.0)
        self._pass_on_coil_events()
        for doubt in doubts:
            self._pass_on(self._booker.book_doubt(doubt))
        for positioned in frames:
            if positioned.frame:
                positioned.readings.update(self.line.readings_for(positioned))
            self._frames.add(positioned, self._model, self.clock.uptime_s())
        self._book_ready()

    def _book_ready(self) -> None:
        for inspected in self._frames.take_ready():
            self._booker.find_coil_ends(inspected)
            self._pass_on_coil_events()
            self._pass_on(self._booker.book(inspected))
            self._review()
            self._close_passed_coils()

    def _review(self, *, is_last: bool = False) -> None:
        for booking in self._booker.review(is_last=is_last):
            self._pass_on(booking)
            self._pass_on_coil_events()
        if self._booker.welds and self._booker.welds.has_waiting:
            self.records.note_is_due.set()  # If this engine is killed, the next raises the alarm.

    def _resume_openings(self, saved: tuple[SavedOpening, ...]) -> None:
        """Raises the alarm of each opening that the last engine left waiting for a weld."""
        if self._booker.welds and self._strip.has_started:
            self._booker.welds.restore(saved)
            self._review()
            return
        for opening in saved:
            defect = opening.defect
            booked = BookedDefect(DefectChange(defect, ()), bare_close_up(defect), opening.coil_id)
            self.records.add(DefectRecord(self.clock.time(), defect))
            self.alarms.report_defect(booked, self._session.name)

    def _pass_on(self, booking: Booking) -> None:
        alarmed_strip = self.alarms.apply(booking, self._session.name)
        self.outputs.add_rejects(alarmed_strip, booking.error_m)
        self.records.add_booking(booking)
        self._live.add_booking(booking)
        if booking.totals:
            self._throughput.add(booking.totals)

    def _close_passed_coils(self) -> None:
        self._strip.coils.close_passed(self._booker.decided_m)
        self._pass_on_coil_events()

    def _pass_on_coil_events(self) -> None:
        if (updates := self._strip.coils.take_updates()) is None:
            return
        events = self._coil_judge.apply(updates)
        self.records.add_coil_events(events)
        for warning in events.id_warnings:
            self.alarms.report_fault(Fault.COIL_ID_DOUBTED, warning)

    def _tick_tracking(self) -> None:
        self._strip.positioner.tick()
        self._queue_positioned()
        if self._booker.welds and not self._frames:
            self._booker.welds.stop_waiting_if_halted()
            self._review()
        self._close_passed_coils()
        for unmarked in self.outputs.take_unmarked():
            self.alarms.report_unmarked(unmarked.coil_id, unmarked.position_m, unmarked.length_m)
        # Between two pieces, a plant has no id to give.
        is_blank = self._strip.ids.is_blank and not self._strip.pieces
        detail = Message(Code.ID_BLANK) if is_blank else None
        self.alarms.set_fault(Fault.COIL_ID_DOUBTED, detail, "blank")

    def _end_coils(self, *, cut_short: bool) -> None:
        strip = self._strip
        cut_short |= strip.is_real and False in self._booker.is_seeing
        if self._booker.welds:
            cut_short |= strip.is_real  # On such a line, a coil ends only at a weld.
            self._booker.welds.stop_waiting()
        self._review(is_last=not strip.is_real or strip.pieces is not None)
        if strip.next_engine_continues_coils:
            strip.coils.suspend(self._booker.decided_m, cut_short=cut_short)
        else:
            if strip.has_started:
                strip.positioner.level_cameras()
                self._queue_positioned()
            decided_m = self._booker.decided_m
            strip.coils.close_all(decided_m, cut_short=cut_short, is_final=not strip.is_real)
        self._pass_on_coil_events()

    def _collect_records(self) -> None:
        self.records.add_all(self.alarms.take_events())
        self.records.add_all(self.line.take_readings())

    def _record_open_coils(self) -> None:
        if not self._loop.has_finished:
            coils = (coil for coil in self._strip.coils.open if coil.length_m)
            self.records.add_open_coils(map(self._coil_judge.result_of, coils))

    def _sample_status(self) -> None:
        step = self._throughput.take_step()
        status = self.status()
        self._live.add_trend(trend_point(status, step))
        self.records.add(status_sample(status, step))

    def _begin_session_if_due(self) -> None:
        step_s = self._session.clock_step_s
        if step_s is None and not self._session.is_over:
            return
        self._record_open_coils()
        self.clock.follow_pc()
        self.begin_session()
        if step_s is not None:
            code = Code.CLOCK_FORWARD if step_s > 0 else Code.CLOCK_BACK
            self.alarms.report_fault(Fault.CLOCK, Message.of(code, step_s=abs(step_s)))

    def _checkpoint(self, serial: int) -> Checkpoint:
        strip = self._strip
        strip.advance()
        progress = tuple(
            replace(booked, stopped_view=strip.positioner.stopped_view(booked, camera))
            for camera, booked in enumerate(self._booker.progress)
        )
        return Checkpoint(
            saved_at=self.clock.time(),
            serial=serial,
            running=not self._loop.has_finished,
            station=self.info.station,
            settings_digest=self.info.settings_digest,
            alarms=self.alarms.listed,
            next_defect_id=self._booker.next_defect_id,
            entries=self.line.entries(),
            camera_references=self._booker.camera_references,
            travel=strip.travel.state,
            pending_rejects=self.outputs.pending_rejects,
            run_started_at=self._run_started_at,
            progress=progress if strip.has_started else (),
            coils=strip.coils.saved_coils,
            coil_memory=strip.coils.memory,
            coil_ids=strip.ids.state,
            known_defects=self._booker.known_defects,
            rule_windows=self.alarms.rule_windows,
            welds=strip.welds.saved if strip.welds else (),
            openings=self._booker.welds.saved if self._booker.welds else (),
        )
