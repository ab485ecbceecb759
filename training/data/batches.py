"""An endless, seeded supply of batches."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from inspector.domain.pixels import Floats, Pixels
from training.data import augment, invent
from training.data.pools import Pool
from training.data.targets import GREY
from training.recipe import Augmentation, Recipe

Batch = tuple[Tensor, Tensor]  # Planes, N x 4 x rows x columns, and parameters, N x P.

UNCHANGED = Augmentation.model_validate(
    {**dict.fromkeys(Augmentation.model_fields, 0), "scale": (1, 1)}
)
_MAX_PASTED_PX = 12_000


class Batches(Dataset[Batch]):
    """Item n is a whole batch, which depends on the seed and n only."""

    def __init__(self, recipe: Recipe, pools: list[Pool], chance: Augmentation) -> None:
        self._recipe = recipe
        self._pools = pools
        self._chance = chance
        self._names = list(recipe.types)
        self._textures = {
            n for n, kind in enumerate(recipe.types.values(), 1) if kind.box == "texture"
        }
        shares = np.array([pool.data.share for pool in pools])
        self._shares = shares / shares.sum()
        side = 2 * max(map(max, recipe.schedule.crops))
        self._grain = np.random.default_rng(recipe.seed).standard_normal((side, side), np.float32)

    def __getitem__(self, index: int) -> Batch:
        schedule = self._recipe.schedule
        rng = np.random.default_rng([self._recipe.seed, index])
        shape = schedule.crops[index % len(schedule.crops)]
        count = max(2, schedule.batch_pixels // (shape[0] * shape[1]))
        crops, parameters = zip(*(self._crop(shape, rng) for _ in range(count)), strict=True)
        planes = np.ascontiguousarray(np.stack(crops).transpose(0, 3, 1, 2))
        return torch.from_numpy(planes), torch.from_numpy(
            self._unreliable(np.stack(parameters), rng)
        )

    def _crop(self, shape: tuple[int, int], rng: Generator) -> tuple[Pixels, Floats]:
        chance, pool = self._chance, self._pool(rng)
        if blank := rng.random() < chance.blank_strip:
            planes = invent.blank_strip(self._noise(shape, rng), rng)
            parameters = np.full(len(self._recipe.parameters), np.nan, np.float32)
        else:
            planes, parameters = self._real(pool, shape, rng)
        if chance.paste and rng.random() < (0.6 if blank else chance.paste):
            for _ in range(rng.integers(1, 4)):
                foreign = blank or pool.data.takes_foreign_defects
                self._paste(planes, self._pool(rng) if foreign else pool, rng)
        if "hole" in self._names and rng.random() < chance.hole:
            invent.punch_hole(planes, self._names.index("hole") + 1, self._noise(shape, rng), rng)
        if rng.random() < chance.edge:
            invent.end_strip(planes, self._noise(shape, rng), rng)
        planes[..., GREY] = augment.relight(
            planes[..., GREY].copy(), self._noise(shape, rng), chance, rng
        )
        return planes, parameters

    def _real(self, pool: Pool, shape: tuple[int, int], rng: Generator) -> tuple[Pixels, Floats]:
        if pool.has_defects and rng.random() < pool.data.aimed:
            sample, _, box = pool.any_defect(rng)
            x = rng.uniform(box.left, box.right) + rng.uniform(-0.45, 0.45) * shape[1]
            y = rng.uniform(box.top, box.bottom) + rng.uniform(-0.45, 0.45) * shape[0]
        else:
            sample = pool.any_sample(rng, favour_clean=self._recipe.loss.balance == "defects")
            y, x = rng.uniform(0, sample.planes.shape[:2])
        return augment.cut(sample.planes, (x, y), shape, self._chance, rng), sample.parameters

    def _paste(self, planes: Pixels, donors: Pool, rng: Generator) -> None:
        if donors.has_defects:
            donor, number, box = donors.any_defect(rng)
            if number not in self._textures and box.width * box.height < _MAX_PASTED_PX:
                invent.paste_defect(planes, donor.planes, box, rng)

    def _unreliable(self, parameters: Floats, rng: Generator) -> Floats:
        """Feeds fail: some values go missing, or all do, or they are another coil's."""
        given = parameters.copy()
        for values in parameters:
            if rng.random() < self._chance.lose_parameters:
                if (fault := rng.random()) < 0.85:
                    values[rng.random(len(values)) < (1 if fault < 0.4 else 0.3)] = np.nan
                else:
                    values[:] = given[rng.integers(len(given))]
        return parameters

    def _pool(self, rng: Generator) -> Pool:
        return self._pools[rng.choice(len(self._pools), p=self._shares)]

    def _noise(self, shape: tuple[int, int], rng: Generator) -> Floats:
        top, left = rng.integers(len(self._grain) // 2, size=2)
        return self._grain[top : top + shape[0], left : left + shape[1]]
