"""Turns a model's convolutions into INT8."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

from inspector.vision.card import INPUT, PARAMETER_INPUT, ModelCard
from inspector.vision.model import Model
from training.data.labels import LabelledImage
from training.data.sets import read_set
from training.model_file import save_model
from training.recipe import Recipe

_IMAGES_PER_SET = 64
_MAX_ROWS = 512
_MAX_COLUMNS = 2048
_OPERATORS_BETWEEN_CONVOLUTIONS = {"Relu", "Add", "Resize", "MaxPool"}

_ModelInputs = dict[str, Any]


class _ExampleReader(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: Iterator[_ModelInputs]) -> None:
        self._inputs = inputs

    def get_next(self) -> _ModelInputs | None:
        return next(self._inputs, None)


def quantise(model: Model, recipe: Recipe, data_folder: Path, out: Path) -> None:
    """Writes an INT8 copy of the model, with value ranges that are measured on training images.

    The layers that read the image itself stay in floating point.
    """
    graph = onnx.load(model.path).graph
    logging.getLogger().setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "int8.onnx")
        quantize_static(
            model.path,
            draft,
            _ExampleReader(_example_inputs(model, recipe, data_folder)),
            quant_format=QuantFormat.QDQ,
            nodes_to_quantize=_nodes_to_quantise(graph),
            per_channel=True,
            reduce_range=True,  # Otherwise sums saturate on a CPU without VNNI.
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
        )
        notes = {**model.card.training, "quantisation": "Static INT8."}
        card = model.card.model_copy(update={"name": f"{model.card.name}-int8", "training": notes})
        save_model(onnx.load(draft), card, out)


def _nodes_to_quantise(graph: onnx.GraphProto) -> list[str]:
    """Returns the convolutions that have several input channels, and the nodes between them."""
    input_channels = {
        weight.name: weight.dims[1] for weight in graph.initializer if len(weight.dims) == 4
    }
    names: list[str] = []
    quantised_outputs: set[str] = set()
    for node in graph.node:
        is_wide = node.op_type == "Conv" and input_channels.get(node.input[1], 0) > 1
        follows_quantised = not quantised_outputs.isdisjoint(node.input)
        if is_wide or (follows_quantised and node.op_type in _OPERATORS_BETWEEN_CONVOLUTIONS):
            names.append(node.name)
            quantised_outputs.update(node.output)
    return names


def _example_inputs(model: Model, recipe: Recipe, data_folder: Path) -> Iterator[_ModelInputs]:
    """Yields a random choice of each set's training images, whose files may be sorted by type."""
    rng = np.random.default_rng(0)
    for data_set in recipe.sets:
        chosen: list[_ModelInputs] = []
        # This is reservoir sampling, so that the set need not fit in memory.
        for index, item in enumerate(read_set(recipe, data_set, data_folder, "train")):
            inputs = _model_inputs(model.card, item)
            if index < _IMAGES_PER_SET:
                chosen.append(inputs)
                continue
            place = rng.integers(index + 1)
            if place < _IMAGES_PER_SET:
                chosen[place] = inputs
        yield from chosen


def _model_inputs(card: ModelCard, item: LabelledImage) -> _ModelInputs:
    image = item.image[:_MAX_ROWS, :_MAX_COLUMNS]
    padding = [(0, -side % card.align_px) for side in image.shape]
    inputs: _ModelInputs = {INPUT: np.pad(image, padding, mode="symmetric")[None, None]}
    if card.parameters:
        values = card.encode(card.wanted(item.readings))
        inputs[PARAMETER_INPUT] = np.array([values], np.float32)
    return inputs
