"""Raises alarms for defects, rules and faults, and carries out what operators do with them."""

import logging
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from inspector.config.rules import DefectFilter, DefectRule
from inspector.config.station import Station
from inspector.domain.alarms import Alarm, AlarmEvent, AlarmKind, AlarmList, Evidence
from inspector.domain.coils import Coil
from inspector.domain.faults import Fault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.alarms.details import breach_detail, defect_detail, unmarked_detail
from inspector.engine.alarms.kinds import fault_key, kind_of_fault, kind_of_rule, kind_of_type
from inspector.engine.alarms.limit_rules import LimitRules
from inspector.engine.alarms.strip_rules import Breach, StripRules, WindowState
from inspector.engine.booking.results import BookedDefect, Booking, CameraFault
from inspector.engine.clock import Clock
from inspector.engine.inputs.readings import SensorValue
from inspector.engine.tracking.coils.totals import stretch_on

log = logging.getLogger(__name__)

_CONFIRM_S = 10.0
_CAMERA_FAULT_OFF_DELAY_S = 5.0  # So that a fault which comes and goes is one alarm.


class AlarmedStrip(NamedTuple):
    """Strip that has caused the alarm with this name, whether that alarm is shelved or not."""

    name: str
    start_m: float
    end_m: float
    is_defect: bool


class AlarmMonitor:
    """Owns the alarm list. Any thread may call it."""

    def __init__(
        self,
        station: Station,
        clock: Clock,
        lock: threading.RLock,
        coil_at: Callable[[float], Coil],
        saved: Sequence[Alarm],
        saved_windows: dict[str, WindowState],
    ) -> None:
        rules = station.alarms
        self._clock = clock
        self._lock = lock
        self._coil_at = coil_at
        self._views = [camera.view for camera in station.cameras]
        self._has_two_sides = len({view.side for view in self._views}) > 1
        self._health_rules = rules.health
        self._list = AlarmList(saved)
        self._strip_rules = StripRules(rules, self._views, saved_windows)
        self._limit_rules = LimitRules(rules, clock.uptime_s())
        self._defect_rules: list[tuple[DefectFilter, AlarmKind]] = [
            (DefectFilter(types=(name,)), kind_of_type(name))
            for name in dict.fromkeys(rules.critical_types)
        ]
        self._defect_rules += [
            (rule, kind_of_rule(rule)) for rule in rules.rules if isinstance(rule, DefectRule)
        ]
        # An alarm that was active before a restart stays active until more is known.
        limit_keys = {kind_of_rule(rule).key for rule in self._limit_rules.rules}
        self._unconfirmed_keys = {alarm.key for alarm in saved if alarm.active} - limit_keys
        self._confirm_by_s = clock.uptime_s() + _CONFIRM_S
        self._last_camera_fault_s: dict[tuple[Fault, int], float] = {}

    @property
    def listed(self) -> tuple[Alarm, ...]:
        with self._lock:
            return self._list.listed

    @property
    def rule_windows(self) -> dict[str, WindowState]:
        with self._lock:
            return self._strip_rules.state

    def apply(self, booking: Booking, session: str) -> list[AlarmedStrip]:
        """Raises and clears the alarms that follow from a booking. Returns the strip of each."""
        with self._lock:
            self._apply_faults(booking)
            strip = [
                AlarmedStrip(faulty.fault.code, faulty.start_m, faulty.end_m, is_defect=False)
                for faulty in booking.faulty_strip
            ]
            for booked in booking.defects:
                strip += self._apply_defect(booked, booking.origin, session)
                strip += map(self._raise_breach, self._strip_rules.add_defect(booked.change))
            for findings, start_m in booking.findings:
                breaches = self._strip_rules.add_frame(booking.camera, findings, start_m)
                strip += map(self._raise_breach, breaches)
            for late in booking.late_areas:
                breaches = self._strip_rules.add_frame(
                    late.camera, late.findings, late.stretch.run_m
                )
                strip += map(self._raise_breach, breaches)
            for punch in booking.doubted_punches:
                strip.append(AlarmedStrip(punch.type, punch.run_m, punch.end_run_m, is_defect=True))
            if booking.camera_ends_m:
                for rule in self._strip_rules.pass_by(booking.camera_ends_m):
                    self._list.end(kind_of_rule(rule).key, self._clock.time())
            return strip

    def report_defect(self, booked: BookedDefect, session: str) -> None:
        """Raises the alarms of a defect on strip that this engine does not track."""
        with self._lock:
            self._apply_defect(booked, "", session)

    def report_fault(self, fault: Fault, detail: Message, subject: str = "") -> None:
        """Raises the alarm of a fault that has happened, and is over."""
        with self._lock:
            kind = kind_of_fault(fault, subject, self._health_rules)
            self._list.event(kind, detail, self._clock.time())

    def begin_fault(self, fault: Fault, detail: Message, subject: str = "") -> None:
        """Raises the alarm of a fault that lasts, or renews its detail if it is active."""
        with self._lock:
            self._begin(kind_of_fault(fault, subject, self._health_rules), detail)

    def end_fault(self, fault: Fault, subject: str = "") -> None:
        with self._lock:
            key = fault_key(fault, subject)
            self._unconfirmed_keys.discard(key)
            self._list.end(key, self._clock.time())

    def set_fault(self, fault: Fault, detail: Message | None, subject: str = "") -> None:
        """Begins the fault, or ends it if `detail` is None."""
        if detail is None:
            self.end_fault(fault, subject)
        else:
            self.begin_fault(fault, detail, subject)

    def report_unmarked(self, coil_id: str, position_m: float, length_m: float) -> None:
        """Each coil has one alarm, which lists its unmarked places until it is acknowledged."""
        with self._lock:
            earlier = self._list.get(fault_key(Fault.REJECTS_LOST, coil_id))
            detail = unmarked_detail(coil_id, position_m, length_m, earlier)
            self.report_fault(Fault.REJECTS_LOST, detail, coil_id)

    def tick(self, sensed: Mapping[str, SensorValue], is_seeing: Sequence[bool | None]) -> None:
        """Does what falls due with time. `is_seeing` has an entry for each camera."""
        with self._lock:
            now_s = self._clock.uptime_s()
            for (fault, camera), last_s in list(self._last_camera_fault_s.items()):
                if is_seeing[camera] and now_s - last_s > _CAMERA_FAULT_OFF_DELAY_S:
                    self._end_camera_fault(fault, camera)
            self._list.tick(self._clock.time())
            while self._unconfirmed_keys and now_s > self._confirm_by_s:
                self._list.end(self._unconfirmed_keys.pop(), self._clock.time())
            for rule, detail in self._limit_rules.check(sensed, now_s):
                if detail is None:
                    self._list.end(kind_of_rule(rule).key, self._clock.time())
                else:
                    self._begin(kind_of_rule(rule), detail)

    def end_camera_faults(self) -> None:
        """Ends the faults that frames have raised, because no more frames will come."""
        with self._lock:
            for fault, camera in list(self._last_camera_fault_s):
                self._end_camera_fault(fault, camera)

    def acknowledge(self, key: str, total: int, who: str) -> None:
        with self._lock:
            self._list.acknowledge(key, total, who, self._clock.time())

    def silence(self, who: str) -> None:
        with self._lock:
            self._list.silence(who, self._clock.time())

    def shelve(self, key: str, seconds: float, why: str, who: str) -> None:
        with self._lock:
            self._list.shelve(key, seconds, why, who, self._clock.time())

    def unshelve(self, key: str, who: str) -> None:
        with self._lock:
            self._list.unshelve(key, who, self._clock.time())

    def carry_over(self) -> None:
        """Repeats the listed alarms in the history, so that a new session's is complete."""
        with self._lock:
            self._list.carry_over(self._clock.time())

    def move_evidence(self, defect_ids: Collection[int], session: str) -> None:
        """Notes that these defects are now recorded in this session."""
        with self._lock:
            self._list.rewrite(lambda alarm: with_evidence_in(alarm, defect_ids, session))

    def take_events(self) -> list[AlarmEvent]:
        """Returns and logs the history that has not been taken yet."""
        with self._lock:
            events = self._list.take_history()
        for event in events:
            _log(event)
        return events

    def _begin(self, kind: AlarmKind, detail: Message) -> None:
        self._unconfirmed_keys.discard(kind.key)
        self._list.begin(kind, detail, self._clock.time())

    def _apply_faults(self, booking: Booking) -> None:
        if booking.health:
            name = self._views[booking.camera].name
            warning = booking.health.warning
            detail = self._with_camera(booking.camera, Message(warning)) if warning else None
            self.set_fault(Fault.CAMERA_DECLINING, detail, name)
            dirt = booking.health.dirt
            detail = Message.of(Code.OF_SOURCE, source=name, detail=dirt) if dirt else None
            self.set_fault(Fault.CAMERA_DIRTY, detail, name)
        for fault in booking.faults:
            self._raise_camera_fault(booking.camera, fault)

    def _raise_camera_fault(self, camera: int, camera_fault: CameraFault) -> None:
        fault, detail = camera_fault
        name = self._views[camera].name
        if fault is Fault.TORN:
            self.report_fault(fault, self._with_camera(camera, detail))
        elif fault is Fault.WELD_DOUBTED:
            self.report_fault(fault, detail)
        elif fault is Fault.CAMERAS_APART:
            self.begin_fault(fault, detail, name)  # Only other settings can end it.
        else:
            self._last_camera_fault_s[fault, camera] = self._clock.uptime_s()
            self.begin_fault(fault, self._with_camera(camera, detail), name)

    def _end_camera_fault(self, fault: Fault, camera: int) -> None:
        self.end_fault(fault, self._views[camera].name)
        del self._last_camera_fault_s[fault, camera]

    def _with_camera(self, camera: int, detail: Message) -> Message:
        if len(self._views) == 1:
            return detail
        return Message.of(Code.OF_SOURCE, source=self._views[camera].name, detail=detail)

    def _apply_defect(self, booked: BookedDefect, origin: str, session: str) -> list[AlarmedStrip]:
        """A defect raises a rule's alarm in the first frame that shows it to meet the rule."""
        defect, before = booked.change
        strip = []
        for rule, kind in self._defect_rules:
            if not rule.meets(defect):
                continue
            strip.append(AlarmedStrip(kind.name, defect.run_m, defect.end_run_m, is_defect=True))
            if not any(map(rule.meets, before)):
                detail = defect_detail(booked, origin, has_two_sides=self._has_two_sides)
                evidence = Evidence(session, defect.id)
                self._list.event(
                    kind, detail, self._clock.time(), evidence, coil_key=defect.coil_key
                )
        return strip

    def _raise_breach(self, breach: Breach) -> AlarmedStrip:
        rule = breach.rule
        end = stretch_on(self._coil_at(breach.end_m), breach.end_m, 0.0)
        self._begin(kind_of_rule(rule), breach_detail(breach, end))
        return AlarmedStrip(rule.name, breach.end_m - rule.within_m, breach.end_m, is_defect=False)


def with_evidence_in(alarm: Alarm, defect_ids: Collection[int], session: str) -> Alarm:
    evidence = tuple(
        Evidence(session, each.defect) if each.defect in defect_ids else each
        for each in alarm.evidence
    )
    return replace(alarm, evidence=evidence)


def _log(event: AlarmEvent) -> None:
    alarm = event.alarm
    if event.action in ("raised", "repeated"):
        log.warning("ALARM %s: %s", alarm.title, alarm.detail)
    elif event.action != "carried":
        who = f" ({event.who})" if event.who else ""
        log.info("%s: %s%s", event.action.capitalize(), alarm.title, who)
    elif alarm.needs_ack:
        log.warning("ALARM %s, from before: %s", alarm.title, alarm.detail)
