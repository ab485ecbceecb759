import os
import socket
import subprocess
import sys
from typing import NamedTuple

import pytest
import timm
import torch
from safetensors.torch import load_file

from inspector.domain.errors import InspectorError
from inspector.vision.model import Model
from training.cli import main
from training.fit import Hardware, fit
from training.recipe_file import load_recipe
from training.training_module import TrainingModule


class Run(NamedTuple):
    weights: dict
    steps: int


@pytest.fixture
def train(recipe_file, tmp_path, monkeypatch):
    """Returns a function that trains the tiny recipe. It skips the export, which is slow."""
    exported_steps = []
    monkeypatch.setattr("training.fit.export", lambda *_, steps: exported_steps.append(steps))

    def run(folder, **changes):
        recipe = load_recipe(recipe_file, [(key, str(value)) for key, value in changes.items()])
        fit(recipe, tmp_path, tmp_path / folder, Hardware("cpu"))
        return Run(load_file(tmp_path / folder / "tiny.safetensors"), exported_steps[-1])

    return run


def same_weights(one, other):
    return all(torch.equal(one.weights[key], other.weights[key]) for key in one.weights)


def test_a_run_is_seeded_and_resumes_to_the_same_weights(train, monkeypatch):
    whole = train("whole")
    assert not same_weights(whole, train("other seed", seed=1))

    training_step = TrainingModule.training_step
    steps_taken = []

    def step_with_a_power_cut(module, batch):
        steps_taken.append(module.global_step)
        if steps_taken == [0, 1, 2, 3, 4, 5]:
            raise OSError("power cut")
        return training_step(module, batch)

    monkeypatch.setattr(TrainingModule, "training_step", step_with_a_power_cut)
    with pytest.raises(OSError, match="power cut"):
        train("cut")
    steps_taken.clear()
    assert same_weights(whole, train("cut"))
    assert steps_taken == [4, 5]

    with pytest.raises(InspectorError, match="another recipe"):
        train("cut", seed=1)
    monkeypatch.setattr("training.data.targets.defect_weight", lambda area_px: 2.0)
    with pytest.raises(InspectorError, match="other images or labels"):
        train("cut")


def test_the_averaged_weights_are_kept_and_a_feature_teacher_changes_them(
    train, tmp_path, monkeypatch
):
    create_model = timm.create_model

    def small_untrained_teacher(name, **settings):
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return create_model(name, **settings | {"pretrained": False, "depth": 1})

    monkeypatch.setattr(timm, "create_model", small_untrained_teacher)
    averaged = train("averaged", loss={"consistency": 1})
    state = torch.load(tmp_path / "averaged" / "done.ckpt", weights_only=True)["state_dict"]
    key = "encoder.stem.0.weight"
    assert torch.equal(averaged.weights[key], state[f"averaged.{key}"])
    assert not torch.equal(averaged.weights[key], state[f"network.{key}"])

    with_features = train("features", loss={"consistency": 1, "features": 1})
    assert not same_weights(averaged, with_features)
    assert with_features.weights.keys() == averaged.weights.keys()
    assert all(weight.isfinite().all() for weight in with_features.weights.values())


def test_a_time_budget_ends_the_run(train):
    run = train("run", schedule={"steps": 10**7, "minutes": 0.02})
    assert 0 < run.steps < 10**5


def test_early_stopping_keeps_the_best_weights(train, tmp_path):
    best = train("run", schedule={"steps": 400, "patience": 2, "learning_rate": 0.5})
    stopped_at = torch.load(tmp_path / "run" / "done.ckpt", weights_only=True)["global_step"]
    assert best.steps + 4 == stopped_at < 400


RANK_SCRIPT = """
import os, sys, torch
from pathlib import Path
from training.fit import Hardware, fit
from training.recipe_file import load_recipe
recipe = load_recipe(sys.argv[1], [("schedule.validate_every", "4")])
trained = fit(recipe, Path(), Path("run"), Hardware("cpu", processes=1, machines=2))
torch.save(trained.network.state_dict(), f"rank{os.environ['NODE_RANK']}.pt")
"""


def test_two_processes_learn_the_same_weights_from_different_batches(recipe_file, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = {
        **os.environ,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "OMP_NUM_THREADS": "1",
    }
    if sys.platform == "linux":
        environment["GLOO_SOCKET_IFNAME"] = "lo"
    (tmp_path / "rank.py").write_text(RANK_SCRIPT)
    ranks = [
        subprocess.Popen(
            [sys.executable, "rank.py", recipe_file],
            cwd=tmp_path,
            env={**environment, "NODE_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (torch.load(tmp_path / f"rank{rank}.pt", weights_only=True) for rank in "01")
    learnt = "encoder.stem.0.weight"
    batch_mean = "encoder.stem.1.running_mean"
    start = load_file(Model("steel").path.with_suffix(".safetensors"))
    assert torch.equal(first[learnt], second[learnt])
    assert not torch.equal(first[learnt], start[learnt])
    assert not torch.equal(first[batch_mean], second[batch_mean])
    assert Model(tmp_path / "run" / "tiny.onnx").card.training["steps"] == "6"


def test_fit_ends_with_a_model_and_its_report(recipe_file, tmp_path):
    assert main(["fit", recipe_file, "--out", str(tmp_path / "run"), "--device", "cpu"]) == 0
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    for part in (
        "SIMULATED",
        "Learning curves",
        "30% darker",
        "dust",
        "grades that change",
        "parameters missing",
        "Worst cases",
        "&lt;b&gt;S",
    ):
        assert part in page
    card = Model(tmp_path / "run" / "tiny.onnx").card
    assert (card.simulated, len(card.parameters)) == (True, 11)
