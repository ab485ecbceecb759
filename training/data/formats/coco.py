"""Reads COCO JSON: boxes, polygons and run-length masks."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Mask
from training.data.formats import FormatContext, LabelSource
from training.data.formats.drawing import LabelDrawing
from training.data.labels import ImageShape, LabelError, Labels, check_size

Json = dict[str, Any]


def find_labels(context: FormatContext) -> Iterator[LabelSource]:
    for path in context.folder.files(".json"):
        try:
            document = json.loads(path.read_bytes())
            names = {category["id"]: category["name"] for category in document["categories"]}
            annotations_by_image = defaultdict(list)
            for annotation in document["annotations"]:
                annotations_by_image[annotation["image_id"]].append(annotation)
            for image in document["images"]:
                annotations = annotations_by_image.pop(image["id"], [])
                read = partial(_read, context, names, image, annotations)
                yield LabelSource(path, read, image_name=image["file_name"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InspectorError(f"{path}: not a COCO file: {error!r}") from error
        if annotations_by_image:
            image_id = next(iter(annotations_by_image))
            raise InspectorError(
                f"{path}: it labels the image id {image_id!r}, but does not list it"
            )


def _read(
    context: FormatContext,
    category_names: dict[int, str],
    image: Json,
    annotations: list[Json],
    shape: ImageShape,
) -> Labels:
    check_size(image.get("width"), image.get("height"), shape)
    drawing = LabelDrawing(shape)
    for annotation in annotations:
        category_id = annotation["category_id"]
        if category_id not in category_names:
            raise LabelError(f"no category has the id {category_id!r}")
        type_number = context.class_map.type_number(category_names[category_id])
        segmentation = annotation.get("segmentation")
        if isinstance(segmentation, dict):
            drawing.add_mask(type_number, _decode_runs(segmentation, shape))
        elif segmentation:
            for polygon in segmentation:
                drawing.add_polygon(type_number, np.array(polygon, float).reshape(-1, 2))
        else:
            corner, size = np.array(annotation["bbox"], float).reshape(2, 2)
            drawing.add_box(type_number, np.array([corner, corner + size]))
    return drawing.labels()


def _decode_runs(runs: Any, shape: ImageShape) -> Mask:
    """Decodes a run-length mask, whose counts are either a list or already compressed."""
    check_size(width=runs["size"][1], height=runs["size"][0], shape=shape)
    if isinstance(runs["counts"], list):
        runs = coco_mask.frPyObjects(runs, shape[0], shape[1])
    return coco_mask.decode(runs) > 0
