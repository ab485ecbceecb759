"""Holds labelled images, whatever format they came in. Type numbers start at 1, and 0 is clean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Box, Mask, Pixels
from training.recipe import DataSet

ImageShape = tuple[int, ...]
TypedBox = tuple[int, Box]  # A type number and a box.
CLEAN = "clean"
FULL_TRUST = 255
MIN_REGION_PX = 32  # A smaller speck is not counted, whether it is labelled or marked.


class LabelError(InspectorError):
    """Says what is wrong with a label. The caller adds the file's name."""


@dataclass(frozen=True)
class Labels:
    """Holds one image's labels. `mask` gives each pixel's type number."""

    boxes: list[TypedBox] = field(default_factory=list)
    mask: Pixels | None = None
    severity: Pixels | None = None
    unreviewed: Mask | None = None  # These pixels count neither as clean nor as a defect.

    @property
    def is_clean(self) -> bool:
        return not self.boxes and (self.mask is None or not self.mask.any())

    def all_boxes(self) -> list[TypedBox]:
        """Returns the labelled boxes, or else a box around each region of the mask."""
        if self.boxes or self.mask is None:
            return self.boxes
        return [
            (type_number, box)
            for type_number, box, pixels in connected_regions(self.mask)
            if pixels.sum() >= MIN_REGION_PX
        ]


def connected_regions(type_map: Pixels) -> Iterator[tuple[int, Box, Mask]]:
    """Yields each connected region of one type: the type number, the box, and the mask in it."""
    for type_number in np.unique(type_map[type_map > 0]).tolist():
        of_type = (type_map == type_number).view(np.uint8)
        _, region_map, stats, _ = cv2.connectedComponentsWithStats(of_type)
        rectangles = stats[1:, :4].tolist()  # The first row is the background.
        for region_number, rectangle in enumerate(rectangles, 1):
            box = Box.sized(*rectangle)
            yield type_number, box, region_map[box.slices] == region_number


@dataclass(frozen=True)
class LabelledImage:
    name: str
    image: Pixels
    labels: Labels
    readings: Readings = field(default_factory=dict)
    # If a model made the labels: how sure it was of each pixel, up to FULL_TRUST.
    trust: Pixels | None = None


@dataclass(frozen=True)
class Problem:
    """Describes a fault in the data. A `fatal` one stops training and evaluation."""

    file: str
    text: str
    fatal: bool = True

    def __str__(self) -> str:
        return f"{self.file}: {self.text}"


class ClassMap:
    """Maps a set's own class names to the recipe's types. It ignores case and spacing."""

    def __init__(self, data_set: DataSet, type_names: Sequence[str]) -> None:
        self._type_numbers = {
            plain_name(name): type_number for type_number, name in enumerate([CLEAN, *type_names])
        }
        self._type_numbers.setdefault("background", 0)
        self._renamed = {plain_name(old): new for old, new in data_set.rename.items()}

    def type_number(self, class_name: object) -> int:
        name = self._renamed.get(plain_name(str(class_name)), str(class_name))
        if plain_name(name) not in self._type_numbers:
            raise LabelError(
                f"'{name}' is not one of the recipe's types; add it, or map it under rename"
            )
        return self._type_numbers[plain_name(name)]


def plain_name(name: str) -> str:
    """Returns the name's letters and digits in lower case, so that spellings can be compared."""
    return re.sub(r"[\W_]+", "", name.casefold())


def checked_box(left: float, top: float, right: float, bottom: float, shape: ImageShape) -> Box:
    """Returns the box in whole pixels. It is clipped to the image, and has at least one pixel."""
    sides = (left, top, right, bottom)
    rows, columns = shape[:2]
    if not np.isfinite(sides).all() or right < left or bottom < top:
        raise LabelError(f"the box {_format_sides(sides)} has no area")
    if left > columns or top > rows or right < 0 or bottom < 0:
        raise LabelError(f"the box {_format_sides(sides)} lies outside the {columns}×{rows} image")
    left_px = min(max(round(left), 0), columns - 1)
    top_px = min(max(round(top), 0), rows - 1)
    right_px = max(round(right), left_px + 1)
    bottom_px = max(round(bottom), top_px + 1)
    return Box(left_px, top_px, right_px, bottom_px).clipped(shape)


def check_size(width: object, height: object, shape: ImageShape) -> None:
    """Refuses labels that were made for an image of another size. A size of 0 is not checked."""
    stated_rows = float(str(height or 0))
    stated_columns = float(str(width or 0))
    rows, columns = shape[:2]
    if stated_rows and stated_columns and (stated_rows, stated_columns) != (rows, columns):
        raise LabelError(f"labelled as {width}×{height}, but the image is {columns}×{rows}")


def _format_sides(sides: Sequence[float]) -> str:
    return ", ".join(f"{side:g}" for side in sides)
