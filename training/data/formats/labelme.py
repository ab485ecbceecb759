"""Reads LabelMe JSON, which has one file for each image."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from inspector.domain.pixels import Floats
from training.data.formats import FormatContext, LabelSource
from training.data.formats.drawing import LabelDrawing
from training.data.labels import ImageShape, LabelError, Labels, check_size

_LINE_WIDTH_PX = 5


def find_labels(context: FormatContext) -> Iterator[LabelSource]:
    for path in context.folder.files(".json"):
        yield LabelSource(path, partial(_read, context, path))


def _read(context: FormatContext, path: Path, shape: ImageShape) -> Labels:
    document = json.loads(path.read_bytes())
    check_size(document.get("imageWidth"), document.get("imageHeight"), shape)
    drawing = LabelDrawing(shape)
    for item in document["shapes"]:
        type_number = context.class_map.type_number(item["label"])
        points = np.array(item["points"], float)
        match item.get("shape_type") or "polygon":
            case "rectangle":
                drawing.add_box(type_number, points)
            case "polygon":
                drawing.add_polygon(type_number, points)
            case "line" | "linestrip":
                drawing.add_line(type_number, points, _LINE_WIDTH_PX)
            case "circle":
                drawing.add_polygon(type_number, _circle(centre=points[0], on_rim=points[1]))
            case other:
                raise LabelError(
                    f"a '{other}' is not read; draw a polygon, rectangle, circle or line"
                )
    return drawing.labels()


def _circle(centre: Floats, on_rim: Floats) -> Floats:
    angle = np.linspace(0, 2 * np.pi, 64)
    radius = np.linalg.norm(on_rim - centre)
    points: Floats = centre + radius * np.c_[np.cos(angle), np.sin(angle)]
    return points
