"""Reads Pascal VOC boxes, and masks where the set has them too."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from training.data.formats import FormatContext, LabelSource, masks
from training.data.labels import ImageShape, LabelError, Labels, check_size, checked_box


def find_labels(context: FormatContext) -> Iterator[LabelSource]:
    # The image is found by the file's stem, because the `filename` element is often wrong.
    for path in context.folder.files(".xml"):
        yield LabelSource(path, partial(_read, context, path))
    yield from masks.find_labels(context)


def _read(context: FormatContext, path: Path, shape: ImageShape) -> Labels:
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise LabelError(f"not valid XML: {error}") from error
    # In these paths, {*} matches any XML namespace.
    check_size(root.findtext("{*}size/{*}width"), root.findtext("{*}size/{*}height"), shape)
    boxes = []
    for item in root.findall(".//{*}object"):
        left, top, right, bottom = (
            float(item.findtext(f"{{*}}bndbox/{{*}}{side}", "nan"))
            for side in ("xmin", "ymin", "xmax", "ymax")
        )
        type_number = context.class_map.type_number(item.findtext("{*}name", ""))
        box = checked_box(left - 1, top - 1, right, bottom, shape)  # VOC counts pixels from 1.
        boxes.append((type_number, box))
    return Labels(boxes)
