"""Defines a compact U-Net, with one encoder and separate decoders for type and for severity.

No layer looks at the whole image. Each output depends only on the pixels within `reach_px` of it,
so tiles join without a seam. A number in a name, as in `at8` or `channels8`, is a stride.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.data.severity import MAX_SEVERITY
from training.networks.branches import NetworkParts
from training.recipe import Network

REACH_PX = 352
SMOOTH_REACH_PX = 384
_LEVEL_OFFSET = 6  # It keeps the contrast ratio finite in black areas.
_CONTRAST_GAIN = 5
_DARKNESS_LEVELS = 24  # Darkness falls by a factor of e over this many grey levels.


def conv_block(
    in_channels: int, out_channels: int, kernel: int = 3, stride: int = 1
) -> nn.Sequential:
    """Returns a convolution that is followed by batch normalisation and ReLU."""
    padding = (kernel - stride + 1) // 2
    convolution = nn.Conv2d(in_channels, out_channels, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


def _halving_block(in_channels: int, out_channels: int, *, smooth: bool) -> nn.Sequential:
    """Halves the resolution. With `smooth`, the result depends less on the phase of the grid."""
    if not smooth:
        return conv_block(in_channels, out_channels, stride=2)
    return nn.Sequential(
        nn.AvgPool2d(kernel_size=2, stride=1, padding=1),
        nn.Conv2d(in_channels, out_channels, kernel_size=3, stride=2, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )


def _local_mean(maps: Tensor, size: int) -> Tensor:
    return F.avg_pool2d(maps, size, stride=1, padding=size // 2, count_include_pad=False)


def normalise(grey: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the contrast to the steel nearby, at full size, and the darkness, at stride 8.

    The contrast is a ratio, so the lamp's strength has no effect. It is compressed, so that a
    faint stain still shows beside a hole. Darkness is close to zero except near black.
    """
    # This mean is a convolution, because a large average pool is ten times slower in ONNX Runtime.
    with torch.autocast(grey.device.type, enabled=False):
        level = F.conv2d(grey, grey.new_full((1, 1, 8, 8), 1 / 64), stride=8)
    nearby = _local_mean(F.avg_pool2d(level, 2), size=7)
    nearby = F.interpolate(nearby + _LEVEL_OFFSET, scale_factor=4.0, mode="bilinear")
    gain = F.interpolate(_CONTRAST_GAIN / nearby, scale_factor=4.0)
    contrast = torch.tanh((grey + _LEVEL_OFFSET) * gain - _CONTRAST_GAIN)
    darkness = torch.exp(level / -_DARKNESS_LEVELS)
    return contrast, darkness


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, kernel_size=3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(self.norm(self.convolution(features)) + features)


class CompactEncoder(nn.Module):
    """Returns features at strides 4, 8, 16 and 32."""

    def __init__(self, widths: tuple[int, ...], *, smooth: bool) -> None:
        super().__init__()
        channels4, channels8, channels16, channels32 = widths
        self.stem = conv_block(1, channels4, kernel=8, stride=4)
        self.down8 = _halving_block(channels4, channels8, smooth=smooth)
        self.darkness = nn.Conv2d(1, channels8, kernel_size=1, bias=False)
        self.stage8 = ResidualBlock(channels8)
        self.stage16 = nn.Sequential(
            _halving_block(channels8, channels16, smooth=smooth), ResidualBlock(channels16)
        )
        self.stage32 = nn.Sequential(
            _halving_block(channels16, channels32, smooth=smooth),
            ResidualBlock(channels32),
            ResidualBlock(channels32),
        )
        self.context = conv_block(channels32, channels32, kernel=1)

    def forward(self, grey: Tensor) -> list[Tensor]:
        contrast, darkness = normalise(grey)
        at4 = self.stem(contrast).contiguous(memory_format=torch.channels_last)
        at8 = self.stage8(self.down8(at4) + self.darkness(darkness))
        at16 = self.stage16(at8)
        at32 = self.stage32(at16)
        return [at4, at8, at16, at32 + self.context(_local_mean(at32, size=5))]


class UpBlock(nn.Module):
    """Doubles the resolution, and adds the encoder's features of that size."""

    def __init__(
        self, deep_channels: int, skip_channels: int, width: int, *, smooth: bool = False
    ) -> None:
        super().__init__()
        self._mode = "bilinear" if smooth else "nearest"
        self.deep = nn.Conv2d(deep_channels, width, kernel_size=1, bias=False)
        self.skip = nn.Conv2d(skip_channels, width, kernel_size=1)
        self.mix = conv_block(width, width)

    def forward(self, deep: Tensor, skip: Tensor) -> Tensor:
        joined = F.interpolate(self.deep(deep), scale_factor=2.0, mode=self._mode) + self.skip(skip)
        mixed: Tensor = self.mix(F.relu(joined))
        return mixed


class TypeDecoder(nn.Module):
    """Outlines defects at stride 2, and finds their types at stride 8, which is much faster."""

    def __init__(self, widths: tuple[int, ...], class_count: int, *, smooth: bool) -> None:
        super().__init__()
        channels4, channels8, channels16, channels32 = widths
        self.up16 = UpBlock(
            deep_channels=channels32, skip_channels=channels16, width=64, smooth=smooth
        )
        self.up8 = UpBlock(deep_channels=64, skip_channels=channels8, width=32, smooth=smooth)
        self.up4 = UpBlock(deep_channels=32, skip_channels=channels4, width=16)
        self.type_head = nn.Conv2d(32, class_count, kernel_size=1) if class_count else None
        # The four channels at stride 4 become two by two cells at stride 2.
        self.defect_head = nn.Conv2d(16, 4, kernel_size=1)
        assert self.defect_head.bias is not None
        nn.init.constant_(self.defect_head.bias, -2.0)  # Most of the strip is clean.

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor | None]:
        at4, at8, at16, at32 = features
        decoded = self.up8(self.up16(at32, at16), at8)
        defect = F.pixel_shuffle(self.defect_head(self.up4(decoded, at4)), 2)
        classes = None if self.type_head is None else self.type_head(decoded)
        return defect, classes


class SeverityDecoder(nn.Module):
    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        _, channels8, channels16, channels32 = widths
        self.up16 = UpBlock(deep_channels=channels32, skip_channels=channels16, width=16)
        self.up8 = UpBlock(deep_channels=16, skip_channels=channels8, width=16)
        self.severity_head = nn.Conv2d(16, MAX_SEVERITY, kernel_size=1)

    def forward(self, features: list[Tensor]) -> Tensor:
        _, at8, at16, at32 = features
        logits: Tensor = self.severity_head(self.up8(self.up16(at32, at16), at8))
        return logits


def build_parts(settings: Network, class_count: int) -> NetworkParts:
    encoder = CompactEncoder(settings.widths, smooth=settings.smooth)
    reach_px = SMOOTH_REACH_PX if settings.smooth else REACH_PX
    return with_decoders(encoder, settings.widths, settings, class_count, reach_px)


def with_decoders(
    encoder: nn.Module, widths: tuple[int, ...], settings: Network, class_count: int, reach_px: int
) -> NetworkParts:
    """Adds the compact decoders to an encoder that has these widths at strides 4, 8, 16 and 32."""
    severity_decoder = SeverityDecoder(widths) if settings.task == "both" else None
    smooth = settings.smooth and settings.kind == "compact"
    main_decoder = TypeDecoder(widths, class_count, smooth=smooth)
    return NetworkParts(encoder, widths[-1], main_decoder, severity_decoder, reach_px)
