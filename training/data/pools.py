"""Prepares a recipe's images for training, and draws from them at random."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Box
from inspector.vision.model import Model
from training.data.features import describe_images
from training.data.folder import Split
from training.data.labels import ClassMap
from training.data.sets import read_set
from training.data.severity import MAX_SEVERITY
from training.data.targets import GREY, SEVERITY, TYPE, PreparedImage, prepare_image
from training.data.teacher import label_with_teacher
from training.recipe import DataSet, Recipe

_CLEAN_IMAGE_CHANCE = 0.4


class PixelCounts(NamedTuple):
    """Holds the number of pixels of each type and of each severity. Each list starts with clean."""

    by_type: list[int]
    by_severity: list[int]


class Pool:
    """Holds one data set's prepared images. Rare types are drawn more often than they occur."""

    def __init__(self, data_set: DataSet, images: list[PreparedImage]) -> None:
        self.data_set = data_set
        self.images = images
        self._clean_images = [image for image in images if not image.defects]
        images_by_type: dict[int, list[PreparedImage]] = defaultdict(list)
        for image in images:
            type_numbers = {type_number for type_number, _ in image.defects}
            for type_number in type_numbers:
                images_by_type[type_number].append(image)
        self._images_by_type = dict(images_by_type)
        weights = np.sqrt([len(of_type) for of_type in images_by_type.values()])
        self._type_chances = weights / max(weights.sum(), 1)

    @property
    def has_defects(self) -> bool:
        return bool(self._images_by_type)

    def random_image(self, rng: Generator, *, favour_clean: bool) -> PreparedImage:
        """Draws any image. Clean ones can be favoured, because public data has few of them."""
        images = self.images
        if favour_clean and self._clean_images and rng.random() < _CLEAN_IMAGE_CHANCE:
            images = self._clean_images
        return images[rng.integers(len(images))]

    def random_defect(self, rng: Generator) -> tuple[PreparedImage, int, Box]:
        """Draws a defect, and returns its image, its type number and its box."""
        chosen_type = int(rng.choice(list(self._images_by_type), p=self._type_chances))
        images = self._images_by_type[chosen_type]
        image = images[rng.integers(len(images))]
        boxes = [box for type_number, box in image.defects if type_number == chosen_type]
        return image, chosen_type, boxes[rng.integers(len(boxes))]


def load_pools(
    recipe: Recipe, data_folder: Path, split: Split, scratch_folder: Path, teacher: Model | None
) -> list[Pool]:
    """Returns a pool for each of the recipe's sets that has images in this split."""
    pools = []
    for data_set in recipe.sets:
        items = read_set(recipe, data_set, data_folder, split)
        if data_set.format == "unlabelled" and teacher:
            class_map = ClassMap(data_set, list(recipe.types))
            items = (label_with_teacher(item, teacher, class_map) for item in items)
        elif data_set.format == "unlabelled":
            items = (replace(item, trust=np.zeros_like(item.image)) for item in items)
        prepared = (prepare_image(item, recipe) for item in items)
        if images := _move_to_disk(prepared, scratch_folder):
            pools.append(Pool(data_set, images))
    if not pools:
        raise InspectorError(f"the recipe's sets have no {split} images")
    return pools


def with_features(pools: list[Pool], model_name: str, device: str) -> list[Pool]:
    """Returns the pools with a pretrained network's features for each image."""
    images = [image.planes[..., GREY] for pool in pools for image in pool.images]
    features = iter(describe_images(model_name, images, device))
    return [
        Pool(pool.data_set, [replace(image, features=next(features)) for image in pool.images])
        for pool in pools
    ]


def pixel_counts(pools: list[Pool], type_count: int) -> PixelCounts:
    by_type = np.zeros(type_count + 1, int)
    by_severity = np.zeros(MAX_SEVERITY + 1, int)
    for pool in pools:
        for image in pool.images:
            types = image.planes[..., TYPE].ravel()
            severities = image.planes[..., SEVERITY].ravel()
            by_type += np.bincount(types, minlength=len(by_type))
            by_severity += np.bincount(severities, minlength=len(by_severity))
    return PixelCounts(by_type.tolist(), by_severity.tolist())


def _move_to_disk(images: Iterable[PreparedImage], scratch_folder: Path) -> list[PreparedImage]:
    """Maps the images' planes from a temporary file, so that a set may be larger than memory."""
    written = []
    with tempfile.TemporaryFile(dir=scratch_folder) as file:
        for image in images:
            without_planes = replace(image, planes=np.empty(0))
            written.append((without_planes, file.tell(), image.planes.shape))
            file.write(image.planes.tobytes())
        if not written:
            return []
        file.flush()
        mapped = np.asarray(np.memmap(file, np.uint8, mode="r"))
    return [
        replace(image, planes=mapped[offset : offset + np.prod(shape)].reshape(shape))
        for image, offset, shape in written
    ]
