"""Chooses everything about one shift from its seed."""

from dataclasses import dataclass
from random import Random
from typing import Literal

DURATION_S = 44.0
FIRST_DISTURBANCE_S = 5.0
LAST_DISTURBANCE_S = 26.0
FIRST_WELDED_SEED = 1_000_000  # From this seed on, the coils are welded together.
WELD_WITHIN_M = 0.5
ID_WITHIN_M = 4.0

Encoder = Literal["counts_back", "forward_only", "both_ways"]
MOVES = ("stop", "creep", "reverse", "surge")
CAMERA_FAULTS = ("camera_drops", "frames_skipped", "frames_late", "frozen", "dark", "white")
FEED_FAULTS = ("feed_silent", "feed_drops", "feed_late", "feed_garbled", "feed_scaled")
ID_FAULTS = ("id_blip", "id_blank", "id_repeats")
ENGINE_FAULTS = ("stall", "kill", "restart")
OTHER_FAULTS = ("output_fails", "disk_fails")


@dataclass(frozen=True)
class CameraPlan:
    name: str
    side: Literal["top", "bottom"]
    scan: Literal["line", "area"]
    first_column: int
    downstream_m: float
    scale_error: float  # The true length of a row, as a multiple of the configured length.
    encoder: Encoder
    jitter_s: float
    has_noise: bool


@dataclass(frozen=True)
class FeedPlan:
    period_s: float
    has_speed: bool
    has_gauge: bool
    gauge_resets: bool  # The gauge starts at zero with each coil.
    id_on_change: bool
    speed_error: float


@dataclass(frozen=True)
class WeldPlan:
    id_late_m: float  # The id changes this long after the weld has passed the first camera.
    hole_after_m: float  # The punched hole lies this far after the weld. Both may be negative.
    has_seam: bool  # The cameras can see the weld.
    has_signal: bool
    sensor_m: float  # The plant's sensor is this far before the first camera.


@dataclass(frozen=True)
class Episode:
    """A change of speed or a disturbance. The meaning of `amount` depends on the kind."""

    kind: str
    start_s: float
    end_s: float
    amount: float = 0.0
    camera: int | None = None  # None is every camera.

    def covers(self, time_s: float) -> bool:
        return self.start_s <= time_s < self.end_s

    def overlaps(self, start_s: float, end_s: float) -> bool:
        return self.start_s <= end_s and start_s <= self.end_s


@dataclass(frozen=True)
class Scenario:
    seed: int
    m_per_s: float
    cameras: tuple[CameraPlan, ...]
    feed: FeedPlan
    marker_m: float
    margin_m: float
    clock_step_s: float  # The resolution of the PC's clock.
    moves: tuple[Episode, ...]
    disturbances: tuple[Episode, ...]
    welds: WeldPlan | None = None
    # These are chosen from the seed, unless they are given.
    coil_ends_m: tuple[float, ...] | None = None
    holes: tuple[tuple[str, float], ...] | None = None  # The side and the place of each.

    def episodes(self, *kinds: str) -> list[Episode]:
        return [episode for episode in self.disturbances if episode.kind in kinds]


def choose_scenario(seed: int) -> Scenario:
    random = Random(f"scenario {seed}")
    cameras = _choose_cameras(random)
    last_camera_m = max(camera.downstream_m for camera in cameras)
    disturbance_count = random.choice([0, 1, 1, 2, 2, 3, 4])
    disturbances = [_choose_disturbance(random, len(cameras)) for _ in range(disturbance_count)]
    return Scenario(
        seed=seed,
        m_per_s=round(random.uniform(1.2, 2.6), 2),
        cameras=cameras,
        feed=_choose_feed(random),
        marker_m=round(last_camera_m + random.uniform(3, 9), 1),
        margin_m=random.choice([0.5, 0.5, 1.0]),
        clock_step_s=random.choice([0.0, 0.0, 0.0156]),
        moves=_choose_moves(random),
        disturbances=tuple(sorted(disturbances, key=lambda episode: episode.start_s)),
        welds=_choose_welds(random) if seed >= FIRST_WELDED_SEED else None,
    )


def _choose_welds(random: Random) -> WeldPlan:
    has_seam = random.random() < 0.8
    return WeldPlan(
        id_late_m=round(random.uniform(-3, 3), 2),
        hole_after_m=round(random.choice([-1, 1]) * random.uniform(0.15, 0.4), 2),
        has_seam=has_seam,
        has_signal=not has_seam or random.random() < 0.3,
        sensor_m=random.choice([0.0, 2.0, 4.0]),
    )


def _choose_cameras(random: Random) -> tuple[CameraPlan, ...]:
    def camera(name: str, first_column: int = 0, downstream_m: float = 0.0) -> CameraPlan:
        return CameraPlan(
            name=name,
            side="bottom" if name == "bottom" else "top",
            scan=random.choice(["line", "area"]),
            first_column=first_column,
            downstream_m=downstream_m,
            scale_error=random.choice([1.0, round(random.uniform(0.99, 1.01), 4)]),
            encoder=random.choice(["counts_back", "forward_only", "both_ways"]),
            jitter_s=random.choice([0.0, 0.005, 0.015]),
            has_noise=random.random() < 0.5,
        )

    cameras = [camera("top")]
    if random.random() < 0.25:
        cameras.append(camera("beside", first_column=80))
    if random.random() < 0.3:
        cameras.append(camera("bottom", downstream_m=random.choice([0.0, 1.5, 5.0])))
    return tuple(cameras)


def _choose_feed(random: Random) -> FeedPlan:
    has_gauge = random.random() < 0.7
    return FeedPlan(
        period_s=random.choice([0.06, 0.1]),
        has_speed=not has_gauge or random.random() < 0.6,
        has_gauge=has_gauge,
        gauge_resets=has_gauge and random.random() < 0.2,
        id_on_change=random.random() < 0.25,
        speed_error=round(random.uniform(0.99, 1.01), 4),
    )


def _choose_moves(random: Random) -> tuple[Episode, ...]:
    """Each move's `amount` is the speed that the line goes to, in m/s."""
    moves = []
    start_s = random.uniform(4, 16)
    for _ in range(random.choice([0, 1, 1, 2])):
        kind = random.choice(MOVES)
        speeds = {
            "stop": 0.0,
            "creep": random.uniform(0.03, 0.25),
            "reverse": -random.uniform(0.3, 1.2),
            "surge": random.uniform(3.0, 3.8),
        }
        end_s = start_s + random.uniform(3, 8)
        moves.append(Episode(kind, round(start_s, 2), round(end_s, 2), round(speeds[kind], 2)))
        start_s = end_s + random.uniform(0, 1.5)
    return tuple(moves)


def _choose_disturbance(random: Random, cameras: int) -> Episode:
    groups = (CAMERA_FAULTS, FEED_FAULTS, FEED_FAULTS, ID_FAULTS, ENGINE_FAULTS, OTHER_FAULTS)
    kind = random.choice(random.choice([*groups, CAMERA_FAULTS, ENGINE_FAULTS]))
    lengths_s = {
        "frames_skipped": (0.1, 0.6),
        "frames_late": (0.5, 2.0),
        "feed_silent": (0.5, 9.0),
        "feed_late": (3.0, 8.0),
        "feed_scaled": (4.0, 8.0),
        "id_blip": (0.1, 1.4),
        "id_blank": (0.1, 9.0),
        "id_repeats": (0.0, 0.0),
    }
    amounts = {
        "feed_late": random.uniform(0.5, 2.5),  # The delay, in seconds.
        "feed_scaled": random.choice([0.0, 1 / 60, 0.5, 2.0]),  # The factor.
        "feed_garbled": random.uniform(0.1, 0.6),  # The share of the telegrams.
    }
    start_s = random.uniform(FIRST_DISTURBANCE_S, LAST_DISTURBANCE_S - 2)
    end_s = start_s + random.uniform(*lengths_s.get(kind, (0.6, 5.0)))
    camera = random.choice([None, *range(cameras)]) if kind in CAMERA_FAULTS else None
    amount = round(amounts.get(kind, 0.0), 3)
    return Episode(kind, round(start_s, 2), round(end_s, 2), amount, camera)
