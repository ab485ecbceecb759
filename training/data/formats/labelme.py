"""LabelMe JSON, one file for each image."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from training.data.formats import Claim, Context
from training.data.formats.shapes import Drawing
from training.data.labels import LabelError, Labels, Shape, check_size

_LINE_PX = 5


def claims(context: Context) -> Iterator[Claim]:
    for path in context.folder.files(".json"):
        yield Claim(path, None, partial(_read, context, path))


def _read(context: Context, path: Path, shape: Shape) -> Labels:
    document = json.loads(path.read_bytes())
    check_size(document.get("imageWidth"), document.get("imageHeight"), shape)
    drawing = Drawing(shape)
    for item in document["shapes"]:
        number, points = context.number(item["label"]), np.array(item["points"], float)
        match item.get("shape_type") or "polygon":
            case "rectangle":
                drawing.box(number, points)
            case "polygon":
                drawing.polygon(number, points)
            case "line" | "linestrip":
                drawing.polygon(number, points, _LINE_PX)
            case "circle":
                angle = np.linspace(0, 2 * np.pi, 64)
                radius = np.linalg.norm(points[1] - points[0])
                drawing.polygon(number, points[0] + radius * np.c_[np.cos(angle), np.sin(angle)])
            case other:
                raise LabelError(
                    f"a '{other}' is not read; draw a polygon, rectangle, circle or line"
                )
    return drawing.labels()
