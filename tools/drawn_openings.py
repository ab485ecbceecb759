"""Draws openings on real strip. The steel is real, and the openings are simulated."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from inspector.domain.pixels import Box, Floats, Pixels

FRAME_ROWS = 256
_FINER = 4  # Outlines are drawn this much finer than a pixel.
_CLEARANCE_PX = 30
_TOOTH_ROWS = 12
_MAX_WEDGE_ASPECT = 20  # A flatter wedge looks the same as a strip that wanders.


@dataclass(frozen=True)
class Steel:
    """Holds one real frame, cut to the strip. Its left side becomes the edge."""

    image: Pixels
    name: str


@dataclass(frozen=True)
class Trial:
    """Holds the adjoining frames of a strip with one opening. Rows count from the first frame."""

    frames: list[Pixels]
    opening: Box
    description: str


@dataclass(frozen=True)
class Shape:
    """Holds an opening's outline as points (x, y), which start at 0."""

    points: Floats
    name: str
    at_edge: bool = False
    is_halved: bool = False


def hole(rng: Generator) -> Shape:
    return _disc(float(rng.choice([10, 10, 12, 16, 24, 60])))


def halved_hole(rng: Generator) -> Shape:
    disc = _disc(float(rng.choice([16, 16, 20, 32, 80])))
    return Shape(disc.points, disc.name, is_halved=True)


def split(rng: Generator) -> Shape:
    width = int(rng.choice([6, 6, 8, 12, 50]))
    length = int(rng.choice([20, 100, 400, 1200]))
    lean = rng.uniform(0, 0.01) * length
    points = np.array([[0, 0], [width, 0], [width + lean, length], [lean, length]])
    return Shape(points, f"{width}x{length}")


def bite(rng: Generator) -> Shape:
    depth = int(rng.choice([20, 20, 30, 80]))
    length = int(rng.choice([12, 40, 150, 400, 1200]))
    kind = str(rng.choice(["square", "round", "jagged", "wedge"]))
    if kind == "wedge":
        length = min(length, _MAX_WEDGE_ASPECT * depth)
    rows = np.linspace(0, length, max(length // _TOOTH_ROWS, 8) | 1)
    along = 2 * rows / length - 1
    profiles = {
        "square": np.ones_like(rows),
        "round": np.sqrt(1 - along**2),
        "jagged": rng.uniform(1, 1.5, len(rows)),
        "wedge": 1 - np.abs(along),
    }
    inner = np.column_stack([depth * profiles[kind], rows])
    points = np.vstack([[[-4, 0]], inner, [[-4, length]]])
    return Shape(points, f"{kind} {depth}x{length}", at_edge=True)


KINDS: dict[str, Callable[[Generator], Shape]] = {
    "Holes from 10 px": hole,
    "Halved holes from 16 px": halved_hole,
    "Splits from 6 px": split,
    "Tears and bites from 20 px": bite,
}


def draw(steel: Steel, shape: Shape, rng: Generator, *, backlit: bool) -> Trial:
    """Draws the shape at a random phase, with a random background, blur and noise."""
    width, length = np.ceil(shape.points.max(axis=0)).astype(int).tolist()
    top = FRAME_ROWS + rng.uniform(0, FRAME_ROWS)
    if shape.is_halved:
        top = 2 * FRAME_ROWS - length / 2
    rows = (int(top + length) // FRAME_ROWS + 2) * FRAME_ROWS
    margin = int(rng.integers(40, 200))
    # A front-lit camera may see no edge, and then has no background to compare with.
    if not (shape.at_edge or backlit) and rng.random() < 0.5:
        margin = 0
    right_margin = int(rng.choice([0, margin]))
    surface = np.pad(steel.image, ((0, rows), (margin, right_margin)), mode="symmetric")
    surface = np.roll(surface[: 2 * rows], -int(rng.integers(FRAME_ROWS)), axis=0)[:rows]
    columns = surface.shape[1]
    left = float(margin)
    if not shape.at_edge:
        left += rng.uniform(_CLEARANCE_PX, steel.image.shape[1] - width - _CLEARANCE_PX)
    through = _coverage(shape.points + np.array([left, top]), (rows, columns))
    through[:, :margin] = 1
    through[:, columns - right_margin :] = 1
    blur = float(rng.choice([0, 0.6, 1.0]))
    if blur:
        through = cv2.GaussianBlur(through, (0, 0), blur)
    level = rng.uniform(235, 255) if backlit else rng.uniform(2, 10)
    noise = rng.standard_normal(surface.shape, np.float32)
    seen = surface * (1 - through) + level * through + noise * rng.uniform(0.6, 1.5)
    image = np.clip(seen, 0, 255).round().astype(np.uint8)
    box = Box.sized(int(left), int(top), width, length + 1)
    if rng.random() < 0.5:
        image = np.ascontiguousarray(image[:, ::-1])
        box = box._replace(left=columns - box.right, right=columns - box.left)
    description = f"{shape.name} at row {box.top} of {steel.name}, blur {blur}"
    return Trial(np.split(image, rows // FRAME_ROWS), box, description)


def _disc(diameter: float) -> Shape:
    angles = np.linspace(0, 2 * np.pi, 48)
    points = diameter / 2 * (1 + np.column_stack([np.cos(angles), np.sin(angles)]))
    return Shape(points, f"{diameter:.0f} px")


def _coverage(points: Floats, shape: tuple[int, int]) -> Floats:
    """Returns the share of each pixel that lies inside an outline."""
    box = Box.sized(*cv2.boundingRect(points.astype(np.float32))).grown(1).clipped(shape)
    fine = np.zeros((_FINER * box.height, _FINER * box.width), np.uint8)
    corners = np.round(_FINER * (points - np.array([box.left, box.top]))).astype(np.int32)
    cv2.fillPoly(fine, [corners], (255,))
    coverage = np.zeros(shape, np.float32)
    size = (box.width, box.height)
    coverage[box.slices] = cv2.resize(fine, size, interpolation=cv2.INTER_AREA) / 255
    return coverage
