"""Describes each part of a training image with a pretrained network, such as DINOv2.

The compact network is trained to predict these features. It thereby learns what textures look
like in general, and not only what tells the few labelled types apart.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inspector.batch.progress import progress_bar
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Floats, Pixels
from inspector.vision.tiling import round_up
from training.networks.library import local_contrast
from training.recipe import ALIGN_PX

FEATURE_STRIDE = 16
FEATURE_COUNT = 64


def describe_images(model_name: str, images: Sequence[Pixels], device: str) -> list[Tensor]:
    """Returns each image's features, as `FEATURE_COUNT` x rows x columns of cells.

    They are the main components of the network's own features. Their mean square is 1.
    """
    if not timm.is_model(model_name):
        raise InspectorError(f"feature_teacher: timm has no model '{model_name}'")
    model = timm.create_model(model_name, pretrained=True, in_chans=1, dynamic_img_size=True)
    model = model.eval().to(device, torch.bfloat16)
    described = []
    with progress_bar(f"Features from {model_name}", len(images)) as bar:
        for image in images:
            described.append(_describe(model, image, device))
            bar.update()
    return _main_components(described)


def features_at(features: Tensor, points: Floats, image_shape: tuple[int, ...]) -> Tensor:
    """Returns the features at a grid of points (x, y). Beyond its border, an image is mirrored."""
    size = np.array([image_shape[1], image_shape[0]], np.float32)
    grid = torch.from_numpy(2 * points / size - 1)
    sampled = F.grid_sample(
        features[None].float(), grid[None], padding_mode="reflection", align_corners=False
    )
    return sampled[0]


@torch.no_grad()
def _describe(model: nn.Module, image: Pixels, device: str) -> Tensor:
    rows, columns = image.shape
    aligned = cv2.resize(image, (round_up(columns, ALIGN_PX), round_up(rows, ALIGN_PX)))
    contrast = local_contrast(torch.from_numpy(aligned).float()[None, None])
    patch_px: int = model.patch_embed.patch_size[0]  # type: ignore[union-attr, index, assignment]
    size = [patch_px * max(round(side / FEATURE_STRIDE), 1) for side in image.shape]
    patches = F.interpolate(contrast, size, mode="bilinear").to(device, torch.bfloat16)
    (features,) = model.forward_intermediates(  # type: ignore[operator]
        patches, indices=1, norm=True, intermediates_only=True
    )
    described: Tensor = features[0].cpu()
    return described


def _main_components(described: list[Tensor]) -> list[Tensor]:
    channels = len(described[0])
    total = torch.zeros(channels, dtype=torch.float64)
    products = torch.zeros(channels, channels, dtype=torch.float64)
    count = 0
    for features in described:
        cells = features.flatten(1).float()
        total += cells.sum(dim=1)
        products += cells @ cells.T
        count += cells.shape[1]
    mean = total / count
    variances, directions = torch.linalg.eigh(products / count - mean.outer(mean))
    variances = variances[-FEATURE_COUNT:].clamp(min=1e-9)
    # Half a whitening keeps the few largest components from outweighing all others.
    scales = variances**-0.25 / variances.sqrt().mean().sqrt()
    projection = (directions[:, -FEATURE_COUNT:] * scales).float()
    centre = mean.float()[:, None, None]
    return [
        torch.einsum("chw,cf->fhw", features.float() - centre, projection).half()
        for features in described
    ]
