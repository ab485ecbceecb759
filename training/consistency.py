"""Teaches a network to give the same result for a shifted image, and under another light.

The target comes from a copy of the network whose weights are averaged over the last steps. It
needs no labels, so unlabelled images count too.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inspector.domain.pixels import Box
from training.losses import CROP_AXES, MIN_DIVISOR, defect_cell_weights
from training.networks.branches import Logits

MAX_SHIFT_PX = 16  # This reaches every phase of the network's coarsest grid.
# Marks below about this area count little, or the network would learn to drop faint small ones.
_SMOOTHING_PX = 3000
_MIN_MARKED_SHARE = 0.3
_TYPE_WEIGHT = 0.2


def consistency_loss(
    logits: Logits,
    averaged: nn.Module,
    plain_grey: Tensor,
    parameters: Tensor,
    shift_px: tuple[int, int],
) -> Tensor:
    """Returns how much `logits` differ from the averaged network's result for the shifted crops.

    `plain_grey` holds the crops before their light was changed. The shift is down and right.
    """
    with torch.no_grad():
        target: Logits = averaged(_shifted(plain_grey, shift_px), parameters)
    width_px = plain_grey.shape[-1]
    predicted, wanted = _shared_parts(logits.defect, target.defect, shift_px, width_px)
    predicted = predicted.sigmoid()
    wanted = wanted.sigmoid()
    # The difference is relative to each crop's marks, so that the largest ones do not dominate.
    smoothing = _SMOOTHING_PX * (logits.defect.shape[-1] / width_px) ** 2
    difference = (predicted - wanted).square().sum(CROP_AXES)
    size = (predicted.square() + wanted.square()).sum(CROP_AXES).detach()
    loss = (difference / (size + smoothing)).mean()
    if logits.type is None or target.type is None:
        return loss
    step = target.defect.shape[-1] // target.type.shape[-1]
    marked_shares = F.avg_pool2d(target.defect.float().sigmoid(), step)
    _, marked_shares = _shared_parts(marked_shares, marked_shares, shift_px, width_px)
    types, wanted_types = _shared_parts(logits.type, target.type, shift_px, width_px)
    is_marked = marked_shares[:, 0] > _MIN_MARKED_SHARE
    return loss + _TYPE_WEIGHT * _type_difference(types, wanted_types, is_marked)


def _type_difference(types: Tensor, wanted_types: Tensor, is_marked: Tensor) -> Tensor:
    """Returns the mean divergence of the marked cells' types."""
    predicted = types.permute(0, 2, 3, 1)[is_marked].log_softmax(dim=1)
    wanted = wanted_types.permute(0, 2, 3, 1)[is_marked].softmax(dim=1)
    divergence = F.kl_div(predicted, wanted, reduction="none").sum(dim=1)
    weight = defect_cell_weights(is_marked)[is_marked]
    return (weight * divergence).sum() / weight.sum().clamp(min=MIN_DIVISOR)


def _shared_parts(
    maps: Tensor, shifted_maps: Tensor, shift_px: tuple[int, int], width_px: int
) -> tuple[Tensor, Tensor]:
    """Returns the parts of both maps that show the same steel."""
    stride = width_px // maps.shape[-1]
    down, right = (round(distance_px / stride) for distance_px in shift_px)
    whole = Box(0, 0, maps.shape[-1], maps.shape[-2])
    in_shifted = whole.moved(right, down).clipped(maps.shape[-2:])
    in_plain = in_shifted.moved(-right, -down)
    return maps[..., *in_plain.slices].float(), shifted_maps[..., *in_shifted.slices].float()


def _shifted(grey: Tensor, shift_px: tuple[int, int]) -> Tensor:
    """Moves the crops down and right. What comes into view is a mirror image."""
    down, right = shift_px
    rows, columns = grey.shape[-2:]
    padding = (max(right, 0), max(-right, 0), max(down, 0), max(-down, 0))
    padded = F.pad(grey, padding, mode="reflect")
    top = max(-down, 0)
    left = max(-right, 0)
    return padded[..., top : top + rows, left : left + columns].contiguous()
