"""One network's training, as Lightning runs it."""

import itertools
import os
import sys
from collections.abc import Iterator
from typing import Any

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.callbacks import Timer
from timm.optim import Muon
from torch import Tensor
from torch.optim import AdamW, Optimizer
from torch.utils.data import DataLoader
from torchmetrics.classification import BinaryF1Score

from training.data.batches import UNCHANGED, Batch, Batches
from training.data.pools import Pool, pixel_counts
from training.data.targets import GREY, TYPE
from training.losses import Criterion
from training.networks.branches import BranchedNetwork
from training.recipe import Recipe

_VALIDATION_PIXELS = 15_000_000


class TrainingModule(LightningModule):
    def __init__(
        self,
        recipe: Recipe,
        network: BranchedNetwork,
        train: list[Pool],
        val: list[Pool],
        timer: Timer,
    ) -> None:
        super().__init__()
        self._schedule = recipe.schedule
        self._timer = timer
        self._train = Batches(recipe, train, recipe.augmentation)
        self._val = Batches(recipe.model_copy(update={"seed": 0}), val, UNCHANGED)
        self.network = network.to(memory_format=torch.channels_last)
        self.criterion = Criterion(recipe.loss, pixel_counts(train, len(recipe.types)))
        self.dice = BinaryF1Score(validate_args=False)

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by the time budget, whichever is further on."""
        by_steps = self.global_step / self._schedule.steps
        if not self._schedule.minutes:
            return by_steps
        return min(max(by_steps, self._timer.time_elapsed() / 60 / self._schedule.minutes), 1.0)

    def train_dataloader(self) -> DataLoader[Batch]:
        # On a CPU the cores are better spent on the network.
        workers = (
            min(12, os.cpu_count() or 1)
            if self.device.type != "cpu" and sys.platform == "linux"
            else 0
        )
        return DataLoader(self._train, batch_size=None, sampler=_Onward(self), num_workers=workers)

    def val_dataloader(self) -> DataLoader[Batch]:
        count = min(max(_VALIDATION_PIXELS // self._schedule.batch_pixels, 1), 16)
        return DataLoader(self._val, batch_size=None, sampler=range(count))

    def training_step(self, batch: Batch) -> Tensor:
        planes, parameters = batch
        terms = self.criterion(self.network(planes[:, GREY, None].float(), parameters), planes)
        loss = torch.stack(list(terms.values())).sum()
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch: Batch) -> None:
        planes, parameters = batch
        logits = self.network(planes[:, GREY, None].float(), parameters)
        stride = planes.shape[-1] // logits.defect.shape[-1]
        self.dice.update(logits.defect[:, 0] > 0, planes[:, TYPE, ::stride, ::stride] > 0)
        loss = torch.stack(list(self.criterion(logits, planes).values())).sum()
        self.log("val_loss", loss, batch_size=1, sync_dist=True)
        self.log("val_dice", self.dice, batch_size=1)

    def configure_optimizers(self) -> Optimizer:
        schedule = self._schedule
        groups: list[dict[str, Any]] = [
            {
                "params": [p for p in self.parameters() if p.ndim > 1],
                "weight_decay": schedule.weight_decay,
            },
            {"params": [p for p in self.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        if schedule.optimiser == "adam":
            return AdamW(groups, schedule.learning_rate, fused=True)
        return Muon(groups, schedule.learning_rate, nesterov=True, adjust_lr_fn="match_rms_adamw")

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        """A short warm-up, a plateau, and a straight line down to nothing."""
        if self._schedule.anneal:
            # Each process has its own clock, and all must take the same step.
            progress = self.trainer.strategy.broadcast(self.progress)
            for group in optimizer.param_groups:
                group["lr"] = self._schedule.learning_rate * min(
                    0.02 + progress / 0.02, 1, (1 - progress) / 0.7
                )


class _Onward:
    """Batch numbers from the step that training has reached, different for each process."""

    def __init__(self, lesson: TrainingModule) -> None:
        self._lesson = lesson

    def __iter__(self) -> Iterator[int]:
        trainer = self._lesson.trainer
        return itertools.count(
            trainer.global_step * trainer.world_size + trainer.global_rank, trainer.world_size
        )
