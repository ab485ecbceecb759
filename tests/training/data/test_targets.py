import numpy as np
import pytest

from inspector.domain.pixels import Box
from training.data.labels import LabelledImage, Labels
from training.data.targets import FULL_WEIGHT, SEVERITY, TYPE, WEIGHT, prepare_image
from training.recipe_file import load_recipe


def planes_with_a_box(recipe, type_name, **labels):
    image = np.full((100, 100), 150, np.uint8)
    image[40:60, 40:60] = 135
    boxes = [(list(recipe.types).index(type_name) + 1, Box(30, 30, 70, 70))]
    return prepare_image(LabelledImage("a", image, Labels(boxes, **labels)), recipe).planes


def test_a_box_is_a_down_weighted_rectangle_or_a_derived_outline():
    filled = planes_with_a_box(load_recipe("multi-branch"), "oil_spot")
    assert (filled[..., TYPE] > 0).sum() == 1600
    assert filled[[50, 5], 50, WEIGHT].tolist() == [FULL_WEIGHT / 2, FULL_WEIGHT]
    outlined = planes_with_a_box(load_recipe("steel"), "oil_spot")
    assert (outlined[..., TYPE] > 0).sum() == pytest.approx(400, abs=40)


def test_severity_is_the_given_one_or_else_by_rule():
    steel = load_recipe("steel")
    assert [planes_with_a_box(steel, name)[50, 50, SEVERITY] for name in ("oil_spot", "hole")] == [
        1,
        3,
    ]
    mask = np.pad(np.full((20, 20), 8, np.uint8), 40)
    assert (
        planes_with_a_box(steel, "oil_spot", mask=mask, severity=mask // 4)[50, 50, SEVERITY] == 2
    )
