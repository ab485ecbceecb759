"""The true strip: how it moves, where its coils begin, and where its holes are."""

import functools
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from inspector.domain.pixels import Floats, Pixels
from tools.rough_line.scenario import DURATION_S, Scenario, WeldPlan

ROW_M = 0.005
COLUMN_MM = 5.0
CAMERA_COLUMNS = 96
HOLE_PX = 8
HOLE_M = HOLE_PX * ROW_M
MAX_HOLE_LEVEL = 30  # A hole's grey level is its number, so that each defect can be traced to it.
FIRST_PUNCH_NUMBER = 16  # Real holes have lower numbers.
START_M = 10.0  # This much strip has passed the first camera when the shift begins.
STEP_S = 0.02
_ACCELERATION_M_PER_S2 = 1.5
_STRIP_ROWS = 32_000
_SEAM_ROWS = 2
_SEAM_GREY = 50
_PUNCH_COLUMN = 44
_LACKING_SHARE = 0.1  # So many welds lack their punched hole.


@dataclass(frozen=True)
class TrueCoil:
    id: str
    start_m: float
    end_m: float


@dataclass(frozen=True)
class Hole:
    number: int
    side: str
    start_m: float
    column: int


class Strip:
    """Places are metres along the strip. `travel_m` is the place under the first camera."""

    def __init__(self, scenario: Scenario) -> None:
        random = Random(f"strip {scenario.seed}")
        self.times_s = np.arange(0, DURATION_S + 1, STEP_S)
        self.speeds = _speeds(scenario, self.times_s)
        self.travels_m = START_M + np.cumsum(self.speeds) * STEP_S
        self._travel_list: list[float] = self.travels_m.tolist()
        self.coils = _choose_coils(scenario, random, self)
        self.holes = _choose_holes(scenario, random, self)
        self.punches: dict[float, Hole] = {}  # By the place of their weld. They show on both sides.
        self._has_seams = bool(scenario.welds and scenario.welds.has_seam)
        if scenario.welds:
            self._punch_welds(scenario.welds, random)
        sides = sorted({camera.side for camera in scenario.cameras})
        self.surfaces = {side: self._draw(side, random) for side in sides}

    def travel_m(self, time_s: float) -> float:
        step, share = divmod(max(time_s, 0.0) / STEP_S, 1)
        before, after = self._travel_list[int(step) : int(step) + 2]
        return before + share * (after - before)

    def speed(self, time_s: float) -> float:
        return float(self.speeds[int(time_s / STEP_S)])

    def span_m(self, start_s: float, end_s: float) -> tuple[float, float]:
        """The lowest and the highest travel in this time."""
        part = self._travel_list[max(int(start_s / STEP_S), 0) : int(end_s / STEP_S) + 2]
        return min(part), max(part)

    def times_at(self, travel_m: float) -> list[float]:
        """Every time at which the travel crosses this value, in either direction."""
        crossings = np.flatnonzero(np.diff(self.travels_m >= travel_m))
        return [float(self.times_s[index]) for index in crossings]

    def coil_at(self, place_m: float) -> TrueCoil:
        return next(coil for coil in self.coils if place_m < coil.end_m)

    def _punch_welds(self, plan: WeldPlan, random: Random) -> None:
        """A real hole at a weld that lacks its own cannot be told from that, so none lies there."""
        for number, coil in enumerate(self.coils, FIRST_PUNCH_NUMBER):
            start_m = round((coil.end_m + plan.hole_after_m) / ROW_M) * ROW_M
            self.holes = [hole for hole in self.holes if abs(hole.start_m - start_m) > 2 * HOLE_M]
            has_hole_near = any(abs(hole.start_m - coil.end_m) < 2 for hole in self.holes)
            if has_hole_near or random.random() > _LACKING_SHARE:
                self.punches[coil.end_m] = Hole(number, "both", start_m, _PUNCH_COLUMN)
        self.holes = [replace(hole, number=number) for number, hole in enumerate(self.holes, 1)]

    def _draw(self, side: str, random: Random) -> Pixels:
        rows = round(self.travels_m.max() / ROW_M) + 10
        first = random.randrange(_STRIP_ROWS)
        surface: Pixels = _texture()[first : first + rows].copy()
        for coil in self.coils if self._has_seams else ():
            top = round(coil.end_m / ROW_M)
            surface[top : top + _SEAM_ROWS] = _SEAM_GREY
        for hole in (*self.holes, *self.punches.values()):
            if hole.side in (side, "both"):
                top = round(hole.start_m / ROW_M)
                surface[top : top + HOLE_PX, hole.column : hole.column + HOLE_PX] = hole.number
        return surface


@functools.cache
def _texture() -> Pixels:
    grain = np.random.default_rng(0).normal(0, 1, (2 * _STRIP_ROWS, 176)).astype(np.float32)
    smooth = cv2.GaussianBlur(grain, (0, 0), 0.8)
    return np.asarray(np.clip(120 + 12 * smooth / smooth.std(), 70, 170), np.uint8)


def _speeds(scenario: Scenario, times_s: Floats) -> Floats:
    wanted = np.full(len(times_s), scenario.m_per_s)
    for move in scenario.moves:
        wanted[(times_s >= move.start_s) & (times_s < move.end_s)] = move.amount
    max_change = _ACCELERATION_M_PER_S2 * STEP_S
    speed = scenario.m_per_s
    speeds = []
    for target in wanted.tolist():
        speed = min(max(target, speed - max_change), speed + max_change)
        speeds.append(speed)
    return np.array(speeds)


def _choose_coils(scenario: Scenario, random: Random, strip: Strip) -> list[TrueCoil]:
    first_end_m, *ends_m = scenario.coil_ends_m or (START_M + random.uniform(5.5, 9),)
    coils = [TrueCoil("K100", 0.0, first_end_m)]
    while coils[-1].end_m < strip.travels_m.max() + 1:
        start_m = coils[-1].end_m
        end_m = ends_m.pop(0) if ends_m else start_m + random.uniform(11, 20)
        coils.append(TrueCoil(f"K{100 + len(coils)}", start_m, end_m))
    for episode in scenario.episodes("id_repeats"):
        place_m = strip.travel_m(episode.start_s)
        index = next(index for index, coil in enumerate(coils) if place_m < coil.end_m) + 1
        if 2 <= index < len(coils):
            coils[index] = TrueCoil(coils[index - 2].id, coils[index].start_m, coils[index].end_m)
    return coils


def _choose_holes(scenario: Scenario, random: Random, strip: Strip) -> list[Hole]:
    """Most holes lie where a fault would show: at a boundary, or near a disturbance."""
    if scenario.holes is not None:
        return [Hole(n, side, at_m, 40) for n, (side, at_m) in enumerate(scenario.holes, 1)]
    last_m = strip.travel_m(DURATION_S) - scenario.marker_m - 3
    episodes = (*scenario.moves, *scenario.disturbances)
    places_m = []
    for _ in range(random.randint(0, 5)):
        style = random.choice(["anywhere", "boundary", "episode", "episode", "marker", "cluster"])
        place_m = random.uniform(START_M + 1, last_m)
        if style == "boundary":
            place_m = random.choice(strip.coils[:4]).end_m + random.uniform(-1, 1)
        elif style in ("episode", "marker") and episodes:
            episode = random.choice(episodes)
            place_m = strip.travel_m(random.uniform(episode.start_s - 0.5, episode.end_s + 1))
            place_m -= random.uniform(0, scenario.marker_m) if style == "marker" else 0
        places_m.append(place_m)
        if style == "cluster":
            places_m += [place_m + random.uniform(1, 1.5), place_m + random.uniform(2.4, 3.2)]
    holes: list[Hole] = []
    for place_m in sorted(places_m):
        side = random.choice(scenario.cameras).side
        firsts = [camera.first_column for camera in scenario.cameras if camera.side == side]
        column = random.randint(4, max(firsts) + CAMERA_COLUMNS - HOLE_PX - 4)
        if len(firsts) > 1 and random.random() < 0.4:
            column = random.randint(78, 90)  # In the overlap of two cameras.
        is_apart = not holes or place_m - holes[-1].start_m > 0.9
        if START_M + 1 < place_m < last_m and is_apart:
            holes.append(Hole(len(holes) + 1, side, round(place_m / ROW_M) * ROW_M, column))
    return holes
