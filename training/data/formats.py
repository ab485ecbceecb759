"""Readers for the publishers' label formats. All give the same `Labelled` images."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

import numpy as np
import yaml

from inspector.cameras.images import list_images, read_image
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Box, Mask, Pixels
from training.recipe import DataSet

Split = Literal["train", "val"]
TypeNumber = Callable[[str], int]


@dataclass(frozen=True)
class Labelled:
    """An image as its publisher labelled it. Types are numbered from 1, and 0 is clean."""

    path: Path
    image: Pixels
    boxes: list[tuple[int, Box]]
    mask: Pixels | None


def read_set(data: DataSet, root: Path, split: Split, types: list[str]) -> list[Labelled]:
    def number(label: str) -> int:
        name = data.rename.get(label, label)
        if name not in types:
            raise InspectorError(
                f"{data.name} has the label '{label}': add it to the recipe's types, or rename it"
            )
        return types.index(name) + 1

    reader = {"voc": _read_voc, "yolo": _read_yolo, "severstal": _read_severstal}[data.format]
    return list(reader(root / data.path / split, number))


def _read_voc(folder: Path, number: TypeNumber) -> Iterator[Labelled]:
    """Pairs files by stem, since the `filename` element is often wrong."""
    for path in list_images(folder / "images"):
        image = read_image(path)
        boxes = []
        for item in ElementTree.parse(folder / "annotations" / f"{path.stem}.xml").iter("object"):
            left, top, right, bottom = (
                round(float(item.findtext(f"bndbox/{side}", "")))
                for side in ("xmin", "ymin", "xmax", "ymax")
            )
            box = Box(left - 1, top - 1, right, bottom).clipped(image.shape)
            boxes.append((number(item.findtext("name", "")), box))
        yield Labelled(path, image, boxes, _read_mask(folder, path.stem, number))


def _read_mask(folder: Path, stem: str, number: TypeNumber) -> Pixels | None:
    path = folder / "masks" / f"{stem}.png"
    if not path.is_file():
        return None
    _, *labels = (folder.parent / "mask_classes.txt").read_text("utf-8-sig").split()
    numbers = np.array([0, *map(number, labels)], np.uint8)
    mask: Pixels = numbers[read_image(path)]
    return mask


def _read_yolo(folder: Path, number: TypeNumber) -> Iterator[Labelled]:
    labels = yaml.safe_load((folder.parent / "data.yaml").read_bytes())["names"]
    for path in list_images(folder / "images"):
        image = read_image(path)
        rows, columns = image.shape
        text = (folder / "labels" / f"{path.stem}.txt").read_text("utf-8-sig")
        boxes = []
        for label, x, y, width, height in np.array(text.split(), float).reshape(-1, 5):
            box = Box(
                round((x - width / 2) * columns),
                round((y - height / 2) * rows),
                round((x + width / 2) * columns),
                round((y + height / 2) * rows),
            )
            boxes.append((number(labels[int(label)]), box.clipped(image.shape)))
        yield Labelled(path, image, boxes, None)


def _read_severstal(folder: Path, number: TypeNumber) -> Iterator[Labelled]:
    """An image with no row in the table is clean."""
    csv.field_size_limit(2**24)
    runs = defaultdict(list)
    with (folder / "train.csv").open(encoding="utf-8-sig", newline="") as table:
        for row in csv.DictReader(table):
            runs[Path(row["ImageId"]).stem].append((number(row["ClassId"]), row["EncodedPixels"]))
    for path in list_images(folder / "train_images"):
        image = read_image(path)
        mask = np.zeros_like(image)
        for type_number, encoded in runs[path.stem]:
            mask[decode_runs(encoded, image.shape)] = type_number
        yield Labelled(path, image, [], mask)


def decode_runs(encoded: str, shape: tuple[int, ...]) -> Mask:
    """Kaggle's run lengths: pairs of start and length, down the columns, counted from 1."""
    flat = np.zeros(shape[0] * shape[1], bool)
    for start, length in np.array(encoded.split(), int).reshape(-1, 2):
        flat[start - 1 : start - 1 + length] = True
    return flat.reshape(shape, order="F")
