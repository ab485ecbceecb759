import cv2
import numpy as np
import pytest
import torch

from training.data.features import features_at
from training.data.targets import GREY
from training.data.view import random_view
from training.recipe import Augmentation


@pytest.mark.parametrize("seed", range(12))
def test_features_are_taken_from_where_the_crop_shows(seed):
    """The features here are the image's own grey levels, so they must match the crop's."""
    rng = np.random.default_rng(seed)
    grey = cv2.resize(rng.integers(256, size=(4, 6), dtype=np.uint8), (300, 200))
    planes = np.dstack([grey] * 4)
    view = random_view(
        planes.shape, (150, 100), (224, 288), Augmentation(slant=0.5, other_scale=0.5), rng
    )

    crop = view.crop(planes)[..., GREY]
    features = features_at(torch.from_numpy(grey)[None], view.source_points(16), planes.shape)

    assert np.abs(features[0].numpy() - crop[8::16, 8::16]).mean() < 3
