"""Turns a model's convolutions into INT8."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

from inspector.vision.card import INPUT, PARAMETER_INPUT
from inspector.vision.model import Model
from training.data.sets import read_set
from training.model_file import save_model
from training.recipe import Recipe

_IMAGES_PER_SET = 64


class _Examples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: Iterator[dict[str, Any]]) -> None:
        self._inputs = inputs

    def get_next(self) -> dict[str, Any] | None:
        return next(self._inputs, None)


def quantise(model: Model, recipe: Recipe, root: Path, out: Path) -> None:
    """Ranges come from training images. What reads the picture itself stays in floating point."""
    graph = onnx.load(model.path)
    logging.getLogger().setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "int8.onnx")
        quantize_static(
            model.path,
            draft,
            _Examples(_inputs(model, recipe, root)),
            quant_format=QuantFormat.QDQ,
            nodes_to_quantize=_trunk(graph.graph),
            per_channel=True,
            reduce_range=True,  # Or sums saturate on a CPU without VNNI.
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
        )
        notes = {**model.card.training, "quantisation": "Static INT8."}
        card = model.card.model_copy(update={"name": f"{model.card.name}-int8", "training": notes})
        save_model(onnx.load(draft), card, out)


def _trunk(graph: onnx.GraphProto) -> list[str]:
    """Convolutions on many channels, and what lies between them."""
    inputs = {weight.name: weight.dims[1] for weight in graph.initializer if len(weight.dims) == 4}
    names: list[str] = []
    outputs: set[str] = set()
    for node in graph.node:
        wide = node.op_type == "Conv" and inputs.get(node.input[1], 0) > 1
        between = node.op_type in {"Relu", "Add", "Resize", "MaxPool"} and outputs & set(node.input)
        if wide or between:
            names.append(node.name)
            outputs.update(node.output)
    return names


def _inputs(model: Model, recipe: Recipe, root: Path) -> Iterator[dict[str, Any]]:
    align, rng = model.card.align_px, np.random.default_rng(0)
    for data in recipe.sets:
        chosen: list[dict[str, Any]] = []
        for seen, item in enumerate(read_set(recipe, data, root, "train")):
            image = item.image[:512, :2048]
            padded = np.pad(image, [(0, -side % align) for side in image.shape], "symmetric")
            inputs: dict[str, Any] = {INPUT: padded[None, None]}
            if model.card.parameters:
                inputs[PARAMETER_INPUT] = np.array(
                    [model.card.encode(model.card.wanted(item.readings))], np.float32
                )
            # An even sample of the whole set, whose files are often sorted by type.
            if seen < _IMAGES_PER_SET:
                chosen.append(inputs)
            elif (place := rng.integers(seen + 1)) < _IMAGES_PER_SET:
                chosen[place] = inputs
        yield from chosen
