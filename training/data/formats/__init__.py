"""One reader for each label format.

A reader yields a `Claim` for each label that it finds, and does the work only when asked, so
that one bad label is reported by itself and images need not be open.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from training.data.folder import Folder
from training.data.labels import ClassMap, Labels, Shape
from training.recipe import DataSet


@dataclass(frozen=True)
class Context:
    data: DataSet
    folder: Folder
    number: ClassMap


@dataclass(frozen=True)
class Claim:
    """`file` labels the image called `image`, or with None the image of its own stem."""

    file: Path
    image: str | None
    read: Callable[[Shape], Labels]
