"""What the network is punished for. Each loss is taken at its own map's stride."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.data.targets import FULL_WEIGHT, SEVERITY, TYPE, WEIGHT
from training.networks.branches import Logits
from training.recipe import Loss

# A few marked cells on a clean crop then cost about what a missed small defect does.
_SMOOTHING_PX = 160


class Criterion(nn.Module):
    """`counts` are the training pixels of each type and of each severity, with clean first."""

    type_weights: Tensor
    severity_weights: Tensor
    graded_weights: Tensor

    def __init__(self, settings: Loss, counts: tuple[Sequence[int], Sequence[int]]) -> None:
        super().__init__()
        self._settings = settings
        by_type, by_severity = counts
        weights = {
            "type_weights": enet_weights(by_type),
            "severity_weights": enet_weights(by_severity),
            # A severity branch sees defect pixels only, so its frequencies are over those.
            "graded_weights": F.pad(enet_weights(by_severity[1:]), (1, 0)),
        }
        for name, values in weights.items():
            self.register_buffer(
                name, values if settings.balance == "enet" else (values > 0).float()
            )

    def forward(self, logits: Logits, planes: Tensor) -> dict[str, Tensor]:
        """The terms to add up, by name."""
        settings = self._settings
        stride = planes.shape[-1] // logits.defect.shape[-1]
        true = F.avg_pool2d((planes[:, TYPE, None] > 0).float(), stride)
        cells = planes[..., ::stride, ::stride].float()
        types, severities = cells[:, TYPE, None], cells[:, SEVERITY, None]
        trust = cells[:, WEIGHT, None] / FULL_WEIGHT
        # With no type map, it is the severities that share a softmax with clean.
        joint, numbers = (
            (self.type_weights, types)
            if logits.type is not None
            else (self.severity_weights, severities)
        )
        weight = trust
        if settings.balance == "enet":
            weight = trust * joint[numbers.long()]
            weight = weight / weight.mean().clamp(min=1e-6)
        outline, smoothing = logits.defect.float(), _SMOOTHING_PX / stride**2
        terms: dict[str, Callable[[], Tensor]] = {
            "outline": lambda: F.binary_cross_entropy_with_logits(outline, true, weight),
            "dice": lambda: tversky_loss(outline.sigmoid(), true, trust, 0.5, smoothing),
            "tversky": lambda: tversky_loss(outline.sigmoid(), true, trust, 0.7, smoothing),
            "focal": lambda: focal_loss(outline, true, trust),
            "boundary": lambda: boundary_loss(outline.sigmoid(), true, trust),
        }
        if (type_logits := logits.type) is not None:
            terms["type"] = lambda: self._class_loss(type_logits, types, trust, joint)
        if (severity_logits := logits.severity) is not None:
            graded = joint if logits.type is None else self.graded_weights
            terms["severity"] = lambda: self._class_loss(severity_logits, severities, trust, graded)
        return {
            name: share * term()
            for name, term in terms.items()
            if (share := getattr(settings, name))
        }

    def _class_loss(
        self, logits: Tensor, numbers: Tensor, trust: Tensor, by_class: Tensor
    ) -> Tensor:
        """Cross-entropy on the cells that hold a defect. `numbers` count from 1, and 0 is clean."""
        step = numbers.shape[-1] // logits.shape[-1]
        cells = F.max_pool2d(numbers, step)[:, 0].long()
        marked = cells > 0
        if by_defect := self._settings.balance == "defects":
            # A crop full of one texture would otherwise drown a crop with one pit.
            weight = marked * (marked.sum((1, 2), keepdim=True) + 8.0).pow(-0.7)
        else:
            # Where clean has a weight, this and the outline term add up to one cross-entropy.
            weight = F.avg_pool2d(trust, step)[:, 0] * by_class[cells]
        chosen = logits.permute(0, 2, 3, 1)[marked].float()
        each = F.cross_entropy(
            chosen, cells[marked] - 1, reduction="none", label_smoothing=0.02 * by_defect
        )
        return (each * weight[marked]).sum() / weight.sum().clamp(min=1e-6)


def enet_weights(counts: Sequence[int]) -> Tensor:
    """1 / ln(1.02 + frequency), which stays between about 1.4 and 50."""
    pixels = torch.tensor(counts, dtype=torch.float64)
    return (1 / torch.log(1.02 + pixels / pixels.sum().clamp(min=1))).float()


def tversky_loss(
    predicted: Tensor, true: Tensor, weight: Tensor, miss_share: float, smoothing: float
) -> Tensor:
    """Dice loss if misses and false marks share the blame equally.

    It is taken for each crop, so that a small defect counts as much as a large one.
    """
    shared = (weight * predicted * true).sum((1, 2, 3))
    total = (weight * (miss_share * true + (1 - miss_share) * predicted)).sum((1, 2, 3))
    return (1 - (shared + smoothing / 2) / (total + smoothing / 2)).mean()


def focal_loss(logits: Tensor, true: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy that fades as the square of the error, so that easy strip costs little."""
    entropy = F.binary_cross_entropy_with_logits(logits, true, reduction="none")
    return (weight * (logits.sigmoid() - true).square() * entropy).mean()


def boundary_loss(predicted: Tensor, true: Tensor, weight: Tensor) -> Tensor:
    """Errors weighted by their distance from the true outline, up to 20 cells."""
    inside = (true[:, 0] >= 0.5).to(torch.uint8).cpu().numpy()
    distance = np.stack(
        [
            sum(cv2.distanceTransform(side, cv2.DIST_L2, 3).clip(0, 20) for side in (m, 1 - m))
            for m in inside
        ]
    )
    return (
        weight * (predicted - true).abs() * torch.from_numpy(distance / 20).to(true)[:, None]
    ).mean()
