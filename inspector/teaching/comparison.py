"""Scores two models on the frames that a data set holds out from training."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np

from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Pixels
from inspector.imaging.files import list_images, read_image
from inspector.simulation import painters
from inspector.teaching.data_set import UNREVIEWED
from inspector.teaching.results import ABOUT, Comparison, Score
from inspector.vision.edges import find_strip
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model

_MAX_DRAWN = 60
_HOLE = "hole"


def compare(data_set: Path, old: Model, new: Model) -> Comparison:
    if not (data_set / ABOUT).is_file():
        raise InspectorError(f"{data_set}: is not a data set from 'inspector dataset'")
    about = json.loads((data_set / ABOUT).read_bytes())
    critical, there = about["critical_types"], Score("", "")
    scores = [(model, Score(model.card.name, model.identity.sha256)) for model in (old, new)]
    paths = list_images(data_set / "val" / "images")
    for index, path in enumerate(paths):
        image, numbers = read_image(path), read_image(path.parents[1] / "masks" / path.name)
        defects = list(_defects(numbers, about["types"]))
        holed = with_a_hole(image, index) if index < _MAX_DRAWN and _HOLE in critical else None
        there.found = there.typed = there.found + len(defects)
        there.critical += sum(defect.type in critical for defect in defects)
        there.drawn_holes += holed is not None
        for model, score in scores:
            readings = model.card.wanted(about["readings"][path.name])
            _count(score, inspect_image(model, image, readings).regions, defects, numbers, critical)
            if holed:
                marks = inspect_image(model, holed[0], readings).regions
                score.drawn_holes += any(
                    m.type in critical and m.overlap_px(holed[1]) for m in marks
                )
    return Comparison(about["held_out"], len(paths), there, scores[0][1], scores[1][1])


def with_a_hole(image: Pixels, seed: int) -> tuple[Pixels, Region] | None:
    """None if the strip has no room for one."""
    rng = np.random.default_rng(seed)
    sprite, (left, right) = painters.hole(rng, 3), find_strip(image).columns
    rows, columns = sprite.mask.shape
    if len(image) <= rows or right - left <= columns + 40:
        return None
    corner = (
        int(rng.integers(left + 20, right - columns - 20)),
        int(rng.integers(len(image) - rows)),
    )
    box, holed = Box.sized(*corner, columns, rows), image.copy()
    holed[box.slices] = np.clip(image[box.slices] * sprite.gain, 0, 255)
    return holed, Region(_HOLE, 3, 1.0, box, sprite.mask, int(sprite.mask.sum()))


def _defects(numbers: Pixels, types: list[str]) -> Iterator[Region]:
    for number in set(np.unique(numbers).tolist()) - {0, UNREVIEWED}:
        _, parts, stats, _ = cv2.connectedComponentsWithStats((numbers == number).view(np.uint8))
        for part, (*rectangle, area) in enumerate(stats[1:].tolist(), 1):
            box = Box.sized(*rectangle)
            yield Region(types[number - 1], 1, 1.0, box, parts[box.slices] == part, area)


def _count(
    score: Score,
    marks: Collection[Region],
    defects: list[Region],
    numbers: Pixels,
    critical: Collection[str],
) -> None:
    for defect in defects:
        types = {mark.type for mark in marks if mark.overlap_px(defect)}
        score.found += bool(types)
        score.typed += defect.type in types
        score.critical += defect.type in critical and not types.isdisjoint(critical)
    for mark in marks:
        if not numbers[mark.box.slices][mark.mask].any():
            score.false_marks += 1
            score.false_critical += mark.type in critical
