"""Holds one module for each label format.

Each module's `find_labels` yields a `LabelSource` for each label that it finds. A label is read
later, together with its image, so that each bad label is reported by itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from training.data.folder import DataFolder
from training.data.labels import ClassMap, ImageShape, Labels
from training.recipe import DataSet


@dataclass(frozen=True)
class FormatContext:
    """Holds what a format needs to know about the data set that it reads."""

    data_set: DataSet
    folder: DataFolder
    class_map: ClassMap


@dataclass(frozen=True)
class LabelSource:
    """Says that `file` has labels for one image, and how to read them.

    Without an `image_name`, the image is the one that has the file's stem.
    """

    file: Path
    read: Callable[[ImageShape], Labels]
    image_name: str | None = None
