"""A compact U-Net: one encoder, and separate decoders for type and for severity.

Nothing in it looks at the whole picture. Every output depends only on the pixels within
`REACH_PX` of it, which is what lets tiles meet without a seam.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.networks.branches import Parts
from training.recipe import Network

REACH_PX = 352


def unit(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _local_mean(maps: Tensor, size: int) -> Tensor:
    return F.avg_pool2d(maps, size, stride=1, padding=size // 2, count_include_pad=False)


def normalise(grey: Tensor) -> tuple[Tensor, Tensor]:
    """Contrast against the steel nearby at full size, and darkness at stride 8.

    The contrast is a ratio, so the lamp's strength cancels, and it is compressed, so that a
    faint stain registers beside a hole. Darkness only departs from zero near black.
    """
    # As a convolution, since ONNX Runtime takes ten times as long over a large average pool.
    with torch.autocast(grey.device.type, enabled=False):
        level = F.conv2d(grey, grey.new_full((1, 1, 8, 8), 1 / 64), stride=8)
    nearby = _local_mean(F.avg_pool2d(level, 2), 7)
    nearby = F.interpolate(nearby + 6, scale_factor=4.0, mode="bilinear")
    gain = F.interpolate(5 / nearby, scale_factor=4.0)
    return torch.tanh((grey + 6) * gain - 5), torch.exp(level / -24)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(self.norm(self.convolution(features)) + features)


class Encoder(nn.Module):
    """Gives features at strides 4, 8, 16 and 32."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        w4, w8, w16, w32 = widths
        self.stem = unit(1, w4, kernel=8, stride=4)
        self.down8 = unit(w4, w8, stride=2)
        self.darkness = nn.Conv2d(1, w8, 1, bias=False)
        self.stage8 = Residual(w8)
        self.stage16 = nn.Sequential(unit(w8, w16, stride=2), Residual(w16))
        self.stage32 = nn.Sequential(unit(w16, w32, stride=2), Residual(w32), Residual(w32))
        self.context = unit(w32, w32, kernel=1)

    def forward(self, grey: Tensor) -> list[Tensor]:
        contrast, darkness = normalise(grey)
        at4 = self.stem(contrast).contiguous(memory_format=torch.channels_last)
        at8 = self.stage8(self.down8(at4) + self.darkness(darkness))
        at16 = self.stage16(at8)
        at32 = self.stage32(at16)
        return [at4, at8, at16, at32 + self.context(_local_mean(at32, 5))]


class Up(nn.Module):
    """Doubles the resolution, and adds the encoder's features of that size."""

    def __init__(self, deep: int, skip: int, width: int) -> None:
        super().__init__()
        self.deep = nn.Conv2d(deep, width, 1, bias=False)
        self.skip = nn.Conv2d(skip, width, 1)
        self.mix = unit(width, width)

    def forward(self, deep: Tensor, skip: Tensor) -> Tensor:
        joined = F.interpolate(self.deep(deep), scale_factor=2.0) + self.skip(skip)
        mixed: Tensor = self.mix(F.relu(joined))
        return mixed


class TypeDecoder(nn.Module):
    """Outlines defects at stride 2, and names them at stride 8, where that costs far less."""

    def __init__(self, widths: tuple[int, ...], types: int) -> None:
        super().__init__()
        w4, w8, w16, w32 = widths
        self.up16, self.up8, self.up4 = Up(w32, w16, 64), Up(64, w8, 32), Up(32, w4, 16)
        self.type_head = nn.Conv2d(32, types, 1) if types else None
        self.defect_head = nn.Conv2d(16, 4, 1)
        assert self.defect_head.bias is not None
        nn.init.constant_(self.defect_head.bias, -2.0)

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor | None]:
        at4, at8, at16, at32 = features
        decoded = self.up8(self.up16(at32, at16), at8)
        defect = F.pixel_shuffle(self.defect_head(self.up4(decoded, at4)), 2)
        return defect, None if self.type_head is None else self.type_head(decoded)


class SeverityDecoder(nn.Module):
    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        _, w8, w16, w32 = widths
        self.up16, self.up8 = Up(w32, w16, 16), Up(16, w8, 16)
        self.severity_head = nn.Conv2d(16, 3, 1)

    def forward(self, features: list[Tensor]) -> Tensor:
        _, at8, at16, at32 = features
        logits: Tensor = self.severity_head(self.up8(self.up16(at32, at16), at8))
        return logits


def parts(settings: Network, classes: int) -> Parts:
    return with_decoders(Encoder(settings.widths), settings.widths, settings, classes, REACH_PX)


def with_decoders(
    encoder: nn.Module, widths: tuple[int, ...], settings: Network, classes: int, reach_px: int
) -> Parts:
    """For any encoder that gives features of these widths at strides 4, 8, 16 and 32."""
    second = SeverityDecoder(widths) if settings.task == "both" else None
    return Parts(encoder, widths[-1], TypeDecoder(widths, classes), second, reach_px)
