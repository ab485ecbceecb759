"""Writes small data sets, whose one defect is an oil spot in `BOX`."""

import json

import numpy as np

from inspector.domain.pixels import Box
from inspector.imaging.files import write_image
from training.data.sets import read_set
from training.recipe import Recipe

BOX = Box(10, 20, 30, 28)
MASK = np.zeros((40, 50), np.uint8)
MASK[BOX.slices] = 2
VOC = """<annotation><object><name>Oil Spot</name>
<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>{xmax}</xmax><ymax>28</ymax></bndbox>
</object></annotation>"""
VOC_FILES = {"train/Annotations/a.xml": VOC.format(xmax=30)}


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


def make_set(root, label_format, files, **settings):
    """Writes two images and `files`, and returns a recipe that has them as its one set.

    A file's content is a text, an image, or a function that writes the file.
    """
    images = {"train/images/a.png": MASK + 99, "val/images/b.png": MASK}
    for name, content in (images | files).items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, "utf-8-sig")
        elif callable(content):
            content(path)
        else:
            write_image(path, content)
    data_set = {"name": "own", "format": label_format, "rename": {"4": "oil_spot"}, **settings}
    parameters = [
        {"name": "oven_temperature", "high": 900},
        {"name": "grade", "choices": ["A", "B"]},
    ]
    return Recipe(
        name="x", types={"pit": {}, "oil_spot": {}}, sets=[data_set], parameters=parameters
    )


def make_flat_set(root, label_format, names, files):
    """Writes a set that has no train or val folder, and returns its recipe."""
    for name in [*names, *files]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name in names:
        write_image(root / name, MASK)
    for name, text in files.items():
        (root / name).write_text(text)
    data_set = {"name": "own", "format": label_format, "missing_labels": "clean"}
    return Recipe(name="x", types={"oil_spot": {}}, sets=[data_set])


def first_train_image(recipe, root):
    return next(read_set(recipe, recipe.sets[0], root, "train"))
