import math

import numpy as np
import pytest
import torch

from inspector.domain.parameters import Parameter
from inspector.simulation.line import SimulatedLine
from inspector.vision.model import Model
from training.export import export
from training.networks.compact import REACH_PX
from training.networks.factory import build_network, load_network, warm_start
from training.networks.parameters import encode
from training.recipe import THRESHOLDS
from training.recipe_file import RECIPES, load_recipe

LINE = SimulatedLine(3, 800, defect_rate=100)


def assert_same_in_torch_and_onnx(network, model):
    image, readings = LINE.image(6), model.card.wanted(LINE.readings(6))
    with torch.no_grad():
        logits = network(
            torch.from_numpy(image)[None, None].float(), torch.tensor([model.card.encode(readings)])
        )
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
    recipe, model = load_recipe(name), Model(name, "cpu")
    assert_same_in_torch_and_onnx(load_network(recipe, name), model)
    assert [t.model_dump(include=THRESHOLDS) for t in model.card.types] == [
        t.model_dump(include=THRESHOLDS) for t in recipe.types.values()
    ]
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
    with torch.no_grad():  # So that its batch statistics fit pictures, and its outputs vary.
        for module in network.modules():
            module.momentum = 1.0
        network(
            torch.from_numpy(LINE.image(5))[None, None].float(),
            torch.zeros(1, len(recipe.parameters)),
        )
    export(recipe, network, tmp_path / "model.onnx")
    assert_same_in_torch_and_onnx(network.eval(), Model(tmp_path / "model.onnx", "cpu"))
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()


def test_every_bundled_recipe_loads_under_its_own_name():
    names = [path.stem for path in RECIPES.glob("*.yaml")]
    assert [load_recipe(name).name for name in names] == names


def test_nothing_beyond_its_reach_moves_the_compact_network():
    network = load_network(load_recipe("steel"), "steel")
    grey = (
        torch.from_numpy(np.vstack([LINE.image(n) for n in range(4)]))[None, None]
        .float()
        .requires_grad_()
    )
    logits = network(grey)
    (
        logits.defect[..., 256:272, :].sum()
        + logits.type[..., 64:68, :].sum()
        + logits.severity[..., 64:68, :].sum()
    ).backward()
    rows = np.flatnonzero(grey.grad[0, 0].abs().sum(1))
    assert 512 - REACH_PX <= rows[0] < rows[-1] < 544 + REACH_PX


def test_parameters_are_scaled_and_flagged_when_missing():
    described = [Parameter("heat", "", 700, 900), Parameter("grade", choices=("A", "B"))]
    values = torch.tensor([[850, 1], [math.nan, math.nan], [1e30, 0]])
    expected = [[0.5, 0, 0, 1, 0], [0, 1, 0, 0, 1], [1.3, 0, 1, 0, 0]]
    assert torch.allclose(encode(described, values)[..., 0, 0], torch.tensor(expected))


def test_fine_tuning_starts_as_the_old_model_with_types_matched_by_name():
    steel, demo = load_recipe("steel"), load_recipe("demo")
    grey = torch.from_numpy(LINE.image(6))[None, None].float()
    with torch.no_grad():
        old, new = (
            load_network(steel, "steel")(grey),
            warm_start(demo, "steel").eval()(grey, torch.zeros(1, 11)),
        )
    assert torch.allclose(old.defect, new.defect, atol=1e-4)
    assert torch.allclose(old.type[:, list(steel.types).index("hole")], new.type[:, 0], atol=1e-4)
