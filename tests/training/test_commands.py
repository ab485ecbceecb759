"""The commands that a window or a person runs around a training run."""

import shutil

import pytest

from inspector.jobs.messages import ModelWritten
from inspector.vision.model import Model
from training import cli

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


def test_export_writes_a_model_from_weights(tmp_path, demo):
    out = tmp_path / "again.onnx"
    assert cli.main(["export", "demo", "--weights", "demo", "--out", str(out)]) == 0
    assert Model(out, "cpu").card.type_names == demo.card.type_names


@pytest.mark.usefixtures("quick_export")
def test_fit_tells_a_window_which_model_it_wrote(recipe_file, tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(cli, "send", sent.append)
    assert cli.main(["fit", recipe_file, "--out", str(tmp_path / "run"), *SHORT]) == 0
    assert sent == [ModelWritten(str(tmp_path / "run" / "tiny.onnx"))]
