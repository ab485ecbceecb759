"""YOLO text files of boxes or polygons. An image with no file is clean."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from inspector.config.loading import read_yaml
from inspector.domain.errors import InspectorError
from training.data.formats import Claim, Context
from training.data.formats.masks import class_names
from training.data.formats.shapes import Drawing
from training.data.labels import LabelError, Labels, Shape


def claims(context: Context) -> Iterator[Claim]:
    names = _names(context)
    lists = context.folder.split_lists()
    for path in context.folder.files(".txt"):
        if path not in lists and not path.stem.lower().startswith(("classes", "readme")):
            yield Claim(path, None, partial(_read, context, names, path))


def _names(context: Context) -> dict[int, str]:
    if not context.data.classes:
        for path in context.folder.files(".yaml", ".yml"):
            if isinstance(values := read_yaml(path), dict) and (names := values.get("names")):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(index): name for index, name in pairs}
    if names := class_names(context, "classes.txt", "obj.names"):
        return dict(enumerate(names))
    raise InspectorError(f"{context.folder.root}: name the classes under classes, or in data.yaml")


def _read(context: Context, names: dict[int, str], path: Path, shape: Shape) -> Labels:
    drawing = Drawing(shape)
    for line, text in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not text.strip():
            continue
        index, *values = map(float, text.split())
        if index not in names:
            raise LabelError(f"line {line}: no class has the number {index:g}")
        if len(values) < 4 or len(values) % 2 or max(values) > 1.5:
            raise LabelError(
                f"line {line}: expected a class, then a box or polygon in shares of the image"
            )
        number, points = (
            context.number(names[int(index)]),
            np.reshape(values, (-1, 2)) * shape[::-1],
        )
        if len(points) == 2:
            centre, size = points
            drawing.box(number, np.array([centre - size / 2, centre + size / 2]))
        else:
            drawing.polygon(number, points)
    return drawing.labels()
