import pytest

from inspector.imaging.files import write_image
from tests.support import strip
from training.data.pools import load_pools
from training.recipe_file import load_recipe


def test_a_teacher_labels_an_unlabelled_image(tmp_path, steel):
    write_image(tmp_path / "a.png", strip(holes=[(300, 100)]))
    changes = [("teacher", "t.onnx"), ("sets", "[{name: U, format: unlabelled}]")]
    recipe = load_recipe("steel", changes)
    (pool,) = load_pools(recipe, tmp_path, "train", scratch_folder=tmp_path, teacher=steel)
    ((type_number, box),) = pool.images[0].defects
    assert list(recipe.types)[type_number - 1] == "hole"
    assert box == pytest.approx((280, 80, 321, 121), abs=4)
