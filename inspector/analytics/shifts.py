"""Shifts by the wall clock, so that one is an hour longer or shorter when the clocks change."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from inspector.config.quality import QualitySettings


class Shift(NamedTuple):
    name: str
    start: float
    end: float


def shifts_between(since: float, until: float, settings: QualitySettings) -> Iterator[Shift]:
    """Each that has a part in this time. With no time zone set, it is this PC's."""
    zone, starts = settings.time_zone, sorted(settings.shifts.items(), key=lambda item: item[1])
    first, last = (datetime.fromtimestamp(time, zone).date() for time in (since, until))
    days = (first + timedelta(days) for days in range(-1, (last - first).days + 2))
    changes = (
        (name, datetime.combine(day, at, zone).timestamp()) for day in days for name, at in starts
    )
    for (name, start), (_, end) in pairwise(changes):
        if start <= until and end > since:
            yield Shift(name, start, end)


def shift_at(time: float, settings: QualitySettings) -> Shift:
    return next(shifts_between(time, time, settings))
