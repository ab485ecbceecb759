import cv2
import numpy as np

from inspector.imaging.files import write_image
from training.cli import main


def test_check_names_each_fault_and_counts_the_classes(tmp_path, capsys):
    rng = np.random.default_rng(0)
    one, two, three = (
        cv2.resize(rng.integers(60, 200, (40, 40), np.uint8), (200, 200)) for _ in range(3)
    )
    images = {
        "train/one.png": one,
        "train/two.png": two,
        "val/turned.jpg": np.rot90(one),
        "val/new.png": three,
    }
    for name, image in images.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_image(tmp_path / name, image)
    (tmp_path / "train" / "cut.png").write_bytes(b"\x89PNG")
    labels = {"one": "0 .5 .5 .1 .1\n0 .2 .2 .1 .1", "two": "7 .5 .5 .1 .1", "gone": ""}
    for name, text in labels.items():
        (tmp_path / "train" / f"{name}.txt").write_text(text)
    (tmp_path / "own.yaml").write_text(
        "types: [pit, dent]\nsets: [{name: S, format: yolo, classes: [pit]}]"
    )

    assert main(["check", str(tmp_path / "own.yaml")]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert (
        lines[0]
        == "S: 3 train and 2 val images, split as given; 3 count as clean for having no label"
    )
    assert lines[2].split() == ["pit", "1", "2", "100.0%", "0", "0"]
    assert sorted(lines[5:]) == [
        "Errors: 3. Warnings: 4.",
        "error: S/train/cut.png: unreadable: not an image, or damaged",
        "error: S/train/gone.txt: it may be meant for an image that would count as clean; "
        "rename or remove it",
        "error: S/train/two.png: train/two.txt: line 1: no class has the number 7",
        "warning: S/train/gone.txt: no image for 'gone'",
        "warning: S/val/turned.jpg: is a near-copy of S/train/one.png in train",
        "warning: S/val: none of its images has a label",
        "warning: dent: no training image has this type",
    ]
