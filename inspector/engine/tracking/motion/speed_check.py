"""Compares the travel that the plant gives with the travel that the images show."""

import math
from typing import NamedTuple

_TOLERANCE = 0.1
_MIN_DIFFERENCE_M = 0.5
_JITTER_S = 0.3
_SIGNAL_LAG_S = 2.0  # A filtered speed signal follows a change of speed this much later.
_AGREEMENT_M = 2.0


class TravelSample(NamedTuple):
    """The two accounts of the travel at one moment."""

    images_m: float
    plant_m: float
    m_per_s: float  # By the images.


class Mismatch(NamedTuple):
    """Over the strip from `start_m` to `end_m`, the plant gave `plant_m` of travel."""

    start_m: float
    end_m: float
    plant_m: float


class SpeedCheck:
    """Adds up the differences that exceed the tolerance, until they are too large to be chance."""

    def __init__(self) -> None:
        self.is_doubted = False
        self._last: TravelSample | None = None
        self._start: TravelSample | None = None  # Where the present difference began.
        self._trial: TravelSample | None = None  # From where a doubted speed has to agree.
        self._difference_m = 0.0
        self._speed_change = 0.0  # The largest since the start, in m/s.

    def interrupt(self) -> None:
        """Makes the next comparison start afresh."""
        self._last = None

    def compare(self, now: TravelSample) -> Mismatch | None:
        last = self._last
        self._last = now
        if last is None or self._start is None:
            self._begin(now)
            return None
        start = self._start
        images_m = now.images_m - last.images_m
        plant_m = now.plant_m - last.plant_m
        difference_m = self._difference_m + images_m - plant_m
        allowed_m = _TOLERANCE * max(abs(images_m), abs(plant_m))
        self._difference_m = math.copysign(max(abs(difference_m) - allowed_m, 0), difference_m)
        self._speed_change = max(self._speed_change, abs(now.m_per_s - start.m_per_s))
        lag_m = _SIGNAL_LAG_S * self._speed_change
        if abs(self._difference_m) > _MIN_DIFFERENCE_M + _JITTER_S * abs(now.m_per_s) + lag_m:
            self.is_doubted = True
            self._begin(now)
            return Mismatch(start.images_m, now.images_m, now.plant_m - start.plant_m)
        if self.is_doubted:
            self._look_for_agreement(now)
        elif not self._difference_m:
            self._begin(now)
        return None

    def _look_for_agreement(self, now: TravelSample) -> None:
        start = self._trial or now
        images_m = now.images_m - start.images_m
        if abs(images_m) < _AGREEMENT_M:
            return
        self._trial = now
        if abs(images_m - (now.plant_m - start.plant_m)) <= _TOLERANCE * abs(images_m):
            self.is_doubted = False
            self._begin(now)

    def _begin(self, now: TravelSample) -> None:
        self._start = self._trial = now
        self._speed_change = 0.0
        self._difference_m = 0.0
