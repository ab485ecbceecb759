"""COCO JSON: boxes, polygons and run-length masks."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from inspector.domain.errors import InspectorError
from training.data.formats import Claim, Context
from training.data.formats.shapes import Drawing
from training.data.labels import LabelError, Labels, Shape, check_size

Json = dict[str, Any]


def claims(context: Context) -> Iterator[Claim]:
    for path in context.folder.files(".json"):
        try:
            document = json.loads(path.read_bytes())
            names = {category["id"]: category["name"] for category in document["categories"]}
            by_image = defaultdict(list)
            for annotation in document["annotations"]:
                by_image[annotation["image_id"]].append(annotation)
            for image in document["images"]:
                read = partial(_read, context, names, image, by_image.pop(image["id"], []))
                yield Claim(path, image["file_name"], read)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InspectorError(f"{path}: not a COCO file: {error!r}") from error
        if by_image:
            raise InspectorError(
                f"{path}: it labels the image id {next(iter(by_image))!r}, but does not list it"
            )


def _read(
    context: Context, names: dict[int, str], image: Json, annotations: list[Json], shape: Shape
) -> Labels:
    check_size(image.get("width"), image.get("height"), shape)
    drawing = Drawing(shape)
    for annotation in annotations:
        if (category := annotation["category_id"]) not in names:
            raise LabelError(f"no category has the id {category!r}")
        number, outline = context.number(names[category]), annotation.get("segmentation")
        if isinstance(outline, dict):
            check_size(outline["size"][1], outline["size"][0], shape)
            runs: Any = outline
            if isinstance(outline["counts"], list):
                runs = coco_mask.frPyObjects(runs, shape[0], shape[1])
            drawing.pixels(number, coco_mask.decode(runs) > 0)
        elif outline:
            for polygon in outline:
                drawing.polygon(number, np.array(polygon, float).reshape(-1, 2))
        else:
            corner, size = np.array(annotation["bbox"], float).reshape(2, 2)
            drawing.box(number, np.array([corner, corner + size]))
    return drawing.labels()
