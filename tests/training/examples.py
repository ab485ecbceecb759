"""Holds the simulated line, and the helpers, that several training tests share."""

import json

import torch

from inspector.simulation.line import SimulatedLine
from training.cli import main

LINE = SimulatedLine(seed=3, columns=800, defect_rate=100)


def as_batch(image):
    return torch.from_numpy(image)[None, None].float()


def evaluated_figures(model, recipe_file, folder):
    """Runs `evaluate`, and returns the figures of the recipe's one set."""
    report = folder / "report.html"
    assert main(["evaluate", recipe_file, "--model", str(model), "--out", str(report)]) == 0
    document = json.loads(report.with_suffix(".json").read_bytes())
    (figures,) = document["figures"]["as taken"].values()
    return figures
