"""Brings process parameters into a network.

Both modules have no effect at first, so they can be added to a network that was trained without
parameters.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from inspector.domain.parameters import Parameter

_MAX_SCALED = 1.3  # A reading far outside its range counts as one that is just outside it.
_HIDDEN_CHANNELS = 64
_FUSION_GAIN = 4  # Without it, the image's many channels would outweigh the parameters.
_PRIOR_GAIN = 16  # With it, even a short run can learn shifts of whole logits.


def code_width(parameters: Sequence[Parameter]) -> int:
    """Returns the number of channels that `encode_parameters` gives."""
    return sum(1 + max(len(parameter.choices), 1) for parameter in parameters)


def encode_parameters(parameters: Sequence[Parameter], values: Tensor) -> Tensor:
    """Turns raw values, N x P, into a code of N x channels x 1 x 1.

    A number is scaled from -1 to 1, and a choice is one-hot. Each has a flag for a missing value.
    """
    columns = []
    for index, parameter in enumerate(parameters):
        value = values[:, index, None]
        missing = value.isnan()
        if parameter.choices:
            code = (value == torch.arange(len(parameter.choices), device=value.device)).float()
        else:
            scaled = 2 * (value - parameter.low) / (parameter.high - parameter.low) - 1
            code = torch.where(missing, 0, scaled).clamp(-_MAX_SCALED, _MAX_SCALED)
        columns += [code, missing.float()]
    return torch.cat(columns, dim=1)[..., None, None]


class ParameterFusion(nn.Module):
    """Mixes the parameters into the features at each place of the bottleneck."""

    def __init__(self, code_channels: int, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            nn.Conv2d(width + code_channels, _HIDDEN_CHANNELS, kernel_size=1),
            nn.ReLU(),
            _zero_convolution(_HIDDEN_CHANNELS, width),
        )

    def forward(self, bottleneck: Tensor, code: Tensor) -> Tensor:
        tiled = (_FUSION_GAIN * code).expand(-1, -1, *bottleneck.shape[2:]).to(bottleneck.dtype)
        mixed: Tensor = self.mix(torch.cat([bottleneck, tiled], dim=1))
        return bottleneck + mixed


class TypePrior(nn.Module):
    """Shifts each type's logit by the parameters. This is learnt much sooner than in a decoder.

    It has no effect on whether a defect is found.
    """

    def __init__(self, code_channels: int, type_count: int) -> None:
        super().__init__()
        self.shift = _zero_convolution(code_channels, type_count)

    def forward(self, logits: Tensor, code: Tensor) -> Tensor:
        shift: Tensor = self.shift(_PRIOR_GAIN * code)
        return logits + shift


def _zero_convolution(in_channels: int, out_channels: int) -> nn.Conv2d:
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size=1, bias=False)
    nn.init.zeros_(convolution.weight)
    return convolution
