"""What the plant says of the line: its motion, its process and its coils."""

import math
import threading
from collections.abc import Mapping
from dataclasses import replace

from inspector.config.plant import MAX_READINGS, OpcUaFeed, ParameterSettings
from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter
from inspector.domain.reading_history import ReadingHistory, ReadingSample
from inspector.domain.readings import (
    COIL_ID,
    LINE_POSITION,
    LINE_SPEED,
    MAX_TEXT,
    UNITS,
    Channel,
    Reading,
    ReadingQuality,
    Value,
)
from inspector.engine.clock import Clock
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.tracking.coils.ids import CoilIdReader
from inspector.engine.tracking.motion.feed_timing import MAX_DELAY_S, FeedTiming
from inspector.engine.tracking.motion.gauge import MAX_SPEED_M_PER_S
from inspector.engine.tracking.motion.travel import Travel, TravelState
from inspector.engine.tracking.positioning.frame_positioner import last_camera_m, strip_kind
from inspector.link.messages import ShownReading
from inspector.vision.health.width import STRIP_WIDTH

_BUILT_IN = {
    LINE_SPEED: Channel(
        LINE_SPEED, UNITS[LINE_SPEED], False, -60 * MAX_SPEED_M_PER_S, 60 * MAX_SPEED_M_PER_S
    ),
    LINE_POSITION: Channel(LINE_POSITION, UNITS[LINE_POSITION], False),
    COIL_ID: Channel(COIL_ID, is_text=True),
    STRIP_WIDTH: Channel(STRIP_WIDTH, "mm", False),
}
_PLAUSIBLE_WIDTHS = 2  # Beyond its training range by this many times that range, a sensor is bad.
_UNKNOWN_BREAK_S = 60.0  # For a restart over which the PC's clock was set back.
_RECORD_CHANGES_S = 0.2
_RECORD_STEADY_S = 10.0


class LineState:
    """Any thread may call it. It is the feeds' sink and the cameras' odometer.

    `travel`, `coil_ids` and `entered_ids` may be used only while `lock` is held.
    """

    def __init__(
        self, station: Station, parameters: tuple[Parameter, ...], clock: Clock, before: Checkpoint
    ) -> None:
        self._station = station
        self._clock = clock
        self._lock = self.lock = threading.RLock()
        self._last_camera_m = last_camera_m(station)
        now_s = clock.uptime_s()
        break_s = clock.time() - before.saved_at if before.travel else 0.0
        self.travel = Travel(
            strip_kind(station),
            station.line.speed_m_per_min / 60,
            before.travel or TravelState(head_m=self._last_camera_m),
            saved_s=now_s - (break_s if break_s >= 0 else _UNKNOWN_BREAK_S),
            now_s=now_s,
        )
        self._furthest_m = self.travel.head_m
        self._signals: dict[str, ReadingHistory] = {}  # By the name in lower case.
        self._feeds: dict[str, FeedTiming] = {}
        self._trained: dict[str, Parameter] = {}
        upstream_m = self._channel(COIL_ID).upstream_m
        self.coil_ids = CoilIdReader(before.coil_ids, self.travel, upstream_m)
        self.entered_ids: list[str] = []
        self._recorded: dict[str, ReadingSample] = {}
        self._unrecorded: list[Reading] = []
        self.use_parameters(parameters)
        for name, (value, who) in before.entries.items():
            self._signal(name).enter(value, who, now_s, self._furthest_m)

    def use_parameters(self, parameters: tuple[Parameter, ...]) -> None:
        """Those that the model takes. They and the station file's are shown even while missing."""
        station = self._station
        fed = (f.tags if isinstance(f, OpcUaFeed) else f.fields for f in station.feeds)
        with self._lock:
            self._trained = {parameter.name.lower(): parameter for parameter in parameters}
            for name in (
                *(p.name for p in parameters),
                *station.parameters,
                *station.alarms.limited,
                *(n for f in fed for n in f),
            ):
                self._signal(name)
            for signal in self._signals.values():
                signal.channel = self._channel(signal.channel.name)

    def opened(self, source: str, reporting_delay_s: float = 0.0) -> None:
        """A subscription gives `reporting_delay_s`. Its silence means that nothing has changed."""
        with self._lock:
            self._feed(source).connect(self._now()[0], reporting_delay_s)

    def put(self, values: Mapping[str, Value | None], source: str, max_age_s: float) -> None:
        """Takes one telegram. Its motion is read first, since that places its coil id."""
        with self._lock:
            now_s, travel_m = self._now()
            given: dict[str, ReadingSample] = {}
            for name, raw in values.items():
                if name.lower() in self._signals or len(self._signals) < MAX_READINGS:
                    signal = self._signal(name)
                    # Many plants send a coil's id only when it changes.
                    lasts_s = math.inf if signal.channel.name == COIL_ID else max_age_s
                    signal.put(raw, source, now_s, travel_m, lasts_s)
                    self._record(signal, now_s)
                    given[name.lower()] = signal.fed
            self._track(given, self._feed(source), max_age_s)

    def refuse(self, source: str) -> None:
        """A telegram has come that could not be read."""
        with self._lock:
            now_s, timing = self._now()[0], self._feed(source)
            timing.hear(now_s)
            timing.note_loss(now_s)

    def lose(self, source: str) -> None:
        with self._lock:
            self._feed(source).disconnect(self._now()[0])
            for signal in self._signals.values():
                if signal.fed.source == source and signal.fed.quality is not ReadingQuality.STALE:
                    self._go_stale(signal)

    def tick(self) -> None:
        with self._lock:
            now_s = self._now()[0]
            for signal in self._signals.values():
                if signal.is_overdue(now_s):
                    self._go_stale(signal)
                self._record(signal, now_s)
            self.travel.tick()
            self.coil_ids.tick()

    def enter(self, name: str, text: str, who: str) -> None:
        with self._lock:
            now_s, travel_m = self._now()
            name, is_coil = name.lower(), name.lower() == COIL_ID
            known = name in self._signals or name == self._station.quality.product_from.lower()
            if name in (LINE_SPEED, LINE_POSITION) or not (known or is_coil):
                raise InspectorError(f"{name} cannot be entered by hand")
            channel = self._channel(name) if is_coil else self._signal(name).channel
            value, quality = (
                channel.judge(text) if text.strip() or is_coil else (None, ReadingQuality.GOOD)
            )
            if quality is not ReadingQuality.GOOD:
                raise InspectorError(f"{name} takes {_wanted(channel)}, not '{text[:70]}'")
            if is_coil:
                self.entered_ids.append(str(value))
            else:
                self._signals[name].enter(value, who, now_s, travel_m)
                self._record(self._signals[name], now_s)

    def travel_m(self) -> float:
        """The run that is under the last camera."""
        with self._lock:
            self._now()
            return self.travel.head_m - self._last_camera_m

    def gauge_offset_m(self) -> float:
        """What a gauge reads, less `travel_m`."""
        with self._lock:
            return self._last_camera_m - self.travel.gauge_zero_m if self.travel.has_gauge else 0.0

    def is_stopped(self) -> bool:
        with self._lock:
            return self.travel.plant.is_stopped

    def in_force(self, at_s: float, travel_m: float) -> dict[str, Value]:
        """The usable readings for the steel that was at the first camera then."""
        with self._lock:
            values = ((s.channel.name, s.in_force(at_s, travel_m)) for s in self._signals.values())
            return {name: value for name, value in values if value is not None}

    def take_readings(self, *, afresh: bool = False) -> list[Reading]:
        """What is to be recorded. `afresh` starts again from what holds now, for a new session."""
        with self._lock:
            if afresh:
                self._recorded.clear()
            readings, self._unrecorded = self._unrecorded, []
            return readings

    def entries(self) -> dict[str, tuple[Value, str]]:
        with self._lock:
            entered = ((s.channel.name, s.manual) for s in self._signals.values())
            return {n: (e.value, e.source) for n, e in entered if e and e.value is not None}

    def sensed(self) -> dict[str, tuple[float, str]]:
        """For limits. No entry by hand hides a sensor, and one past its range is past them too."""
        with self._lock:
            return {
                key: (sample.value, signal.channel.unit)
                for key, signal in self._signals.items()
                for sample in (signal.latest, signal.fed)
                if isinstance(sample.value, float) and sample.quality is not ReadingQuality.STALE
            }

    def shown(self) -> tuple[ShownReading, ...]:
        with self._lock:
            now_s, travel_m = self._now()
            return tuple(_shown(signal, now_s, travel_m) for signal in self._signals.values())

    def _now(self) -> tuple[float, float]:
        """The uptime, and the furthest run that has reached the first camera."""
        self.travel.advance(self._clock.uptime_s())
        self._furthest_m = max(self._furthest_m, self.travel.head_m)
        return self.travel.now_s, self._furthest_m

    def _feed(self, source: str) -> FeedTiming:
        if source not in self._feeds:
            self._feeds[source] = FeedTiming(source=source)
            self._feeds[source].connect(self.travel.now_s)
        return self._feeds[source]

    def _signal(self, name: str) -> ReadingHistory:
        if name.lower() not in self._signals:
            self._signals[name.lower()] = ReadingHistory(self._channel(name))
        return self._signals[name.lower()]

    def _channel(self, name: str) -> Channel:
        key = name.lower()
        settings = {n.lower(): p for n, p in self._station.parameters.items()}.get(key)
        if key == self._station.quality.product_from.lower() and key not in self._trained:
            return channel_for(Channel(name, is_text=True), settings, None)
        plain = Channel(name, is_text=False if key in self._station.alarms.limited else None)
        return channel_for(_BUILT_IN.get(key, plain), settings, self._trained.get(key))

    def _go_stale(self, signal: ReadingHistory) -> None:
        now_s, travel_m = self._now()
        signal.go_stale(now_s, travel_m)
        if signal.channel.name == LINE_SPEED:
            self.travel.plant.lose_speed()
        elif signal.channel.name == LINE_POSITION:
            self.travel.plant.gauge.lose()
        self._record(signal, now_s)

    def _track(
        self, given: Mapping[str, ReadingSample], timing: FeedTiming, max_age_s: float
    ) -> None:
        travel = self.travel
        timing.timed_name = timing.timed_name or next(
            (name for name in given if name != COIL_ID), None
        )
        timing.is_regular = timing.repeats_all and max_age_s <= MAX_DELAY_S
        if timing.timed_name is None or timing.timed_name in given:
            timing.hear(travel.now_s)
        usable = {name: sample.value for name, sample in given.items() if sample.quality.usable}
        if isinstance(speed := usable.get(LINE_SPEED), float):
            travel.read_speed(speed / 60, timing)
        elif LINE_SPEED in given:
            travel.plant.refuse_speed(travel.now_s)
        gauged_m = None
        if isinstance(position_m := usable.get(LINE_POSITION), float):
            gauged_m = travel.read_gauge(position_m, timing)
        elif LINE_POSITION in given:
            travel.plant.refuse_gauge(travel.now_s)
        if COIL_ID in given:
            text = str(usable[COIL_ID]) if COIL_ID in usable else None
            self.coil_ids.read(text, timing, gauged_m)
        else:
            self.coil_ids.hear_feed(timing, gauged_m)

    def _record(self, signal: ReadingHistory, now_s: float) -> None:
        """Each change of quality or text, and a changing number a few times a second."""
        name, sample = signal.channel.name, signal.latest
        if (last := self._recorded.get(name)) and last.quality is sample.quality:
            if sample.value == last.value:
                if sample.at_s - last.at_s < _RECORD_STEADY_S:
                    return
            elif isinstance(sample.value, float) and now_s - last.at_s < _RECORD_CHANGES_S:
                return
        self._recorded[name] = sample._replace(at_s=now_s)
        self._unrecorded.append(
            Reading(name, sample.value, self._clock.time(now_s), sample.quality, sample.source)
        )


def channel_for(
    channel: Channel, settings: ParameterSettings | None, trained: Parameter | None
) -> Channel:
    """What the station file says comes before what the model says."""
    if trained:
        margin = _PLAUSIBLE_WIDTHS * (trained.high - trained.low)
        least, most = trained.low - margin, trained.high + margin
        channel = Channel(
            trained.name, trained.unit, bool(trained.choices), least, most, 0, trained
        )
    if settings is None:
        return channel
    numeric = settings.unit or settings.min is not None or settings.max is not None
    return replace(
        channel,
        unit=channel.unit if settings.unit is None else settings.unit,
        is_text=(settings.text or (False if numeric else None))
        if channel.is_text is None
        else channel.is_text,
        least=channel.least if settings.min is None else settings.min,
        most=channel.most if settings.max is None else settings.max,
        upstream_m=settings.upstream_m,
    )


def _wanted(channel: Channel) -> str:
    if channel.trained and channel.trained.choices:
        return f"one of {', '.join(channel.trained.choices)}"
    if channel.is_text is False:
        bounded = math.isfinite(channel.least) or math.isfinite(channel.most)
        return "a number" + f" from {channel.least:g} to {channel.most:g}" * bounded
    return f"up to {MAX_TEXT} characters"


def _shown(signal: ReadingHistory, now_s: float, travel_m: float) -> ShownReading:
    channel, sample = signal.channel, signal.latest
    trained = channel.trained
    outside = trained and sample.quality.usable and trained.is_outside(sample.value)
    return ShownReading(
        channel.name,
        sample.value,
        channel.unit,
        sample.quality,
        None if sample.quality is ReadingQuality.MISSING else now_s - sample.at_s,
        sample.source,
        trained.span if trained and outside else "",
        signal.refused,
        trained.choices if trained else (),
        sample.quality.usable and signal.in_force(now_s, travel_m) is None,
    )
