import numpy as np
import pytest

from inspector.domain.pixels import Box
from training.evaluation.metrics import BoxScores, ConfusionMatrix


def test_pixel_scores_by_hand():
    confusion = ConfusionMatrix(class_count=3)
    confusion.add(
        np.array([0, 0, 0, 0, 0, 0, 1, 1, 2, 2], np.uint8),
        np.array([0, 0, 0, 0, 0, 1, 1, 1, 1, 0], np.uint8),
    )
    assert confusion.by_class() == pytest.approx(
        {
            "mIoU": (5 / 7 + 1 / 2 + 0) / 3,
            "mACC": (5 / 6 + 1 + 0) / 3,
            "fwIoU": 0.6 * 5 / 7 + 0.1,
            "pACC": 0.7,
        }
    )
    assert confusion.defect_or_not() == pytest.approx(
        {"Dice": 0.75, "IoU": 0.6, "precision": 0.75, "recall": 0.75, "specificity": 5 / 6}
    )


def test_the_light_unet_papers_counts_give_its_scores():
    confusion = ConfusionMatrix(class_count=1)
    confusion.counts[:] = [[316_000_000, 3_321_500], [4_417_799, 6_593_495]]
    scores = confusion.defect_or_not()
    assert (scores["Dice"], scores["IoU"], scores["recall"]) == pytest.approx(
        (0.6302, 0.46, 0.5988), abs=2e-4
    )


def test_found_typed_and_false_regions():
    marked = np.zeros((100, 100), np.uint8)
    marked[0, :10] = 1  # A tenth of the first box.
    marked[20, :9] = 1  # Just under a tenth of the second.
    marked[40:44, :10] = 2  # The wrong type.
    marked[60:64, :8] = 1  # False.
    marked[80, :31] = 1  # Too small to count.
    scores = BoxScores()
    scores.add(marked, [(1, Box(0, top, 10, top + 10)) for top in (0, 20, 40)])
    assert (scores.boxes[1], scores.found[1], scores.typed[1]) == (3, 2, 1)
    assert (scores.regions.total(), scores.false_regions.total()) == (2, 1)
