import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_mask

from inspector.domain.errors import InspectorError
from tests.training.data.example_sets import (
    BOX,
    MASK,
    VOC,
    VOC_FILES,
    coco,
    first_train_image,
    make_set,
)
from training.data.formats.severstal import decode_runs

RUNS = " ".join(f"{40 * column + 21} 8" for column in range(10, 30))
CORNERS = [[10.5, 20.5], [29.5, 20.5], [29.5, 27.5], [10.5, 27.5]]


def labelme(kind, points):
    return json.dumps({"shapes": [{"label": "OIL_SPOT", "shape_type": kind, "points": points}]})


def palette_png(path):
    image = Image.fromarray(MASK // 2).convert("P")
    image.putpalette([0, 0, 0, 200, 30, 30])
    image.save(path)


COMPRESSED = {
    "size": [40, 50],
    "counts": coco_mask.encode(np.asfortranarray(MASK // 2))["counts"].decode(),
}
AS_MASKS = {
    "kaggle": ("severstal", {"train/train.csv": f"ImageId,ClassId,EncodedPixels\na.jpg,4,{RUNS}"}),
    "kaggle, first layout": (
        "severstal",
        {"train.csv": f"ImageId_ClassId,EncodedPixels\na.jpg_1,\na.jpg_4,{RUNS}"},
    ),
    "kaggle, from a spreadsheet": (
        "severstal",
        {"train.csv": f"List\r\n\r\nimageid;CLASSID;Encoded Pixels\r\n;;\r\nA.JPG;4; {RUNS}\r\n"},
    ),
    "numbers": ("masks", {"train/masks/a.png": MASK, "classes.txt": "background\npit\noil spot"}),
    "16 bits": (
        "masks",
        {"train/masks/a.png": MASK.astype(np.uint16), "classes.txt": "pit\noil spot"},
    ),
    "palette": ("masks", {"train/Masks/a.png": palette_png, "classes.txt": "oil spot"}),
    "black and white": ("masks", {"train/masks/a.png": MASK // 2 * 255, "classes.txt": "oil spot"}),
    "yolo polygon": (
        "yolo",
        {
            "train/labels/a.txt": "0 " + " ".join(f"{x / 50} {y / 40}" for x, y in CORNERS),
            "data.yaml": "names: [oil spot]",
        },
    ),
    "coco polygon": ("coco", {"train.json": coco(segmentation=[np.ravel(CORNERS).tolist()])}),
    "coco runs": (
        "coco",
        {
            "train.json": coco(
                segmentation={"size": [40, 50], "counts": [420, *[8, 32] * 19, 8, 812]}
            )
        },
    ),
    "coco compressed": ("coco", {"train.json": coco(segmentation=COMPRESSED)}),
    "labelme polygon": ("labelme", {"train/images/a.json": labelme("polygon", CORNERS)}),
}
AS_BOXES = {
    "voc": ("voc", VOC_FILES),
    "yolo": (
        "yolo",
        {"train/labels/a.txt": "\n1 0.4 0.6 0.4 0.2\n", "classes.txt": "pit\noil spot"},
    ),
    "coco": ("coco", {"annotations/train.json": coco(segmentation=[])}),
    "labelme": ("labelme", {"train/images/a.json": labelme("rectangle", [[30, 28], [10, 20]])}),
}


@pytest.mark.parametrize("case", AS_MASKS)
def test_every_format_gives_the_same_mask(tmp_path, case):
    labels = first_train_image(make_set(tmp_path, *AS_MASKS[case]), tmp_path).labels
    assert np.array_equal(labels.mask, MASK)
    assert labels.all_boxes() == [(2, BOX)]


@pytest.mark.parametrize("case", AS_BOXES)
def test_every_format_gives_the_same_box(tmp_path, case):
    labels = first_train_image(make_set(tmp_path, *AS_BOXES[case]), tmp_path).labels
    assert (labels.boxes, labels.mask) == ([(2, BOX)], None)


def test_a_severity_mask_comes_with_its_type_mask(tmp_path):
    files = {**AS_MASKS["numbers"][1], "train/severity/a.png": MASK // 2 * 3}
    assert (
        first_train_image(make_set(tmp_path, "masks", files), tmp_path).labels.severity[22, 12] == 3
    )


@pytest.mark.parametrize(
    ("label_format", "files", "message"),
    [
        ("voc", {"train/a.xml": VOC.format(xmax=3)}, "a.xml: the box .* has no area"),
        (
            "voc",
            {"train/a.xml": VOC.format(xmax=30).replace("Oil", "Rust")},
            "'Rust Spot' is not one of",
        ),
        ("voc", {"train/a.xml": "<annotation>"}, "not valid XML"),
        ("voc", {"val/b.xml": VOC.format(xmax=30)}, "a.png: no label"),
        (
            "yolo",
            {"train/a.txt": "0 20 24 20 8", "classes.txt": "pit"},
            "line 1: .*shares of the image",
        ),
        ("masks", {"train/masks/a.png": MASK[1:], "classes.txt": "pit"}, "labelled as 50×39"),
        ("masks", {"train/masks/a.png": MASK, "classes.txt": "pit"}, "the value 2"),
        (
            "severstal",
            {"t.csv": "ImageId,ClassId,EncodedPixels\na.jpg,4,1999 9"},
            "line 2: .*outside",
        ),
        ("labelme", {"train/a.json": "{"}, "a.json: not valid labelme"),
    ],
)
def test_a_bad_label_stops_training_and_is_named(tmp_path, label_format, files, message):
    with pytest.raises(InspectorError, match=message):
        first_train_image(make_set(tmp_path, label_format, files), tmp_path)


@given(arrays(bool, (5, 7)))
def test_run_lengths_decode_to_the_mask_they_came_from(mask):
    changes = np.flatnonzero(np.diff(np.r_[0, mask.ravel("F"), 0])) + 1
    changes[1::2] -= changes[::2]
    assert np.array_equal(decode_runs(" ".join(map(str, changes)), mask.shape), mask)
