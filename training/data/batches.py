"""Supplies any number of seeded batches."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from inspector.domain.pixels import Floats, Pixels
from training.data import augment, openings, synthetic
from training.data.features import FEATURE_COUNT, FEATURE_STRIDE, features_at
from training.data.pools import Pool
from training.data.targets import GREY
from training.data.view import random_view
from training.recipe import Augmentation, Recipe

NO_AUGMENTATION = Augmentation.model_validate(
    {**dict.fromkeys(Augmentation.model_fields, 0), "scale": (1, 1)}
)
_MIN_CROPS_PER_BATCH = 2
_MAX_PASTED_PX = 12_000
_PASTE_ON_BLANK_CHANCE = 0.6
_MAX_AIM_OFFSET = 0.45  # From the defect to the crop's centre, as a share of the crop's size.

# One random number chooses a feed's fault. Above both limits, the values are another crop's.
_ALL_MISSING_BELOW = 0.4
_SOME_MISSING_BELOW = 0.85
_VALUE_MISSING_CHANCE = 0.3


class Batch(NamedTuple):
    planes: Tensor  # N x 4 x rows x columns.
    parameters: Tensor  # N x P.
    plain_grey: Tensor  # N x 1 x rows x columns. These are the crops before their light changed.
    features: Tensor  # N x F x rows x columns of cells. They are NaN where they are unknown.


class _Crop(NamedTuple):
    planes: Pixels
    parameters: Floats
    features: Tensor


class Batches(Dataset[Batch]):
    """A data set whose item n is a whole batch. It depends only on the seed and on n."""

    def __init__(self, recipe: Recipe, pools: list[Pool], augmentation: Augmentation) -> None:
        self._recipe = recipe
        self._pools = pools
        self._augmentation = augmentation
        self._type_numbers = {name: number for number, name in enumerate(recipe.types, 1)}
        self._texture_numbers = {
            type_number
            for type_number, settings in enumerate(recipe.types.values(), 1)
            if settings.box == "texture"
        }
        shares = np.array([pool.data_set.share for pool in pools])
        self._pool_chances = shares / shares.sum()
        # Cutting noise out of one large field is faster than drawing it for each crop.
        side_px = 2 * max(max(crop) for crop in recipe.schedule.crops)
        rng = np.random.default_rng(recipe.seed)
        self._noise_field = rng.standard_normal((side_px, side_px), np.float32)

    def __getitem__(self, index: int) -> Batch:
        schedule = self._recipe.schedule
        rng = np.random.default_rng([self._recipe.seed, index])
        shape = schedule.crops[index % len(schedule.crops)]
        count = max(_MIN_CROPS_PER_BATCH, schedule.batch_pixels // (shape[0] * shape[1]))
        crops = [self._crop(shape, rng) for _ in range(count)]
        planes = np.stack([crop.planes.transpose(2, 0, 1) for crop in crops])
        planes = np.ascontiguousarray(planes)
        plain_grey = planes[:, GREY, None].copy()
        for grey in planes[:, GREY]:
            grey[:] = augment.relight(grey, self._noise(shape, rng), self._augmentation, rng)
        parameters = np.stack([crop.parameters for crop in crops])
        self._add_feed_faults(parameters, rng)
        return Batch(
            planes=torch.from_numpy(planes),
            parameters=torch.from_numpy(parameters),
            plain_grey=torch.from_numpy(plain_grey),
            features=torch.stack([crop.features for crop in crops]),
        )

    def _crop(self, shape: tuple[int, int], rng: Generator) -> _Crop:
        augmentation = self._augmentation
        pool = self._random_pool(rng)
        is_blank = rng.random() < augmentation.blank_strip
        crop = self._blank_crop(shape, rng) if is_blank else self._crop_from_pool(pool, shape, rng)
        grey_as_taken = cv2.extractChannel(crop.planes, GREY)
        paste_chance = _PASTE_ON_BLANK_CHANCE if is_blank else augmentation.paste
        if augmentation.paste and rng.random() < paste_chance:
            from_any_pool = is_blank or pool.data_set.takes_foreign_defects
            for _ in range(rng.integers(1, 4)):
                donors = self._random_pool(rng) if from_any_pool else pool
                self._paste_defect(crop.planes, donors, rng)
        self._add_dark_marks(crop.planes, shape, rng)
        if len(crop.features):
            change = cv2.absdiff(cv2.extractChannel(crop.planes, GREY), grey_as_taken)
            cells = crop.features.shape[:0:-1]
            is_changed = cv2.resize(change, cells, interpolation=cv2.INTER_AREA) > 0
            crop.features.masked_fill_(torch.from_numpy(is_changed), torch.nan)
        return crop

    def _blank_crop(self, shape: tuple[int, int], rng: Generator) -> _Crop:
        planes = synthetic.blank_strip(self._noise(shape, rng), rng)
        parameters = np.full(len(self._recipe.parameters), np.nan, np.float32)
        return _Crop(planes, parameters, self._unknown_features(shape))

    def _crop_from_pool(self, pool: Pool, shape: tuple[int, int], rng: Generator) -> _Crop:
        rows, columns = shape
        if pool.has_defects and rng.random() < pool.data_set.aimed:
            image, _, box = pool.random_defect(rng)
            x = rng.uniform(box.left, box.right)
            x += rng.uniform(-_MAX_AIM_OFFSET, _MAX_AIM_OFFSET) * columns
            y = rng.uniform(box.top, box.bottom)
            y += rng.uniform(-_MAX_AIM_OFFSET, _MAX_AIM_OFFSET) * rows
        else:
            image = pool.random_image(rng, favour_clean=self._recipe.loss.balance == "defects")
            y, x = rng.uniform(0, image.planes.shape[:2])
        view = random_view(image.planes.shape, (x, y), shape, self._augmentation, rng)
        if image.features is None:
            features = self._unknown_features(shape)
        else:
            points = view.source_points(FEATURE_STRIDE)
            features = features_at(image.features, points, image.planes.shape)
        return _Crop(view.crop(image.planes), image.parameters, features)

    def _unknown_features(self, shape: tuple[int, int]) -> Tensor:
        count = FEATURE_COUNT if self._recipe.learns_features else 0
        rows, columns = shape
        return torch.full((count, rows // FEATURE_STRIDE, columns // FEATURE_STRIDE), torch.nan)

    def _add_dark_marks(self, planes: Pixels, shape: tuple[int, int], rng: Generator) -> None:
        """Adds a stain, a hole and a strip edge, each with its own chance."""
        augmentation = self._augmentation
        stain_number = self._type_numbers.get("oil_spot")
        hole_number = self._type_numbers.get("hole") if augmentation.hole else None
        if stain_number and rng.random() < augmentation.stain:
            openings.add_stain(planes, stain_number, rng)
        has_hole = rng.random() < augmentation.hole
        has_edge = rng.random() < augmentation.edge
        if not (has_hole or has_edge):
            return
        background = openings.dark_background(planes, self._noise(shape, rng), rng)
        if hole_number and has_hole:
            openings.add_hole(planes, hole_number, background, rng)
        if has_edge:
            openings.add_edge(planes, hole_number, background, rng)

    def _paste_defect(self, planes: Pixels, donors: Pool, rng: Generator) -> None:
        if not donors.has_defects:
            return
        donor, type_number, box = donors.random_defect(rng)
        if type_number not in self._texture_numbers and box.width * box.height < _MAX_PASTED_PX:
            synthetic.paste_defect(planes, donor.planes, box, rng)

    def _add_feed_faults(self, parameters: Floats, rng: Generator) -> None:
        """Imitates failing feeds, in place: values go missing, or they belong to another coil."""
        original = parameters.copy()
        for values in parameters:
            if rng.random() >= self._augmentation.lose_parameters:
                continue
            fault = rng.random()
            if fault < _SOME_MISSING_BELOW:
                missing_chance = 1 if fault < _ALL_MISSING_BELOW else _VALUE_MISSING_CHANCE
                values[rng.random(len(values)) < missing_chance] = np.nan
            else:
                values[:] = original[rng.integers(len(original))]

    def _random_pool(self, rng: Generator) -> Pool:
        return self._pools[rng.choice(len(self._pools), p=self._pool_chances)]

    def _noise(self, shape: tuple[int, int], rng: Generator) -> Floats:
        top, left = rng.integers(len(self._noise_field) // 2, size=2)
        return self._noise_field[top : top + shape[0], left : left + shape[1]]
