import torch

from tests.training.examples import LINE, as_batch
from training.networks.factory import load_network, warm_start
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
