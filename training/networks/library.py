"""Joins timm's encoders to the decoders of segmentation-models-pytorch, or to the compact ones."""

import segmentation_models_pytorch as smp
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inspector.domain.errors import InspectorError
from training.data.severity import MAX_SEVERITY
from training.networks import compact
from training.networks.branches import NetworkParts, split_joint
from training.recipe import Network

# These encoders see further than this, so tiles may differ a little at a seam.
_REACH_PX = 512
_IMAGENET_MEAN = 0.45
_IMAGENET_DEVIATION = 0.225


class StandardisedEncoder(nn.Module):
    """Scales grey levels as ImageNet's were scaled, and passes them to an encoder."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, grey: Tensor) -> list[Tensor]:
        return list(self.body((grey / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION))


class LocalContrastEncoder(StandardisedEncoder):
    """Passes the local contrast to an encoder."""

    def forward(self, grey: Tensor) -> list[Tensor]:
        image = local_contrast(grey)
        return list(self.body(image.contiguous(memory_format=torch.channels_last)))


def local_contrast(grey: Tensor) -> Tensor:
    """Returns the compact network's contrast and darkness as one channel, in ImageNet's range."""
    contrast, darkness = compact.normalise(grey)
    return 1.5 * contrast - 2 * F.interpolate(darkness, scale_factor=8.0)


class LibraryDecoder(nn.Module):
    """Uses the decoder and head of a model from segmentation-models-pytorch.

    A `joint` decoder has clean as its first class, and returns the defect map and the classes.
    """

    def __init__(self, model: nn.Module, *, joint: bool) -> None:
        super().__init__()
        self._joint = joint
        self.body = model.get_submodule("decoder")
        self.head = model.get_submodule("segmentation_head")

    def forward(self, features: list[Tensor]) -> Tensor | tuple[Tensor, Tensor | None]:
        logits: Tensor = self.head(self.body(features))
        return split_joint(logits) if self._joint else logits


def build_parts(settings: Network, class_count: int) -> NetworkParts:
    if not timm.is_model(settings.encoder):
        raise InspectorError(f"network.encoder: timm has no model '{settings.encoder}'")
    if settings.architecture == "compact":
        return _with_compact_decoders(settings, class_count)
    return _with_library_decoders(settings, class_count)


def _with_compact_decoders(settings: Network, class_count: int) -> NetworkParts:
    body = timm.create_model(
        settings.encoder,
        pretrained=settings.pretrained,
        in_chans=1,
        features_only=True,
        out_indices=(-4, -3, -2, -1),
    )
    widths = tuple(body.feature_info.channels())  # type: ignore[union-attr, operator]
    encoder = LocalContrastEncoder(body)
    return compact.with_decoders(encoder, widths, settings, class_count, _REACH_PX)


def _with_library_decoders(settings: Network, class_count: int) -> NetworkParts:
    model = _create_model(settings, out_channels=1 + class_count, pretrained=settings.pretrained)
    severity_decoder = None
    if settings.task == "both":
        severity_model = _create_model(settings, out_channels=MAX_SEVERITY, pretrained=False)
        severity_decoder = LibraryDecoder(severity_model, joint=False)
    encoder = model.get_submodule("encoder")
    bottleneck_channels: int = encoder.out_channels[-1]  # type: ignore[index, assignment]
    return NetworkParts(
        encoder=StandardisedEncoder(encoder),
        bottleneck_channels=bottleneck_channels,
        main_decoder=LibraryDecoder(model, joint=True),
        severity_decoder=severity_decoder,
        reach_px=_REACH_PX,
    )


def _create_model(settings: Network, *, out_channels: int, pretrained: bool) -> nn.Module:
    model: nn.Module = smp.create_model(
        settings.architecture,
        encoder_name=f"tu-{settings.encoder}",  # The prefix selects timm's encoders.
        encoder_weights="imagenet" if pretrained else None,
        in_channels=1,
        classes=out_channels,
    )
    return model
