"""Holds what is seen against the station's alarm rules."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence

from inspector.config.rules import (
    AlarmRules,
    AreaRule,
    DefectFilter,
    DefectRule,
    DensityRule,
    LimitRule,
    Rule,
)
from inspector.domain.alarms import Alarm, Alarms, Cause, Evidence
from inspector.domain.defects import Defect, type_label
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings
from inspector.domain.frames import Scale, Stretch
from inspector.domain.readings import spelt
from inspector.domain.seams import Change
from inspector.engine.clock import Clock

_CONFIRM_S = 10.0
_CLEARS_AT = 0.8  # Of a density or area limit, so that a value at the limit does not chatter.
Flag = Callable[[str, float, float], None]  # An alarm's name, and the run that it is about.


class Watch:
    """Not thread-safe."""

    def __init__(
        self, rules: AlarmRules, clock: Clock, standing: Sequence[Alarm], flag: Flag
    ) -> None:
        self._clock, self._health, self._flag = clock, rules.health, flag
        self.alarms = Alarms(standing)
        # Conditions from before a restart stand, and so do their outputs, until more is known.
        limits = {_cause(rule).key for rule in rules.rules if isinstance(rule, LimitRule)}
        self._unconfirmed = {alarm.key for alarm in standing if alarm.active} - limits
        self._confirm_by_s = clock.uptime_s() + _CONFIRM_S
        self._defect_rules: list[tuple[DefectFilter, Cause]] = [
            (DefectFilter(types=(name,)), Cause(f"defect:{name}", name, type_label(name)))
            for name in dict.fromkeys(rules.critical_types)
        ] + [(rule, _cause(rule)) for rule in rules.rules if isinstance(rule, DefectRule)]
        self._densities: dict[DensityRule, deque[float]] = {
            rule: deque(maxlen=2 * rule.count)
            for rule in rules.rules
            if isinstance(rule, DensityRule)
        }
        self._areas = {rule: _Window() for rule in rules.rules if isinstance(rule, AreaRule)}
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

    def defect(self, change: Change, place: Callable[[Defect], str], session: str) -> None:
        """A defect alarms in the first frame that shows it to meet a rule."""
        defect, before = change
        for rule, cause in self._defect_rules:
            if rule.meets(defect):
                self._flag(cause.name, defect.run_m, defect.end_run_m)
                if not any(map(rule.meets, before)):
                    evidence = Evidence(session, defect.id)
                    self.alarms.event(cause, place(defect), self._clock.time(), evidence)
        for density, seen in self._densities.items():
            if density.meets(defect) and not any(map(density.meets, before)):
                seen.append(defect.end_run_m)

    def frame(self, findings: Findings, scale: Scale, stretch: Stretch) -> None:
        for density, seen in self._densities.items():
            while seen and seen[0] < stretch.end_m - density.within_m:
                seen.popleft()
            text = f"{density.count} or more defects within {density.within_m:g} m"
            self._level(density, len(seen) / density.count, text, stretch)
        for area, window in self._areas.items():
            marked = sum(r.area_px for r in findings.regions if r.type in (area.types or (r.type,)))
            window.add(stretch, scale.square_mm(findings.strip_px), scale.square_mm(marked))
            percent = window.percent(area.within_m)
            text = f"Defects cover {percent:.2f}% of {area.within_m:g} m"
            self._level(area, percent / area.percent, text, stretch)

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
                detail = f"{rule.parameter} is {f'{spelt(value)} {unit}'.strip()}, {limit}"
                self.alarms.begin(_cause(rule), detail, self._clock.time())
            else:
                self.alarms.end(_cause(rule).key, self._clock.time())

    def _level(
        self, rule: DensityRule | AreaRule, share: float, text: str, stretch: Stretch
    ) -> None:
        self._unconfirmed.discard(_cause(rule).key)
        if share >= 1:
            detail = f"{text}, up to {stretch.position_m:.1f} m of coil {stretch.coil}"
            self.alarms.begin(_cause(rule), detail, self._clock.time())
            self._flag(rule.name, stretch.end_m - rule.within_m, stretch.end_m)
        elif share < _CLEARS_AT:
            self.alarms.end(_cause(rule).key, self._clock.time())

    def _fault(self, fault: Fault, of: str) -> Cause:
        name = fault.name.lower()
        rule = self._health.get(name)
        priority = (rule and rule.priority) or fault.priority
        return Cause(_key(fault, of), name, fault.title, priority, not rule or rule.latching)


class _Window:
    """Areas over the last stretch of strip."""

    def __init__(self) -> None:
        self._frames: deque[tuple[Stretch, float, float]] = deque()
        self._strip = self._marked = 0.0

    def add(self, stretch: Stretch, strip_mm2: float, marked_mm2: float) -> None:
        self._frames.append((stretch, strip_mm2, marked_mm2))
        self._strip += strip_mm2
        self._marked += marked_mm2

    def percent(self, within_m: float) -> float:
        """Until the window has filled, the rest of it counts as clean."""
        end_m = self._frames[-1][0].end_m
        while self._frames[0][0].end_m <= end_m - within_m:
            _, strip_mm2, marked_mm2 = self._frames.popleft()
            self._strip -= strip_mm2
            self._marked -= marked_mm2
        filled = min((end_m - self._frames[0][0].run_m) / within_m, 1.0)
        return 100 * filled * self._marked / max(self._strip, 1.0)


def _cause(rule: Rule) -> Cause:
    return Cause(f"rule:{rule.name}", rule.name, rule.name, rule.priority, rule.latching)


def _key(fault: Fault, of: str) -> str:
    return f"{fault.name.lower()}:{of}"
