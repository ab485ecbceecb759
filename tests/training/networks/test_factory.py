import pytest
import torch

from tests.training.examples import LINE, as_batch
from training.networks.factory import build_network, load_network, save_weights, warm_start
from training.recipe_file import load_recipe


def test_fine_tuning_starts_as_the_old_model_with_types_matched_by_name():
    steel = load_recipe("steel")
    demo = load_recipe("demo")
    old_network = load_network(steel, "steel")
    new_network = warm_start(demo, "steel").eval()
    grey = as_batch(LINE.image(6))
    with torch.no_grad():
        old = old_network(grey)
        new = new_network(grey, torch.zeros(1, len(demo.parameters)))
    assert torch.allclose(old.defect, new.defect, atol=1e-4)
    assert torch.allclose(old.type[:, list(steel.types).index("hole")], new.type[:, 0], atol=1e-4)


@pytest.mark.parametrize(("saved_as", "asked_for"), [("true", "false"), ("false", "true")])
def test_saved_weights_decide_whether_the_network_smooths(tmp_path, saved_as, asked_for):
    recipe = load_recipe("steel", [("network.smooth", saved_as)])
    network = build_network(recipe).eval()
    weights = tmp_path / "weights.safetensors"
    save_weights(network, recipe, weights)

    other_recipe = load_recipe("steel", [("network.smooth", asked_for)])
    grey = as_batch(LINE.image(6))
    with torch.no_grad():
        for loaded in (load_network(other_recipe, weights), warm_start(other_recipe, str(weights))):
            assert torch.equal(loaded.eval()(grey).defect, network(grey).defect)
