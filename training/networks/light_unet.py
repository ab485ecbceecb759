"""Defines a light U-Net: four blocks from 32 to 256 channels, with bilinear upsampling."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.data.severity import MAX_SEVERITY
from training.networks.branches import NetworkParts, split_joint
from training.networks.compact import conv_block
from training.recipe import Network

_WIDTHS = (32, 64, 128, 256)
_REACH_PX = 224


def _double_block(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(
        conv_block(in_channels, out_channels), conv_block(out_channels, out_channels)
    )


class LightUNetEncoder(nn.Module):
    """Returns the image as it was given, followed by each block's features.

    With `squeeze`, every 25 columns first become 8, so that 1,600 columns become 512.
    """

    def __init__(self, *, squeeze: bool) -> None:
        super().__init__()
        self._squeeze = squeeze
        self.blocks = nn.ModuleList(_double_block(*widths) for widths in pairwise((1, *_WIDTHS)))

    def forward(self, grey: Tensor) -> list[Tensor]:
        features = [grey]
        maps = grey / 255
        if self._squeeze:
            rows, columns = grey.shape[2:]
            squeezed_columns = (columns + 24) // 25 * 8
            maps = F.interpolate(maps, (rows, squeezed_columns), mode="bilinear")
        for depth, block in enumerate(self.blocks):
            if depth > 0:
                maps = F.max_pool2d(maps, 2)
            maps = block(maps)
            features.append(maps)
        return features


class AttentionGate(nn.Module):
    """Weights each place of a skip connection, with the help of the deeper features."""

    def __init__(self, deep_channels: int, skip_channels: int) -> None:
        super().__init__()
        hidden_channels = skip_channels // 2
        self.gate = nn.Sequential(
            conv_block(deep_channels + skip_channels, hidden_channels, kernel=1),
            nn.Conv2d(hidden_channels, 1, kernel_size=1),
        )

    def forward(self, deep: Tensor, skip: Tensor) -> Tensor:
        return skip * torch.sigmoid(self.gate(torch.cat([deep, skip], dim=1)))


class LightUNetDecoder(nn.Module):
    """Turns the encoder's features into logits of the image's size.

    A `joint` decoder has clean as its first class, and returns the defect map and the classes.
    """

    def __init__(self, out_channels: int, settings: Network, *, joint: bool) -> None:
        super().__init__()
        self._joint = joint
        self._squeeze = settings.squeeze
        steps = list(pairwise(reversed(_WIDTHS)))
        self.gates = nn.ModuleList()
        if settings.attention_gates:
            self.gates.extend(AttentionGate(deep, skip) for deep, skip in steps)
        self.blocks = nn.ModuleList(_double_block(deep + skip, skip) for deep, skip in steps)
        self.head = nn.Conv2d(_WIDTHS[0], out_channels, kernel_size=1)

    def forward(self, features: list[Tensor]) -> Tensor | tuple[Tensor, Tensor | None]:
        grey, *skips, maps = features
        for index, (block, skip) in enumerate(zip(self.blocks, reversed(skips), strict=True)):
            maps = F.interpolate(maps, scale_factor=2.0, mode="bilinear")
            gated = self.gates[index](maps, skip) if self.gates else skip
            maps = block(torch.cat([maps, gated], dim=1))
        logits: Tensor = self.head(maps)
        if self._squeeze:
            logits = F.interpolate(logits, grey.shape[2:], mode="bilinear")
        return split_joint(logits) if self._joint else logits


def build_parts(settings: Network, class_count: int) -> NetworkParts:
    severity_decoder = None
    if settings.task == "both":
        severity_decoder = LightUNetDecoder(MAX_SEVERITY, settings, joint=False)
    main_decoder = LightUNetDecoder(1 + class_count, settings, joint=True)
    encoder = LightUNetEncoder(squeeze=settings.squeeze)
    return NetworkParts(encoder, _WIDTHS[-1], main_decoder, severity_decoder, _REACH_PX)
