"""The commands that a window or a person runs around a training run."""

import os
import subprocess
import sys

import pytest

from inspector.jobs.channel import CHANNEL_VARIABLE
from inspector.jobs.messages import ModelWritten, Progress, decode
from inspector.vision.model import Model
from training import cli

TINY = """
extends: demo
sets:
  - name: S
    format: simulated
    simulation: {train_frames: 4, val_frames: 2, defect_rate: 60}
schedule: {steps: 2, validate_every: 2, crops: [[64, 64]], batch_pixels: 8192}
"""


@pytest.fixture
def recipe_file(tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY)
    return str(tmp_path / "tiny.yaml")


def test_a_study_gives_the_mean_and_spread_over_its_runs(recipe_file, tmp_path, capsys):
    out = tmp_path / "study"
    options = ["--vary", "seed=0,1", "--out", str(out), "--device", "cpu"]
    assert cli.main(["study", recipe_file, *options]) == 0
    table = (out / "study.md").read_text("utf-8")
    assert table in capsys.readouterr().out
    assert table.startswith("Mean ± standard deviation over seed = 0, 1. Simulated.")
    assert any("±" in line for line in table.splitlines() if line.startswith("| S |"))
    runs = sorted(report.parent.name for report in out.glob("*/report.html"))
    assert runs == ["tiny-seed-0", "tiny-seed-1"]


def test_export_writes_a_model_from_weights(tmp_path, demo):
    out = tmp_path / "again.onnx"
    assert cli.main(["export", "demo", "--weights", "demo", "--out", str(out)]) == 0
    assert Model(out, "cpu").card.type_names == demo.card.type_names


def test_fit_tells_a_window_its_progress_and_its_model(recipe_file, tmp_path):
    arguments = ["fit", recipe_file, "--out", tmp_path / "run", "--device", "cpu"]
    output = subprocess.check_output(
        [sys.executable, "-m", "training", *arguments], env=os.environ | {CHANNEL_VARIABLE: "1"}
    )
    *earlier, last = map(decode, output.splitlines())
    assert all(isinstance(message, Progress) for message in earlier)
    assert last == ModelWritten(str(tmp_path / "run" / "tiny.onnx"))
