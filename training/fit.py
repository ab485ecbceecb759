"""Trains a recipe in a run folder. A folder that has a checkpoint is resumed from there."""

import logging
import os
import sys
import warnings
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import cv2
import torch
from lightning.pytorch import Callback, LightningModule, Trainer, seed_everything
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, Timer
from lightning.pytorch.loggers import CSVLogger

from inspector.batch.progress import progress_bar
from inspector.domain.errors import InspectorError
from inspector.vision.model import Model
from training.data.pools import load_pools, with_features
from training.export import export
from training.networks.branches import BranchedNetwork
from training.networks.factory import build_network, save_weights, warm_start
from training.recipe import Recipe
from training.recipe_file import load_recipe
from training.run_folder import RunFolder
from training.training_module import TrainingModule

_LOG_POINTS_PER_VALIDATION = 25


@dataclass(frozen=True)
class Hardware:
    device: str = "auto"
    processes: int = 1  # On each machine.
    machines: int = 1


@dataclass(frozen=True)
class FitResult:
    """Holds a trained network. Of several processes, only the main one writes the files."""

    network: BranchedNetwork
    model_path: Path
    is_main_process: bool


def fit(recipe: Recipe, data_folder: Path, out: Path, hardware: Hardware) -> FitResult:
    """Trains in the folder `out`, and writes the weights and the ONNX model there."""
    _silence_lightning()
    run = RunFolder(out)
    run.record_recipe(recipe)
    teacher = _load_or_train_teacher(recipe, data_folder, out, hardware)
    seed_everything(recipe.seed, verbose=False)
    cv2.setNumThreads(0)
    network = warm_start(recipe, recipe.start_from) if recipe.start_from else build_network(recipe)
    minutes = recipe.schedule.minutes
    timer = Timer(timedelta(minutes=minutes) if minutes else None, verbose=False)
    train_pools = load_pools(recipe, data_folder, "train", scratch_folder=out, teacher=teacher)
    val_pools = load_pools(recipe, data_folder, "val", scratch_folder=out, teacher=teacher)
    run.record_data([*train_pools, *val_pools])
    trainer = _build_trainer(recipe, run, hardware, timer)
    if recipe.learns_features and not run.final_checkpoint.is_file():
        device = trainer.strategy.root_device.type
        train_pools = with_features(train_pools, recipe.feature_teacher, device)
    module = TrainingModule(recipe, network, train_pools, val_pools, timer)
    _train_unless_done(trainer, module, run)

    model_path = out / f"{recipe.name}.onnx"
    if trainer.is_global_zero:
        use_best = recipe.schedule.patience and run.best_checkpoint.is_file()
        checkpoint = run.best_checkpoint if use_best else run.final_checkpoint
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        module.cpu().load_state_dict(state["state_dict"])
        network = module.trained_network
        save_weights(network, recipe, model_path.with_suffix(".safetensors"))
        export(recipe, network, model_path, steps=state["global_step"])
    trainer.strategy.barrier()
    return FitResult(network, model_path, is_main_process=trainer.is_global_zero)


def _train_unless_done(trainer: Trainer, module: TrainingModule, run: RunFolder) -> None:
    if run.final_checkpoint.is_file():
        if trainer.is_global_zero:
            print(f"{run.path}: already trained", file=sys.stderr)
        return
    resume_from = run.last_checkpoint if run.last_checkpoint.is_file() else None
    if resume_from and trainer.is_global_zero:
        print(f"{run.path}: carrying on from its checkpoint", file=sys.stderr)
    trainer.fit(module, ckpt_path=resume_from)
    trainer.save_checkpoint(run.final_checkpoint, weights_only=True)


def _build_trainer(recipe: Recipe, run: RunFolder, hardware: Hardware, timer: Timer) -> Trainer:
    if hardware.machines == 1 and sys.platform == "linux":
        # The processes of one machine need only the loopback interface.
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    use_gpu = hardware.device != "cpu" and torch.cuda.is_available()
    if hardware.device == "cuda" and not use_gpu:
        raise InspectorError("torch finds no CUDA device")
    schedule = recipe.schedule
    validate_every = min(schedule.validate_every, schedule.steps)
    return Trainer(
        accelerator="cuda" if use_gpu else "cpu",
        devices=hardware.processes,
        num_nodes=hardware.machines,
        strategy=_strategy(recipe, hardware),
        use_distributed_sampler=False,
        precision=_precision(use_gpu=use_gpu),
        max_steps=schedule.steps,
        val_check_interval=validate_every,
        check_val_every_n_epoch=None,
        num_sanity_val_steps=0,
        logger=CSVLogger(run.path, name="log", flush_logs_every_n_steps=validate_every),
        log_every_n_steps=max(validate_every // _LOG_POINTS_PER_VALIDATION, 1),
        callbacks=[timer, _Progress(), *_checkpoints(run, validate_every, schedule.patience)],
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def _strategy(recipe: Recipe, hardware: Hardware) -> str:
    if hardware.processes * hardware.machines == 1:
        return "auto"
    # Some library networks have layers that no decoder reads, and a loss may leave a branch out.
    trains_both_branches = recipe.loss.type > 0 and recipe.loss.severity > 0
    if recipe.network.kind == "library" or not trains_both_branches:
        return "ddp_find_unused_parameters_true"
    return "ddp"


def _precision(*, use_gpu: bool) -> Literal["bf16-mixed", "16-mixed", "32-true"]:
    if use_gpu:
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if has_bf16 else "16-mixed"
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def _checkpoints(run: RunFolder, every_steps: int, patience: int | None) -> list[Callback]:
    """Returns the callbacks that save checkpoints. With `patience`, they also stop early."""
    save_last = ModelCheckpoint(
        run.path,
        filename=run.last_checkpoint.stem,
        every_n_train_steps=every_steps,
        enable_version_counter=False,
    )
    if patience is None:
        return [save_last]
    save_best = ModelCheckpoint(
        run.path,
        filename=run.best_checkpoint.stem,
        monitor="val_loss",
        save_on_train_epoch_end=False,
        enable_version_counter=False,
    )
    stop_early = EarlyStopping("val_loss", patience=patience, check_on_train_epoch_end=False)
    return [save_last, save_best, stop_early]


def _load_or_train_teacher(
    recipe: Recipe, data_folder: Path, out: Path, hardware: Hardware
) -> Model | None:
    if recipe.teacher is None:
        return None
    if recipe.teacher.lower().endswith(".onnx"):
        return Model(recipe.teacher)
    teacher_recipe = load_recipe(recipe.teacher)
    if teacher_recipe.teacher == recipe.teacher:
        raise InspectorError(f"{recipe.teacher}: is its own teacher; set its teacher to null")
    # With another split, the teacher would learn from this recipe's validation images.
    teacher_recipe = teacher_recipe.model_copy(update={"split": recipe.split})
    trained = fit(teacher_recipe, data_folder, out / "teacher", hardware)
    return Model(trained.model_path)


def _silence_lightning() -> None:
    """Hides Lightning's advice, which is meant for programmers and not for users."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"lightning\.")


class _Progress(Callback):
    """Shows one progress bar for the whole run, by steps or by time."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrainingModule)
        self._module = pl_module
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
        self._bar.update(self._module.progress - self._bar.n)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()
