"""Draws clean strip as the camera sees it: finish, uneven light, and edges that wander."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Pixels
from inspector.simulation.noise import endless_field, field, ramp

FRAME_ROWS = 256
BACKGROUND = 7
# Each finish has a strength of grain and a strength of streaks.
FINISHES = {"bright": (0.55, 1.1), "matte": (1.0, 0.8), "rough": (1.5, 1.0)}
_MID_GREY = 128
_GRAIN_ROWS = 640
_GRAIN_JUMP_ROWS = 977  # Each frame takes its grain from this much further on.
_STREAK_ROWS = 3840
# Each layer of streaks has a spread in grey levels, and a size along and across in pixels.
_STREAK_LAYERS = ((1.3, 480, 4), (1.0, 960, 19), (0.7, 24, 3), (1.1, 96, 60))
_WANDER_PX = 9
_SHOULDER_PX = 24


@dataclass(frozen=True, eq=False)
class Look:
    """Holds what stays the same along one coil."""

    finish: str
    left: int
    right: int
    light: Pixels  # This has the size of a frame, so that a frame can be multiplied by it.
    phase: float

    def edges(self, rows: Floats) -> tuple[Floats, Floats]:
        """Returns the strip's left and right edge at each of these rows of the line."""
        sway = 0.7 * np.sin(rows / 2900 + self.phase) + 0.25 * np.sin(rows / 610)
        return self.left + _WANDER_PX * sway, self.right + _WANDER_PX * sway


class CleanSurface:
    """Draws clean steel. It makes its textures once and then only mixes them, which is fast."""

    def __init__(self, rng: Generator, columns: int) -> None:
        self._columns = columns
        fine_grain = endless_field(rng, (_GRAIN_ROWS, columns), along_px=1, across_px=1)
        coarse_grain = endless_field(rng, (_GRAIN_ROWS, columns), along_px=2, across_px=1.6)
        streaks = sum(
            spread * endless_field(rng, (_STREAK_ROWS, columns), along_px, across_px)
            for spread, along_px, across_px in _STREAK_LAYERS
        )
        self._grain = _looped(3.2 * (fine_grain + coarse_grain))
        self._streaks = _looped(np.asarray(streaks))

    def new_look(self, rng: Generator, finish: str) -> Look:
        columns = self._columns
        margin = rng.uniform(0.035, 0.1) * columns
        centre = columns * (0.5 + rng.uniform(-0.008, 0.008))
        across = np.linspace(-1, 1, columns, dtype=np.float32)
        lamp = 1 - rng.uniform(0.2, 0.4) * (across - rng.uniform(-0.2, 0.2)) ** 2
        lamp = lamp * (1 + 0.035 * field(rng, (1, columns), along_px=1, across_px=190)[0])
        light = np.clip(rng.uniform(112, 150) * lamp, 0, 255).astype(np.uint8)
        half = columns / 2 - margin
        return Look(
            finish,
            left=round(centre - half),
            right=round(centre + half),
            light=np.tile(light, (FRAME_ROWS, 1)),
            phase=rng.uniform(0, 7),
        )

    def steel(self, look: Look, number: int) -> Pixels:
        """Returns the image of frame `number`, with steel from side to side."""
        grain, streaks = FINISHES[look.finish]
        # Grain has no features long enough to show a join, so it can start anywhere.
        fine = _rows(self._grain, number * _GRAIN_JUMP_ROWS)
        coarse = _rows(self._streaks, number * FRAME_ROWS)
        mixed = cv2.addWeighted(fine, grain, coarse, streaks, _MID_GREY * (1 - grain - streaks))
        return cv2.multiply(mixed, look.light, scale=1 / _MID_GREY)

    def trim(self, image: Pixels, look: Look, number: int) -> None:
        """Darkens what lies beyond the edges, in place."""
        left, right = look.edges(number * FRAME_ROWS + np.arange(FRAME_ROWS, dtype=np.float64))
        for side, edge in ((image, left), (image[:, ::-1], self._columns - 1 - right)):
            start = max(int(edge.min()) - 3, 0)
            stop = int(edge.max()) + _SHOULDER_PX
            inward = np.arange(start, stop, dtype=np.float32) - edge[:, None].astype(np.float32)
            # The edge is rounded, so it throws less light back than the flat does.
            lit = ramp(inward, -2, 2) * (0.82 + 0.18 * ramp(inward, 0, _SHOULDER_PX))
            side[:, start:stop] = BACKGROUND + lit * (side[:, start:stop] - np.float32(BACKGROUND))
            side[:, :start] = BACKGROUND


def _looped(texture: Floats) -> Pixels:
    """Returns a texture as bytes around mid grey, with its first frame repeated after its end."""
    levels = cv2.convertScaleAbs(texture, beta=_MID_GREY)
    return np.vstack([levels, levels[:FRAME_ROWS]])


def _rows(looped: Pixels, first: int) -> Pixels:
    first %= len(looped) - FRAME_ROWS
    return looped[first : first + FRAME_ROWS]
