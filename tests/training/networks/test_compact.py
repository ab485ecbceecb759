import numpy as np
import pytest
import torch

from tests.training.examples import LINE, as_batch
from training.networks.factory import build_network
from training.recipe_file import load_recipe


@pytest.mark.parametrize("smooth", ["false", "true"])
def test_nothing_beyond_its_reach_moves_the_compact_network(smooth):
    torch.manual_seed(0)
    network = build_network(load_recipe("steel", [("network.smooth", smooth)])).eval()
    image = np.vstack([LINE.image(number) for number in range(4)])
    grey = as_batch(image).requires_grad_()
    logits = network(grey)
    # These are the outputs for the image's rows 512 to 544, at strides 2, 8 and 8.
    defect = logits.defect[..., 256:272, :]
    types = logits.type[..., 64:68, :]
    severities = logits.severity[..., 64:68, :]
    (defect.sum() + types.sum() + severities.sum()).backward()
    rows = np.flatnonzero(grey.grad[0, 0].abs().sum(1))
    assert 512 - network.reach_px <= rows[0] < rows[-1] < 544 + network.reach_px
