"""What the network is punished for. Each loss is taken at its own map's stride."""

import torch
from torch import Tensor
from torch.nn import functional as F

from training.data.targets import FULL_WEIGHT, SEVERITY, TYPE, WEIGHT
from training.networks import Logits


def losses(logits: Logits, batch: Tensor) -> dict[str, Tensor]:
    """The terms to add up, by name. `batch` is N x 4 x rows x columns, as `Batches` gives it."""
    stride = batch.shape[-1] // logits.defect.shape[-1]
    defect = F.avg_pool2d((batch[:, TYPE, None] > 0).float(), stride)
    labels = batch[..., ::stride, ::stride].float()
    weight = labels[:, WEIGHT, None] / FULL_WEIGHT
    outline = logits.defect.float()
    return {
        "outline": 2 * F.binary_cross_entropy_with_logits(outline, defect, weight),
        "dice": dice_loss(outline.sigmoid(), defect, weight),
        "type": 0.7 * defect_class_loss(logits.type, labels[:, TYPE, None]),
        "severity": 0.1 * defect_class_loss(logits.severity, labels[:, SEVERITY, None]),
    }


def dice_loss(predicted: Tensor, true: Tensor, weight: Tensor) -> Tensor:
    """For each crop, so that a small defect counts as much as a large one.

    The smoothing makes a few marked cells on a clean crop cost what a missed small defect does.
    """
    smoothing = 40
    shared = (weight * predicted * true).sum((1, 2, 3))
    total = (weight * (predicted + true)).sum((1, 2, 3))
    return (1 - (2 * shared + smoothing) / (total + smoothing)).mean()


def defect_class_loss(logits: Tensor, numbers: Tensor) -> Tensor:
    """Cross-entropy on the cells that hold a defect. `numbers` count from 1, and 0 is clean."""
    cells = F.max_pool2d(numbers, numbers.shape[-1] // logits.shape[-1])[:, 0].long()
    marked = cells > 0
    # A crop full of one texture would otherwise drown a crop with one pit.
    weight = (marked.sum((1, 2), keepdim=True) + 8.0).pow(-0.7).expand_as(marked)[marked]
    chosen = logits.permute(0, 2, 3, 1)[marked].float()
    each = F.cross_entropy(chosen, cells[marked] - 1, reduction="none", label_smoothing=0.02)
    return (each * weight).sum() / torch.clamp(weight.sum(), min=1e-6)
