"""The real engine and store, without threads, so that a shift replays exactly."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

from inspector.config.station import Station
from inspector.engine.clock import Clock
from inspector.engine.recording.crash_note import CrashNoteWriter
from inspector.engine.recording.recorder import Recorder
from inspector.engine.startup import resume_pipeline
from inspector.sessions.errors import UnavailableError
from inspector.sessions.writer import SessionWriter
from inspector.vision.model import Model
from tools.rough_line.cameras import WatchedModel
from tools.rough_line.scenario import ID_WITHIN_M, WELD_WITHIN_M, Scenario
from tools.rough_line.strip import CAMERA_COLUMNS, COLUMN_MM, HOLE_PX, ROW_M

FEED = "plc"
RULE_HOLES = 3
RULE_WINDOW_M = 4.0
DENSITY_RULE = "Many holes"
AREA_RULE = "Large area"
RULES = (DENSITY_RULE, AREA_RULE)
SHIFT_STARTS_AT = 1_800_000_000


class PlantClock(Clock):
    """The clock of one engine process. Its uptime starts at zero, as a real one's does."""

    def __init__(self, now_s: float, step_s: float) -> None:
        self.now_s = now_s
        self._started_s = now_s
        self._step_s = step_s
        self.follow_pc()

    def uptime_s(self) -> float:
        uptime_s = self.now_s - self._started_s
        return math.floor(uptime_s / self._step_s) * self._step_s if self._step_s else uptime_s

    def pc_time(self) -> float:
        return SHIFT_STARTS_AT + self.now_s


class Disk:
    """Makes the store's writes fail on request, and closes its files when the engine is killed."""

    def __init__(self) -> None:
        self.is_full = False
        self._databases: list[sqlite3.Connection] = []

    @contextmanager
    def mounted(self) -> Iterator[None]:
        disk = self

        class Writer(SessionWriter):
            def __init__(self, *arguments: Any) -> None:
                disk._require_space()
                super().__init__(*arguments)
                disk._databases.append(self._database)

            def write(self, *arguments: Any, **options: Any) -> None:
                disk._require_space()
                super().write(*arguments, **options)

        with patch("inspector.engine.recording.recorder.SessionWriter", Writer):
            yield
        self.close_files()

    def close_files(self) -> None:
        while self._databases:
            self._databases.pop().close()

    def _require_space(self) -> None:
        if self.is_full:
            raise UnavailableError("database or disk is full")


class Engine:
    """One run of the engine's process."""

    def __init__(self, station: Station, model: WatchedModel, clock: PlantClock) -> None:
        self.clock = clock
        self.pipeline = resume_pipeline(station, cast(Model, model), clock, trial=False)
        self.recorder = Recorder(self.pipeline)
        self._notes = CrashNoteWriter(self.pipeline)

    def write_crash_note(self) -> None:
        self._notes.write()

    def stop(self) -> None:
        self.pipeline.finish()
        self.pipeline.tick()
        self.recorder.start()
        self.recorder.close()
        self._notes.write()


def station_for(scenario: Scenario, data_dir: Path) -> Station:
    """Every setting that decides a verdict keeps its default."""
    cameras = [
        {
            "name": plan.name,
            "side": plan.side,
            "scan": plan.scan,
            "source": {"kind": "pylon", "transport": "gige"},
            "mm_per_px": {"across": COLUMN_MM, "along": 1000 * ROW_M},
            "offset_mm": {
                "across": plan.first_column * COLUMN_MM,
                "along": 1000 * plan.downstream_m,
            },
        }
        for plan in scenario.cameras
    ]
    columns = sum(80 if plan.first_column else CAMERA_COLUMNS for plan in scenario.cameras)
    hole_percent = 100 * HOLE_PX**2 / (columns * RULE_WINDOW_M / ROW_M)
    window = {"within_m": RULE_WINDOW_M}
    rules = [
        {"name": DENSITY_RULE, "kind": "density", "count": RULE_HOLES, **window},
        {"name": AREA_RULE, "kind": "area", "percent": (RULE_HOLES - 0.4) * hole_percent, **window},
    ]
    port = {"kind": "serial", "port": "outputs"}
    marker = {"distance_m": scenario.marker_m, "margin_m": scenario.margin_m}
    welds = {}
    if scenario.welds:
        welds = {
            "line": {"welds": {"within_m": WELD_WITHIN_M, "id_within_m": ID_WITHIN_M}},
            "parameters": {"weld": {"upstream_m": scenario.welds.sensor_m}},
        }
    return Station.model_validate(
        {
            **welds,
            "name": "Rough line",
            "data_dir": data_dir,
            "cameras": cameras,
            "feeds": [{"kind": "serial", "port": FEED}],
            "alarms": {"rules": rules},
            "outputs": [
                {**port, "signal": "reject", "pin": "rts", **marker},
                {**port, "signal": "stop", "pin": "dtr"},
            ],
            "recording": {"frames": "none", "min_free_gb": 0},
        }
    )
