from pathlib import Path

import pytest

from tests.training.data.example_sets import MASK, VOC, coco, make_flat_set, make_set
from training.data.sets import open_set
from training.recipe import SplitRule


def names_by_split(recipe, root):
    reader = open_set(recipe, recipe.sets[0], root)
    return [sorted(item.name for item in reader.read(split)) for split in ("train", "val")]


def test_folds_keep_coils_whole_and_validate_each_image_once(tmp_path):
    names = [f"coil{coil}/{frame}" for coil in range(7) for frame in range(3)]
    files = {"p.csv": "file,coil,oven_temperature,grade"}
    for name in names:
        files[f"train/{name}.png"] = MASK
        files[f"train/{name}.xml"] = VOC.format(xmax=30)
        files["p.csv"] += f"\ntrain/{name}.png,{Path(name).parent},,"
    recipe = make_set(tmp_path, "voc", files, table="p.csv", missing_labels="clean")
    validated = []
    for fold in range(3):
        folded = recipe.model_copy(update={"split": SplitRule(folds=3, fold=fold)})
        train, val = names_by_split(folded, tmp_path)
        train_coils = {Path(name).parent for name in train}
        val_coils = {Path(name).parent for name in val}
        assert train_coils.isdisjoint(val_coils)
        assert "val/images/b.png" not in train + val
        validated += val
    assert sorted(validated) == sorted(
        [f"train/{name}.png" for name in names] + ["train/images/a.png"]
    )


@pytest.mark.parametrize("label_format", ["coco", "voc"])
def test_a_split_that_the_export_defines_is_kept(tmp_path, label_format):
    splits = {"a": "train", "b": "val", "c": "test"}
    files = {
        "coco": {
            f"annotations/instances_{split}2017.json": coco().replace("a.png", f"{stem}.png")
            for stem, split in splits.items()
        },
        "voc": {
            "Annotations/a.xml": VOC.format(xmax=30),
            **{f"ImageSets/Main/{split}.txt": stem for stem, split in splits.items()},
        },
    }
    recipe = make_flat_set(
        tmp_path, label_format, [f"images/{name}.png" for name in splits], files[label_format]
    )
    assert names_by_split(recipe, tmp_path) == [["images/a.png"], ["images/b.png"]]


def test_adding_images_moves_none_into_validation(tmp_path):
    recipe = make_flat_set(
        tmp_path, "voc", [f"{n}.png" for n in range(30)], {"0.png.xml": VOC.format(xmax=30)}
    )
    train, val = names_by_split(recipe, tmp_path)
    more_train, more_val = names_by_split(
        make_flat_set(tmp_path, "voc", [f"{n}.png" for n in range(45)], {}), tmp_path
    )
    assert set(train) < set(more_train)
    assert val
    assert set(val) <= set(more_val)


def test_a_run_of_consecutive_images_stays_in_one_split(tmp_path):
    recipe = make_flat_set(
        tmp_path,
        "yolo",
        [f"dent{n}.png" for n in range(60)],
        {"dent0.txt": "0 .5 .5 .2 .2", "classes.txt": "oil_spot"},
    )
    split = recipe.split.model_copy(update={"run_length": 5, "fold": 1})
    _, names = names_by_split(recipe.model_copy(update={"split": split}), tmp_path)
    numbers = {int(name.removeprefix("dent").removesuffix(".png")) for name in names}
    assert len(numbers) in {10, 15}
    assert all(number // 5 * 5 + step in numbers for number in numbers for step in range(5))
