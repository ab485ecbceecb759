"""Runs one shift: the plant's devices call the engine, one step at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from inspector.domain.frames import Frame
from inspector.domain.readings import COIL_ID
from inspector.sessions.records import CoilResult
from tools.rough_line.cameras import LINE_ROWS, Camera, Exposure, WatchedModel
from tools.rough_line.feed import Telegram, telegrams
from tools.rough_line.scenario import DURATION_S, Scenario
from tools.rough_line.station import FEED, Disk, Engine, PlantClock, station_for
from tools.rough_line.strip import HOLE_PX, ROW_M, Strip, TrueCoil

TICK_S = 0.1
POLL_S = 0.04
_SAVE_S = 0.4
_ACKNOWLEDGE_S = 4.0
_CAMERA_SILENCE_S = 2.0

Step = tuple[float, Callable[[], None]]


@dataclass
class Pulse:
    """The strip that the marker has marked. `uncontrolled` if the engine could not end it."""

    started_s: float
    first_m: float
    low_m: float
    high_m: float
    uncontrolled: bool = False


@dataclass
class _CameraLink:
    """What the engine's driver knows of one camera."""

    opened_s: float
    heard_s: float
    heard_m: float = 0.0
    is_new: bool = True


@dataclass
class Observed:
    """What the plant has seen the station do."""

    pulses: list[Pulse] = field(default_factory=list)
    published: list[tuple[float, CoilResult]] = field(default_factory=list)
    stopped_for: set[int] = field(default_factory=set)  # The holes that switched the stop output.
    announced: set[TrueCoil] = field(default_factory=set)  # An engine has heard their ids.
    blip_ids: set[str] = field(default_factory=set)  # They were given during another coil.
    ended_s: list[float] = field(default_factory=list)  # When an engine was killed or stopped.


class Shift:
    def __init__(self, scenario: Scenario, data_dir: Path) -> None:
        self.scenario = scenario
        self.station = station_for(scenario, data_dir)
        self.strip = Strip(scenario)
        self.cameras = [Camera(i, scenario, self.strip) for i in range(len(scenario.cameras))]
        self.model = WatchedModel(len(self.cameras), self.strip)
        self.observed = Observed()
        self._disk = Disk()
        self._engine: Engine | None = None
        self._now_s = 0.0
        self._links: list[_CameraLink] = []
        self._feed_is_open = False
        self._feed_opens_s = 0.0
        self._marker_is_on = False
        self._stop_is_on = False
        self._random = Random(f"shift {scenario.seed}")

    def run(self) -> None:
        with self._disk.mounted():
            for time_s, step in self._steps():
                self._now_s = time_s
                self.model.now_s = self._now_s
                if self._engine:
                    self._engine.clock.now_s = self._now_s
                step()
            self._end_engine(orderly=True)

    def _steps(self) -> list[Step]:
        """Each device has a thread in the real engine, and so a list of steps here."""
        threads: list[list[Step]] = [
            [
                (t.arrives_s, partial(self._receive, t))
                for t in telegrams(self.scenario, self.strip)
            ],
        ]
        for camera in self.cameras:
            grab = partial(self._grab, camera)
            threads.append([(e.arrives_s, partial(grab, e)) for e in camera.exposures])
        periodic = (
            (TICK_S, self._tick),
            (POLL_S, self._poll_outputs),
            (_SAVE_S, self._save),
            (_ACKNOWLEDGE_S, self._acknowledge),
        )
        steps: list[Step] = [(0.0, self._start_engine)]
        for thread in threads:
            steps += self._after_stalls(thread)
        for period_s, action in periodic:
            times_s = np.arange(self._random.uniform(0, period_s), DURATION_S, period_s).tolist()
            steps += [(time_s, action) for time_s in times_s if not self._is("stall", time_s)]
        for episode in self.scenario.episodes("kill", "restart"):
            orderly = episode.kind == "restart" and not self._is("stall", episode.start_s)
            steps.append((episode.start_s, partial(self._end_engine, orderly=orderly)))
            steps.append((episode.end_s, self._start_engine))
        return sorted((step for step in steps if step[0] < DURATION_S), key=lambda step: step[0])

    def _after_stalls(self, thread: list[Step]) -> Iterator[Step]:
        """What arrives during a stall waits in a buffer, and is read quickly afterwards."""
        stalls = self.scenario.episodes("stall")
        first_delay_s = self._random.uniform(0, 0.03)
        each_s = self._random.choice([0.0002, 0.003])
        free_s = 0.0
        for time_s, action in thread:
            free_s = max(time_s, free_s + each_s)
            for stall in stalls:
                if stall.covers(free_s):
                    free_s = stall.end_s + first_delay_s
            yield free_s, action

    def _is(self, kind: str, time_s: float) -> bool:
        return any(e.kind == kind and e.covers(time_s) for e in self.scenario.disturbances)

    def _start_engine(self) -> None:
        if self._engine or self._is("kill", self._now_s) or self._is("restart", self._now_s):
            return
        clock = PlantClock(self._now_s, self.scenario.clock_step_s)
        self._disk.is_full = self._is("disk_fails", self._now_s)
        self._engine = Engine(self.station, self.model, clock)
        self._feed_is_open = False
        self._feed_opens_s = self._now_s + self._random.uniform(0, 0.6)
        opened_s = (self._now_s + self._random.uniform(0, 0.4) for _ in self.cameras)
        self._links = [_CameraLink(time_s, time_s) for time_s in opened_s]

    def _end_engine(self, *, orderly: bool) -> None:
        if self._engine is None:
            return
        self.observed.ended_s.append(self._now_s)
        if orderly:
            self._disk.is_full = self._is("disk_fails", self._now_s)
            self._engine.stop()
            self._note_published(self._engine)
            self._set_marker(is_on=False)
        self._disk.close_files()
        self._engine = None

    def _receive(self, telegram: Telegram) -> None:
        if self._engine is None or not self._connect_feed(self._engine):
            return
        if telegram.arrives_s < self._feed_opens_s:
            return  # It was sent to an earlier connection.
        if telegram.values is None:
            self._engine.pipeline.line.refuse(FEED)
        else:
            self._engine.pipeline.line.put(telegram.values, FEED, 5.0)
            coil_id = telegram.values.get(COIL_ID)
            if coil_id == telegram.coil.id:
                self.observed.announced.add(telegram.coil)
            elif isinstance(coil_id, str):
                self.observed.blip_ids.add(coil_id)

    def _connect_feed(self, engine: Engine) -> bool:
        if self._is("feed_drops", self._now_s):
            engine.pipeline.line.lose(FEED)
            self._feed_is_open = False
            self._feed_opens_s = self._now_s
        elif not self._feed_is_open and self._now_s >= self._feed_opens_s:
            engine.pipeline.line.opened(FEED)
            self._feed_is_open = True
        return self._feed_is_open

    def _grab(self, camera: Camera, exposure: Exposure) -> None:
        if self._engine is None:
            return
        link = self._links[camera.index]
        if exposure.started_s < link.opened_s:
            return
        pipeline = self._engine.pipeline
        picture = camera.picture(exposure)
        self.model.expect(picture, camera.index, exposure)
        pipeline.step(Frame(exposure.number, picture, resumed=link.is_new, camera=camera.index))
        link.is_new = False
        link.heard_s = self._now_s
        link.heard_m = pipeline.line.travel_m()

    def _tick(self) -> None:
        if (engine := self._engine) is None:
            return
        self._connect_feed(engine)
        for camera, link in zip(self.cameras, self._links, strict=True):
            self._watch_camera(engine, camera, link)
        engine.pipeline.tick()
        engine.pipeline.inspect_waiting()
        self._note_published(engine)

    def _watch_camera(self, engine: Engine, camera: Camera, link: _CameraLink) -> None:
        """As the real driver does: a camera that is unplugged or silent is opened again."""
        travel_m = engine.pipeline.line.travel_m()
        if link.is_new and self._now_s - link.opened_s < TICK_S:
            link.heard_m = travel_m
        is_silent = (
            camera.plan.scan == "line"
            and self._now_s - link.heard_s > _CAMERA_SILENCE_S
            and travel_m - link.heard_m > 3 * LINE_ROWS * ROW_M
        )
        if is_silent or camera.is_unplugged(self._now_s):
            engine.pipeline.camera_lost(camera.index, "no frames")
            self._links[camera.index] = _CameraLink(self._now_s, self._now_s, travel_m)

    def _poll_outputs(self) -> None:
        engine = self._engine
        if engine is None or self._is("output_fails", self._now_s):
            self._set_marker(is_on=self._marker_is_on, uncontrolled=True)
            return
        marker, stop = self.station.outputs
        self._set_marker(is_on=engine.pipeline.level(marker))
        stop_is_on = engine.pipeline.level(stop)
        if stop_is_on and not self._stop_is_on:
            self.observed.stopped_for |= self._holes_shown_before(self._now_s - 2 * POLL_S)
        self._stop_is_on = stop_is_on
        engine.write_crash_note()

    def _set_marker(self, *, is_on: bool, uncontrolled: bool = False) -> None:
        pulses = self.observed.pulses
        if self._marker_is_on:
            pulse = pulses[-1]
            low_m, high_m = self.strip.span_m(pulse.started_s, self._now_s)
            pulse.low_m = low_m - self.scenario.marker_m
            pulse.high_m = high_m - self.scenario.marker_m
            pulse.uncontrolled |= uncontrolled or self._is("stall", self._now_s - 2 * POLL_S)
        elif is_on:
            place_m = self.strip.travel_m(self._now_s) - self.scenario.marker_m
            pulses.append(Pulse(self._now_s, place_m, place_m, place_m))
        self._marker_is_on = is_on

    def _holes_shown_before(self, time_s: float) -> set[int]:
        """Those that this engine has inspected whole."""
        since_s = max(self.observed.ended_s, default=0.0)
        return {
            hole.number
            for hole in self.strip.holes
            if (shown_s := self.shown_at_s(hole.number)) is not None and since_s < shown_s < time_s
        }

    def shown_at_s(self, number: int) -> float | None:
        """When every camera on a hole's side had inspected all its rows. None if one never did."""
        hole = self.strip.holes[number - 1]
        top = round(hole.start_m / ROW_M)
        cameras = [camera.index for camera in self.cameras if camera.plan.side == hole.side]
        latest_s = float(self.model.shown_at_s[cameras, top : top + HOLE_PX].max())
        return None if np.isnan(latest_s) else latest_s

    def _save(self) -> None:
        if self._engine:
            self._disk.is_full = self._is("disk_fails", self._now_s)
            self._engine.recorder.save()
            self._engine.recorder.report()

    def _acknowledge(self) -> None:
        if self._engine:
            alarms = self._engine.pipeline.alarms
            for alarm in alarms.listed:
                alarms.acknowledge(alarm.key, alarm.total, "Operator")

    def _note_published(self, engine: Engine) -> None:
        """The last finished coil is what the OPC UA server gives as `LastCoil`."""
        _, last = engine.pipeline.status_and_last_coil()
        published = self.observed.published
        if last and (not published or published[-1][1] is not last):
            published.append((self._now_s, last))
