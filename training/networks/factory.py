"""Builds a recipe's network, and saves and loads its weights."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from inspector.domain.errors import InspectorError
from inspector.resources import bundled_models
from training.networks import compact, library, light_unet
from training.networks.branches import BranchedNetwork
from training.recipe import Recipe

_KINDS = {"compact": compact.parts, "light_unet": light_unet.parts, "library": library.parts}
_BY_TYPE = ("type_decoder.type_head.", "prior.")  # Weights with a row for each type.
_JOINT_HEAD = "type_decoder.head."


def build_network(recipe: Recipe, *, pretrained: bool = True) -> BranchedNetwork:
    settings = recipe.network
    if not pretrained:
        settings = settings.model_copy(update={"pretrained": False})
    classes = {"severity": 3, "binary": 0}.get(settings.task, len(recipe.types))
    return BranchedNetwork(_KINDS[settings.kind](settings, classes), recipe)


def save_weights(network: BranchedNetwork, recipe: Recipe, path: Path) -> None:
    names = {"types": list(recipe.types), "parameters": [p.name for p in recipe.parameters]}
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    path.write_bytes(save(tensors, {"names": json.dumps(names)}))


def load_network(recipe: Recipe, weights: str | Path) -> BranchedNetwork:
    network = build_network(recipe, pretrained=False)
    tensors, names = _read(weights)
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if (
        shapes != {name: tensor.shape for name, tensor in tensors.items()}
        or names["types"] != list(recipe.types)
        or names["parameters"] != [parameter.name for parameter in recipe.parameters]
    ):
        raise InspectorError(
            f"{weights}: its network, types or parameters differ from {recipe.name}'s"
        )
    network.load_state_dict(tensors)
    return network.eval()


def warm_start(recipe: Recipe, weights: str) -> BranchedNetwork:
    """Takes over all that fits. Types are matched by name, and new ones start afresh."""
    network = build_network(recipe, pretrained=False)
    tensors, names = _read(weights)
    own = network.state_dict()
    if any(
        name not in tensors or tensors[name].shape != own[name].shape
        for name in own
        if name.startswith("encoder.")
    ):
        raise InspectorError(
            f"start_from: {weights} has another encoder than this recipe's network"
        )
    same_parameters = names["parameters"] == [parameter.name for parameter in recipe.parameters]
    for name in own.keys() & tensors.keys():
        if name.startswith(("fusion.", "prior.")) and not same_parameters:
            continue
        if name.startswith(_BY_TYPE) and recipe.network.task != "severity":
            for row, kind in enumerate(recipe.types):
                if kind in names["types"]:
                    own[name][row] = tensors[name][names["types"].index(kind)]
        elif name.startswith(_JOINT_HEAD) and names["types"] != list(recipe.types):
            continue
        elif own[name].shape == tensors[name].shape:
            own[name].copy_(tensors[name])
    return network


def _read(weights: str | Path) -> tuple[dict[str, Tensor], dict[str, list[str]]]:
    bundled = bundled_models(".safetensors")
    path = bundled.get(str(weights), Path(weights))
    try:
        with safe_open(path, "pt") as file:
            return load_file(path), json.loads((file.metadata() or {})["names"])
    except (OSError, SafetensorError, KeyError) as error:
        raise InspectorError(
            f"{weights}: not a weights file from inspector-train ({error})"
        ) from error
