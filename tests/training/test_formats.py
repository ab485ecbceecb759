import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_mask

from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Box
from inspector.imaging.files import write_image
from training.data.formats.severstal import decode_runs
from training.data.labels import Problem
from training.data.sets import open_set, read_set
from training.recipe import Recipe

BOX = Box(10, 20, 30, 28)
MASK = np.zeros((40, 50), np.uint8)
MASK[BOX.slices] = 2
RUNS = " ".join(f"{40 * column + 21} 8" for column in range(10, 30))
CORNERS = [[10.5, 20.5], [29.5, 20.5], [29.5, 27.5], [10.5, 27.5]]
VOC = """<annotation><object><name>Oil Spot</name>
<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>{}</xmax><ymax>28</ymax></bndbox>
</object></annotation>"""


def coco(**annotation):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "C:\\export\\a.png", "width": 50, "height": 40}],
            "categories": [{"id": 3, "name": "oil-spot"}],
            "annotations": [
                {"image_id": 7, "category_id": 3, "bbox": [10, 20, 20, 8], **annotation}
            ],
        }
    )


def labelme(kind, points):
    return json.dumps({"shapes": [{"label": "OIL_SPOT", "shape_type": kind, "points": points}]})


def palette_png(path):
    image = Image.fromarray(MASK // 2).convert("P")
    image.putpalette([0, 0, 0, 200, 30, 30])
    image.save(path)


def make(root, form, files, **settings):
    for name, content in {
        "train/images/a.png": MASK + 99,
        "val/images/b.png": MASK,
        **files,
    }.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, "utf-8-sig")
        elif callable(content):
            content(path)
        else:
            write_image(path, content)
    data = {"name": "own", "format": form, "rename": {"4": "oil_spot"}, **settings}
    parameters = [
        {"name": "oven_temperature", "high": 900},
        {"name": "grade", "choices": ["A", "B"]},
    ]
    return Recipe(name="x", types={"pit": {}, "oil_spot": {}}, sets=[data], parameters=parameters)


def first(recipe, root):
    return next(read_set(recipe, recipe.sets[0], root, "train"))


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
    "voc": ("voc", {"train/Annotations/a.xml": VOC.format(30)}),
    "yolo": (
        "yolo",
        {"train/labels/a.txt": "\n1 0.4 0.6 0.4 0.2\n", "classes.txt": "pit\noil spot"},
    ),
    "coco": ("coco", {"annotations/train.json": coco(segmentation=[])}),
    "labelme": ("labelme", {"train/images/a.json": labelme("rectangle", [[30, 28], [10, 20]])}),
}


@pytest.mark.parametrize("case", AS_MASKS)
def test_every_format_gives_the_same_mask(tmp_path, case):
    labels = first(make(tmp_path, *AS_MASKS[case]), tmp_path).labels
    assert np.array_equal(labels.mask, MASK)
    assert labels.all_boxes() == [(2, BOX)]


@pytest.mark.parametrize("case", AS_BOXES)
def test_every_format_gives_the_same_box(tmp_path, case):
    labels = first(make(tmp_path, *AS_BOXES[case]), tmp_path).labels
    assert (labels.boxes, labels.mask) == ([(2, BOX)], None)


def test_a_severity_mask_comes_with_its_type_mask(tmp_path):
    files = {**AS_MASKS["numbers"][1], "train/severity/a.png": MASK // 2 * 3}
    assert first(make(tmp_path, "masks", files), tmp_path).labels.severity[22, 12] == 3


@pytest.mark.parametrize(
    ("form", "files", "message"),
    [
        ("voc", {"train/a.xml": VOC.format(3)}, "a.xml: the box .* has no area"),
        (
            "voc",
            {"train/a.xml": VOC.format(30).replace("Oil", "Rust")},
            "'Rust Spot' is not one of",
        ),
        ("voc", {"train/a.xml": "<annotation>"}, "not valid XML"),
        ("voc", {"val/b.xml": VOC.format(30)}, "a.png: no label"),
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
def test_a_bad_label_stops_training_and_is_named(tmp_path, form, files, message):
    with pytest.raises(InspectorError, match=message):
        first(make(tmp_path, form, files), tmp_path)


@pytest.mark.parametrize(
    "table",
    [
        "file,oven_temperature,grade\na.png,812.5,B",
        "Line 1 export\n\nImage;Oven Temperature (°C);GRADE;\n;;;\nimages\\A.PNG;812,5; b ;",
        "grade\tnote\tfilename\toven temperature\nB\t\ta\t812.5",
    ],
)
def test_parameter_tables_as_spreadsheets_save_them(tmp_path, table):
    recipe = make(tmp_path, "voc", {**AS_BOXES["voc"][1], "p.csv": table}, table="p.csv")
    assert first(recipe, tmp_path).readings == {"oven_temperature": 812.5, "grade": "B"}


def test_an_empty_cell_is_missing_and_an_unclear_one_is_refused(tmp_path):
    files = {**AS_BOXES["voc"][1], "p.csv": "file;oven_temperature;grade\na;n/a;\nb;-;A"}
    assert first(make(tmp_path, "voc", files, table="p.csv"), tmp_path).readings == {}
    files["p.csv"] = "file;oven_temperature;grade\na;1,250;A"
    with pytest.raises(InspectorError, match="decimals or thousands"):
        first(make(tmp_path, "voc", files, table="p.csv"), tmp_path)


def test_folds_keep_coils_whole_and_validate_each_image_once(tmp_path):
    names = [f"coil{coil}/{frame}" for coil in range(7) for frame in range(3)]
    files = {f"train/{name}.png": MASK for name in names} | {
        f"train/{n}.xml": VOC.format(30) for n in names
    }
    files["p.csv"] = "file,coil,oven_temperature,grade\n" + "\n".join(
        f"train/{n}.png,{n[:5]},," for n in names
    )
    recipe = make(tmp_path, "voc", files, table="p.csv", missing_labels="clean")
    validated = []
    for fold in range(3):
        folded = recipe.model_copy(
            update={"split": recipe.split.model_copy(update={"folds": 3, "fold": fold})}
        )
        opened = open_set(folded, recipe.sets[0], tmp_path)
        train, val = ([item.name for item in opened.read(split)] for split in ("train", "val"))
        assert not {name[:11] for name in train} & {name[:11] for name in val}
        assert "val/images/b.png" not in train + val
        validated += val
    assert sorted(validated) == sorted(
        [f"train/{name}.png" for name in names] + ["train/images/a.png"]
    )


def test_an_unreadable_image_is_a_problem_and_not_the_end(tmp_path):
    recipe = make(tmp_path, "voc", {**AS_BOXES["voc"][1], "train/images/0.jpg": "text"})
    broken, whole = open_set(recipe, recipe.sets[0], tmp_path).read("train")
    assert broken == Problem("train/images/0.jpg", "unreadable: not an image, or damaged")
    assert whole.labels.boxes


@given(arrays(bool, (5, 7)))
def test_run_lengths_decode_to_the_mask_they_came_from(mask):
    changes = np.flatnonzero(np.diff(np.r_[0, mask.ravel("F"), 0])) + 1
    changes[1::2] -= changes[::2]
    assert np.array_equal(decode_runs(" ".join(map(str, changes)), mask.shape), mask)


def sides(recipe, root):
    opened = open_set(recipe, recipe.sets[0], root)
    return [sorted(item.name for item in opened.read(split)) for split in ("train", "val")]


def flat_set(root, form, names, files):
    for name, text in {**dict.fromkeys(names), **files}.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(path, MASK) if text is None else path.write_text(text)
    data = {"name": "own", "format": form, "missing_labels": "clean"}
    return Recipe(name="x", types={"oil_spot": {}}, sets=[data])


@pytest.mark.parametrize("form", ["coco", "voc"])
def test_a_split_that_the_export_defines_is_kept(tmp_path, form):
    parts = {"a": "train", "b": "val", "c": "test"}
    files = {
        "coco": {
            f"annotations/instances_{p}2017.json": coco().replace("a.png", f"{n}.png")
            for n, p in parts.items()
        },
        "voc": {
            "Annotations/a.xml": VOC.format(30),
            **{f"ImageSets/Main/{p}.txt": n for n, p in parts.items()},
        },
    }
    recipe = flat_set(tmp_path, form, [f"images/{name}.png" for name in parts], files[form])
    assert sides(recipe, tmp_path) == [["images/a.png"], ["images/b.png"]]


def test_adding_images_moves_none_into_validation(tmp_path):
    recipe = flat_set(
        tmp_path, "voc", [f"{n}.png" for n in range(30)], {"0.png.xml": VOC.format(30)}
    )
    train, val = sides(recipe, tmp_path)
    more_train, more_val = sides(
        flat_set(tmp_path, "voc", [f"{n}.png" for n in range(45)], {}), tmp_path
    )
    assert set(train) < set(more_train)
    assert set() < set(val) <= set(more_val)


def test_a_label_whose_image_has_gone_does_not_land_on_another_coils(tmp_path):
    labels = dict.fromkeys(["C2/1.xml", "C2/7.xml"], VOC.format(30))
    recipe = flat_set(tmp_path, "voc", ["C1/7.png", "C2/1.png"], labels)
    with pytest.raises(InspectorError, match=r"C2/7\.xml: it may be meant"):
        first(recipe, tmp_path)
