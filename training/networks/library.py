"""Networks on timm's encoders, with segmentation-models-pytorch's decoders or the compact ones."""

import segmentation_models_pytorch as smp
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inspector.domain.errors import InspectorError
from training.networks import compact
from training.networks.branches import Parts, split_joint
from training.recipe import Network

# These encoders see further, some of them the whole tile, so tiles may differ a little at a seam.
_REACH_PX = 512


class Standardised(nn.Module):
    """Gives an encoder grey levels as ImageNet's were given."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, grey: Tensor) -> list[Tensor]:
        return list(self.body((grey / 255 - 0.45) / 0.225))


class LocallyNormalised(Standardised):
    """Gives an encoder what the compact network sees, in one channel."""

    def forward(self, grey: Tensor) -> list[Tensor]:
        contrast, darkness = compact.normalise(grey)
        picture = 1.5 * contrast - 2 * F.interpolate(darkness, scale_factor=8.0)
        return list(self.body(picture.contiguous(memory_format=torch.channels_last)))


class Decoder(nn.Module):
    def __init__(self, model: nn.Module, *, joint: bool) -> None:
        super().__init__()
        self._joint = joint
        self.body, self.head = (
            model.get_submodule("decoder"),
            model.get_submodule("segmentation_head"),
        )

    def forward(self, features: list[Tensor]) -> Tensor | tuple[Tensor, Tensor | None]:
        logits: Tensor = self.head(self.body(features))
        return split_joint(logits) if self._joint else logits


def parts(settings: Network, classes: int) -> Parts:
    if not timm.is_model(settings.encoder):
        raise InspectorError(f"network.encoder: timm has no model '{settings.encoder}'")
    if settings.architecture == "compact":
        body = timm.create_model(
            settings.encoder,
            settings.pretrained,
            in_chans=1,
            features_only=True,
            out_indices=(-4, -3, -2, -1),
        )
        widths = tuple(body.feature_info.channels())  # type: ignore[union-attr, operator]
        return compact.with_decoders(LocallyNormalised(body), widths, settings, classes, _REACH_PX)

    def create(outputs: int, *, pretrained: bool) -> nn.Module:
        weights = "imagenet" if pretrained else None
        model: nn.Module = smp.create_model(
            settings.architecture, f"tu-{settings.encoder}", weights, 1, outputs
        )
        return model

    model = create(1 + classes, pretrained=settings.pretrained)
    second = Decoder(create(3, pretrained=False), joint=False) if settings.task == "both" else None
    encoder = model.get_submodule("encoder")
    depth: int = encoder.out_channels[-1]  # type: ignore[index, assignment]
    return Parts(Standardised(encoder), depth, Decoder(model, joint=True), second, _REACH_PX)
