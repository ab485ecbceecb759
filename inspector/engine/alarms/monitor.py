"""Holds what is seen against the station's alarm rules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from inspector.config.rules import AlarmRules, DefectFilter, DefectRule, LimitRule, Rule
from inspector.domain.alarms import Alarm, AlarmList, Cause, Evidence
from inspector.domain.defects import Defect, type_label
from inspector.domain.faults import Fault
from inspector.domain.readings import format_value
from inspector.domain.seams import DefectChange
from inspector.engine.alarms.strip_rules import Breach
from inspector.engine.clock import Clock

_CONFIRM_S = 10.0
_MAX_DETAIL = 300


class Flag(Protocol):
    """Takes an alarm's name, and the strip that the alarm is about."""

    def __call__(self, name: str, start_m: float, end_m: float, *, is_defect: bool) -> None: ...


class AlarmMonitor:
    """Not thread-safe."""

    def __init__(
        self, rules: AlarmRules, clock: Clock, standing: Sequence[Alarm], flag: Flag
    ) -> None:
        self._clock, self._health, self._flag = clock, rules.health, flag
        self.alarms = AlarmList(standing)
        # Conditions from before a restart stand, and so do their outputs, until more is known.
        limits = {_cause(rule).key for rule in rules.rules if isinstance(rule, LimitRule)}
        self._unconfirmed = {alarm.key for alarm in standing if alarm.active} - limits
        self._confirm_by_s = clock.uptime_s() + _CONFIRM_S
        self._defect_rules: list[tuple[DefectFilter, Cause]] = [
            (DefectFilter(types=(name,)), Cause(f"defect:{name}", name, type_label(name)))
            for name in dict.fromkeys(rules.critical_types)
        ] + [(rule, _cause(rule)) for rule in rules.rules if isinstance(rule, DefectRule)]
        self._limits: dict[LimitRule, tuple[bool, float]] = {
            rule: (False, clock.uptime_s()) for rule in rules.rules if isinstance(rule, LimitRule)
        }

    def report(self, fault: Fault, detail: str, of: str = "") -> None:
        """Something has happened, to the device or reading `of`."""
        self.alarms.event(self._fault(fault, of), detail, self._clock.time())

    def condition(self, fault: Fault, detail: str, of: str = "") -> None:
        """A fault that lasts. No detail says that it has ended."""
        self._unconfirmed.discard(_key(fault, of))
        if detail:
            self.alarms.begin(self._fault(fault, of), detail, self._clock.time())
        else:
            self.alarms.end(_key(fault, of), self._clock.time())

    def defect(self, change: DefectChange, place: Callable[[Defect], str], session: str) -> None:
        """A defect alarms in the first frame that shows it to meet a rule."""
        defect, before = change
        for rule, cause in self._defect_rules:
            if rule.meets(defect):
                self._flag(cause.name, defect.run_m, defect.end_run_m, is_defect=True)
                if not any(map(rule.meets, before)):
                    evidence = Evidence(session, defect.id)
                    now = self._clock.time()
                    self.alarms.event(cause, place(defect), now, evidence, coil=defect.coil)

    def breach(self, breach: Breach, place: str) -> None:
        """A length of strip has broken a density or area rule. `place` is where it ends."""
        rule = breach.rule
        self._unconfirmed.discard(_cause(rule).key)
        self.alarms.begin(_cause(rule), f"{breach.text}, up to {place}", self._clock.time())
        self._flag(rule.name, breach.end_m - rule.within_m, breach.end_m, is_defect=False)

    def clear(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            self.alarms.end(_cause(rule).key, self._clock.time())

    def unmarked(self, coil: str, position_m: float, length_m: float) -> None:
        """Each coil has one alarm, which lists its places until it is acknowledged."""
        place = f"{position_m:.1f} m"
        if length_m >= 0.2:
            place = f"{position_m:.1f} to {position_m + length_m:.1f} m"
        key = _key(Fault.REJECTS_LOST, coil)
        earlier = next((a for a in self.alarms.listed if a.key == key and not a.acknowledged), None)
        if earlier is None:
            detail = f"Coil {coil} is not marked at {place}"
        elif len(earlier.detail) < _MAX_DETAIL:
            detail = f"{earlier.detail}, {place}"
        else:
            detail = f"Coil {coil} is not marked at the places in the history, nor at {place}"
        self.report(Fault.REJECTS_LOST, detail, coil)

    def tick(self, sensed: Mapping[str, tuple[float, str]]) -> None:
        """Takes numbers and their units. A missing one leaves its alarm as it is."""
        self.alarms.tick(self._clock.time())
        while self._unconfirmed and self._clock.uptime_s() > self._confirm_by_s:
            self.alarms.end(self._unconfirmed.pop(), self._clock.time())
        now_s = self._clock.uptime_s()
        for rule, (was_outside, since_s) in self._limits.items():
            if rule.parameter.lower() not in sensed:
                self._limits[rule] = (was_outside, now_s)
                continue
            value, unit = sensed[rule.parameter.lower()]
            below = rule.low is not None and value < rule.low
            outside = below or (rule.high is not None and value > rule.high)
            self._limits[rule] = (outside, since_s if outside == was_outside else now_s)
            if now_s - self._limits[rule][1] < rule.delay_s:
                continue
            if outside:
                limit = f"below {rule.low:g}" if below else f"above {rule.high:g}"
                detail = f"{rule.parameter} is {f'{format_value(value)} {unit}'.strip()}, {limit}"
                self.alarms.begin(_cause(rule), detail, self._clock.time())
            else:
                self.alarms.end(_cause(rule).key, self._clock.time())

    def _fault(self, fault: Fault, of: str) -> Cause:
        name = fault.name.lower()
        rule = self._health.get(name)
        priority = (rule and rule.priority) or fault.priority
        return Cause(_key(fault, of), name, fault.title, priority, not rule or rule.latching)


def _cause(rule: Rule) -> Cause:
    return Cause(f"rule:{rule.name}", rule.name, rule.name, rule.priority, rule.latching)


def _key(fault: Fault, of: str) -> str:
    return f"{fault.name.lower()}:{of}"
