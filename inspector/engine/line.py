"""What the plant says of the line: its motion, its process and its coils."""

import math
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from inspector.config.plant import MAX_READINGS, OpcUaFeed, ParameterSettings
from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.domain.motion import FASTEST_M_PER_S, Motion
from inspector.domain.parameters import Parameter
from inspector.domain.readings import (
    COIL_ID,
    LINE_POSITION,
    LINE_SPEED,
    MAX_TEXT,
    UNITS,
    Channel,
    Quality,
    Reading,
    Value,
)
from inspector.domain.signals import Sample, Signal
from inspector.engine.checkpoint import Checkpoint
from inspector.engine.clock import Clock
from inspector.link.messages import ShownReading

_BUILT_IN = {
    LINE_SPEED: Channel(
        LINE_SPEED, UNITS[LINE_SPEED], False, -60 * FASTEST_M_PER_S, 60 * FASTEST_M_PER_S
    ),
    LINE_POSITION: Channel(LINE_POSITION, UNITS[LINE_POSITION], False),
    COIL_ID: Channel(COIL_ID, is_text=True),
}
_PLAUSIBLE_WIDTHS = 2  # Beyond its training range by this many times that range, a sensor is bad.
_CARRY_SPEED_S = 3.0
_RECORD_CHANGES_S = 0.2
_RECORD_STEADY_S = 10.0


class CoilNews(NamedTuple):
    """The first id that a feed gives is of a coil that was already running."""

    travel_m: float
    id: str
    already_running: bool = False
    late: bool = False  # It came after an outage of its feed.


class Line:
    """Any thread may call it. It is the feeds' sink and the cameras' odometer."""

    def __init__(
        self, station: Station, parameters: tuple[Parameter, ...], clock: Clock, before: Checkpoint
    ) -> None:
        self._station = station
        self._clock = clock
        self._lock = threading.Lock()
        nominal = station.line.speed_m_per_min / 60
        self._motion = Motion(nominal, before.travel_m, clock.uptime_s())
        self._signals: dict[str, Signal] = {}  # By the name in lower case.
        self._coil_news: deque[CoilNews] = deque(maxlen=1000)
        self._fed_coil: Value | None = None
        self._coil_feed_lost = False
        self._carried_until_s = math.inf
        if before.running and station.feeds:  # A line that stood at the crash may stand yet.
            self._motion.speed(clock.uptime_s(), before.m_per_s)
            self._carried_until_s = clock.uptime_s() + _CARRY_SPEED_S
        self._recorded: dict[str, Sample] = {}
        self._unrecorded: list[Reading] = []
        self.use_parameters(parameters)
        for name, (value, who) in before.entries.items():
            self._signal(name).enter(value, who, clock.uptime_s(), before.travel_m)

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

    def put(self, values: Mapping[str, Value | None], source: str, max_age_s: float) -> None:
        with self._lock:
            now_s, travel_m = self._now()
            for name, raw in values.items():
                if name.lower() in self._signals or len(self._signals) < MAX_READINGS:
                    signal = self._signal(name)
                    # Many plants send a coil's id only when it changes.
                    lasts_s = math.inf if signal.channel.name == COIL_ID else max_age_s
                    signal.put(raw, source, now_s, travel_m, lasts_s)
                    self._changed(signal, now_s)

    def lose(self, source: str) -> None:
        with self._lock:
            for signal in self._signals.values():
                if signal.fed.source == source and signal.fed.quality is not Quality.STALE:
                    self._go_stale(signal)

    def tick(self) -> None:
        with self._lock:
            now_s = self._clock.uptime_s()
            if now_s > self._carried_until_s:
                self._carried_until_s = math.inf
                self._motion.speed(now_s, None)
            for signal in self._signals.values():
                if signal.is_overdue(now_s):
                    self._go_stale(signal)
                self._record(signal, now_s)

    def enter(self, name: str, text: str, who: str) -> None:
        with self._lock:
            now_s, travel_m = self._now()
            name, is_coil = name.lower(), name.lower() == COIL_ID
            known = name in self._signals or name == self._station.quality.product_from.lower()
            if name in (LINE_SPEED, LINE_POSITION) or not (known or is_coil):
                raise InspectorError(f"{name} cannot be entered by hand")
            channel = self._channel(name) if is_coil else self._signal(name).channel
            value, quality = (
                channel.judge(text) if text.strip() or is_coil else (None, Quality.GOOD)
            )
            if quality is not Quality.GOOD:
                raise InspectorError(f"{name} takes {_wanted(channel)}, not '{text[:70]}'")
            if is_coil:
                self._coil_news.appendleft(CoilNews(-math.inf, str(value)))
            else:
                self._signals[name].enter(value, who, now_s, travel_m)
                self._record(self._signals[name], now_s)

    def travel_m(self, at_s: float | None = None) -> float:
        with self._lock:
            return self._motion.travel_m(self._clock.uptime_s() if at_s is None else at_s)

    def gauge_offset_m(self) -> float:
        return self._motion.gauge_offset_m

    def is_stopped(self) -> bool:
        with self._lock:
            return self._motion.stopped

    def speeds_m_per_s(self) -> tuple[float, float | None]:
        """The speed that is reckoned with, and the measured one."""
        with self._lock:
            return self._motion.m_per_s, self._motion.measured_m_per_s

    def in_force(self, at_s: float, travel_m: float) -> dict[str, Value]:
        """The usable readings for the steel that was at the first camera then."""
        with self._lock:
            values = ((s.channel.name, s.in_force(at_s, travel_m)) for s in self._signals.values())
            return {name: value for name, value in values if value is not None}

    def take_coil_news(self, travel_m: float) -> Iterator[CoilNews]:
        while self._coil_news and self._coil_news[0].travel_m <= travel_m:
            yield self._coil_news.popleft()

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
                if isinstance(sample.value, float) and sample.quality is not Quality.STALE
            }

    def shown(self) -> tuple[ShownReading, ...]:
        with self._lock:
            return tuple(_shown(signal, *self._now()) for signal in self._signals.values())

    def _now(self) -> tuple[float, float]:
        return (now_s := self._clock.uptime_s()), self._motion.travel_m(now_s)

    def _signal(self, name: str) -> Signal:
        if name.lower() not in self._signals:
            self._signals[name.lower()] = Signal(self._channel(name))
        return self._signals[name.lower()]

    def _channel(self, name: str) -> Channel:
        key = name.lower()
        settings = {n.lower(): p for n, p in self._station.parameters.items()}.get(key)
        if key == self._station.quality.product_from.lower() and key not in self._trained:
            return channel_for(Channel(name, is_text=True), settings, None)
        plain = Channel(name, is_text=False if key in self._station.alarms.limited else None)
        return channel_for(_BUILT_IN.get(key, plain), settings, self._trained.get(key))

    def _go_stale(self, signal: Signal) -> None:
        now_s, travel_m = self._now()
        signal.go_stale(now_s, travel_m)
        self._changed(signal, now_s)

    def _changed(self, signal: Signal, now_s: float) -> None:
        name, sample = signal.channel.name, signal.fed
        value = sample.value if sample.quality.usable else None
        if name == LINE_SPEED:
            self._carried_until_s = math.inf
            self._motion.speed(now_s, None if value is None else float(value) / 60)
        elif name == LINE_POSITION:
            self._motion.position(now_s, None if value is None else float(value))
        elif name == COIL_ID:
            if value not in (None, self._fed_coil):
                at_m, first = sample.travel_m + signal.channel.upstream_m, self._fed_coil is None
                late = self._coil_feed_lost and not first
                self._coil_news.append(CoilNews(at_m, str(value), first, late))
                self._fed_coil = value
            self._coil_feed_lost = sample.quality is Quality.STALE
        self._record(signal, now_s)

    def _record(self, signal: Signal, now_s: float) -> None:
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


def _shown(signal: Signal, now_s: float, travel_m: float) -> ShownReading:
    channel, sample = signal.channel, signal.latest
    trained = channel.trained
    outside = trained and sample.quality.usable and trained.is_outside(sample.value)
    return ShownReading(
        channel.name,
        sample.value,
        channel.unit,
        sample.quality,
        None if sample.quality is Quality.MISSING else now_s - sample.at_s,
        sample.source,
        trained.span if trained and outside else "",
        signal.refused,
        trained.choices if trained else (),
        sample.quality.usable and signal.in_force(now_s, travel_m) is None,
    )
