"""The density and area rules, which judge a length of strip and not a single defect."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from inspector.config.rules import AlarmRules, AreaRule, DensityRule
from inspector.domain.findings import Findings
from inspector.domain.frames import View
from inspector.domain.seams import DefectChange
from inspector.engine.alarms.windows import WindowSum

_CLEARS_AT = 0.8  # Of the limit, so that a value at the limit does not come and go.
StripRule = DensityRule | AreaRule


@dataclass(frozen=True)
class WindowState:
    amounts: dict[int, float] = field(default_factory=dict)
    broken_to_m: float | None = None


class Breach(NamedTuple):
    """The window that ends at `end_m` breaks the rule."""

    rule: StripRule
    end_m: float
    share_of_limit: float


class StripRules:
    """A rule stays broken until the last of its cameras has passed the window that broke it."""

    def __init__(
        self, rules: AlarmRules, views: Sequence[View], saved: dict[str, WindowState]
    ) -> None:
        self.rules = [rule for rule in rules.rules if isinstance(rule, StripRule)]
        self._views = views
        states = {rule.name: saved.get(rule.name, WindowState()) for rule in self.rules}
        self._sums = {r.name: WindowSum(r.within_m, states[r.name].amounts) for r in self.rules}
        self._broken_to_m = {name: state.broken_to_m for name, state in states.items()}
        self._widths_mm: dict[int, float] = {}  # Of the strip that each camera is responsible for.

    @property
    def state(self) -> dict[str, WindowState]:
        return {
            name: WindowState(dict(window.amounts), self._broken_to_m[name])
            for name, window in self._sums.items()
        }

    def add_defect(self, change: DefectChange) -> list[Breach]:
        defect, before = change
        breaches = []
        for rule in self.rules:
            if not isinstance(rule, DensityRule):
                continue
            if rule.meets(defect) and not any(map(rule.meets, before)):
                breaches += self._add(rule, defect.end_run_m, 1.0)
        return breaches

    def add_frame(self, camera: int, findings: Findings, start_m: float) -> list[Breach]:
        scale = self._views[camera].scale
        self._widths_mm[camera] = findings.strip_px / findings.shape[0] * scale.across
        breaches = []
        for rule in self.rules:
            if not isinstance(rule, AreaRule):
                continue
            regions = [
                r for r in findings.counted_regions if not rule.types or r.type in rule.types
            ]
            if area_px := sum(region.area_px for region in regions):
                middle = sum(r.area_px * (r.box.top + r.box.bottom) / 2 for r in regions) / area_px
                run_m = start_m + scale.metres(middle)
                breaches += self._add(rule, run_m, scale.square_mm(area_px))
        return breaches

    def pass_by(self, camera_ends_m: Sequence[float]) -> list[StripRule]:
        """Takes how far each camera has been booked. Returns the rules that are not broken."""
        unbroken = []
        for rule in self.rules:
            side = rule.side if isinstance(rule, DensityRule) else None
            ends_m = [
                end_m
                for view, end_m in zip(self._views, camera_ends_m, strict=True)
                if side in (None, view.side)
            ]
            window = self._sums[rule.name]
            broken_to_m = self._broken_to_m[rule.name]
            has_passed = broken_to_m is not None and min(ends_m) >= broken_to_m
            if has_passed and window.largest(ends_m) < _CLEARS_AT * self._limit(rule):
                self._broken_to_m[rule.name] = None
            if self._broken_to_m[rule.name] is None:
                unbroken.append(rule)
            window.forget_before(min(ends_m))
        return unbroken

    def _add(self, rule: StripRule, run_m: float, amount: float) -> list[Breach]:
        total, end_m = self._sums[rule.name].add(run_m, amount)
        if total < self._limit(rule):
            return []
        self._broken_to_m[rule.name] = max(end_m, self._broken_to_m[rule.name] or end_m)
        return [Breach(rule, end_m, total / self._limit(rule))]

    def _limit(self, rule: StripRule) -> float:
        """Returns a count or an area. An area is a share of all sides, seen yet or not."""
        if isinstance(rule, DensityRule):
            return rule.count
        widths_mm = list(self._widths_mm.values()) or [0.0]
        strip_mm2 = sum(widths_mm) / len(widths_mm) * len(self._views) * 1000 * rule.within_m
        return rule.percent / 100 * max(strip_mm2, 1.0)
