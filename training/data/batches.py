"""An endless, seeded supply of training batches."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import Dataset

from inspector.domain.pixels import Box, Floats, Pixels
from training.data import augment, invent
from training.data.formats import read_set
from training.data.targets import GREY, Sample, make_sample
from training.recipe import DataSet, Recipe

_MAX_PASTED_PX = 12_000


class Pool:
    """One data set's samples. Rare types are drawn more often than they occur."""

    def __init__(self, data: DataSet, samples: list[Sample]) -> None:
        self.data = data
        self._samples = samples
        self._clean = [sample for sample in samples if not sample.defects]
        by_type: dict[int, list[Sample]] = defaultdict(list)
        for sample in samples:
            for number in {number for number, _ in sample.defects}:
                by_type[number].append(sample)
        self._by_type = dict(by_type)
        odds = np.sqrt([len(group) for group in by_type.values()])
        self._odds = odds / odds.sum()

    def any_sample(self, rng: Generator) -> Sample:
        """Wholly clean images are scarce, and get at least 40% of these draws."""
        among = self._clean if self._clean and rng.random() < 0.4 else self._samples
        return among[rng.integers(len(among))]

    def any_defect(self, rng: Generator) -> tuple[Sample, int, Box]:
        number = int(rng.choice(list(self._by_type), p=self._odds))
        sample = self._by_type[number][rng.integers(len(self._by_type[number]))]
        boxes = [box for kind, box in sample.defects if kind == number]
        return sample, number, boxes[rng.integers(len(boxes))]


class Batches(Dataset[torch.Tensor]):
    """Item n is step n's batch, N x 4 x rows x columns. It depends on the seed and n only."""

    def __init__(self, recipe: Recipe, root: Path) -> None:
        self._recipe = recipe
        self._names = list(recipe.types)
        self._types = list(recipe.types.values())
        self._pools = [
            Pool(
                data,
                [
                    make_sample(item, self._types)
                    for item in read_set(data, root, "train", self._names)
                ],
            )
            for data in recipe.sets
        ]
        shares = np.array([data.share for data in recipe.sets])
        self._shares = shares / shares.sum()
        side = 2 * max(map(max, recipe.crops))
        self._grain = np.random.default_rng(recipe.seed).standard_normal((side, side), np.float32)

    def __getitem__(self, step: int) -> torch.Tensor:
        rng = np.random.default_rng([self._recipe.seed, step])
        shape = self._recipe.crops[step % len(self._recipe.crops)]
        count = max(2, self._recipe.batch_pixels // (shape[0] * shape[1]))
        crops = np.stack([self._crop(shape, rng) for _ in range(count)])
        return torch.from_numpy(np.ascontiguousarray(crops.transpose(0, 3, 1, 2)))

    def _crop(self, shape: tuple[int, int], rng: Generator) -> Pixels:
        chance = self._recipe.augmentation
        blank = rng.random() < chance.blank_strip
        pool = self._pool(rng)
        planes = (
            invent.blank_strip(self._noise(shape, rng), rng) if blank else _real(pool, shape, rng)
        )
        if rng.random() < (0.6 if blank else chance.paste):
            for _ in range(rng.integers(1, 4)):
                donors = self._pool(rng) if blank or pool.data.takes_foreign_defects else pool
                donor, number, box = donors.any_defect(rng)
                if (
                    self._types[number - 1].box != "texture"
                    and box.width * box.height < _MAX_PASTED_PX
                ):
                    invent.paste_defect(planes, donor.planes, box, rng)
        if "hole" in self._names and rng.random() < chance.hole:
            invent.punch_hole(planes, self._names.index("hole") + 1, self._noise(shape, rng), rng)
        if rng.random() < chance.edge:
            invent.end_strip(planes, self._noise(shape, rng), rng)
        planes[..., GREY] = augment.relight(planes[..., GREY].copy(), self._noise(shape, rng), rng)
        return planes

    def _pool(self, rng: Generator) -> Pool:
        return self._pools[rng.choice(len(self._pools), p=self._shares)]

    def _noise(self, shape: tuple[int, int], rng: Generator) -> Floats:
        top, left = rng.integers(len(self._grain) // 2, size=2)
        return self._grain[top : top + shape[0], left : left + shape[1]]


def _real(pool: Pool, shape: tuple[int, int], rng: Generator) -> Pixels:
    if rng.random() < pool.data.aimed:
        sample, _, box = pool.any_defect(rng)
        x = rng.uniform(box.left, box.right) + rng.uniform(-0.45, 0.45) * shape[1]
        y = rng.uniform(box.top, box.bottom) + rng.uniform(-0.45, 0.45) * shape[0]
    else:
        sample = pool.any_sample(rng)
        y, x = rng.uniform(0, sample.planes.shape[:2])
    return augment.cut(sample.planes, (x, y), shape, rng)
