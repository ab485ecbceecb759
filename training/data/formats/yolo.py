"""Reads YOLO text files of boxes or polygons. An image with no file is clean."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from inspector.config.loading import read_yaml
from inspector.domain.errors import InspectorError
from training.data.formats import FormatContext, LabelSource
from training.data.formats.drawing import LabelDrawing
from training.data.formats.masks import class_names
from training.data.labels import ImageShape, LabelError, Labels

_MAX_COORDINATE = 1.5  # A larger number must be in pixels, not a share of the image.


def find_labels(context: FormatContext) -> Iterator[LabelSource]:
    names = _class_names_by_index(context)
    split_lists = context.folder.split_lists()
    for path in context.folder.files(".txt"):
        if path not in split_lists and not path.stem.lower().startswith(("classes", "readme")):
            yield LabelSource(path, partial(_read, context, names, path))


def _class_names_by_index(context: FormatContext) -> dict[int, str]:
    if not context.data_set.classes:
        for path in context.folder.files(".yaml", ".yml"):
            document = read_yaml(path)
            if isinstance(document, dict) and document.get("names"):
                names = document["names"]
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(index): name for index, name in pairs}
    if names := class_names(context, "classes.txt", "obj.names"):
        return dict(enumerate(names))
    raise InspectorError(f"{context.folder.root}: name the classes under classes, or in data.yaml")


def _read(context: FormatContext, names: dict[int, str], path: Path, shape: ImageShape) -> Labels:
    drawing = LabelDrawing(shape)
    rows, columns = shape
    for line_number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not line.strip():
            continue
        class_index, *coordinates = map(float, line.split())
        if class_index not in names:
            raise LabelError(f"line {line_number}: no class has the number {class_index:g}")
        if len(coordinates) < 4 or len(coordinates) % 2 or max(coordinates) > _MAX_COORDINATE:
            raise LabelError(
                f"line {line_number}: expected a class, "
                "then a box or polygon in shares of the image"
            )
        type_number = context.class_map.type_number(names[int(class_index)])
        points = np.reshape(coordinates, (-1, 2)) * (columns, rows)
        if len(points) == 2:
            centre, size = points
            drawing.add_box(type_number, np.array([centre - size / 2, centre + size / 2]))
        else:
            drawing.add_polygon(type_number, points)
    return drawing.labels()
