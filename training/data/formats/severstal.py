"""Kaggle's run-length tables, in both layouts. An image with no runs is clean."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Mask
from training.data.formats import Claim, Context
from training.data.labels import LabelError, Labels, Shape
from training.data.tables import read_table

Runs = list[tuple[int, str, str]]  # Line, class and encoded pixels.


def claims(context: Context) -> Iterator[Claim]:
    folder, table = context.folder, context.data.table
    files = [
        path
        for path in folder.files(".csv")
        if path.stem.lower() != "sample_submission"
        and (table is None or path != folder.root / table)
    ]
    if not files:
        raise InspectorError(f"{folder.root}: no run-length table, such as train.csv")
    for path in files:
        by_image: dict[str, Runs] = defaultdict(list)
        try:
            for row in read_table(path, ("imageid", "imageidclassid")):
                if "imageidclassid" in row.cells:
                    image, _, label = row.cells["imageidclassid"].rpartition("_")
                else:
                    image, label = row.cells["imageid"], row.cells["classid"]
                if (encoded := row.cells["encodedpixels"]).lower() not in {"", "nan"}:
                    by_image[image].append((row.line, label.removesuffix(".0"), encoded))
        except KeyError as error:
            raise InspectorError(f"{path}: no column named {error}") from error
        except LabelError as error:
            raise InspectorError(f"{path}: {error}") from error
        for image, runs in by_image.items():
            yield Claim(path, image, partial(_read, context, runs))


def _read(context: Context, runs: Runs, shape: Shape) -> Labels:
    mask = np.zeros(shape, np.uint8)
    names = {str(number): name for number, name in enumerate(context.data.classes, 1)}
    for line, label, encoded in runs:
        try:
            mask[decode_runs(encoded, shape)] = context.number(names.get(label, label))
        except (LabelError, ValueError, OverflowError) as error:
            raise LabelError(f"line {line}: {error}") from error
    return Labels(mask=mask)


def decode_runs(encoded: str, shape: Shape) -> Mask:
    """Pairs of start and length, down the columns, counted from 1."""
    flat = np.zeros(shape[0] * shape[1], bool)
    numbers = np.array(encoded.split(), int)
    if len(numbers) % 2:
        raise LabelError("an odd count of numbers; a spreadsheet may have cut the cell short")
    for start, length in numbers.reshape(-1, 2).tolist():
        if start < 1 or length < 0 or start - 1 + length > flat.size:
            raise LabelError(f"the run '{start} {length}' lies outside the image")
        flat[start - 1 : start - 1 + length] = True
    return flat.reshape(shape, order="F")
