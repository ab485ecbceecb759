from collections import Counter

import numpy as np
import pytest

from training.evaluation.intervals import Bootstrap
from training.evaluation.metrics import BoxScores, ConfusionMatrix


def found_interval(run_of):
    """Returns the interval for 400 images with one box each, of which the first 320 are found."""
    bootstrap = Bootstrap()
    for index in range(400):
        scores = BoxScores(boxes=Counter({1: 1}), found=Counter({1: int(index < 320)}))
        bootstrap.add_boxes(run_of(index), scores)
    return bootstrap.intervals()["found"]


def test_independent_images_give_the_binomial_interval():
    half_width = 1.96 * np.sqrt(0.8 * 0.2 / 400)
    assert found_interval(str) == pytest.approx((0.8 - half_width, 0.8 + half_width), abs=0.006)


def test_runs_of_like_images_give_a_wider_interval():
    low, high = found_interval(lambda index: str(index // 16))
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.8 * 0.2 / 25), abs=0.05)


def test_pixel_intervals_lie_around_the_pooled_figures():
    rng = np.random.default_rng(0)
    bootstrap = Bootstrap()
    pooled = ConfusionMatrix(3)
    for index in range(50):
        true = rng.integers(3, size=(20, 20), dtype=np.uint8)
        marked = np.where(rng.random(true.shape) < rng.uniform(0.6, 0.9), true, 3).astype(np.uint8)
        pixels = ConfusionMatrix(3)
        pixels.add(true, marked)
        pooled.add(true, marked)
        bootstrap.add_pixels(str(index), pixels)
    intervals = bootstrap.intervals()
    assert np.mean(intervals["type mIoU"]) == pytest.approx(pooled.by_class()["mIoU"], abs=0.003)
    assert np.mean(intervals["Dice"]) == pytest.approx(pooled.defect_or_not()["Dice"], abs=0.003)
