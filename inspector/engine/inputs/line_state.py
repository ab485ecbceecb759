"""Takes what the plant says of the line: its motion, its process and its coils."""

import threading
from collections.abc import Iterable, Mapping
from typing import Self

from inspector.config.station import Station
from inspector.domain.frames import Frame
from inspector.domain.parameters import Parameter
from inspector.domain.reading_history import ReadingSample
from inspector.domain.readings import (
    COIL_ID,
    LINE_POSITION,
    LINE_SPEED,
    WELD,
    Reading,
    Value,
    reading_key,
)
from inspector.engine.clock import Clock
from inspector.engine.inputs.readings import LineMoment, ReadingTable, SensorValue
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.tracking.motion.feed_timing import MAX_DELAY_S, FeedTiming
from inspector.engine.tracking.positioning.frame_positioner import last_camera_m
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.engine.tracking.strip_tracker import StripTracker
from inspector.link.messages import ShownReading

_SIMULATOR_MAX_AGE_S = 3600.0


class LineState:
    """Owns the readings, and passes motion and coil ids on to tracking. Any thread may call it.

    It is the `Sink` of the feeds, and the `Odometer` of the cameras.
    """

    def __init__(
        self, station: Station, clock: Clock, lock: threading.RLock, strip: StripTracker
    ) -> None:
        self._lock = lock
        self._strip = strip
        self._travel = strip.travel
        self._has_feeds = bool(station.feeds)
        self._last_camera_m = last_camera_m(station)
        self._furthest_m = strip.travel.head_m
        self._readings = ReadingTable(station, clock)
        self._timings: dict[str, FeedTiming] = {}  # By source.

    @classmethod
    def without_engine(
        cls, station: Station, parameters: tuple[Parameter, ...], clock: Clock
    ) -> Self:
        """Makes one that only follows the feeds, so that they can be tried."""
        line = cls(station, clock, threading.RLock(), StripTracker(station, clock, Checkpoint()))
        line.use_parameters(parameters)
        return line

    def use_parameters(self, parameters: tuple[Parameter, ...]) -> None:
        with self._lock:
            self._readings.use_parameters(parameters)

    def restore_entries(self, entries: Mapping[str, tuple[Value, str]]) -> None:
        with self._lock:
            for name, (value, who) in entries.items():
                self._readings.enter(name, value, who, self._now())

    def opened(self, source: str, reporting_delay_s: float = 0.0) -> None:
        """Notes that a feed has connected. Only a subscription gives a `reporting_delay_s`."""
        with self._lock:
            self._timing(source).connect(self._now().at_s, reporting_delay_s)

    def put(self, values: Mapping[str, Value | None], source: str, max_age_s: float) -> None:
        """Takes one telegram."""
        with self._lock:
            now = self._now()
            samples: dict[str, ReadingSample] = {}
            for name, raw in values.items():
                if sample := self._readings.put(name, raw, source, now, max_age_s):
                    samples[reading_key(name)] = sample
            timing = self._timing(source)
            timing.hear_telegram(samples, now.at_s, may_be_regular=max_age_s <= MAX_DELAY_S)
            self._track(samples, timing)

    def put_from_frame(self, frame: Frame) -> None:
        """Takes the simulator's own readings, unless the station has feeds."""
        if frame.readings and frame.camera == 0 and not self._has_feeds:
            self.put(frame.readings, "simulator", _SIMULATOR_MAX_AGE_S)

    def refuse(self, source: str) -> None:
        """Notes that a telegram has come which could not be read."""
        with self._lock:
            now_s = self._now().at_s
            timing = self._timing(source)
            timing.hear(now_s)
            timing.note_loss(now_s)

    def lose(self, source: str) -> None:
        with self._lock:
            self._timing(source).disconnect(self._now().at_s)
            self._lose_motion(self._readings.lose_source(source, self._now()))

    def tick(self) -> None:
        with self._lock:
            self._lose_motion(self._readings.tick(self._now()))
            self._travel.tick()
            self._strip.ids.tick()

    def enter(self, name: str, text: str, who: str) -> None:
        """Takes a parameter or a coil id that a person has typed, or raises `InspectorError`."""
        with self._lock:
            key = reading_key(name)
            value = self._readings.parse_entry(key, text)
            if key == COIL_ID:
                self._strip.enter_id(str(value))
            else:
                self._readings.enter(key, value, who, self._now())

    def travel_m(self) -> float:
        """Returns the run that is under the last camera."""
        with self._lock:
            self._now()
            return self._travel.head_m - self._last_camera_m

    def gauge_offset_m(self) -> float:
        """Returns the gauge's value minus `travel_m`."""
        with self._lock:
            if not self._travel.has_gauge:
                return 0.0
            return self._last_camera_m - self._travel.gauge_zero_m

    def is_stopped(self) -> bool:
        with self._lock:
            return self._travel.plant.is_stopped

    def in_force(self, at_s: float, travel_m: float) -> dict[str, Value]:
        """Returns the usable readings for the steel that was at the first camera then."""
        with self._lock:
            return self._readings.in_force(LineMoment(at_s, travel_m))

    def readings_for(self, positioned: PositionedFrame) -> dict[str, Value]:
        """Returns a frame's readings. The simulator's are exact, but entries by hand come first."""
        readings = self.in_force(positioned.at_s, positioned.end_m)
        frame = positioned.frame
        if frame and frame.readings and not self._has_feeds:
            readings.update(frame.readings)
            readings.update({name: value for name, (value, _) in self.entries().items()})
        return readings

    def take_readings(self) -> list[Reading]:
        """Returns the readings that are still to be recorded."""
        with self._lock:
            return self._readings.take_unrecorded()

    def begin_session(self) -> None:
        with self._lock:
            self._readings.record_all_again()

    def entries(self) -> dict[str, tuple[Value, str]]:
        with self._lock:
            return self._readings.entries()

    def sensed(self) -> dict[str, SensorValue]:
        with self._lock:
            return self._readings.sensed()

    def shown(self) -> tuple[ShownReading, ...]:
        with self._lock:
            return tuple(self._readings.shown(self._now()))

    def _now(self) -> LineMoment:
        now_s = self._strip.advance()
        self._furthest_m = max(self._furthest_m, self._travel.head_m)
        return LineMoment(now_s, self._furthest_m)

    def _timing(self, source: str) -> FeedTiming:
        if source not in self._timings:
            self._timings[source] = FeedTiming(source=source)
            self._timings[source].connect(self._travel.now_s)
        return self._timings[source]

    def _lose_motion(self, stale_names: Iterable[str]) -> None:
        for name in stale_names:
            if name == LINE_SPEED:
                self._travel.plant.lose_speed()
            elif name == LINE_POSITION:
                self._travel.plant.gauge.lose()

    def _track(self, samples: Mapping[str, ReadingSample], timing: FeedTiming) -> None:
        """Reads a telegram's motion first, because that places its coil id."""
        travel = self._travel
        usable = {key: sample.value for key, sample in samples.items() if sample.quality.usable}
        speed_m_per_min = usable.get(LINE_SPEED)
        if isinstance(speed_m_per_min, float):
            travel.read_speed(speed_m_per_min / 60, timing)
        elif LINE_SPEED in samples:
            travel.plant.refuse_speed(travel.now_s)
        gauged_m = None
        position_m = usable.get(LINE_POSITION)
        if isinstance(position_m, float):
            gauged_m = travel.read_gauge(position_m, timing)
        elif LINE_POSITION in samples:
            travel.plant.refuse_gauge(travel.now_s)
        if WELD in samples:
            value = usable.get(WELD)
            self._strip.read_weld_signal(value if isinstance(value, float) else None, timing)
        if COIL_ID in samples:
            text = str(usable[COIL_ID]) if COIL_ID in usable else None
            self._strip.ids.read(text, timing, gauged_m)
        else:
            self._strip.ids.hear_feed(timing, gauged_m)
