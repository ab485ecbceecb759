"""What each camera sends, and a model that notes which strip it has been shown."""

import functools
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import cv2
import numpy as np

from inspector.domain.models import ModelIdentity
from inspector.domain.pixels import Floats, Pixels
from inspector.vision.card import DefectType, ModelCard
from inspector.vision.model import Maps
from tools.rough_line.scenario import CAMERA_FAULTS, DURATION_S, CameraPlan, Episode, Scenario
from tools.rough_line.strip import CAMERA_COLUMNS, MAX_HOLE_LEVEL, ROW_M, Strip

LINE_ROWS = 64
AREA_ROWS = 160
AREA_PERIOD_S = 0.125
_REMEMBERED_PICTURES = 1000


@dataclass(frozen=True, eq=False)
class Exposure:
    """One picture that the camera took. `rows` are the strip's rows that it shows."""

    number: int
    started_s: float
    arrives_s: float
    rows: Floats
    fault: str = ""


class Camera:
    def __init__(self, index: int, scenario: Scenario, strip: Strip) -> None:
        self.index = index
        self.plan = scenario.cameras[index]
        self.faults = [
            episode
            for episode in scenario.episodes(*CAMERA_FAULTS)
            if episode.camera in (None, index)
        ]
        columns = slice(self.plan.first_column, self.plan.first_column + CAMERA_COLUMNS)
        self._surface = strip.surfaces[self.plan.side][:, columns]
        self._random = Random(f"camera {scenario.seed} {index}")
        self._last_picture: Pixels | None = None
        take = _area_exposures if self.plan.scan == "area" else _line_exposures
        self.exposures = list(self._delivered(take(self.plan, strip)))

    def is_unplugged(self, time_s: float) -> bool:
        return any(fault.kind == "camera_drops" and fault.covers(time_s) for fault in self.faults)

    def picture(self, exposure: Exposure) -> Pixels:
        if exposure.fault == "frozen" and self._last_picture is not None:
            return self._last_picture
        picture: Pixels = self._surface[exposure.rows]
        top = self._random.randrange(1000)
        left = self._random.randrange(1000)
        noise = _noise()[top : top + len(picture), left : left + CAMERA_COLUMNS]
        if exposure.fault == "dark":
            picture = noise.copy()
        elif exposure.fault == "white":
            picture = np.full_like(picture, 255)
        elif self.plan.has_noise:
            picture = np.where(picture > MAX_HOLE_LEVEL, picture + noise, picture)
        self._last_picture = picture
        return picture

    def _delivered(self, exposures: Iterator[Exposure]) -> Iterator[Exposure]:
        last_arrival_s = 0.0
        for exposure in exposures:
            taken_s = exposure.arrives_s
            faults = {f.kind: f for f in self.faults if f.covers(taken_s)}
            if "frames_skipped" in faults or self._is_cut_off(exposure):
                continue
            arrives_s = taken_s + self._random.uniform(0, self.plan.jitter_s)
            if "frames_late" in faults:
                arrives_s = faults["frames_late"].end_s
            last_arrival_s = max(last_arrival_s, arrives_s)
            fault = next((kind for kind in ("frozen", "dark", "white") if kind in faults), "")
            yield Exposure(
                exposure.number, exposure.started_s, last_arrival_s, exposure.rows, fault
            )

    def _is_cut_off(self, exposure: Exposure) -> bool:
        drops: Iterator[Episode] = (f for f in self.faults if f.kind == "camera_drops")
        return any(drop.overlaps(exposure.started_s, exposure.arrives_s) for drop in drops)


def _area_exposures(plan: CameraPlan, strip: Strip) -> Iterator[Exposure]:
    offsets = np.arange(-AREA_ROWS, 0) * plan.scale_error
    for number, time_s in enumerate(np.arange(0.05, DURATION_S, AREA_PERIOD_S).tolist()):
        end_row = (strip.travel_m(time_s) - plan.downstream_m) / ROW_M
        yield Exposure(number, time_s, time_s, (end_row + offsets).astype(int))


def _line_exposures(plan: CameraPlan, strip: Strip) -> Iterator[Exposure]:
    """An encoder triggers each row. What it does while the line reverses depends on its kind."""
    steps_m = np.diff(strip.travels_m, prepend=strip.travels_m[0])
    counted_m = {
        "counts_back": np.maximum.accumulate(strip.travels_m) - strip.travels_m[0],
        "forward_only": np.cumsum(np.maximum(steps_m, 0)),
        "both_ways": np.cumsum(np.abs(steps_m)),
    }[plan.encoder]
    triggers_m = np.arange(ROW_M, counted_m[-1], ROW_M * plan.scale_error)
    times_s = np.interp(triggers_m, counted_m, strip.times_s)
    places_m = np.interp(times_s, strip.times_s, strip.travels_m) - plan.downstream_m
    if plan.encoder == "counts_back":
        places_m = np.maximum.accumulate(places_m)  # It never takes a row behind the last one.
    rows = (places_m / ROW_M - 0.5).astype(int)
    for number in range(len(rows) // LINE_ROWS):
        first = number * LINE_ROWS
        end = first + LINE_ROWS
        yield Exposure(number, float(times_s[first]), float(times_s[end - 1]), rows[first:end])


@functools.cache
def _noise() -> Pixels:
    return np.random.default_rng(1).integers(0, 7, (1200, 1200), np.uint8)


class WatchedModel:
    """Stands in for the network. It types every dark spot as a hole, and notes what it was shown.

    A hole's confidence gives its number away: it is (255 - number) / 255.
    """

    card = ModelCard(
        name="rule", types=(DefectType(name="hole"),), min_area_px=12, align_px=1, reach_px=1
    )
    identity = ModelIdentity("rule", "0" * 64, ("hole",))
    provider = "rule"
    no_gpu_reason = ""

    def __init__(self, cameras: int, strip: Strip) -> None:
        rows = len(next(iter(strip.surfaces.values())))
        self.shown_at_s = np.full((cameras, rows), np.nan)  # When each row was last inspected.
        self.now_s = 0.0
        self._pictures: OrderedDict[int, tuple[Pixels, int, Floats]] = OrderedDict()
        levels = np.arange(256)
        self._hole_map = np.where(levels <= MAX_HOLE_LEVEL, 255 - levels, 0).astype(np.uint8)

    def expect(self, picture: Pixels, camera: int, exposure: Exposure) -> None:
        """Notes which strip a picture shows, before the engine gets it."""
        if not exposure.fault:
            self._pictures[id(picture)] = (picture, camera, exposure.rows)
        if len(self._pictures) > _REMEMBERED_PICTURES:
            self._pictures.popitem(last=False)

    def predict_between(self, image: Pixels, *_: Any) -> Maps:
        whole = image if image.base is None else image.base
        if id(whole) in self._pictures:
            picture, camera, rows = self._pictures[id(whole)]
            first = (image.ctypes.data - picture.ctypes.data) // CAMERA_COLUMNS
            rows = rows[first : first + len(image)]
            self.shown_at_s[camera, rows.min() : rows.max() + 1] = self.now_s
        ones = np.ones_like(image)
        return Maps(1, cv2.LUT(image, self._hole_map), ones, 255 * ones, ones)


def hole_number(confidence: float) -> int:
    return round(255 * (1 - confidence))
