import math

import pytest
import torch
from torch.nn import functional as F

from training.data.pools import PixelCounts
from training.data.targets import FULL_WEIGHT
from training.losses import Criterion, boundary_loss, enet_weights, focal_loss, tversky_loss
from training.networks.branches import Logits, split_joint
from training.recipe_file import load_recipe

COUNTS = PixelCounts(by_type=[900, 70, 30], by_severity=[900, 50, 40, 10])


def test_enet_weights_are_bounded():
    assert enet_weights([100, 0]).tolist() == pytest.approx(
        [1 / math.log(2.02), 1 / math.log(1.02)]
    )


def test_the_multi_branch_loss_is_its_papers_two_cross_entropies():
    torch.manual_seed(0)
    types = torch.randint(3, (2, 8, 8))
    severity = torch.randint(1, 4, types.shape) * (types > 0)
    planes = torch.stack([types, types, severity, torch.full_like(types, FULL_WEIGHT)], 1).byte()
    joint = torch.randn(2, 3, 8, 8)
    graded = torch.randn(2, 3, 8, 8, requires_grad=True)
    criterion = Criterion(load_recipe("multi-branch").loss, COUNTS)
    terms = criterion(Logits(*split_joint(joint), graded), planes)
    assert torch.isclose(
        terms["outline"] + terms["type"],
        F.cross_entropy(joint, types, enet_weights(COUNTS.by_type)),
    )
    on_defects = F.cross_entropy(graded, severity - 1, enet_weights([50, 40, 10]), ignore_index=-1)
    assert torch.isclose(terms["severity"], on_defects)
    terms["severity"].backward()
    assert torch.equal(graded.grad.abs().sum(1) > 0, types > 0)


def test_overlap_losses():
    true = torch.zeros(1, 1, 60, 60)
    true[..., 10:20, 10:20] = 1
    half = true.clone()
    half[..., 10:15, :] = 0
    double = true.clone()
    double[..., 20:30, 10:20] = 1
    far = true.clone()
    far[..., 45:55, 45:55] = 1
    ones = torch.ones_like(true)
    dice = tversky_loss(half, true, ones, miss_share=0.5, smoothing=0)
    tversky = tversky_loss(half, true, ones, miss_share=0.7, smoothing=0)
    assert dice == pytest.approx(1 - 2 * 50 / 150)
    assert tversky == pytest.approx(1 - 50 / (50 + 0.7 * 50))
    assert boundary_loss(far, true, ones) > 3 * boundary_loss(double, true, ones) > 0
    assert focal_loss(0 * true, true, ones) == pytest.approx(0.25 * math.log(2))
