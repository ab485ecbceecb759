"""The commands that a window or a person runs around a training run."""

import shutil

import numpy as np
import pytest
import yaml
from onnxruntime import InferenceSession

from inspector.jobs.messages import ModelWritten
from inspector.vision.card import FEATURE_OUTPUTS
from inspector.vision.model import Model
from training import cli
from training.recipe_file import load_recipe

SHORT = ["--set", "schedule.steps=2", "--device", "cpu"]


@pytest.fixture
def quick_export(monkeypatch, demo):
    """Gives each run a copy of a bundled model. Export is slow, and has tests of its own."""

    def copy_demo(recipe, network, path, steps):
        shutil.copy(demo.path, path)

    monkeypatch.setattr("training.fit.export", copy_demo)


@pytest.mark.usefixtures("quick_export")
def test_a_study_gives_the_mean_and_spread_over_its_runs(recipe_file, tmp_path, capsys):
    out = tmp_path / "study"
    options = ["--vary", "seed=0,1", "--out", str(out), *SHORT]
    assert cli.main(["study", recipe_file, *options]) == 0
    table = (out / "study.md").read_text("utf-8")
    assert table in capsys.readouterr().out
    assert table.startswith("Mean ± standard deviation over seed = 0, 1. Simulated.")
    assert any("±" in line for line in table.splitlines() if line.startswith("| <b>S</b> |"))
    runs = sorted(report.parent.name for report in out.glob("*/report.html"))
    assert runs == ["tiny-seed-0", "tiny-seed-1"]


@pytest.mark.usefixtures("quick_export")
def test_thresholds_come_from_the_folds_and_fit_into_a_recipe(recipe_file, tmp_path, monkeypatch):
    monkeypatch.setattr("training.thresholds._MIN_MARKS_PER_TYPE", 1)
    out = tmp_path / "folds"
    options = ["--set", "split.folds=2", "--out", str(out), *SHORT]
    assert cli.main(["thresholds", recipe_file, *options]) == 0
    types = yaml.safe_load((out / "thresholds.yaml").read_bytes())["types"]
    recipe = load_recipe(recipe_file, [("types", yaml.safe_dump(types))])
    chosen = {name: settings.min_evidence for name, settings in recipe.types.items()}
    assert chosen["hole"] == 0
    assert any(chosen.values())
    card = Model(out / "fold-1" / "tiny.onnx").card
    assert {kind.name: kind.min_evidence for kind in card.types} == chosen


def test_export_writes_a_model_from_weights(tmp_path, demo):
    out = tmp_path / "again.onnx"
    assert cli.main(["export", "demo", "--weights", "demo", "--out", str(out)]) == 0
    assert Model(out, "cpu").card.type_names == demo.card.type_names
    inputs = {"frames": np.zeros((1, 1, 64, 128), np.uint8), "parameters": np.zeros((1, 11), "f")}
    session = InferenceSession(out, providers=["CPUExecutionProvider"])
    shapes = [features.shape for features in session.run(FEATURE_OUTPUTS, inputs)]
    assert shapes == [(1, 96, 4, 8), (1, 160, 2, 4)]


@pytest.mark.usefixtures("quick_export")
def test_fit_tells_a_window_which_model_it_wrote(recipe_file, tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(cli, "send", sent.append)
    assert cli.main(["fit", recipe_file, "--out", str(tmp_path / "run"), *SHORT]) == 0
    assert sent == [ModelWritten(str(tmp_path / "run" / "tiny.onnx"))]
