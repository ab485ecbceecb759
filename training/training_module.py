"""Defines the batches, steps and optimiser with which Lightning trains one network."""

import copy
import itertools
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.callbacks import Timer
from timm.optim import Muon
from torch import Tensor
from torch.optim import AdamW, Optimizer
from torch.utils.data import DataLoader
from torchmetrics.classification import BinaryF1Score

from training.consistency import MAX_SHIFT_PX, consistency_loss
from training.data.batches import NO_AUGMENTATION, Batch, Batches
from training.data.pools import Pool, pixel_counts
from training.data.targets import GREY, TYPE
from training.losses import Criterion, FeatureLoss
from training.networks.branches import BranchedNetwork, Logits
from training.recipe import Recipe

_VALIDATION_PIXELS = 15_000_000
_MAX_VALIDATION_BATCHES = 16
_MAX_LOADER_PROCESSES = 12
# The learning rate rises during the first of these shares of a run, and falls during the second.
_WARM_UP_SHARE = 0.02
_DECAY_SHARE = 0.7
_FIRST_RATE_FACTOR = 0.02
_AVERAGED_STEPS = 250  # The averaged weights follow about this many of the last steps.
_CONSISTENCY_RISE_SHARE = 0.3  # Before that, the averaged network is not worth following.


class TrainingModule(LightningModule):
    def __init__(
        self,
        recipe: Recipe,
        network: BranchedNetwork,
        train_pools: list[Pool],
        val_pools: list[Pool],
        timer: Timer,
    ) -> None:
        super().__init__()
        self._schedule = recipe.schedule
        self._loss = recipe.loss
        self._timer = timer
        self._train_batches = Batches(recipe, train_pools, recipe.augmentation)
        # With a fixed seed, runs with different seeds are validated on the same crops.
        val_recipe = recipe.model_copy(update={"seed": 0})
        self._val_batches = Batches(val_recipe, val_pools, NO_AUGMENTATION)
        self.network = network.to(memory_format=torch.channels_last)
        self.criterion = Criterion(recipe.loss, pixel_counts(train_pools, len(recipe.types)))
        self.dice = BinaryF1Score(validate_args=False)
        self.feature_loss = FeatureLoss(recipe.network.widths) if recipe.learns_features else None
        self.averaged: BranchedNetwork | None = None
        if recipe.loss.consistency:
            # It stays in training mode, and so measures its own batch statistics. Averages of the
            # other network's statistics do not fit the averaged weights.
            self.averaged = copy.deepcopy(network).requires_grad_(requires_grad=False).train()

    @property
    def trained_network(self) -> BranchedNetwork:
        """Returns the network to keep. It has the averaged weights, if there are any."""
        return self.network if self.averaged is None else self.averaged

    @property
    def progress(self) -> float:
        """Returns the share of the steps or of the time budget that is used, whichever is more."""
        by_steps = self.global_step / self._schedule.steps
        if not self._schedule.minutes:
            return by_steps
        by_time = self._timer.time_elapsed() / 60 / self._schedule.minutes
        return min(max(by_steps, by_time), 1.0)

    def train_dataloader(self) -> DataLoader[Batch]:
        # Without a GPU, the cores are better spent on the network.
        workers = 0
        if self.device.type != "cpu" and sys.platform == "linux":
            workers = min(_MAX_LOADER_PROCESSES, os.cpu_count() or 1)
        return DataLoader(
            self._train_batches, batch_size=None, sampler=_BatchNumbers(self), num_workers=workers
        )

    def val_dataloader(self) -> DataLoader[Batch]:
        count = _VALIDATION_PIXELS // self._schedule.batch_pixels
        count = min(max(count, 1), _MAX_VALIDATION_BATCHES)
        return DataLoader(self._val_batches, batch_size=None, sampler=range(count))

    def training_step(self, batch: Batch) -> Tensor:
        features = self.network.encoder(batch.planes[:, GREY, None].float())
        logits = self.network.decode(features, batch.parameters)
        loss = self._label_loss(logits, batch)
        self.log("train_loss", loss)
        if self.feature_loss is not None:
            loss = loss + self._loss.features * self.feature_loss(features, batch.features)
        if self.averaged is not None:
            rng = np.random.default_rng(self.global_step)
            down, right = rng.integers(-MAX_SHIFT_PX, MAX_SHIFT_PX, size=2).tolist()
            difference = consistency_loss(
                logits, self.averaged, batch.plain_grey.float(), batch.parameters, (down, right)
            )
            rise = min(self.progress / _CONSISTENCY_RISE_SHARE, 1)
            loss = loss + self._loss.consistency * rise * difference
        return loss

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        if self.averaged is None:
            return
        averaged_steps = max(min(_AVERAGED_STEPS, self.global_step / 2), 1)
        for mean, weight in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weight.detach(), 1 / averaged_steps)

    def validation_step(self, batch: Batch) -> None:
        planes = batch.planes
        logits = self.trained_network(planes[:, GREY, None].float(), batch.parameters)
        loss = self._label_loss(logits, batch)
        stride = planes.shape[-1] // logits.defect.shape[-1]
        marked = logits.defect[:, 0] > 0
        true = planes[:, TYPE, ::stride, ::stride] > 0
        self.dice.update(marked, true)
        self.log("val_loss", loss, batch_size=1, sync_dist=True)
        self.log("val_dice", self.dice, batch_size=1)

    def configure_optimizers(self) -> Optimizer:
        schedule = self._schedule
        weights = [weight for weight in self.parameters() if weight.requires_grad]
        kernels = [weight for weight in weights if weight.ndim > 1]
        biases_and_scales = [weight for weight in weights if weight.ndim <= 1]
        groups: list[dict[str, Any]] = [
            {"params": kernels, "weight_decay": schedule.weight_decay},
            {"params": biases_and_scales, "weight_decay": 0.0},
        ]
        if schedule.optimiser == "adam":
            return AdamW(groups, schedule.learning_rate, fused=True)
        return Muon(groups, schedule.learning_rate, nesterov=True, adjust_lr_fn="match_rms_adamw")

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        """Sets the learning rate. It rises briefly, stays level, and then falls linearly to 0."""
        if not self._schedule.anneal:
            return
        # Each process has its own clock, but all must use the same rate.
        progress = self.trainer.strategy.broadcast(self.progress)
        rising = _FIRST_RATE_FACTOR + progress / _WARM_UP_SHARE
        falling = (1 - progress) / _DECAY_SHARE
        for group in optimizer.param_groups:
            group["lr"] = self._schedule.learning_rate * min(rising, 1, falling)

    def _label_loss(self, logits: Logits, batch: Batch) -> Tensor:
        terms = self.criterion(logits, batch.planes)
        return torch.stack(list(terms.values())).sum()


class _BatchNumbers:
    """Counts batches from the step that training has reached. Each process gets other numbers."""

    def __init__(self, module: TrainingModule) -> None:
        self._module = module

    def __iter__(self) -> Iterator[int]:
        trainer = self._module.trainer
        first = trainer.global_step * trainer.world_size + trainer.global_rank
        return itertools.count(first, step=trainer.world_size)
