import math

import torch

from inspector.domain.parameters import Parameter
from training.networks.parameters import encode_parameters


def test_parameters_are_scaled_and_flagged_when_missing():
    parameters = [Parameter("heat", "", 700, 900), Parameter("grade", choices=("A", "B"))]
    values = torch.tensor([[850, 1], [math.nan, math.nan], [1e30, 0]])
    expected = [[0.5, 0, 0, 1, 0], [0, 1, 0, 0, 1], [1.3, 0, 1, 0, 0]]
    assert torch.allclose(encode_parameters(parameters, values)[..., 0, 0], torch.tensor(expected))
