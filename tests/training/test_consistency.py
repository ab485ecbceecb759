import pytest
import torch
from torch.nn import functional as F

from training.consistency import consistency_loss
from training.networks.branches import Logits

GREY = F.pad(torch.full((1, 1, 16, 16), 10.0), (24, 24, 24, 24), value=-10.0)


def follows_the_image(grey, _parameters):
    cells = F.avg_pool2d(grey, 8)
    return Logits(F.avg_pool2d(grey, 2), torch.cat([cells, -cells], dim=1), None)


def loss_against(averaged, shift_px):
    return consistency_loss(follows_the_image(GREY, None), averaged, GREY, None, shift_px).item()


@pytest.mark.parametrize("shift_px", [(0, 0), (8, -16), (-8, 8)])
def test_a_network_that_moves_with_the_image_has_no_loss(shift_px):
    assert loss_against(follows_the_image, shift_px) == pytest.approx(0, abs=1e-5)


def test_a_mark_that_stays_in_place_has_a_loss():
    assert loss_against(lambda *_: follows_the_image(GREY, None), (8, -16)) > 0.1


def test_another_type_has_a_loss():
    def other_type(grey, parameters):
        logits = follows_the_image(grey, parameters)
        return logits._replace(type=-logits.type)

    assert loss_against(other_type, (0, 0)) > 1
