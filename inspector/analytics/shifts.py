"""Finds shifts by the wall clock, so one is an hour longer or shorter when the clocks change."""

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
    """Yields each shift that has a part in this time. With no time zone set, it uses this PC's."""
    zone = settings.time_zone
    starts = sorted(settings.shifts.items(), key=lambda item: item[1])
    # The days on either side give the start of the first shift and the end of the last.
    first_day = datetime.fromtimestamp(since, zone).date() - timedelta(days=1)
    last_day = datetime.fromtimestamp(until, zone).date() + timedelta(days=1)
    days = (first_day + timedelta(days=n) for n in range((last_day - first_day).days + 1))
    changes = (
        (name, datetime.combine(day, at, zone).timestamp()) for day in days for name, at in starts
    )
    for (name, start), (_, end) in pairwise(changes):
        if start <= until and end > since:
            yield Shift(name, start, end)


def shift_at(time: float, settings: QualitySettings) -> Shift:
    return next(shifts_between(time, time, settings))
