import pytest

from inspector.domain.errors import InspectorError
from training.recipe_file import RECIPES, load_recipe

OWN = "start_from: steel\ntypes: [hole, 7]\nsets: [{name: S, format: yolo}]"


def test_a_change_touches_only_its_own_key(tmp_path):
    (tmp_path / "own.yaml").write_text(OWN)
    recipe = load_recipe(
        str(tmp_path / "own.yaml"), [("types.7.threshold", "0.7"), ("sets.0.share", "2")]
    )
    assert (list(recipe.types), recipe.types["7"].threshold) == (["hole", "7"], 0.7)
    assert (recipe.name, recipe.sets[0].name, recipe.sets[0].share) == ("own", "S", 2)


def test_fine_tuning_keeps_steels_rules_for_its_types(tmp_path):
    (tmp_path / "own.yaml").write_text(OWN)
    hole = load_recipe(str(tmp_path / "own.yaml")).types["hole"]
    assert (hole.box, hole.severity_points) == ("dark", 4)


def test_a_recipe_cannot_extend_itself(tmp_path):
    (tmp_path / "own.yaml").write_text("extends: own.yaml")
    with pytest.raises(InspectorError, match="extends itself"):
        load_recipe(str(tmp_path / "own.yaml"))


def test_thresholds_are_not_inherited():
    steel = load_recipe("steel").types["patches"]
    fpn = load_recipe("fpn").types["patches"]
    assert steel.threshold > fpn.threshold == 0.5
    assert steel.box == fpn.box


def test_every_bundled_recipe_loads_under_its_own_name():
    names = [path.stem for path in RECIPES.glob("*.yaml")]
    assert [load_recipe(name).name for name in names] == names
