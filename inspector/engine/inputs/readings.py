"""Keeps every reading by its name, and chooses which of its values are recorded."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from inspector.config.plant import MAX_READINGS
from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter
from inspector.domain.reading_history import ReadingHistory, ReadingSample
from inspector.domain.readings import (
    COIL_ID,
    LINE_POSITION,
    LINE_SPEED,
    Reading,
    ReadingQuality,
    Value,
    reading_key,
)
from inspector.engine.clock import Clock
from inspector.engine.inputs.channels import channel_of, describe_valid_values
from inspector.link.messages import ShownReading
from inspector.link.readings import shown_reading

_RECORD_CHANGES_S = 0.2
_RECORD_STEADY_S = 10.0
_MAX_QUOTED_TEXT = 70


class SensorValue(NamedTuple):
    value: float
    unit: str


class LineMoment(NamedTuple):
    """An uptime, and the furthest run that had reached the first camera by then."""

    at_s: float
    travel_m: float


class ReadingTable:
    """It is not thread-safe."""

    def __init__(self, station: Station, clock: Clock) -> None:
        self._station = station
        self._clock = clock
        self._histories: dict[str, ReadingHistory] = {}  # By `reading_key`.
        self._trained: dict[str, Parameter] = {}
        self._recorded: dict[str, ReadingSample] = {}
        self._unrecorded: list[Reading] = []

    def use_parameters(self, parameters: tuple[Parameter, ...]) -> None:
        """Takes the model's parameters. They and the station file's show even while missing."""
        station = self._station
        self._trained = {reading_key(parameter.name): parameter for parameter in parameters}
        names = [parameter.name for parameter in parameters]
        names += [*station.parameters, *station.alarms.limited]
        for feed in station.feeds:
            names += feed.reading_names
        for name in names:
            self._history(name)
        for history in self._histories.values():
            history.channel = channel_of(history.channel.name, station, self._trained)

    def put(
        self, name: str, raw: Value | None, source: str, now: LineMoment, max_age_s: float
    ) -> ReadingSample | None:
        """Takes a feed's value. Returns None if there is no room for a reading with a new name."""
        if reading_key(name) not in self._histories and len(self._histories) >= MAX_READINGS:
            return None
        history = self._history(name)
        # Many plants send a coil's id only when it changes.
        lasts_s = math.inf if history.channel.name == COIL_ID else max_age_s
        history.put(raw, source, now.at_s, now.travel_m, lasts_s)
        self._record(history, now.at_s)
        return history.fed

    def lose_source(self, source: str, now: LineMoment) -> list[str]:
        """Makes a feed's readings stale, and returns their names."""
        lost = [
            history
            for history in self._histories.values()
            if history.fed.source == source and history.fed.quality is not ReadingQuality.STALE
        ]
        for history in lost:
            history.go_stale(now.at_s, now.travel_m)
            self._record(history, now.at_s)
        return [history.channel.name for history in lost]

    def tick(self, now: LineMoment) -> list[str]:
        """Makes the overdue readings stale, and returns their names."""
        overdue = []
        for history in self._histories.values():
            if history.is_overdue(now.at_s):
                history.go_stale(now.at_s, now.travel_m)
                overdue.append(history.channel.name)
            self._record(history, now.at_s)
        return overdue

    def parse_entry(self, name: str, text: str) -> Value | None:
        """Checks what a person has typed. Returns None for no text, which clears an entry."""
        key = reading_key(name)
        is_product = key == reading_key(self._station.quality.product_from)
        is_known = key in self._histories or key == COIL_ID or is_product
        if key in (LINE_SPEED, LINE_POSITION) or not is_known:
            raise InspectorError(f"{key} cannot be entered by hand")
        if key == COIL_ID:
            channel = channel_of(key, self._station, self._trained)
        elif text.strip():
            channel = self._history(key).channel
        else:
            return None
        value, quality = channel.judge(text)
        if quality is not ReadingQuality.GOOD:
            valid = describe_valid_values(channel)
            raise InspectorError(f"{key} takes {valid}, not '{text[:_MAX_QUOTED_TEXT]}'")
        return value

    def enter(self, name: str, value: Value | None, who: str, now: LineMoment) -> None:
        history = self._history(name)
        history.enter(value, who, now.at_s, now.travel_m)
        self._record(history, now.at_s)

    def in_force(self, moment: LineMoment) -> dict[str, Value]:
        """Returns the usable readings for the steel that was at the first camera then."""
        values = {}
        for history in self._histories.values():
            if (value := history.in_force(moment.at_s, moment.travel_m)) is not None:
                values[history.channel.name] = value
        return values

    def entries(self) -> dict[str, tuple[Value, str]]:
        """Returns each value that has been entered by hand, and who entered it."""
        return {
            history.channel.name: (history.manual.value, history.manual.source)
            for history in self._histories.values()
            if history.manual and history.manual.value is not None
        }

    def sensed(self) -> dict[str, SensorValue]:
        """Returns the numbers for the limit rules, by `reading_key`.

        An entry by hand never hides a sensor. A value outside its valid range counts too.
        """
        return {
            key: SensorValue(sample.value, history.channel.unit)
            for key, history in self._histories.items()
            for sample in (history.latest, history.fed)
            if isinstance(sample.value, float) and sample.quality is not ReadingQuality.STALE
        }

    def shown(self, now: LineMoment) -> Iterator[ShownReading]:
        return (_shown(history, now) for history in self._histories.values())

    def take_unrecorded(self) -> list[Reading]:
        readings = self._unrecorded
        self._unrecorded = []
        return readings

    def record_all_again(self) -> None:
        """Makes the next tick record every reading, so that a new session has them all."""
        self._recorded.clear()
        self._unrecorded.clear()

    def _history(self, name: str) -> ReadingHistory:
        key = reading_key(name)
        if key not in self._histories:
            self._histories[key] = ReadingHistory(channel_of(name, self._station, self._trained))
        return self._histories[key]

    def _record(self, history: ReadingHistory, now_s: float) -> None:
        name = history.channel.name
        sample = history.latest
        if not _is_worth_recording(sample, self._recorded.get(name), now_s):
            return
        self._recorded[name] = sample._replace(at_s=now_s)
        time = self._clock.time(now_s)
        self._unrecorded.append(Reading(name, sample.value, time, sample.quality, sample.source))


def _is_worth_recording(sample: ReadingSample, last: ReadingSample | None, now_s: float) -> bool:
    """Each change of quality or text is recorded, and a changing number a few times a second."""
    if last is None or last.quality is not sample.quality:
        return True
    if sample.value == last.value:
        return sample.at_s - last.at_s >= _RECORD_STEADY_S
    return not isinstance(sample.value, float) or now_s - last.at_s >= _RECORD_CHANGES_S


def _shown(history: ReadingHistory, now: LineMoment) -> ShownReading:
    channel = history.channel
    sample = history.latest
    trained = channel.trained
    age_s = now.at_s - sample.at_s
    return replace(
        shown_reading(channel, sample.value, sample.quality, age_s=age_s, source=sample.source),
        refused=history.refused,
        choices=trained.choices if trained else (),
        upstream=sample.quality.usable and history.in_force(now.at_s, now.travel_m) is None,
    )
