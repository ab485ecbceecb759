"""The stored form of a reading from the plant."""

from typing import NamedTuple

from inspector.domain.readings import Reading, ReadingQuality

STORED_QUALITIES = {
    ReadingQuality.GOOD: "good",
    ReadingQuality.MANUAL: "manual",
    ReadingQuality.STALE: "stale",
    ReadingQuality.BAD: "bad",
    ReadingQuality.OUT_OF_RANGE: "out_of_range",
    ReadingQuality.MISSING: "missing",
}
_QUALITIES = {text: quality for quality, text in STORED_QUALITIES.items()}


class ReadingRow(NamedTuple):
    name: str
    value: float | str | None
    time: float
    quality: str
    source: str


def reading_to_row(reading: Reading) -> ReadingRow:
    return ReadingRow(
        name=reading.name,
        value=reading.value,
        time=reading.time,
        quality=STORED_QUALITIES[reading.quality],
        source=reading.source,
    )


def reading_from_row(row: ReadingRow) -> Reading:
    return Reading(
        name=row.name,
        value=row.value,
        time=row.time,
        quality=_QUALITIES[row.quality],
        source=row.source,
    )
