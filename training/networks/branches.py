"""Defines the structure of every network: one encoder, and a decoder for each task."""

from typing import NamedTuple

from torch import Tensor, nn

from training.networks.parameters import ParameterFusion, TypePrior, code_width, encode_parameters
from training.recipe import TASKS_WITH_TYPES, Recipe


class Logits(NamedTuple):
    """Holds a network's output maps. Each has its own stride.

    Type and severity have a meaning only on defects. This is equal to one softmax over clean and
    the types: the chance of any defect, times the chance of each type if there is a defect.
    """

    defect: Tensor  # N x 1
    type: Tensor | None  # N x types
    severity: Tensor | None  # N x 3


class NetworkParts(NamedTuple):
    """Holds the modules that one kind of network is built from.

    `encoder` returns a list of feature maps, of which the last is the bottleneck. `main_decoder`
    turns them into the defect map and a map of classes. The classes are the types, or the
    severities if severity is the only task.
    """

    encoder: nn.Module
    bottleneck_channels: int
    main_decoder: nn.Module
    severity_decoder: nn.Module | None
    reach_px: int  # No pixel that is further away has an effect on an output.


class BranchedNetwork(nn.Module):
    """Takes grey levels (N x 1 x rows x columns, 0 to 255) and raw parameters (N x P)."""

    def __init__(self, parts: NetworkParts, recipe: Recipe) -> None:
        super().__init__()
        self._task = recipe.network.task
        self._process_parameters = recipe.parameters
        self.reach_px = parts.reach_px
        self.encoder = parts.encoder
        self.fusion: ParameterFusion | None = None
        self.prior: TypePrior | None = None
        if code_channels := code_width(recipe.parameters):
            self.fusion = ParameterFusion(code_channels, parts.bottleneck_channels)
            if recipe.network.type_prior and self._task in TASKS_WITH_TYPES:
                self.prior = TypePrior(code_channels, len(recipe.types))
        self.type_decoder = parts.main_decoder
        self.severity_decoder = parts.severity_decoder

    def forward(self, grey: Tensor, parameters: Tensor | None = None) -> Logits:
        return self.decode(self.encoder(grey), parameters)

    def decode(self, features: list[Tensor], parameters: Tensor | None) -> Logits:
        """Turns the encoder's features into the output maps."""
        if self.fusion is not None:
            assert parameters is not None
            code = encode_parameters(self._process_parameters, parameters)
            features = [*features[:-1], self.fusion(features[-1], code)]
        defect, classes = self.type_decoder(features)
        if self._task == "severity":
            return Logits(defect, type=None, severity=classes)
        if self.prior is not None:
            classes = self.prior(classes, code)
        severity = None if self.severity_decoder is None else self.severity_decoder(features)
        return Logits(defect, type=classes, severity=severity)


def split_joint(logits: Tensor) -> tuple[Tensor, Tensor | None]:
    """Splits the logits of clean and of each class into a defect map and a map of classes.

    A single channel is the defect map already.
    """
    if logits.shape[1] == 1:
        return logits, None
    classes = logits[:, 1:].float()
    clean = logits[:, :1]
    defect = classes.logsumexp(1, keepdim=True) - clean
    return defect, classes
