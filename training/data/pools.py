"""A recipe's samples, ready to be drawn from."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Box
from inspector.vision.model import Model
from training.data.folder import Split
from training.data.labels import ClassMap
from training.data.sets import read_set
from training.data.targets import SEVERITY, TYPE, Sample, make_sample
from training.data.teacher import taught
from training.recipe import DataSet, Recipe

_CLEAN_SHARE = 0.4


class Pool:
    """One data set's samples. Rare types are drawn more often than they occur."""

    def __init__(self, data: DataSet, samples: list[Sample]) -> None:
        self.data = data
        self.samples = samples
        self._clean = [sample for sample in samples if not sample.defects]
        by_type: dict[int, list[Sample]] = defaultdict(list)
        for sample in samples:
            for number in {number for number, _ in sample.defects}:
                by_type[number].append(sample)
        self._by_type = dict(by_type)
        odds = np.sqrt([len(group) for group in by_type.values()])
        self._odds = odds / max(odds.sum(), 1)

    @property
    def has_defects(self) -> bool:
        return bool(self._by_type)

    def any_sample(self, rng: Generator, *, favour_clean: bool) -> Sample:
        """Wholly clean images are scarce in public data, and common on a line."""
        clean = favour_clean and self._clean and rng.random() < _CLEAN_SHARE
        among = self._clean if clean else self.samples
        return among[rng.integers(len(among))]

    def any_defect(self, rng: Generator) -> tuple[Sample, int, Box]:
        number = int(rng.choice(list(self._by_type), p=self._odds))
        sample = self._by_type[number][rng.integers(len(self._by_type[number]))]
        boxes = [box for kind, box in sample.defects if kind == number]
        return sample, number, boxes[rng.integers(len(boxes))]


def load_pools(
    recipe: Recipe, root: Path, split: Split, scratch: Path, teacher: Model | None
) -> list[Pool]:
    pools = []
    for data in recipe.sets:
        items = read_set(recipe, data, root, split)
        if data.format == "unlabelled" and teacher:
            number = ClassMap(data, list(recipe.types))
            items = (taught(item, teacher, number) for item in items)
        if samples := _on_disk((make_sample(item, recipe) for item in items), scratch):
            pools.append(Pool(data, samples))
    if not pools:
        raise InspectorError(f"the recipe's sets have no {split} images")
    return pools


def pixel_counts(pools: list[Pool], types: int) -> tuple[list[int], list[int]]:
    """By type and by severity, each with clean first."""
    by_type, by_severity = np.zeros(types + 1, int), np.zeros(4, int)
    for sample in (sample for pool in pools for sample in pool.samples):
        by_type += np.bincount(sample.planes[..., TYPE].ravel(), minlength=types + 1)
        by_severity += np.bincount(sample.planes[..., SEVERITY].ravel(), minlength=4)
    return by_type.tolist(), by_severity.tolist()


def _on_disk(samples: Iterable[Sample], scratch: Path) -> list[Sample]:
    """Mapped from a temporary file, so that a set may be larger than memory."""
    placed = []
    with tempfile.TemporaryFile(dir=scratch) as file:
        for sample in samples:
            placed.append((file.tell(), sample.planes.shape, replace(sample, planes=np.empty(0))))
            file.write(sample.planes.tobytes())
        file.flush()
        whole = np.asarray(np.memmap(file, np.uint8, "r")) if placed else np.empty(0)
    return [
        replace(sample, planes=whole[start : start + np.prod(shape)].reshape(shape))
        for start, shape, sample in placed
    ]
