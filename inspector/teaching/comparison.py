"""Scores two models on the frames that a data set holds out from training."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np

from inspector.domain.defects import UNKNOWN_TYPE
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Pixels
from inspector.imaging.files import list_images, read_image
from inspector.simulation import painters
from inspector.teaching.data_set import UNREVIEWED
from inspector.teaching.results import ABOUT, Comparison, Score
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from inspector.vision.scene import read_scene

_MAX_DRAWN_HOLES = 60
_DRAWN_SEVERITY = 3
_MIN_FROM_EDGE_PX = 20


def compare(data_set: Path, old: Model, new: Model) -> Comparison:
    """Scores both models. A drawn hole counts as found if it gets a mark of any critical type."""
    if not (data_set / ABOUT).is_file():
        raise InspectorError(f"{data_set}: is not a data set from 'inspector dataset'")
    about = json.loads((data_set / ABOUT).read_bytes())
    critical_types = about["critical_types"]
    possible = Score(model="", sha256="")
    old_score = Score(old.card.name, old.identity.sha256)
    new_score = Score(new.card.name, new.identity.sha256)
    paths = list_images(data_set / "val" / "images")
    for index, path in enumerate(paths):
        image = read_image(path)
        type_numbers = read_image(data_set / "val" / "masks" / path.name)
        defects = list(_defects(type_numbers, about["types"]))
        possible.found += len(defects)
        possible.typed += len(defects)
        possible.critical += sum(defect.type in critical_types for defect in defects)
        drawn = None
        if critical_types and index < _MAX_DRAWN_HOLES:
            drawn = with_a_hole(image, seed=index)
        possible.drawn_holes += drawn is not None
        for model, score in ((old, old_score), (new, new_score)):
            readings = model.card.wanted(about["readings"][path.name])
            marks = inspect_image(model, image, readings, critical_types=critical_types).regions
            _count(score, marks, defects, type_numbers, critical_types)
            if drawn:
                holed_image, hole = drawn
                marks = inspect_image(
                    model, holed_image, readings, critical_types=critical_types
                ).regions
                score.drawn_holes += not _types_on(hole, marks).isdisjoint(critical_types)
    return Comparison(
        held_out=about["held_out"], frames=len(paths), there=possible, old=old_score, new=new_score
    )


def with_a_hole(image: Pixels, seed: int) -> tuple[Pixels, Region] | None:
    """Returns a copy with a hole drawn in, and the hole. It returns None if there is no room."""
    rng = np.random.default_rng(seed)
    sprite = painters.hole(rng, _DRAWN_SEVERITY)
    strip_left, strip_right = read_scene(image).strip.columns
    rows, columns = sprite.mask.shape
    min_left = strip_left + _MIN_FROM_EDGE_PX
    max_left = strip_right - _MIN_FROM_EDGE_PX - columns
    if len(image) <= rows or max_left <= min_left:
        return None
    left = int(rng.integers(min_left, max_left))
    top = int(rng.integers(len(image) - rows))
    box = Box.sized(left, top, columns, rows)
    holed_image = image.copy()
    holed_image[box.slices] = np.clip(image[box.slices] * sprite.gain, 0, 255)
    # Each station has its own name for the type.
    hole = Region(UNKNOWN_TYPE, _DRAWN_SEVERITY, 1.0, box, sprite.mask, int(sprite.mask.sum()))
    return holed_image, hole


def _defects(type_numbers: Pixels, types: list[str]) -> Iterator[Region]:
    """Yields each connected part of a mask whose pixels count the types from 1."""
    for number in set(np.unique(type_numbers).tolist()) - {0, UNREVIEWED}:
        of_type = (type_numbers == number).view(np.uint8)
        _, parts, stats, _ = cv2.connectedComponentsWithStats(of_type)
        for part, (*rectangle, area_px) in enumerate(stats[1:].tolist(), start=1):
            box = Box.sized(*rectangle)
            mask = parts[box.slices] == part
            yield Region(
                types[number - 1], severity=1, confidence=1.0, box=box, mask=mask, area_px=area_px
            )


def _types_on(defect: Region, marks: Collection[Region]) -> set[str]:
    return {mark.type for mark in marks if mark.overlap_px(defect)}


def _count(
    score: Score,
    marks: Collection[Region],
    defects: list[Region],
    type_numbers: Pixels,
    critical_types: Collection[str],
) -> None:
    for defect in defects:
        types = _types_on(defect, marks)
        score.found += bool(types)
        score.typed += defect.type in types
        score.critical += defect.type in critical_types and not types.isdisjoint(critical_types)
    for mark in marks:
        is_on_clean_strip = not type_numbers[mark.box.slices][mark.mask].any()
        if is_on_clean_strip:
            score.false_marks += 1
            score.false_critical += mark.type in critical_types
