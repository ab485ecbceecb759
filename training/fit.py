"""Trains a recipe in a run folder, carrying on from its checkpoint if it has one."""

import logging
import os
import sys
import warnings
import zlib
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import cv2
import torch
from lightning.pytorch import Callback, LightningModule, Trainer, seed_everything
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, Timer
from lightning.pytorch.loggers import CSVLogger

from inspector.batch.progress import progress_bar
from inspector.domain.errors import InspectorError
from inspector.vision.model import Model
from training.data.pools import Pool, load_pools
from training.export import export
from training.networks.branches import BranchedNetwork
from training.networks.factory import build_network, save_weights, warm_start
from training.recipe import THRESHOLDS, Recipe
from training.recipe_file import load_recipe
from training.training_module import TrainingModule


@dataclass(frozen=True)
class Hardware:
    accelerator: str = "auto"
    devices: int = 1
    nodes: int = 1


@dataclass(frozen=True)
class Trained:
    """Of several processes, only the one that `leads` has written the files."""

    network: BranchedNetwork
    model: Path
    leads: bool


def fit(recipe: Recipe, data: Path, run: Path, hardware: Hardware) -> Trained:
    _quieten()
    _claim_run(recipe, run)
    teacher = _teacher(recipe, data, run, hardware)
    seed_everything(recipe.seed, verbose=False)
    cv2.setNumThreads(0)
    network = warm_start(recipe, recipe.start_from) if recipe.start_from else build_network(recipe)
    schedule = recipe.schedule
    timer = Timer(timedelta(minutes=schedule.minutes) if schedule.minutes else None, verbose=False)
    train, val = (load_pools(recipe, data, split, run, teacher) for split in ("train", "val"))
    _claim_data([*train, *val], run)
    lesson = TrainingModule(recipe, network, train, val, timer)

    every = min(schedule.validate_every, schedule.steps)
    last, done = run / "last.ckpt", run / "done.ckpt"
    callbacks = [
        timer,
        _Progress(),
        ModelCheckpoint(run, last.stem, every_n_train_steps=every, enable_version_counter=False),
    ]
    if schedule.patience:
        best = ModelCheckpoint(
            run,
            "best",
            monitor="val_loss",
            save_on_train_epoch_end=False,
            enable_version_counter=False,
        )
        callbacks += [
            best,
            EarlyStopping("val_loss", patience=schedule.patience, check_on_train_epoch_end=False),
        ]
    trainer = _trainer(hardware, run, recipe, every, callbacks)
    if trainer.is_global_zero and (done.is_file() or last.is_file()):
        print(
            f"{run}: {'already trained' if done.is_file() else 'carrying on from its checkpoint'}",
            file=sys.stderr,
        )
    if not done.is_file():
        trainer.fit(lesson, ckpt_path=last if last.is_file() else None)
        trainer.save_checkpoint(done, weights_only=True)
    if schedule.patience and (run / "best.ckpt").is_file():
        done = run / "best.ckpt"

    model = run / f"{recipe.name}.onnx"
    if trainer.is_global_zero:
        state = torch.load(done, "cpu", weights_only=True)
        lesson.cpu().load_state_dict(state["state_dict"])
        save_weights(network, recipe, model.with_suffix(".safetensors"))
        export(recipe, network, model, steps=state["global_step"])
    trainer.strategy.barrier()
    return Trained(network, model, trainer.is_global_zero)


def _trainer(
    hardware: Hardware, run: Path, recipe: Recipe, every: int, callbacks: list[Callback]
) -> Trainer:
    if hardware.nodes == 1 and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    gpu = hardware.accelerator != "cpu" and torch.cuda.is_available()
    if hardware.accelerator == "cuda" and not gpu:
        raise InspectorError("torch finds no CUDA device")
    if gpu:
        precision: Any = "bf16-mixed" if torch.cuda.is_bf16_supported(False) else "16-mixed"
    else:
        precision = "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"
    # Some library networks have layers that no decoder reads, and a loss may leave a branch out.
    idle = recipe.network.kind == "library" or not (recipe.loss.type and recipe.loss.severity)
    ddp = "ddp_find_unused_parameters_true" if idle else "ddp"
    return Trainer(
        accelerator="cuda" if gpu else "cpu",
        devices=hardware.devices,
        num_nodes=hardware.nodes,
        strategy=ddp if hardware.devices * hardware.nodes > 1 else "auto",
        use_distributed_sampler=False,
        precision=precision,
        max_steps=recipe.schedule.steps,
        val_check_interval=every,
        check_val_every_n_epoch=None,
        num_sanity_val_steps=0,
        logger=CSVLogger(run, name="log", flush_logs_every_n_steps=every),
        log_every_n_steps=max(every // 25, 1),
        callbacks=callbacks,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def _claim_run(recipe: Recipe, run: Path) -> None:
    """Thresholds may change between calls, since they are applied only on export."""
    unlearnt: Any = {"description": True, "types": {"__all__": THRESHOLDS}}
    _claim(
        run / "recipe.json", recipe.model_dump_json(exclude=unlearnt, indent=1), "another recipe"
    )


def _claim_data(pools: list[Pool], run: Path) -> None:
    checksum = 0
    for sample in (sample for pool in pools for sample in pool.samples):
        checksum = zlib.crc32(sample.parameters.tobytes(), zlib.crc32(sample.planes.data, checksum))
    _claim(run / "data.crc", f"{checksum:08x}", "other images or labels")


def _claim(path: Path, text: str, otherwise: str) -> None:
    if any(path.parent.glob("*.ckpt")):
        if not path.is_file() or path.read_text("utf-8") != text:
            raise InspectorError(
                f"{path.parent} holds a run with {otherwise}; choose another folder"
            )
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def _teacher(recipe: Recipe, data: Path, run: Path, hardware: Hardware) -> Model | None:
    if recipe.teacher is None:
        return None
    if recipe.teacher.lower().endswith(".onnx"):
        return Model(recipe.teacher)
    if (own := load_recipe(recipe.teacher)).teacher == recipe.teacher:
        raise InspectorError(f"{recipe.teacher}: is its own teacher; set its teacher to null")
    # The same split, or the teacher would have learnt from the pupil's validation images.
    return Model(
        fit(own.model_copy(update={"split": recipe.split}), data, run / "teacher", hardware).model
    )


def _quieten() -> None:
    """Lightning's advice is for those who write a training loop, not for those who run one."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"lightning\.")


class _Progress(Callback):
    """One bar for the whole run, by steps or by time."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrainingModule)
        self._lesson = pl_module
        self._bar = progress_bar(
            "Training",
            1.0,
            leave=True,
            initial=pl_module.progress,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
            disable=not trainer.is_global_zero,
        )

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        figures = {name: f"{value:.3f}" for name, value in trainer.callback_metrics.items()}
        self._bar.set_postfix({"step": trainer.global_step, **figures}, refresh=False)
        self._bar.update(self._lesson.progress - self._bar.n)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()
