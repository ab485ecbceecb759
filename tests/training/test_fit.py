import json
import os
import socket
import subprocess
import sys

import onnx
import pytest
import torch
from safetensors.torch import load_file

from inspector.domain.errors import InspectorError
from inspector.imaging.files import write_image
from inspector.vision.model import Model
from tests.support import strip
from training import fit as fitting
from training.cli import main
from training.data.batches import Batches
from training.data.pools import load_pools
from training.fit import Hardware, fit
from training.model_file import save_model
from training.recipe_file import load_recipe

TINY = """
extends: demo
sets:
  - name: <b>S</b>
    format: simulated
    simulation: {train_frames: 12, val_frames: 6, defect_rate: 60}
schedule: {steps: 6, validate_every: 2, crops: [[64, 64]], batch_pixels: 16384}
"""


@pytest.fixture
def recipe_file(tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY)
    return str(tmp_path / "tiny.yaml")


@pytest.fixture
def train(recipe_file, tmp_path, monkeypatch):
    """Returns the weights and the steps taken. Export is slow, and has tests of its own."""
    steps = []
    monkeypatch.setattr(fitting, "export", lambda *_, **options: steps.append(options["steps"]))

    def run(folder, **changes):
        recipe = load_recipe(
            recipe_file, [(key.replace("__", "."), str(v)) for key, v in changes.items()]
        )
        fit(recipe, tmp_path, tmp_path / folder, Hardware("cpu"))
        return load_file(tmp_path / folder / "tiny.safetensors"), steps[-1]

    return run


def same(one, other):
    return all(torch.equal(one[name], other[name]) for name in one)


def test_a_run_is_seeded_and_resumes_to_the_same_weights(train, monkeypatch):
    whole, _ = train("whole")
    assert not same(whole, train("other seed", seed=1)[0])
    batch, asked = Batches.__getitem__, []

    def power_cut(self, index):
        asked.append(index)
        if index == 5 and asked.count(5) == 1 and self._chance.flip:
            raise OSError("power cut")
        return batch(self, index)

    monkeypatch.setattr("training.training_module._VALIDATION_PIXELS", 1)
    monkeypatch.setattr(Batches, "__getitem__", power_cut)
    with pytest.raises(OSError, match="power cut"):
        train("cut")
    asked.clear()
    asked.append(5)
    assert same(whole, train("cut")[0])
    assert 1 not in asked
    with pytest.raises(InspectorError, match="another recipe"):
        train("cut", seed=1)
    monkeypatch.setattr("training.data.targets.defect_weight", lambda area: 2.0)
    with pytest.raises(InspectorError, match="other images or labels"):
        train("cut")


def test_a_time_budget_ends_the_run(train):
    assert 0 < train("run", schedule__steps=10**7, schedule__minutes=0.02)[1] < 10**5


def test_early_stopping_keeps_the_best_weights(train, tmp_path):
    _, best = train("run", schedule__steps=400, schedule__patience=2, schedule__learning_rate=0.5)
    stopped = torch.load(tmp_path / "run" / "done.ckpt", weights_only=True)["global_step"]
    assert best + 4 == stopped < 400


def test_a_teacher_labels_what_nobody_has(tmp_path, steel):
    write_image(tmp_path / "a.png", strip(holes=[(300, 100)]))
    recipe = load_recipe(
        "steel", [("teacher", "t.onnx"), ("sets", "[{name: U, format: unlabelled}]")]
    )
    (pool,) = load_pools(recipe, tmp_path, "train", tmp_path, steel)
    ((number, box),) = pool.samples[0].defects
    assert list(recipe.types)[number - 1] == "hole"
    assert box == pytest.approx((280, 80, 321, 121), abs=4)


RANK = """
import os, sys, torch
from pathlib import Path
from training.fit import Hardware, fit
from training.model_file import save_model
from training.recipe_file import load_recipe
trained = fit(load_recipe(sys.argv[1]), Path(), Path("run"), Hardware("cpu", 1, 2))
torch.save(trained.network.state_dict(), f"rank{os.environ['NODE_RANK']}.pt")
"""


def test_two_processes_learn_the_same_weights_from_different_batches(recipe_file, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {
        **os.environ,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "OMP_NUM_THREADS": "1",
    }
    shared |= {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    (tmp_path / "rank.py").write_text(RANK)
    (tmp_path / "tiny.yaml").write_text(TINY.replace("validate_every: 2", "validate_every: 4"))
    ranks = [
        subprocess.Popen(
            [sys.executable, "rank.py", recipe_file],
            cwd=tmp_path,
            env={**shared, "NODE_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (torch.load(tmp_path / f"rank{rank}.pt", weights_only=True) for rank in "01")
    learnt, seen = "encoder.stem.0.weight", "encoder.stem.1.running_mean"
    assert torch.equal(first[learnt], second[learnt])
    assert not torch.equal(
        first[learnt], load_file(Model("steel").path.with_suffix(".safetensors"))[learnt]
    )
    assert not torch.equal(first[seen], second[seen])
    assert Model(tmp_path / "run" / "tiny.onnx").card.training["steps"] == "6"


def test_fit_ends_with_a_model_and_its_report(recipe_file, tmp_path):
    assert main(["fit", recipe_file, "--out", str(tmp_path / "run"), "--device", "cpu"]) == 0
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    for part in (
        "SIMULATED",
        "Learning curves",
        "30% darker",
        "dust",
        "parameters missing",
        "Worst cases",
        "&lt;b&gt;S",
    ):
        assert part in page
    card = Model(tmp_path / "run" / "tiny.onnx").card
    assert (card.simulated, len(card.parameters)) == (True, 11)


def scores(model, recipe_file, tmp_path):
    assert (
        main(["evaluate", recipe_file, "--model", str(model), "--out", str(tmp_path / "r.html")])
        == 0
    )
    return json.loads((tmp_path / "r.json").read_bytes())["figures"]["as taken"]["<b>S</b>"]


def test_int8_is_smaller_and_about_as_good(recipe_file, tmp_path):
    assert (
        main(
            ["quantise", recipe_file, "--model", "demo", "--out", str(small := tmp_path / "q.onnx")]
        )
        == 0
    )
    assert small.stat().st_size < 0.45 * Model("demo").path.stat().st_size
    assert (
        scores(small, recipe_file, tmp_path)["Dice"]
        > scores("demo", recipe_file, tmp_path)["Dice"] - 0.03
        > 0.7
    )


def test_calibration_brings_marked_area_towards_true_area(recipe_file, tmp_path):
    demo = Model("demo")
    loose = tuple(kind.model_copy(update={"outline": 0.02}) for kind in demo.card.types)
    save_model(
        onnx.load(demo.path),
        demo.card.model_copy(update={"types": loose}),
        swollen := tmp_path / "a.onnx",
    )
    assert (
        main(["calibrate", recipe_file, "--model", str(swollen), "--out", str(tmp_path / "b.onnx")])
        == 0
    )
    before, after = (
        abs(scores(m, recipe_file, tmp_path)["marked area / true"] - 1)
        for m in (swollen, tmp_path / "b.onnx")
    )
    assert after < before / 2
