import onnx

from inspector.vision.model import Model
from tests.training.examples import evaluated_figures
from training.cli import main
from training.model_file import save_model


def test_calibration_brings_marked_area_towards_true_area(recipe_file, tmp_path):
    demo = Model("demo")
    types = [defect_type.model_copy(update={"outline": 0.02}) for defect_type in demo.card.types]
    too_wide = tmp_path / "too_wide.onnx"
    save_model(onnx.load(demo.path), demo.card.model_copy(update={"types": tuple(types)}), too_wide)
    calibrated = tmp_path / "calibrated.onnx"

    assert main(["calibrate", recipe_file, "--model", str(too_wide), "--out", str(calibrated)]) == 0

    before = evaluated_figures(too_wide, recipe_file, tmp_path)["marked area / true"]
    after = evaluated_figures(calibrated, recipe_file, tmp_path)["marked area / true"]
    assert abs(after - 1) < abs(before - 1) / 2
