import numpy as np
import pytest
import torch

from inspector.vision.model import Model
from tests.training.examples import LINE, as_batch
from training.export import export
from training.networks.factory import build_network, load_network
from training.recipe import THRESHOLDS
from training.recipe_file import load_recipe


def assert_same_in_torch_and_onnx(network, model):
    image = LINE.image(6)
    readings = model.card.wanted(LINE.readings(6))
    with torch.no_grad():
        logits = network(as_batch(image), torch.tensor([model.card.encode(readings)]))
    maps = model.predict(image, readings)
    assert np.ptp(maps.defect) > 10
    assert np.abs(logits.defect.sigmoid()[0, 0].numpy() * 255 - maps.defect).max() < 0.7
    for scores, numbers in ((logits.type, maps.type), (logits.severity, maps.severity)):
        if scores is None:
            assert (numbers == 1).all()
        else:
            step = len(numbers) // scores.shape[2]
            assert (scores[0].argmax(0).numpy() + 1 == numbers[::step, ::step]).mean() > 0.999


@pytest.mark.parametrize("name", ["steel", "demo"])
def test_a_bundled_model_gives_what_its_weights_give_in_torch(name):
    recipe = load_recipe(name)
    model = Model(name, "cpu")
    assert_same_in_torch_and_onnx(load_network(recipe, name), model)
    in_model = [defect_type.model_dump(include=THRESHOLDS) for defect_type in model.card.types]
    in_recipe = [settings.model_dump(include=THRESHOLDS) for settings in recipe.types.values()]
    assert in_model == in_recipe
    assert model.path.stat().st_size < 6e6


@pytest.mark.parametrize(
    "name",
    [
        "multi-branch-parameters",
        "table1-severity",
        "light-unet-extended",
        "fpn",
        "transformer",
        "steel-teacher",
    ],
)
def test_every_kind_of_network_exports_faithfully(name, tmp_path):
    torch.manual_seed(0)
    recipe = load_recipe(name)
    network = build_network(recipe, pretrained=False)
    # One pass fits the batch statistics to an image, so that the outputs vary.
    with torch.no_grad():
        for module in network.modules():
            module.momentum = 1.0
        network(as_batch(LINE.image(5)), torch.zeros(1, len(recipe.parameters)))
    export(recipe, network, tmp_path / "model.onnx")
    assert_same_in_torch_and_onnx(network.eval(), Model(tmp_path / "model.onnx", "cpu"))
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()
