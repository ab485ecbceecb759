"""Describes a reading for the screen, in the same way for a live line and for a replay."""

from inspector.domain.readings import Channel, ReadingQuality, Value
from inspector.link.messages import ShownReading


def shown_reading(
    channel: Channel, value: Value | None, quality: ReadingQuality, *, age_s: float, source: str
) -> ShownReading:
    trained = channel.trained
    trained_span = ""
    if trained and quality.usable and trained.is_outside(value):
        trained_span = trained.span
    return ShownReading(
        name=channel.name,
        value=value,
        unit=channel.unit,
        quality=quality,
        age_s=None if quality is ReadingQuality.MISSING else age_s,
        source=source,
        trained=trained_span,
    )
