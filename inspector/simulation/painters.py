"""Draws each kind of flaw. A painter takes a severity from 1 to 3, and returns a `Sprite`."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Floats, Mask
from inspector.simulation.noise import field, ramp

MAX_SPRITE_ROWS = 512


class Sprite(NamedTuple):
    """Holds a flaw's look. `gain` multiplies the steel's brightness, and `mask` is the truth."""

    gain: Floats
    mask: Mask


def _size(rng: Generator, severity: int, rows: float, columns: float) -> tuple[int, int]:
    """Returns a random size, which is about the given one at severity 2."""
    scale = (0.65, 1.0, 1.5)[severity - 1] * rng.uniform(0.85, 1.15, 2)
    return min(round(rows * scale[0]), MAX_SPRITE_ROWS), round(columns * scale[1])


def _depth(rng: Generator, severity: int, usual: float) -> float:
    """Returns a random contrast, which is about the usual one at severity 2."""
    return usual * (0.65, 1.0, 1.35)[severity - 1] * rng.uniform(0.88, 1.12)


def _blob(rng: Generator, shape: tuple[int, int], ragged: float) -> Floats:
    """Returns values that are above 0 inside an irregular oval, and about 1 in its middle."""
    y = np.linspace(-1.25, 1.25, shape[0], dtype=np.float32)
    x = np.linspace(-1.25, 1.25, shape[1], dtype=np.float32)
    radius = np.sqrt(y[:, None] ** 2 + x**2)
    wobble = field(rng, shape, shape[0] / 3, shape[1] / 3)
    wobble += 0.4 * field(rng, shape, max(shape[0] / 10, 2), max(shape[1] / 10, 2))
    inside = 0.9 - radius + ragged * wobble * ramp(radius, 0, 0.7)
    return np.asarray(np.minimum(inside, 3 * (1.22 - radius)))


def _streak(
    rng: Generator, shape: tuple[int, int], width: float, drift: float
) -> tuple[Floats, Floats]:
    """Returns the distance from a line along the strip, in half-widths, and the line's taper."""
    rows, columns = shape
    along = np.linspace(-1, 1, rows, dtype=np.float32)[:, None]
    slant = rng.uniform(-1, 1) * along
    wander = 0.2 * field(rng, (rows, 1), along_px=90, across_px=1)
    line = columns / 2 + drift * (slant + wander)
    offset = (np.arange(columns, dtype=np.float32) - line) / (width / 2)
    return offset, ramp(1 - np.abs(along), 0, 0.25)


def _relief(height: Floats, strength: float) -> Floats:
    """Returns the shading of a bump. The lamp is upstream, so one side is bright and one dark."""
    slope = cv2.Sobel(cv2.GaussianBlur(height, (0, 0), 1.0), cv2.CV_32F, 0, 1)
    relief: Floats = 1 + strength * slope / max(float(np.abs(slope).max()), 1e-6)
    return relief


def hole(rng: Generator, severity: int) -> Sprite:
    size_class = int(rng.integers(1, 4))  # Every hole is severe, so its size is drawn separately.
    shape = _size(rng, size_class, rows=62, columns=70)
    blob = _blob(rng, shape, ragged=rng.uniform(0.02, 0.13))
    through = ramp(blob, -0.02, 0.03)
    burr = 0.18 * np.exp(-(((blob + 0.07) / 0.05) ** 2))
    return Sprite((1 + burr) * (1 - 0.94 * through), through > 0.5)


def edge_crack(rng: Generator, severity: int) -> Sprite:
    """Draws a wedge that opens towards the sprite's left side."""
    rows, columns = _size(rng, severity, rows=44, columns=76)
    offset, _ = _streak(rng, (columns, rows), width=rows * 0.55, drift=rows * 0.16)
    opening = np.linspace(1, 0, columns, dtype=np.float32)[:, None] ** 1.2
    torn = 0.12 * field(rng, offset.shape, along_px=4, across_px=6)
    through = ramp(opening * (1 + torn) - np.abs(offset), -0.03, 0.08).T
    return Sprite(1 - 0.94 * through, through > 0.5)


def fold(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=330, columns=130)
    offset, taper = _streak(rng, shape, width=shape[1] * 0.16, drift=shape[1] * 0.3)
    unevenness = 1 + 0.2 * field(rng, shape, along_px=40, across_px=9)
    crease = -np.tanh(4 * offset) * np.exp(-(offset**2)) * unevenness
    return Sprite(
        1 + _depth(rng, severity, usual=0.7) * crease * taper, np.abs(offset) < 1.4 * taper
    )


def scratches(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=300, columns=52)
    offset, taper = _streak(rng, shape, width=3 + 3 * severity, drift=5)
    body = ramp(taper * 1.2 - np.abs(offset), 0, 0.5)
    grooves = (
        1
        + 0.35 * field(rng, shape, along_px=120, across_px=2)
        + 0.15 * field(rng, shape, along_px=5, across_px=3)
    )
    return Sprite(1 + _depth(rng, severity, usual=0.55) * body * grooves, body > 0.3)


def sliver(rng: Generator, severity: int) -> Sprite:
    """Draws a dark line along the strip, broken here and there."""
    shape = _size(rng, severity, rows=170, columns=36)
    offset, taper = _streak(rng, shape, width=2 + 1.5 * severity, drift=2)
    breaks = np.clip(1 + 0.3 * field(rng, shape, along_px=14, across_px=30), 0.3, 2)
    body = np.exp(-(offset**2)) * taper * breaks
    return Sprite(1 - _depth(rng, severity, usual=0.3) * body, np.abs(offset) < 1.5 * taper)


def inclusion(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=92, columns=26)
    body = ramp(_blob(rng, shape, ragged=0.16), -0.1, 0.5)
    fibres = 1 + 0.25 * field(rng, shape, along_px=18, across_px=2.5)
    return Sprite(1 - _depth(rng, severity, usual=0.36) * body * fibres, body > 0.2)


def patches(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=170, columns=110)
    outline = _blob(rng, shape, ragged=0.2) + 0.05 * field(rng, shape, along_px=2, across_px=2)
    body = ramp(outline, -0.06, 0.2)
    crust = (
        1
        + 0.1 * field(rng, shape, along_px=22, across_px=16)
        + 0.07 * field(rng, shape, along_px=2, across_px=2)
    )
    return Sprite(1 - _depth(rng, severity, usual=0.45) * body * crust, body > 0.3)


def spot(rng: Generator, severity: int) -> Sprite:
    """Draws a film of liquid: flat, with a sharp outline."""
    shape = _size(rng, severity, rows=130, columns=62)
    blob = _blob(rng, shape, ragged=0.26)
    film = ramp(blob, -0.02, 0.04)
    return Sprite(1 - _depth(rng, severity, usual=0.27) * film, film > 0.5)


def macular(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=110, columns=130)
    body = ramp(_blob(rng, shape, ragged=0.1), -0.15, 0.6)
    mottle = np.clip(0.8 + 0.5 * field(rng, shape, along_px=1.6, across_px=4), 0, 2)
    return Sprite(1 - _depth(rng, severity, usual=0.2) * body * mottle, body > 0.2)


def crazing(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=220, columns=240)
    body = ramp(_blob(rng, shape, ragged=0.1), -0.1, 0.25)
    waves = field(rng, shape, along_px=9, across_px=24) + 0.4 * field(
        rng, shape, along_px=3, across_px=3
    )
    cracks = np.exp(-(waves**2) / 0.06)  # A crack runs where the waves cross zero.
    crust = 0.3 * field(rng, shape, along_px=1.6, across_px=1.6) - cracks + 0.15
    return Sprite(1 + _depth(rng, severity, usual=0.3) * body * crust, body > 0.3)


def pitted_surface(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=240, columns=200)
    body = ramp(_blob(rng, shape, ragged=0.1), -0.1, 0.25)
    pits = ramp(field(rng, shape, along_px=4, across_px=3.2), 0.5, 1.3)
    return Sprite(1 - _depth(rng, severity, usual=0.3) * body * pits, body > 0.3)


def rolled_in_scale(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=160, columns=140)
    body = ramp(_blob(rng, shape, ragged=0.12), -0.1, 0.25)
    fine = field(rng, shape, along_px=2.6, across_px=6)
    clusters = field(rng, shape, along_px=20, across_px=20)
    flakes = ramp(fine + 0.4 * clusters, 0.8, 1.7)
    return Sprite(1 - _depth(rng, severity, usual=0.42) * body * flakes, body > 0.3)


def imprint(rng: Generator, severity: int) -> Sprite:
    """Draws the mark of something hard that was pressed into the strip."""
    shape = _size(rng, severity, rows=66, columns=104)
    body = ramp(_blob(rng, shape, ragged=0.06), -0.05, 0.15)
    steps = ramp(field(rng, shape, along_px=8, across_px=30), -0.2, 0.2)
    return Sprite(_relief(body * (0.5 + steps), _depth(rng, severity, usual=0.36)), body > 0.3)


def pit(rng: Generator, severity: int) -> Sprite:
    shape = _size(rng, severity, rows=20, columns=30)
    blob = _blob(rng, shape, ragged=0.08)
    shade = _relief(ramp(blob, 0, 0.7), _depth(rng, severity, usual=0.45))
    return Sprite(shade - 0.12 * ramp(blob, 0, 0.5), blob > -0.05)
