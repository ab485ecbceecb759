"""Writes a trained network as a self-describing ONNX model: bytes in, bytes out."""

import logging
from pathlib import Path

import onnx
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from inspector import __version__
from inspector.vision.card import INPUT, METADATA_KEY, OUTPUTS, DefectType, ModelCard
from training.networks.compact import ALIGN_PX, REACH_PX, CompactUNet
from training.recipe import Recipe


class Deployed(nn.Module):
    """The network with all that surrounds it in the graph. No threshold is baked in."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        logits = self.network(frames.float())
        best, number = _best(logits.type)
        certainty = 1 / (logits.type - best).exp().sum(1, keepdim=True)
        _, severity = _best(logits.severity)
        return _byte(logits.defect.sigmoid()), number, _byte(certainty), severity


def _best(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The top logit and its number from 1. ONNX Runtime's own ArgMax is slow across channels."""
    best = logits.amax(1, keepdim=True)
    numbers = torch.arange(1.0, logits.shape[1] + 1).view(1, -1, 1, 1)
    return best, ((logits >= best) * numbers).amax(1, keepdim=True).to(torch.uint8)


def _byte(probability: Tensor) -> Tensor:
    return (probability * 255 + 0.5).to(torch.uint8)


def load_network(recipe: Recipe, weights: Path) -> CompactUNet:
    network = CompactUNet(recipe.widths, len(recipe.types))
    network.load_state_dict(load_file(weights))
    return network.eval()


def export(recipe: Recipe, network: nn.Module, path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    rows, columns = (ALIGN_PX * torch.export.Dim(name) for name in ("rows", "columns"))
    program = torch.onnx.export(
        Deployed(network).eval(),
        (torch.zeros(2, 1, 256, 320, dtype=torch.uint8),),
        input_names=[INPUT],
        output_names=OUTPUTS,
        dynamic_shapes=({0: torch.export.Dim("frames"), 2: rows, 3: columns},),
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    # The exporter notes a stack trace on each node, with the paths of the machine that it ran on.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, {METADATA_KEY: describe(recipe).model_dump_json()})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


def describe(recipe: Recipe) -> ModelCard:
    return ModelCard(
        name=recipe.name,
        description=recipe.description,
        types=tuple(
            DefectType(name=name, threshold=t.threshold) for name, t in recipe.types.items()
        ),
        outline_threshold=recipe.outline_threshold,
        min_area_px=recipe.min_area_px,
        align_px=ALIGN_PX,
        reach_px=REACH_PX,
        training={
            "data": " ".join(data.credit or data.name for data in recipe.sets),
            "severity": "Rule-derived from size, contrast and type. No person graded it.",
            "recipe": recipe.model_dump_json(),
            "exported_by": f"inspector-train {__version__}",
        },
    )
