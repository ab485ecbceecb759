"""Labelled images, whatever format they came in. Types are numbered from 1, and 0 is clean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Box, Mask, Pixels
from training.recipe import DataSet

Shape = tuple[int, ...]
CLEAN = "clean"
MIN_REGION_PX = 32  # A smaller speck is not counted, whether it is labelled or marked.


class LabelError(InspectorError):
    """Says what is wrong with a label. The caller knows which file."""


@dataclass(frozen=True)
class Labels:
    boxes: list[tuple[int, Box]] = field(default_factory=list)
    mask: Pixels | None = None
    severity: Pixels | None = None
    unreviewed: Mask | None = None  # Pixels that count neither as clean nor as a defect.

    @property
    def is_clean(self) -> bool:
        return not self.boxes and (self.mask is None or not self.mask.any())

    def all_boxes(self) -> list[tuple[int, Box]]:
        """The boxes as labelled, or else one around each part of the mask."""
        if self.boxes or self.mask is None:
            return self.boxes
        return [
            (number, box)
            for number, box, part in parts_of(self.mask)
            if part.sum() >= MIN_REGION_PX
        ]


def parts_of(numbers: Pixels) -> Iterator[tuple[int, Box, Mask]]:
    """Each connected part of one number: the number, its box, and its pixels in that box."""
    for number in map(int, np.unique(numbers[numbers > 0])):
        _, parts, stats, _ = cv2.connectedComponentsWithStats((numbers == number).view(np.uint8))
        for part, rectangle in enumerate(stats[1:, :4].tolist(), 1):
            box = Box.sized(*rectangle)
            yield number, box, parts[box.slices] == part


@dataclass(frozen=True)
class Labelled:
    name: str
    image: Pixels
    labels: Labels
    readings: Readings = field(default_factory=dict)
    trust: Pixels | None = None  # For a model's labels: how sure it was of each pixel, to 255.


@dataclass(frozen=True)
class Problem:
    """One that is `fatal` stops training and evaluation."""

    file: str
    text: str
    fatal: bool = True

    def __str__(self) -> str:
        return f"{self.file}: {self.text}"


class ClassMap:
    """From a set's own labels to the recipe's types, whatever their case and spacing."""

    def __init__(self, data: DataSet, types: Sequence[str]) -> None:
        self._numbers = {plain(name): number for number, name in enumerate([CLEAN, *types])}
        self._numbers.setdefault("background", 0)
        self._rename = {plain(label): name for label, name in data.rename.items()}

    def __call__(self, label: object) -> int:
        name = self._rename.get(plain(str(label)), str(label))
        if plain(name) not in self._numbers:
            raise LabelError(
                f"'{name}' is not one of the recipe's types; add it, or map it under rename"
            )
        return self._numbers[plain(name)]


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def checked_box(left: float, top: float, right: float, bottom: float, shape: Shape) -> Box:
    """Cut to the image, and at least a pixel in size."""
    sides = (left, top, right, bottom)
    rows, columns = shape[:2]
    if not np.isfinite(sides).all() or right < left or bottom < top:
        raise LabelError(f"the box {_spelt(sides)} has no area")
    if left > columns or top > rows or right < 0 or bottom < 0:
        raise LabelError(f"the box {_spelt(sides)} lies outside the {columns}×{rows} image")
    x, y = min(max(round(left), 0), columns - 1), min(max(round(top), 0), rows - 1)
    return Box(x, y, max(round(right), x + 1), max(round(bottom), y + 1)).clipped(shape)


def check_size(width: object, height: object, shape: Shape) -> None:
    """Labels made for another size of image would land in the wrong place. 0 is not stated."""
    stated = (float(str(height or 0)), float(str(width or 0)))
    if all(stated) and stated != shape[:2]:
        raise LabelError(f"labelled as {width}×{height}, but the image is {shape[1]}×{shape[0]}")


def _spelt(sides: Sequence[float]) -> str:
    return ", ".join(f"{side:g}" for side in sides)
