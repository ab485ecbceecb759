"""Saves an ONNX graph together with its card."""

from pathlib import Path

import onnx

from inspector.vision.card import METADATA_KEY, ModelCard

ANY_DEFECT = "defect"  # A model that does not tell types apart has only this type.


def save_model(model: onnx.ModelProto, card: ModelCard, path: Path) -> None:
    graph = model.graph
    parts = (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer)
    # The exporter notes a stack trace on each node, with the paths of the machine that it ran on.
    for part in parts:
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, {METADATA_KEY: card.model_dump_json()})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
