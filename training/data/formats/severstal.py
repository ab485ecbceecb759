"""Reads Kaggle's run-length tables, in both layouts. An image with no runs is clean."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Mask
from training.data.formats import FormatContext, LabelSource
from training.data.labels import ImageShape, LabelError, Labels
from training.data.tables import read_table


class _EncodedMask(NamedTuple):
    """Holds one row of the table: the pixels of one class in one image."""

    line_number: int
    class_id: str
    runs: str


def find_labels(context: FormatContext) -> Iterator[LabelSource]:
    folder = context.folder
    parameter_table = folder.root / context.data_set.table if context.data_set.table else None
    files = [
        path
        for path in folder.files(".csv")
        if path.stem.lower() != "sample_submission" and path != parameter_table
    ]
    if not files:
        raise InspectorError(f"{folder.root}: no run-length table, such as train.csv")
    for path in files:
        try:
            masks_by_image = _read_masks_by_image(path)
        except KeyError as error:
            raise InspectorError(f"{path}: no column named {error}") from error
        except LabelError as error:
            raise InspectorError(f"{path}: {error}") from error
        for image_name, masks in masks_by_image.items():
            yield LabelSource(path, partial(_read, context, masks), image_name=image_name)


def _read_masks_by_image(path: Path) -> dict[str, list[_EncodedMask]]:
    masks_by_image = defaultdict(list)
    for row in read_table(path, key_columns=("imageid", "imageidclassid")):
        if "imageidclassid" in row.cells:
            image_name, _, class_id = row.cells["imageidclassid"].rpartition("_")
        else:
            image_name = row.cells["imageid"]
            class_id = row.cells["classid"]
        runs = row.cells["encodedpixels"]
        if runs.lower() not in {"", "nan"}:
            mask = _EncodedMask(row.line_number, class_id.removesuffix(".0"), runs)
            masks_by_image[image_name].append(mask)
    return masks_by_image


def _read(context: FormatContext, masks: list[_EncodedMask], shape: ImageShape) -> Labels:
    type_map = np.zeros(shape, np.uint8)
    names_by_id = {str(class_id): name for class_id, name in enumerate(context.data_set.classes, 1)}
    for line_number, class_id, runs in masks:
        try:
            type_number = context.class_map.type_number(names_by_id.get(class_id, class_id))
            type_map[decode_runs(runs, shape)] = type_number
        except (LabelError, ValueError, OverflowError) as error:
            raise LabelError(f"line {line_number}: {error}") from error
    return Labels(mask=type_map)


def decode_runs(runs: str, shape: ImageShape) -> Mask:
    """Decodes pairs of start and length. Pixels are counted from 1, down the columns."""
    flat = np.zeros(shape[0] * shape[1], bool)
    numbers = np.array(runs.split(), int)
    if len(numbers) % 2:
        raise LabelError("an odd count of numbers; a spreadsheet may have cut the cell short")
    for start, length in numbers.reshape(-1, 2).tolist():
        if start < 1 or length < 0 or start - 1 + length > flat.size:
            raise LabelError(f"the run '{start} {length}' lies outside the image")
        flat[start - 1 : start - 1 + length] = True
    return flat.reshape(shape, order="F")
