import pytest

from inspector.domain.errors import InspectorError
from tests.training.data.example_sets import (
    VOC,
    VOC_FILES,
    first_train_image,
    make_flat_set,
    make_set,
)
from training.data.labels import Problem
from training.data.sets import open_set


def test_an_unreadable_image_is_reported_and_the_next_one_is_read(tmp_path):
    recipe = make_set(tmp_path, "voc", {**VOC_FILES, "train/images/0.jpg": "text"})
    broken, whole = open_set(recipe, recipe.sets[0], tmp_path).read("train")
    assert broken == Problem("train/images/0.jpg", "unreadable: not an image, or damaged")
    assert whole.labels.boxes


def test_a_label_whose_image_has_gone_does_not_land_on_another_coils(tmp_path):
    labels = dict.fromkeys(["C2/1.xml", "C2/7.xml"], VOC.format(xmax=30))
    recipe = make_flat_set(tmp_path, "voc", ["C1/7.png", "C2/1.png"], labels)
    with pytest.raises(InspectorError, match=r"C2/7\.xml: it may be meant"):
        first_train_image(recipe, tmp_path)
