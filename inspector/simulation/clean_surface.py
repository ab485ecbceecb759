"""Clean strip as the camera sees it: finish, uneven light, and edges that wander."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Pixels
from inspector.simulation.noise import endless_field, field, ramp

FRAME_ROWS = 256
BACKGROUND = 7
FINISHES = {"bright": (0.55, 1.1), "matte": (1.0, 0.8), "rough": (1.5, 1.0)}  # Grain and streaks.
_WANDER_PX = 9
_SHOULDER_PX = 24


@dataclass(frozen=True, eq=False)
class Look:
    """What stays the same along one coil."""

    finish: str
    left: int
    right: int
    light: Pixels  # A whole frame of it, ready to multiply by.
    phase: float

    def edges(self, rows: Floats) -> tuple[Floats, Floats]:
        """The strip's left and right edge at each of these rows of the line."""
        sway = 0.7 * np.sin(rows / 2900 + self.phase) + 0.25 * np.sin(rows / 610)
        return self.left + _WANDER_PX * sway, self.right + _WANDER_PX * sway


class CleanSurface:
    """Textures are made once and then only mixed, so a frame costs a few passes over bytes."""

    def __init__(self, rng: Generator, columns: int) -> None:
        self._columns = columns
        grain = endless_field(rng, (640, columns), 1, 1) + endless_field(
            rng, (640, columns), 2, 1.6
        )
        streaks = sum(
            spread * endless_field(rng, (3840, columns), along, across)
            for spread, along, across in [
                (1.3, 480, 4),
                (1.0, 960, 19),
                (0.7, 24, 3),
                (1.1, 96, 60),
            ]
        )
        self._grain, self._streaks = _looped(3.2 * grain), _looped(np.asarray(streaks))

    def new_look(self, rng: Generator, finish: str) -> Look:
        columns = self._columns
        margin = rng.uniform(0.035, 0.1) * columns
        centre = columns * (0.5 + rng.uniform(-0.008, 0.008))
        across = np.linspace(-1, 1, columns, dtype=np.float32)
        lamp = 1 - rng.uniform(0.2, 0.4) * (across - rng.uniform(-0.2, 0.2)) ** 2
        lamp = lamp * (1 + 0.035 * field(rng, (1, columns), 1, 190)[0])
        light = np.clip(rng.uniform(112, 150) * lamp, 0, 255).astype(np.uint8)
        half = columns / 2 - margin
        tiled = np.tile(light, (FRAME_ROWS, 1))
        return Look(finish, round(centre - half), round(centre + half), tiled, rng.uniform(0, 7))

    def steel(self, look: Look, number: int) -> Pixels:
        """Frame `number` with steel from side to side."""
        grain, streaks = FINISHES[look.finish]
        # Grain has no features long enough to show a join, so it can start anywhere.
        fine = _rows(self._grain, number * 977)
        coarse = _rows(self._streaks, number * FRAME_ROWS)
        mixed = cv2.addWeighted(fine, grain, coarse, streaks, 128 * (1 - grain - streaks))
        return cv2.multiply(mixed, look.light, scale=1 / 128)

    def trim(self, image: Pixels, look: Look, number: int) -> None:
        """Darkens what lies beyond the edges, in place."""
        left, right = look.edges(number * FRAME_ROWS + np.arange(FRAME_ROWS, dtype=np.float64))
        for side, edge in ((image, left), (image[:, ::-1], self._columns - 1 - right)):
            start, stop = max(int(edge.min()) - 3, 0), int(edge.max()) + _SHOULDER_PX
            inward = np.arange(start, stop, dtype=np.float32) - edge[:, None].astype(np.float32)
            # The edge is rounded, so it throws less light back than the flat does.
            lit = ramp(inward, -2, 2) * (0.82 + 0.18 * ramp(inward, 0, _SHOULDER_PX))
            side[:, start:stop] = BACKGROUND + lit * (side[:, start:stop] - np.float32(BACKGROUND))
            side[:, :start] = BACKGROUND


def _looped(texture: Floats) -> Pixels:
    """As bytes about 128, with a frame's worth of its start repeated after its end."""
    levels = cv2.convertScaleAbs(texture, beta=128)
    return np.vstack([levels, levels[:FRAME_ROWS]])


def _rows(looped: Pixels, first: int) -> Pixels:
    first %= len(looped) - FRAME_ROWS
    return looped[first : first + FRAME_ROWS]
