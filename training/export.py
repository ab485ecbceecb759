"""Writes a trained network as a self-describing ONNX model: bytes in, bytes out."""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from inspector import __version__
from inspector.vision.card import INPUT, OUTPUTS, PARAMETER_INPUT, DefectType, ModelCard
from training.model_file import ANY_DEFECT, save_model
from training.networks.branches import ALIGN_PX, BranchedNetwork
from training.recipe import THRESHOLDS, Recipe


class Deployed(nn.Module):
    """The network with all that surrounds it in the graph. No threshold is baked in."""

    def __init__(self, network: BranchedNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, parameters: Tensor | None = None) -> tuple[Tensor, ...]:
        logits = self.network(frames.float(), parameters)
        # A task that the network lacks has one class, which always wins.
        types, severities = (
            logits.defect[..., ::4, ::4] if maps is None else maps
            for maps in (logits.type, logits.severity)
        )
        best, number = _best(types)
        certainty = 1 / (types - best).exp().sum(1, keepdim=True)
        return _byte(logits.defect.sigmoid()), number, _byte(certainty), _best(severities)[1]


def _best(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The top logit and its number from 1. ONNX Runtime's own ArgMax is slow across channels."""
    best = logits.amax(1, keepdim=True)
    numbers = torch.arange(1.0, logits.shape[1] + 1).view(1, -1, 1, 1)
    return best, ((logits >= best) * numbers).amax(1, keepdim=True).to(torch.uint8)


def _byte(probability: Tensor) -> Tensor:
    return (probability * 255 + 0.5).to(torch.uint8)


def export(recipe: Recipe, network: BranchedNetwork, path: Path, steps: int | None = None) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    frames = torch.export.Dim("frames")
    rows, columns = (ALIGN_PX * torch.export.Dim(name) for name in ("rows", "columns"))
    examples = {INPUT: torch.zeros(2, 1, 256, 320, dtype=torch.uint8)}
    shapes: list[dict[int, Any]] = [{0: frames, 2: rows, 3: columns}]
    if recipe.parameters:
        examples[PARAMETER_INPUT] = torch.zeros(2, len(recipe.parameters))
        shapes.append({0: frames})
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Deployed(network).eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=OUTPUTS,
            dynamic_shapes=tuple(shapes),
            verbose=False,
        )
    assert program is not None
    save_model(program.model_proto, _card(recipe, network, steps), path)


def _card(recipe: Recipe, network: BranchedNetwork, steps: int | None) -> ModelCard:
    task = recipe.network.task
    types = [
        DefectType(name=name, **t.model_dump(include=THRESHOLDS))
        for name, t in recipe.types.items()
    ]
    severity = "From severity masks if given; else rule-derived from size, contrast and type."
    return ModelCard(
        name=recipe.name,
        description=recipe.description,
        simulated=recipe.simulated,
        types=tuple(types) if task in {"both", "type"} else (DefectType(name=ANY_DEFECT),),
        parameters=recipe.parameters,
        mm_per_px=recipe.mm_per_px,
        min_area_px=recipe.min_area_px,
        align_px=ALIGN_PX,
        reach_px=network.reach_px,
        training={
            "data": " ".join(dict.fromkeys(data.credit or data.name for data in recipe.sets)),
            "task": task,
            "severity": severity if task in {"both", "severity"} else "Not learnt: always 1.",
            "weights": str(sum(weight.numel() for weight in network.parameters())),
            **({"steps": str(steps)} if steps else {}),
            # Without the paths of the machine that it was trained on.
            "recipe": recipe.model_dump_json(
                exclude={
                    "start_from": True,
                    "teacher": True,
                    "sets": {"__all__": {"path", "table"}},
                }
            ),
            "start_from": Path(recipe.start_from or "").name,
            "teacher": Path(recipe.teacher or "").name,
            "exported_by": f"inspector-train {__version__}",
        },
    )
