"""Writes a trained network as a self-describing ONNX model, which takes and returns bytes."""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from inspector import __version__
from inspector.vision.card import (
    FEATURE_OUTPUTS,
    INPUT,
    OUTPUTS,
    PARAMETER_INPUT,
    DefectType,
    ModelCard,
)
from training.model_file import ANY_DEFECT, save_model
from training.networks.branches import BranchedNetwork
from training.recipe import ALIGN_PX, TASKS_WITH_SEVERITY, TASKS_WITH_TYPES, THRESHOLDS, Recipe


class ExportedNetwork(nn.Module):
    """Wraps a network so that its images and maps are bytes. No threshold is part of the graph."""

    def __init__(self, network: BranchedNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, parameters: Tensor | None = None) -> tuple[Tensor, ...]:
        features = self.network.encoder(frames.float())
        logits = self.network.decode(features, parameters)
        type_logits = _or_one_class(logits.type, logits.defect)
        severity_logits = _or_one_class(logits.severity, logits.defect)
        top_logit, type_number = _top_class(type_logits)
        type_probability = 1 / (type_logits - top_logit).exp().sum(dim=1, keepdim=True)
        defect_bytes = _to_byte(logits.defect.sigmoid())
        type_bytes = _to_byte(type_probability)
        _, severity = _top_class(severity_logits)
        return defect_bytes, type_number, type_bytes, severity, features[-2], features[-1]


def _or_one_class(class_logits: Tensor | None, defect_logits: Tensor) -> Tensor:
    """Replaces the map of a task that the network lacks with one class, which always wins."""
    return defect_logits[..., ::4, ::4] if class_logits is None else class_logits


def _top_class(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the highest logit, and its class number counted from 1.

    It avoids ArgMax, which is slow across channels in ONNX Runtime.
    """
    top_logit = logits.amax(dim=1, keepdim=True)
    class_numbers = torch.arange(1.0, logits.shape[1] + 1).view(1, -1, 1, 1)
    top_number = ((logits >= top_logit) * class_numbers).amax(dim=1, keepdim=True)
    return top_logit, top_number.to(torch.uint8)


def _to_byte(probability: Tensor) -> Tensor:
    return (probability * 255 + 0.5).to(torch.uint8)


def export(recipe: Recipe, network: BranchedNetwork, path: Path, steps: int | None = None) -> None:
    """Writes the ONNX file. `steps` is the length of the training, for the model's card."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    frames = torch.export.Dim("frames")
    rows = ALIGN_PX * torch.export.Dim("rows")
    columns = ALIGN_PX * torch.export.Dim("columns")
    examples = {INPUT: torch.zeros(2, 1, 256, 320, dtype=torch.uint8)}
    shapes: list[dict[int, Any]] = [{0: frames, 2: rows, 3: columns}]
    if recipe.parameters:
        examples[PARAMETER_INPUT] = torch.zeros(2, len(recipe.parameters))
        shapes.append({0: frames})
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            ExportedNetwork(network).eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=[*OUTPUTS, *FEATURE_OUTPUTS],
            dynamic_shapes=tuple(shapes),
            verbose=False,
        )
    assert program is not None
    save_model(program.model_proto, _card(recipe, network, steps), path)


def _card(recipe: Recipe, network: BranchedNetwork, steps: int | None) -> ModelCard:
    return ModelCard(
        name=recipe.name,
        description=recipe.description,
        simulated=recipe.simulated,
        types=_defect_types(recipe),
        parameters=recipe.parameters,
        mm_per_px=recipe.mm_per_px,
        min_area_px=recipe.min_area_px,
        align_px=ALIGN_PX,
        reach_px=network.reach_px,
        training=_training_notes(recipe, network, steps),
    )


def _defect_types(recipe: Recipe) -> tuple[DefectType, ...]:
    if recipe.network.task not in TASKS_WITH_TYPES:
        return (DefectType(name=ANY_DEFECT),)
    return tuple(
        DefectType(name=name, **settings.model_dump(include=THRESHOLDS))
        for name, settings in recipe.types.items()
    )


def _training_notes(recipe: Recipe, network: BranchedNetwork, steps: int | None) -> dict[str, str]:
    """Says how the model was trained, without the paths of the machine that trained it."""
    if recipe.network.task in TASKS_WITH_SEVERITY:
        severity = "From severity masks if given; else rule-derived from size, contrast and type."
    else:
        severity = "Not learnt: always 1."
    unique_credits = dict.fromkeys(data_set.credit or data_set.name for data_set in recipe.sets)
    notes = {
        "data": " ".join(unique_credits),
        "task": recipe.network.task,
        "severity": severity,
        "weights": str(sum(weight.numel() for weight in network.parameters())),
    }
    if steps:
        notes["steps"] = str(steps)
    paths: Any = {"start_from": True, "teacher": True, "sets": {"__all__": {"path", "table"}}}
    notes["recipe"] = recipe.model_dump_json(exclude=paths)
    notes["start_from"] = Path(recipe.start_from or "").name
    notes["teacher"] = Path(recipe.teacher or "").name
    notes["exported_by"] = f"inspector-train {__version__}"
    return notes
