"""Brings process parameters into a network.

Both ways in start as no change at all, so a network trained without parameters can gain them.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from inspector.domain.parameters import Parameter

_CLAMP = 1.3  # A wild reading counts as one just outside its range.
_HIDDEN = 64


def code_width(parameters: Sequence[Parameter]) -> int:
    return sum(1 + max(len(parameter.choices), 1) for parameter in parameters)


def encode(parameters: Sequence[Parameter], values: Tensor) -> Tensor:
    """Numbers go from -1 to 1 and choices one-hot, and each gets a flag for missing."""
    columns = []
    for index, parameter in enumerate(parameters):
        value = values[:, index, None]
        missing = value.isnan()
        if parameter.choices:
            code = (value == torch.arange(len(parameter.choices), device=value.device)).float()
        else:
            scaled = 2 * (value - parameter.low) / (parameter.high - parameter.low) - 1
            code = torch.where(missing, 0, scaled).clamp(-_CLAMP, _CLAMP)
        columns += [code, missing.float()]
    return torch.cat(columns, dim=1)[..., None, None]


class Fusion(nn.Module):
    """Tiles the parameters over the bottleneck, joins them to it, and mixes back to its width."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            nn.Conv2d(width + inputs, _HIDDEN, 1), nn.ReLU(), _silent(_HIDDEN, width)
        )

    def forward(self, bottleneck: Tensor, code: Tensor) -> Tensor:
        # Scaled up to be heard among the picture's many channels.
        tiled = (4 * code).expand(-1, -1, *bottleneck.shape[2:]).to(bottleneck.dtype)
        mixed: Tensor = self.mix(torch.cat([bottleneck, tiled], dim=1))
        return bottleneck + mixed


class Prior(nn.Module):
    """Shifts the odds of each class directly, which is learnt far sooner than through a decoder.

    It has no say in whether there is a defect.
    """

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.shift = _silent(inputs, classes)

    def forward(self, logits: Tensor, code: Tensor) -> Tensor:
        shift: Tensor = self.shift(16 * code)  # Scaled up to reach whole logits in a short run.
        return logits + shift


def _silent(inputs: int, outputs: int) -> nn.Conv2d:
    convolution = nn.Conv2d(inputs, outputs, 1, bias=False)
    nn.init.zeros_(convolution.weight)
    return convolution
