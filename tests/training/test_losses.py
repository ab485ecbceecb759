import math

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from inspector.domain.pixels import Box
from training.data.labels import Labelled, Labels
from training.data.targets import FULL_WEIGHT, SEVERITY, TYPE, WEIGHT, make_sample
from training.losses import Criterion, boundary_loss, enet_weights, focal_loss, tversky_loss
from training.networks.branches import Logits, split_joint
from training.recipe_file import load_recipe

COUNTS = ([900, 70, 30], [900, 50, 40, 10])


def test_enet_weights_are_bounded():
    assert enet_weights([100, 0]).tolist() == pytest.approx(
        [1 / math.log(2.02), 1 / math.log(1.02)]
    )


def test_the_multi_branch_loss_is_its_papers_two_cross_entropies():
    torch.manual_seed(0)
    types = torch.randint(3, (2, 8, 8))
    severity = torch.randint(1, 4, types.shape) * (types > 0)
    planes = torch.stack([types, types, severity, torch.full_like(types, FULL_WEIGHT)], 1).byte()
    joint, graded = torch.randn(2, 3, 8, 8), torch.randn(2, 3, 8, 8, requires_grad=True)
    terms = Criterion(load_recipe("multi-branch").loss, COUNTS)(
        Logits(*split_joint(joint), graded), planes
    )
    assert torch.isclose(
        terms["outline"] + terms["type"], F.cross_entropy(joint, types, enet_weights(COUNTS[0]))
    )
    on_defects = F.cross_entropy(graded, severity - 1, enet_weights([50, 40, 10]), ignore_index=-1)
    assert torch.isclose(terms["severity"], on_defects)
    terms["severity"].backward()
    assert torch.equal(graded.grad.abs().sum(1) > 0, types > 0)


def test_overlap_losses():
    true = torch.zeros(1, 1, 60, 60)
    true[..., 10:20, 10:20] = 1
    half, double, far = true.clone(), true.clone(), true.clone()
    half[..., 10:15, :], double[..., 20:30, 10:20], far[..., 45:55, 45:55] = 0, 1, 1
    ones = torch.ones_like(true)
    assert tversky_loss(half, true, ones, 0.5, 0) == pytest.approx(1 - 2 * 50 / 150)
    assert tversky_loss(half, true, ones, 0.7, 0) == pytest.approx(1 - 50 / (50 + 0.7 * 50))
    assert boundary_loss(far, true, ones) > 3 * boundary_loss(double, true, ones) > 0
    assert focal_loss(0 * true, true, ones) == pytest.approx(0.25 * math.log(2))


def boxed(recipe, type_name, **labels):
    image = np.full((100, 100), 150, np.uint8)
    image[40:60, 40:60] = 135
    boxes = [(list(recipe.types).index(type_name) + 1, Box(30, 30, 70, 70))]
    return make_sample(Labelled("a", image, Labels(boxes, **labels)), recipe).planes


def test_a_box_is_a_down_weighted_rectangle_or_a_derived_outline():
    filled = boxed(load_recipe("multi-branch"), "oil_spot")
    assert (filled[..., TYPE] > 0).sum() == 1600
    assert filled[[50, 5], 50, WEIGHT].tolist() == [FULL_WEIGHT / 2, FULL_WEIGHT]
    assert (boxed(load_recipe("steel"), "oil_spot")[..., TYPE] > 0).sum() == pytest.approx(
        400, abs=40
    )


def test_severity_is_the_given_one_or_else_by_rule():
    steel = load_recipe("steel")
    assert [boxed(steel, name)[50, 50, SEVERITY] for name in ("oil_spot", "hole")] == [1, 3]
    mask = np.pad(np.full((20, 20), 8, np.uint8), 40)
    assert boxed(steel, "oil_spot", mask=mask, severity=mask // 4)[50, 50, SEVERITY] == 2
