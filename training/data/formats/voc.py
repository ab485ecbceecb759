"""Pascal VOC boxes, with masks where the set has them too."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from training.data.formats import Claim, Context, masks
from training.data.labels import LabelError, Labels, Shape, check_size, checked_box


def claims(context: Context) -> Iterator[Claim]:
    """Files pair up by stem, since the `filename` element is often wrong."""
    for path in context.folder.files(".xml"):
        yield Claim(path, None, partial(_read, context, path))
    yield from masks.claims(context)


def _read(context: Context, path: Path, shape: Shape) -> Labels:
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise LabelError(f"not valid XML: {error}") from error
    check_size(root.findtext("{*}size/{*}width"), root.findtext("{*}size/{*}height"), shape)
    boxes = []
    for item in root.findall(".//{*}object"):
        left, top, right, bottom = (
            float(item.findtext(f"{{*}}bndbox/{{*}}{side}", "nan"))
            for side in ("xmin", "ymin", "xmax", "ymax")
        )
        number = context.number(item.findtext("{*}name", ""))
        boxes.append((number, checked_box(left - 1, top - 1, right, bottom, shape)))
    return Labels(boxes)
