"""Builds a recipe's network, and saves and loads its weights."""

import json
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Size, Tensor

from inspector.domain.errors import InspectorError
from inspector.resources import bundled_models
from training.data.severity import MAX_SEVERITY
from training.networks import compact, library, light_unet
from training.networks.branches import BranchedNetwork
from training.recipe import Recipe

_PART_BUILDERS = {
    "compact": compact.build_parts,
    "light_unet": light_unet.build_parts,
    "library": library.build_parts,
}
# These are the beginnings of keys in a weights file.
_KEYS_WITH_A_ROW_PER_TYPE = ("type_decoder.type_head.", "prior.")
_KEYS_THAT_READ_PARAMETERS = ("fusion.", "prior.")
_JOINT_HEAD_KEYS = "type_decoder.head."
_SMOOTH_ENCODER_KEY = "encoder.down8.2.running_mean"  # Only a smooth compact network has this key.


class _WeightsFile(NamedTuple):
    tensors: dict[str, Tensor]
    type_names: list[str]
    parameter_names: list[str]


def build_network(recipe: Recipe, *, pretrained: bool = True) -> BranchedNetwork:
    """Builds a new network. With `pretrained` false, no encoder weights are downloaded."""
    settings = recipe.network
    if not pretrained:
        settings = settings.model_copy(update={"pretrained": False})
    parts = _PART_BUILDERS[settings.kind](settings, _class_count(recipe))
    return BranchedNetwork(parts, recipe)


def save_weights(network: BranchedNetwork, recipe: Recipe, path: Path) -> None:
    names = {"types": list(recipe.types), "parameters": _parameter_names(recipe)}
    tensors = {key: tensor.contiguous() for key, tensor in network.state_dict().items()}
    path.write_bytes(save(tensors, metadata={"names": json.dumps(names)}))


def load_network(recipe: Recipe, weights: str | Path) -> BranchedNetwork:
    """Returns the network with these weights, which must fit the recipe exactly."""
    saved = _read_weights(weights)
    network = _network_for(recipe, saved)
    if (
        _shapes(saved.tensors) != _shapes(network.state_dict())
        or saved.type_names != list(recipe.types)
        or saved.parameter_names != _parameter_names(recipe)
    ):
        raise InspectorError(
            f"{weights}: its network, types or parameters differ from {recipe.name}'s"
        )
    network.load_state_dict(saved.tensors)
    return network.eval()


def warm_start(recipe: Recipe, weights: str) -> BranchedNetwork:
    """Builds a network, and copies into it all of the weights that fit.

    Types are matched by name. A new type keeps its initial weights.
    """
    saved = _read_weights(weights)
    network = _network_for(recipe, saved)
    tensors = network.state_dict()
    saved_shapes = _shapes(saved.tensors)
    encoder_keys = [key for key in tensors if key.startswith("encoder.")]
    if any(saved_shapes.get(key) != tensors[key].shape for key in encoder_keys):
        raise InspectorError(
            f"start_from: {weights} has another encoder than this recipe's network"
        )
    same_types = saved.type_names == list(recipe.types)
    same_parameters = saved.parameter_names == _parameter_names(recipe)
    for key in tensors.keys() & saved.tensors.keys():
        if key.startswith(_KEYS_THAT_READ_PARAMETERS) and not same_parameters:
            continue
        if key.startswith(_JOINT_HEAD_KEYS) and not same_types:
            continue
        if key.startswith(_KEYS_WITH_A_ROW_PER_TYPE) and recipe.network.task != "severity":
            for row, type_name in enumerate(recipe.types):
                if type_name in saved.type_names:
                    tensors[key][row] = saved.tensors[key][saved.type_names.index(type_name)]
        elif tensors[key].shape == saved_shapes[key]:
            tensors[key].copy_(saved.tensors[key])
    return network


def _network_for(recipe: Recipe, saved: _WeightsFile) -> BranchedNetwork:
    """Builds the recipe's network, but smooths as the saved one did, whatever the recipe says."""
    settings = recipe.network.model_copy(update={"smooth": _SMOOTH_ENCODER_KEY in saved.tensors})
    return build_network(recipe.model_copy(update={"network": settings}), pretrained=False)


def _class_count(recipe: Recipe) -> int:
    """Returns how many classes of defect the main decoder tells apart."""
    if recipe.network.task == "severity":
        return MAX_SEVERITY
    if recipe.network.task == "binary":
        return 0
    return len(recipe.types)


def _parameter_names(recipe: Recipe) -> list[str]:
    return [parameter.name for parameter in recipe.parameters]


def _shapes(tensors: dict[str, Tensor]) -> dict[str, Size]:
    return {key: tensor.shape for key, tensor in tensors.items()}


def _read_weights(name_or_path: str | Path) -> _WeightsFile:
    bundled = bundled_models(".safetensors")
    path = bundled.get(str(name_or_path), Path(name_or_path))
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
        names = json.loads(metadata["names"])
        return _WeightsFile(load_file(path), names["types"], names["parameters"])
    except (OSError, SafetensorError, KeyError) as error:
        raise InspectorError(
            f"{name_or_path}: not a weights file from inspector-train ({error})"
        ) from error
