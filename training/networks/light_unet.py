"""A light U-Net: four blocks from 32 to 256 channels, with bilinear upsampling."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.networks.branches import Parts, split_joint
from training.networks.compact import unit
from training.recipe import Network

_WIDTHS = (32, 64, 128, 256)


def _block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(unit(inputs, outputs), unit(outputs, outputs))


class Encoder(nn.Module):
    """With `squeeze`, 1,600 columns become 512. The first feature map is the picture as given."""

    def __init__(self, *, squeeze: bool) -> None:
        super().__init__()
        self._squeeze = squeeze
        self.blocks = nn.ModuleList(_block(*widths) for widths in pairwise((1, *_WIDTHS)))

    def forward(self, grey: Tensor) -> list[Tensor]:
        features, maps = [grey], grey / 255
        if self._squeeze:
            maps = F.interpolate(
                maps, (grey.shape[2], (grey.shape[3] + 24) // 25 * 8), mode="bilinear"
            )
        for depth, block in enumerate(self.blocks):
            maps = block(F.max_pool2d(maps, 2) if depth else maps)
            features.append(maps)
        return features


class AttentionGate(nn.Module):
    """Lets the deeper features say which parts of a skip connection matter."""

    def __init__(self, deep: int, skip: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            unit(deep + skip, skip // 2, kernel=1), nn.Conv2d(skip // 2, 1, 1)
        )

    def forward(self, deep: Tensor, skip: Tensor) -> Tensor:
        return skip * torch.sigmoid(self.gate(torch.cat([deep, skip], 1)))


class Decoder(nn.Module):
    def __init__(self, outputs: int, settings: Network, *, joint: bool) -> None:
        super().__init__()
        self._joint, self._squeeze = joint, settings.squeeze
        steps = list(pairwise(reversed(_WIDTHS)))
        self.gates = nn.ModuleList(
            AttentionGate(*step) for step in steps if settings.attention_gates
        )
        self.blocks = nn.ModuleList(_block(deep + skip, skip) for deep, skip in steps)
        self.head = nn.Conv2d(_WIDTHS[0], outputs, 1)

    def forward(self, features: list[Tensor]) -> Tensor | tuple[Tensor, Tensor | None]:
        grey, *skips, maps = features
        for index, (block, skip) in enumerate(zip(self.blocks, reversed(skips), strict=True)):
            maps = F.interpolate(maps, scale_factor=2.0, mode="bilinear")
            maps = block(
                torch.cat([maps, self.gates[index](maps, skip) if self.gates else skip], 1)
            )
        logits: Tensor = self.head(maps)
        if self._squeeze:
            logits = F.interpolate(logits, grey.shape[2:], mode="bilinear")
        return split_joint(logits) if self._joint else logits


def parts(settings: Network, classes: int) -> Parts:
    second = Decoder(3, settings, joint=False) if settings.task == "both" else None
    main = Decoder(1 + classes, settings, joint=True)
    return Parts(Encoder(squeeze=settings.squeeze), _WIDTHS[-1], main, second, 224)
