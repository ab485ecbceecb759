"""Mask PNGs of class numbers, with optional severity masks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Pixels
from training.data.folder import MASK_FOLDERS, SEVERITY_FOLDERS
from training.data.formats import Claim, Context
from training.data.labels import LabelError, Labels, Shape, check_size, plain


def claims(context: Context) -> Iterator[Claim]:
    folder = context.folder
    if files := folder.files(".png", within=MASK_FOLDERS):
        classes = class_names(context, "mask_classes.txt", "classes.txt")
        if not classes:
            raise InspectorError(
                f"{folder.root}: name the masks' values under classes, or in classes.txt"
            )
        if plain(classes[0]) in {"background", "clean"}:
            classes = classes[1:]
        for path in files:
            yield Claim(path, None, partial(_read_types, context, classes, path))
    for path in folder.files(".png", within=SEVERITY_FOLDERS):
        yield Claim(path, None, partial(_read_severity, path))


def class_names(context: Context, *file_names: str) -> list[str]:
    """From the recipe, or else from the first of these files, one name a line."""
    if context.data.classes:
        return list(context.data.classes)
    files = {path.name.lower(): path for path in reversed(context.folder.files(".txt", ".names"))}
    path = next((files[name] for name in file_names if name in files), None)
    lines = path.read_text("utf-8-sig", "replace").splitlines() if path else []
    return [line.strip() for line in lines if line.strip()]


def _read_types(context: Context, classes: list[str], path: Path, shape: Shape) -> Labels:
    values = _values(path, shape)
    numbers = np.zeros(int(values.max()) + 1, np.uint8)
    for value in np.unique(values[values > 0]).tolist():
        index = 0 if len(classes) == 1 and value == 255 else value - 1  # A black-and-white mask.
        if index >= len(classes):
            raise LabelError(
                f"it holds the value {value}, but only {len(classes)} classes are named"
            )
        numbers[value] = context.number(classes[index])
    return Labels(mask=numbers[values])


def _read_severity(path: Path, shape: Shape) -> Labels:
    if (values := _values(path, shape)).max() > 3:
        raise LabelError(f"it holds the value {values.max()}, but severities go from 0 to 3")
    return Labels(severity=values.astype(np.uint8))


def _values(path: Path, shape: Shape) -> Pixels:
    """Through Pillow, since OpenCV turns a palette's indices into colours."""
    with Image.open(path) as image:
        check_size(image.width, image.height, shape)
        values = np.asarray(image).astype(np.uint16)
    if values.ndim == 2:
        return values
    if values.shape[2] > 2 and (values[..., :3] != values[..., :1]).any():
        raise LabelError("it is in colour; save it as class numbers, in grey or with a palette")
    return values[..., 0]
