"""Reads mask PNGs of class numbers, with optional severity masks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Pixels
from inspector.imaging.files import IMAGE_SUFFIXES
from inspector.teaching.data_set import UNREVIEWED
from training.data.formats import FormatContext, LabelSource
from training.data.labels import ImageShape, LabelError, Labels, check_size, plain_name
from training.data.severity import MAX_SEVERITY

_WHITE = 255


def find_labels(context: FormatContext) -> Iterator[LabelSource]:
    folder = context.folder
    if files := folder.files(*IMAGE_SUFFIXES, role="masks"):
        classes = class_names(context, "mask_classes.txt", "classes.txt", "class_names.txt")
        if not classes:
            raise InspectorError(
                f"{folder.root}: name the masks' values under classes, or in classes.txt"
            )
        if plain_name(classes[0]) in {"background", "clean"}:
            classes = classes[1:]
        for path in files:
            yield LabelSource(path, partial(_read_types, context, classes, path))
    for path in folder.files(*IMAGE_SUFFIXES, role="severity"):
        yield LabelSource(path, partial(_read_severity, path))


def class_names(context: FormatContext, *file_names: str) -> list[str]:
    """Returns the recipe's `classes`, or else the lines of the first of these files that exists."""
    if context.data_set.classes:
        return list(context.data_set.classes)
    files = context.folder.files(".txt", ".names")
    for file_name in file_names:
        contents = {_read_names(path) for path in files if path.name.lower() == file_name}
        if len(contents) > 1:
            raise InspectorError(
                f"{context.folder.root}: its {file_name} files differ; make each folder its own set"
            )
        if contents:
            return list(contents.pop())
    return []


def _read_names(path: Path) -> tuple[str, ...]:
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    return tuple(line.strip() for line in lines if line.strip())


def _read_types(
    context: FormatContext, classes: list[str], path: Path, shape: ImageShape
) -> Labels:
    values = _read_values(path, shape)
    type_by_value = np.zeros(int(values.max()) + 1, np.uint8)
    present = np.unique(values[values > 0]).tolist()
    unreviewed = None
    for value in present:
        if value == _WHITE and len(present) > 1 and len(classes) < _WHITE:
            continue  # VOC draws a white border around each object. It is not a class.
        if value == UNREVIEWED and len(classes) < UNREVIEWED:
            unreviewed = values == value
            continue
        is_black_and_white = len(classes) == 1 and value == _WHITE
        index = 0 if is_black_and_white else value - 1
        if index >= len(classes):
            raise LabelError(
                f"it holds the value {value}, but only {len(classes)} classes are named"
            )
        type_by_value[value] = context.class_map.type_number(classes[index])
    return Labels(mask=type_by_value[values], unreviewed=unreviewed)


def _read_severity(path: Path, shape: ImageShape) -> Labels:
    values = _read_values(path, shape)
    if values.max() > MAX_SEVERITY:
        raise LabelError(
            f"it holds the value {values.max()}, but severities go from 0 to {MAX_SEVERITY}"
        )
    return Labels(severity=values.astype(np.uint8))


def _read_values(path: Path, shape: ImageShape) -> Pixels:
    """Reads a mask with Pillow, because OpenCV turns a palette's indices into colours."""
    with Image.open(path) as image:
        if image.format == "JPEG":
            raise LabelError("JPEG changes a mask's values; save it as PNG")
        check_size(image.width, image.height, shape)
        values = np.asarray(image).astype(np.uint16)
    if values.ndim == 2:
        return values
    is_coloured = values.shape[2] > 2 and (values[..., :3] != values[..., :1]).any()
    only_alpha_varies = np.ptp(values[..., -1]) > 0 and np.ptp(values[..., 0]) == 0
    if is_coloured or only_alpha_varies:
        raise LabelError("it is in colour or transparency; save it as class numbers")
    return values[..., 0]
