"""Trains a recipe's network, with checkpoints, and carries on from the last one."""

import os
from pathlib import Path
from typing import Any

import cv2
import torch
from lightning.pytorch import LightningModule, Trainer, seed_everything
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from safetensors.torch import save_file
from timm.optim import Muon
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader

from training.data.batches import Batches
from training.data.targets import GREY
from training.losses import losses
from training.networks.compact import CompactUNet
from training.recipe import Recipe


class Lesson(LightningModule):
    def __init__(self, recipe: Recipe, batches: Batches) -> None:
        super().__init__()
        self._recipe = recipe
        self._batches = batches
        self.network = CompactUNet(recipe.widths, len(recipe.types))
        self.network.to(memory_format=torch.channels_last)

    def train_dataloader(self) -> DataLoader[Tensor]:
        remaining = range(self.trainer.global_step, self._recipe.steps)
        workers = 0 if self.device.type == "cpu" else min(12, os.cpu_count() or 1)
        return DataLoader(self._batches, batch_size=None, sampler=remaining, num_workers=workers)

    def training_step(self, batch: Tensor) -> Tensor:
        terms = losses(self.network(batch[:, GREY, None].float()), batch)
        self.log_dict(terms, prog_bar=True)
        return torch.stack(list(terms.values())).sum()

    def configure_optimizers(self) -> OptimizerLRScheduler:
        recipe = self._recipe
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self.parameters() if p.ndim > 1]},
            {"params": [p for p in self.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        optimiser = Muon(
            groups,
            lr=recipe.learning_rate,
            weight_decay=recipe.weight_decay,
            nesterov=True,
            adjust_lr_fn="match_rms_adamw",
        )
        schedule = LambdaLR(optimiser, lambda step: _rate(step / recipe.steps))
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def _rate(progress: float) -> float:
    """A short warm-up, a plateau, and a straight line down to nothing."""
    return min(0.02 + progress / 0.02, 1.0, (1 - progress) / 0.7)


def fit(recipe: Recipe, data: Path, run: Path) -> Path:
    """Returns the weights file. A run folder that holds a checkpoint is carried on from it."""
    seed_everything(recipe.seed, verbose=False)
    cv2.setNumThreads(0)
    lesson = Lesson(recipe, Batches(recipe, data))
    checkpoint = run / "last.ckpt"
    trainer = Trainer(
        max_steps=recipe.steps,
        devices=1,
        precision="bf16-mixed" if _has_fast_bfloat16() else "32-true",
        logger=CSVLogger(run, name="log"),
        log_every_n_steps=min(50, recipe.steps),
        callbacks=[
            ModelCheckpoint(run, "last", every_n_train_steps=500, enable_version_counter=False),
            TQDMProgressBar(refresh_rate=20),
        ],
        enable_model_summary=False,
    )
    trainer.fit(lesson, ckpt_path=checkpoint if checkpoint.is_file() else None)
    weights = run / f"{recipe.name}.safetensors"
    save_file({name: t.contiguous() for name, t in lesson.network.state_dict().items()}, weights)
    return weights


def _has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
