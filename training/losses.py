"""Defines the training losses. Each is computed at the stride of its own map."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inspector.domain.pixels import Floats, Pixels
from training.data.features import FEATURE_COUNT
from training.data.pools import PixelCounts
from training.data.targets import FULL_WEIGHT, SEVERITY, TYPE, WEIGHT
from training.networks.branches import Logits
from training.recipe import Loss

# With this, a few marked cells on a clean crop cost about as much as a missed small defect.
_SMOOTHING_PX = 160
_DICE_MISS_SHARE = 0.5
_TVERSKY_MISS_SHARE = 0.7
_LABEL_SMOOTHING = 0.02
_MAX_BOUNDARY_DISTANCE_CELLS = 20
MIN_DIVISOR = 1e-6
CROP_AXES = (1, 2, 3)


class Criterion(nn.Module):
    """Computes the loss terms that a recipe asks for."""

    # The three tables give each class's weight. Their names are keys in checkpoints.
    type_weights: Tensor
    severity_weights: Tensor
    graded_weights: Tensor

    def __init__(self, settings: Loss, counts: PixelCounts) -> None:
        super().__init__()
        self._settings = settings
        # A severity branch sees only defects, so clean is left out and gets a weight of 0.
        graded_weights = F.pad(enet_weights(counts.by_severity[1:]), (1, 0))
        tables = {
            "type_weights": enet_weights(counts.by_type),
            "severity_weights": enet_weights(counts.by_severity),
            "graded_weights": graded_weights,
        }
        for name, weights in tables.items():
            equal_weights = (weights > 0).float()
            self.register_buffer(name, weights if settings.balance == "enet" else equal_weights)

    def forward(self, logits: Logits, planes: Tensor) -> dict[str, Tensor]:
        """Returns the weighted terms by name. The loss is their sum."""
        stride = planes.shape[-1] // logits.defect.shape[-1]
        true = F.avg_pool2d((planes[:, TYPE, None] > 0).float(), stride)
        cells = planes[..., ::stride, ::stride].float()
        types = cells[:, TYPE, None]
        severities = cells[:, SEVERITY, None]
        trust = cells[:, WEIGHT, None] / FULL_WEIGHT
        # The main classes are those that share a softmax with clean.
        if logits.type is None:
            main_classes = severities
            main_weights = self.severity_weights
            severity_weights = self.severity_weights
        else:
            main_classes = types
            main_weights = self.type_weights
            severity_weights = self.graded_weights
        outline_weight = trust
        if self._settings.balance == "enet":
            outline_weight = trust * main_weights[main_classes.long()]
            outline_weight = outline_weight / outline_weight.mean().clamp(min=MIN_DIVISOR)
        defect = logits.defect.float()
        smoothing = _SMOOTHING_PX / stride**2

        def overlap(miss_share: float) -> Tensor:
            return tversky_loss(defect.sigmoid(), true, trust, miss_share, smoothing)

        # The terms are functions, so that one whose weight is 0 is never computed.
        terms: dict[str, Callable[[], Tensor]] = {
            "outline": lambda: F.binary_cross_entropy_with_logits(defect, true, outline_weight),
            "dice": lambda: overlap(_DICE_MISS_SHARE),
            "tversky": lambda: overlap(_TVERSKY_MISS_SHARE),
            "focal": lambda: focal_loss(defect, true, trust),
            "boundary": lambda: boundary_loss(defect.sigmoid(), true, trust),
        }
        if logits.type is not None:
            terms["type"] = partial(self._class_loss, logits.type, types, trust, main_weights)
        if logits.severity is not None:
            terms["severity"] = partial(
                self._class_loss, logits.severity, severities, trust, severity_weights
            )
        weighted_terms = {}
        for name, compute in terms.items():
            if term_weight := getattr(self._settings, name):
                weighted_terms[name] = term_weight * compute()
        return weighted_terms

    def _class_loss(
        self, logits: Tensor, true_classes: Tensor, trust: Tensor, class_weights: Tensor
    ) -> Tensor:
        """Returns the cross-entropy on the cells with a defect. In `true_classes`, 0 is clean."""
        step = true_classes.shape[-1] // logits.shape[-1]
        classes = F.max_pool2d(true_classes, step)[:, 0].long()
        is_defect = classes > 0
        if self._settings.balance == "defects":
            weight = defect_cell_weights(is_defect)
            label_smoothing = _LABEL_SMOOTHING
        else:
            # Where clean has a weight, this and the outline term add up to one cross-entropy.
            weight = F.avg_pool2d(trust, step)[:, 0] * class_weights[classes]
            label_smoothing = 0.0
        defect_logits = logits.permute(0, 2, 3, 1)[is_defect].float()
        losses = F.cross_entropy(
            defect_logits, classes[is_defect] - 1, reduction="none", label_smoothing=label_smoothing
        )
        return (losses * weight[is_defect]).sum() / weight.sum().clamp(min=MIN_DIVISOR)


class FeatureLoss(nn.Module):
    """Measures how well a pretrained network's features follow from the encoder's two deepest maps.

    Its own layers are used only in training.
    """

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.from16 = nn.Conv2d(widths[-2], FEATURE_COUNT, kernel_size=1)
        self.from32 = nn.Conv2d(widths[-1], FEATURE_COUNT, kernel_size=1, bias=False)

    def forward(self, features: list[Tensor], wanted: Tensor) -> Tensor:
        """Returns the mean squared error. Cells whose `wanted` values are NaN are left out."""
        *_, at16, at32 = features
        predicted = self.from16(at16) + F.interpolate(self.from32(at32), scale_factor=2.0)
        is_known = ~wanted[:, :1].isnan()
        errors = (predicted.float() - wanted.nan_to_num()).square().mean(dim=1, keepdim=True)
        mean_error: Tensor = (errors * is_known).sum() / is_known.sum().clamp(min=1)
        return mean_error


def defect_cell_weights(is_defect: Tensor) -> Tensor:
    """Weights the cells, so that a crop full of one texture does not outweigh one pit."""
    defect_cells_per_crop = is_defect.sum(dim=(1, 2), keepdim=True)
    return is_defect * (defect_cells_per_crop + 8.0).pow(-0.7)


def enet_weights(counts: Sequence[int]) -> Tensor:
    """Returns 1 / ln(1.02 + frequency) for each class, which lies between about 1.4 and 50."""
    pixels = torch.tensor(counts, dtype=torch.float64)
    frequency = pixels / pixels.sum().clamp(min=1)
    return (1 / torch.log(1.02 + frequency)).float()


def tversky_loss(
    predicted: Tensor, true: Tensor, weight: Tensor, miss_share: float, smoothing: float
) -> Tensor:
    """Returns 1 minus the overlap. With a `miss_share` of 0.5, this is the Dice loss.

    It is computed for each crop, so that a small defect counts as much as a large one.
    """
    shared = (weight * predicted * true).sum(CROP_AXES)
    total = (weight * (miss_share * true + (1 - miss_share) * predicted)).sum(CROP_AXES)
    overlap = (shared + smoothing / 2) / (total + smoothing / 2)
    return (1 - overlap).mean()


def focal_loss(logits: Tensor, true: Tensor, weight: Tensor) -> Tensor:
    """Returns the cross-entropy times the squared error, so that easy strip costs little."""
    entropy = F.binary_cross_entropy_with_logits(logits, true, reduction="none")
    return (weight * (logits.sigmoid() - true).square() * entropy).mean()


def boundary_loss(predicted: Tensor, true: Tensor, weight: Tensor) -> Tensor:
    """Returns the mean error, weighted by the distance from the true outline."""
    masks = (true[:, 0] >= 0.5).to(torch.uint8).cpu().numpy()
    distances = np.stack([_distance_from_outline(mask) for mask in masks])
    distance_weight = torch.from_numpy(distances).to(true)[:, None]
    return (weight * (predicted - true).abs() * distance_weight).mean()


def _distance_from_outline(mask: Pixels) -> Floats:
    """Returns each cell's distance from the mask's outline, scaled from 0 to 1."""
    inside = cv2.distanceTransform(mask, cv2.DIST_L2, maskSize=3)
    outside = cv2.distanceTransform(1 - mask, cv2.DIST_L2, maskSize=3)
    distance = np.maximum(inside, outside).clip(0, _MAX_BOUNDARY_DISTANCE_CELLS)
    return np.asarray(distance / _MAX_BOUNDARY_DISTANCE_CELLS)
