"""The bundled model on real validation images, through `inspector inspect`."""

import json

import pytest

from inspector.cli import main
from inspector.imaging.files import read_image
from training.evaluation.metrics import BoxScores
from training.recipe_file import load_recipe

pytest.importorskip("pycocotools", reason="needs the training extra")

from training.data.sets import read_set

RECIPE = load_recipe("steel")


def inspected(real_data, data, out):
    """Each labelled image, with its entry in results.json."""
    items = list(read_set(RECIPE, data, real_data, "val"))
    paths = [str(real_data / data.path / item.name) for item in items]
    assert main(["inspect", *paths, "--out", str(out), "--no-overlays"]) == 0
    return zip(items, json.loads((out / "results.json").read_bytes())["images"], strict=True)


def test_boxes_are_found_and_typed_with_few_false_regions(real_data, tmp_path):
    scores = BoxScores()
    for data in RECIPE.sets[:2]:
        for item, entry in inspected(real_data, data, tmp_path):
            scores.add(read_image(tmp_path / f"{entry['stem']}.types.png"), item.labels.boxes)
    hole = list(RECIPE.types).index("hole") + 1
    assert scores.found.total() >= 0.96 * scores.boxes.total()
    assert scores.typed.total() >= 0.93 * scores.boxes.total()
    assert scores.typed[hole] == scores.boxes[hole] == 60
    assert scores.false_regions.total() <= 0.08 * scores.regions.total()


def test_clean_frames_show_no_holes_and_few_marks(real_data, tmp_path):
    clean = [
        e for item, e in inspected(real_data, RECIPE.sets[2], tmp_path) if item.labels.is_clean
    ]
    assert len(clean) == 17
    assert not [d for entry in clean for d in entry["defects"] if d["type"] == "hole"]
    assert sum(entry["area_percent"] > 0.5 for entry in clean) <= 0.2 * len(clean)


def test_stains_on_frames_that_were_never_trained_on_are_not_holes(real_data, tmp_path):
    main(
        [
            "inspect",
            str(real_data / "severstal" / "unlabelled"),
            "--out",
            str(tmp_path),
            "--no-overlays",
        ]
    )
    images = json.loads((tmp_path / "results.json").read_bytes())["images"]
    assert len(images) == 108
    assert not [d for entry in images for d in entry["defects"] if d["type"] == "hole"]
