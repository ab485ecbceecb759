"""Mask PNGs of class numbers, with optional severity masks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Pixels
from inspector.imaging.files import IMAGE_SUFFIXES
from inspector.teaching.data_set import UNREVIEWED
from training.data.formats import Claim, Context
from training.data.labels import LabelError, Labels, Shape, check_size, plain

_WHITE = 255


def claims(context: Context) -> Iterator[Claim]:
    folder = context.folder
    if files := folder.files(*IMAGE_SUFFIXES, role="masks"):
        classes = class_names(context, "mask_classes.txt", "classes.txt", "class_names.txt")
        if not classes:
            raise InspectorError(
                f"{folder.root}: name the masks' values under classes, or in classes.txt"
            )
        if plain(classes[0]) in {"background", "clean"}:
            classes = classes[1:]
        for path in files:
            yield Claim(path, None, partial(_read_types, context, classes, path))
    for path in folder.files(*IMAGE_SUFFIXES, role="severity"):
        yield Claim(path, None, partial(_read_severity, path))


def class_names(context: Context, *file_names: str) -> list[str]:
    """From the recipe, or else from the first of these files, one name a line."""
    if context.data.classes:
        return list(context.data.classes)
    files = context.folder.files(".txt", ".names")
    for file_name in file_names:
        lists = {path: _lines(path) for path in files if path.name.lower() == file_name}
        if len(set(lists.values())) > 1:
            raise InspectorError(
                f"{context.folder.root}: its {file_name} files differ; make each folder its own set"
            )
        for names in lists.values():
            return list(names)
    return []


def _lines(path: Path) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, path.read_text("utf-8-sig", "replace").splitlines())))


def _read_types(context: Context, classes: list[str], path: Path, shape: Shape) -> Labels:
    values = _values(path, shape)
    numbers = np.zeros(int(values.max()) + 1, np.uint8)
    present = np.unique(values[values > 0]).tolist()
    unreviewed = None
    for value in present:
        if value == _WHITE and len(present) > 1 and len(classes) < _WHITE:
            continue  # VOC's border, which is no class.
        if value == UNREVIEWED and len(classes) < UNREVIEWED:
            unreviewed = values == value
            continue
        index = 0 if len(classes) == 1 and value == _WHITE else value - 1
        if index >= len(classes):
            raise LabelError(
                f"it holds the value {value}, but only {len(classes)} classes are named"
            )
        numbers[value] = context.number(classes[index])
    return Labels(mask=numbers[values], unreviewed=unreviewed)


def _read_severity(path: Path, shape: Shape) -> Labels:
    if (values := _values(path, shape)).max() > 3:
        raise LabelError(f"it holds the value {values.max()}, but severities go from 0 to 3")
    return Labels(severity=values.astype(np.uint8))


def _values(path: Path, shape: Shape) -> Pixels:
    """Through Pillow, since OpenCV turns a palette's indices into colours."""
    with Image.open(path) as image:
        if image.format == "JPEG":
            raise LabelError("JPEG changes a mask's values; save it as PNG")
        check_size(image.width, image.height, shape)
        values = np.asarray(image).astype(np.uint16)
    if values.ndim == 2:
        return values
    coloured = values.shape[2] > 2 and (values[..., :3] != values[..., :1]).any()
    if coloured or (np.ptp(values[..., -1]) and not np.ptp(values[..., 0])):
        raise LabelError("it is in colour or transparency; save it as class numbers")
    return values[..., 0]
