"""Rates, totals and trend points of the strip that has gone by."""

from collections import deque
from typing import NamedTuple

from inspector.domain.findings import area_percent

_WINDOW_S = 3.0


class Totals(NamedTuple):
    """Sums of booked strip. With several cameras, a length is their mean."""

    at_s: float = 0.0
    frames: int = 0
    inspected_m: float = 0.0
    gap_m: float = 0.0
    busy_s: float = 0.0
    strip_mm2: float = 0.0
    defect_mm2: float = 0.0
    empty_m: float = 0.0  # The travel of the empty line between separate pieces.

    def since(self, earlier: "Totals") -> "Totals":
        return Totals._make(a - b for a, b in zip(self, earlier, strict=True))

    @property
    def area_percent(self) -> float | None:
        return area_percent(self.defect_mm2, self.strip_mm2)

    @property
    def speed_m_per_min(self) -> float | None:
        travel_m = self.inspected_m + self.gap_m + self.empty_m
        return 60 * travel_m / self.at_s if self.at_s > 0 else None

    @property
    def frames_per_s(self) -> float | None:
        return self.frames / self.at_s if self.at_s > 0 else None

    @property
    def inspect_ms(self) -> float | None:
        return 1000 * self.busy_s / self.frames if self.frames else None


class Throughput:
    """Adds up the strip that has been booked. Only `frames_per_s` may be read without the lock."""

    def __init__(self) -> None:
        self.frames_per_s = 0.0
        self.totals = Totals()
        self._history: deque[Totals] = deque()
        self._step_from = Totals()

    def add(self, more: Totals) -> None:
        at_s = more.at_s
        sums = Totals._make(a + b for a, b in zip(self.totals, more, strict=True))
        self.totals = sums._replace(at_s=max(at_s, self.totals.at_s))
        if self._history and self._history[-1].at_s == self.totals.at_s:
            self._history.pop()
        self._history.append(self.totals)
        while len(self._history) > 2 and at_s - self._history[0].at_s > _WINDOW_S:
            self._history.popleft()
        self.frames_per_s = self.recent.frames_per_s or 0.0

    @property
    def recent(self) -> Totals:
        """The sums of the last few seconds."""
        return self._history[-1].since(self._history[0]) if self._history else Totals()

    def take_step(self) -> Totals:
        """Returns what has passed since this was last called."""
        step = self.totals.since(self._step_from)
        self._step_from = self.totals
        return step
