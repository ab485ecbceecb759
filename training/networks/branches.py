"""The shape that every network here has: one encoder, and a decoder for each task."""

from typing import NamedTuple

from torch import Tensor, nn

from training.networks.parameters import Fusion, Prior, code_width, encode
from training.recipe import Recipe

ALIGN_PX = 32


class Logits(NamedTuple):
    """Each map has its own stride. Type and severity mean something on defects only.

    A softmax over clean and the types is the same thing: the chance of any defect, times the
    chance of each type given that there is one.
    """

    defect: Tensor  # N x 1
    type: Tensor | None  # N x types
    severity: Tensor | None  # N x 3


class Parts(NamedTuple):
    """`encoder` gives a list of feature maps, deepest last, and `depth` is that one's width.

    `main` turns them into the defect map and a map of classes; `second` into severities.
    """

    encoder: nn.Module
    depth: int
    main: nn.Module
    second: nn.Module | None
    reach_px: int


class BranchedNetwork(nn.Module):
    """Takes grey levels from 0 to 255, N x 1 x rows x columns, and raw parameters, N x P."""

    def __init__(self, parts: Parts, recipe: Recipe) -> None:
        super().__init__()
        self._task = recipe.network.task
        self._described = recipe.parameters
        self.reach_px = parts.reach_px
        self.encoder = parts.encoder
        inputs = code_width(recipe.parameters)
        self.fusion = Fusion(inputs, parts.depth) if inputs else None
        has_prior = inputs and recipe.network.type_prior and self._task in {"both", "type"}
        self.prior = Prior(inputs, len(recipe.types)) if has_prior else None
        self.type_decoder = parts.main
        self.severity_decoder = parts.second

    def forward(self, grey: Tensor, parameters: Tensor | None = None) -> Logits:
        features = self.encoder(grey)
        if self.fusion is not None:
            assert parameters is not None
            code = encode(self._described, parameters)
            features = [*features[:-1], self.fusion(features[-1], code)]
        defect, classes = self.type_decoder(features)
        if self._task == "severity":
            return Logits(defect, None, classes)
        if self.prior is not None:
            classes = self.prior(classes, code)
        severity = None if self.severity_decoder is None else self.severity_decoder(features)
        return Logits(defect, classes, severity)


def split_joint(logits: Tensor) -> tuple[Tensor, Tensor | None]:
    """From one channel, or from clean and then each class, to the defect map and the classes."""
    if logits.shape[1] == 1:
        return logits, None
    classes = logits[:, 1:].float()
    return classes.logsumexp(1, keepdim=True) - logits[:, :1], classes
