from inspector.vision.model import Model
from tests.training.examples import evaluated_figures
from training.cli import main


def test_int8_is_smaller_and_about_as_good(recipe_file, tmp_path):
    int8 = tmp_path / "int8.onnx"
    assert main(["quantise", recipe_file, "--model", "demo", "--out", str(int8)]) == 0
    assert int8.stat().st_size < 0.45 * Model("demo").path.stat().st_size
    int8_dice = evaluated_figures(int8, recipe_file, tmp_path)["Dice"]
    original_dice = evaluated_figures("demo", recipe_file, tmp_path)["Dice"]
    assert int8_dice > original_dice - 0.03 > 0.7
