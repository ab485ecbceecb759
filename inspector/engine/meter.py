"""Rates, totals and trend points of the strip that has gone by."""

from collections import deque
from dataclasses import dataclass

from inspector.domain.findings import area_percent

_WINDOW_S = 3.0
_TREND_STEP_S = 1.0


@dataclass(frozen=True)
class Totals:
    """Since the engine started."""

    at_s: float = 0.0
    frames: int = 0
    inspected_m: float = 0.0
    gap_m: float = 0.0
    busy_s: float = 0.0
    strip_px: int = 0
    defect_px: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __sub__(self, other: "Totals") -> "Totals":
        return Totals(
            *(a - b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def run_m(self) -> float:
        return self.inspected_m + self.gap_m

    @property
    def area_percent(self) -> float | None:
        return area_percent(self.defect_px, self.strip_px)

    @property
    def speed_m_per_min(self) -> float | None:
        return 60 * self.run_m / self.at_s if self.at_s else None

    @property
    def frames_per_s(self) -> float | None:
        return self.frames / self.at_s if self.at_s else None

    @property
    def inspect_ms(self) -> float | None:
        return 1000 * self.busy_s / self.frames if self.frames else None


class Meter:
    def __init__(self) -> None:
        self.totals = Totals()
        self._history: deque[Totals] = deque()
        self._trend_from = Totals()
        self._trend_due_s = _TREND_STEP_S

    def add(self, uptime_s: float, more: Totals) -> None:
        self.totals += more + Totals(at_s=uptime_s - self.totals.at_s)
        if self._history and self._history[-1].at_s == self.totals.at_s:
            self._history.pop()
        self._history.append(self.totals)
        while len(self._history) > 2 and uptime_s - self._history[0].at_s > _WINDOW_S:
            self._history.popleft()

    @property
    def recent(self) -> Totals:
        """The last few seconds."""
        return self._history[-1] - self._history[0] if self._history else Totals()

    def take_trend_step(self, uptime_s: float) -> Totals | None:
        """What has passed since the last step, once a second and only if anything has."""
        if uptime_s < self._trend_due_s or not (step := self.totals - self._trend_from).run_m:
            return None
        self._trend_from, self._trend_due_s = self.totals, uptime_s + _TREND_STEP_S
        return step
