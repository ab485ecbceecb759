"""Holds a line-scan camera's length against the line's own measure of it."""

from typing import NamedTuple

_WINDOW_S = 30.0
_TOLERANCE = 0.1
_SPEED_LAG_S = 2.0  # A late speed overstates the travel of a line that slows down.


class Reckoning(NamedTuple):
    at_s: float
    travel_m: float
    m_per_s: float
    booked_m: float


class SlipWatch:
    """A slipping encoder or ignored triggers leave no hole in the frames' numbers."""

    def __init__(self) -> None:
        self._since: Reckoning | None = None

    def forget(self) -> None:
        self._since = None

    def frames_short(self, now: Reckoning, frame_m: float) -> int:
        since = self._since = self._since or now
        if now.at_s - since.at_s < _WINDOW_S:
            return 0
        self._since = None
        travel_m = now.travel_m - since.travel_m
        short_m = travel_m - (now.booked_m - since.booked_m)
        lag_m = _SPEED_LAG_S * max(since.m_per_s - now.m_per_s, 0)
        allowed_m = _TOLERANCE * travel_m + 2 * frame_m + lag_m
        return round(short_m / frame_m) if short_m > allowed_m else 0
