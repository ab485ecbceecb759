"""Finds the images in a data set's folder, their splits, and the image of each label file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from inspector.imaging.files import IMAGE_SUFFIXES, list_images
from training.data.labels import LabelError, plain_name

Split = Literal["train", "val"]
GivenSplit = Literal["train", "val", "test"]  # A split that the data set itself names.
SPLITS: tuple[Split, ...] = ("train", "val")

# A file's folders, without those that only name a role. `train/images` and `train/labels` are
# the same location.
_Location = tuple[str, ...]

# These regular expressions match plain folder names. A role says what a folder's files are.
_SPLIT_PATTERNS: dict[GivenSplit, str] = {
    "train": "train|training",
    "val": "val|valid|validation",
    "test": "test|testing|unlabell?ed",
}
_ROLE_PATTERNS = {
    "images": "images|jpegimages",
    "masks": "masks?|segmentationclass",
    "severity": "severity|severitymasks",
    "labels": r"labels|annotations|segmentation\w+|\w*visuali[sz]ation",
}


class _NameMeaning(NamedTuple):
    split: GivenSplit | None
    role: str | None


@lru_cache(maxsize=4096)
def _meaning_of(folder_name: str) -> _NameMeaning:
    """Returns the split and the role in a name such as `val2017`, `labels` or `train_images`."""
    name = plain_name(folder_name).rstrip("0123456789")
    for split, split_pattern in [*_SPLIT_PATTERNS.items(), (None, "")]:
        for role, role_pattern in [*_ROLE_PATTERNS.items(), (None, "")]:
            if re.fullmatch(f"({split_pattern})({role_pattern})", name):
                return _NameMeaning(split, role)
    return _NameMeaning(split=None, role=None)


def _first_split_in(names: Iterable[str]) -> GivenSplit | None:
    for name in names:
        if split := _meaning_of(name).split:
            return split
    return None


def split_named_by(file: Path) -> GivenSplit | None:
    """Returns the split in a file name such as `val.txt` or `instances_train2017.json`."""
    words = re.findall("[a-z]+", file.stem.lower())
    return _first_split_in(reversed(words))


class DataFolder:
    """A data set's folder. A label file belongs to the image with the same stem and location."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.images = [
            path for path in self.files(*IMAGE_SUFFIXES) if self._roles(path) <= {"images"}
        ]
        self._by_location_and_stem: dict[tuple[_Location, str], list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.images:
            stem = path.stem.casefold()
            self._by_location_and_stem[self._location(path), stem].append(path)
            self._by_stem[stem].append(path)
        self._image_locations = {location for location, _ in self._by_location_and_stem}

    def files(self, *suffixes: str, role: str | None = None) -> list[Path]:
        """Returns the files that have one of these suffixes. Test folders are left out."""
        return [
            path
            for path in list_images(self.root, frozenset(suffixes))
            if self.split_of(path) != "test" and (role is None or role in self._roles(path))
        ]

    def split_lists(self) -> dict[Path, GivenSplit]:
        """Returns the files, such as train.txt, in which VOC and YOLO list each split's images."""
        lists = {}
        for path in self.files(".txt"):
            split = _meaning_of(path.stem).split
            if split and path.stem.isalpha():
                lists[path] = split
        return lists

    def name(self, path: Path) -> str:
        """Returns the path as messages show it: from the root, if it lies below the root."""
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return str(path)

    def split_of(self, path: Path) -> GivenSplit | None:
        return _first_split_in(self._folder_names(path))

    def image_for(self, label_file: Path, image_name: str | None = None) -> Path | None:
        """Returns the image that the file calls `image_name`, or else the one with the file's stem.

        Raises LabelError if several images match.
        """
        if image_name is None:
            path = label_file
            stem = _without_image_suffix(label_file.stem).casefold()
        else:
            path = label_file.parent / image_name.strip().replace("\\", "/")
            stem = _without_image_suffix(path.name).casefold()
        location = self._location(path) if path.is_relative_to(self.root) else ()
        # If the label's own location has images, an image elsewhere with that stem is unrelated.
        # But a file at the root that names its images may name them from any folder.
        is_named_from_root = bool(image_name) and not location
        may_be_elsewhere = location not in self._image_locations or is_named_from_root
        for wanted_stem in (stem, re.sub("[_-](mask|severity)$", "", stem)):
            found = self._by_location_and_stem.get((location, wanted_stem), [])
            if not found and may_be_elsewhere:
                found = self._by_stem.get(wanted_stem, [])
            same_suffix = [
                image for image in found if image.name.casefold() in path.name.casefold()
            ]
            found = same_suffix or found
            if len(found) > 1:
                raise LabelError(
                    f"'{stem}' could be {self.name(found[0])} or {self.name(found[1])}"
                )
            if found:
                return found[0]
        return None

    def _folder_names(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) : -1]

    def _roles(self, path: Path) -> set[str]:
        meanings = [_meaning_of(name) for name in self._folder_names(path)]
        return {meaning.role for meaning in meanings if meaning.role}

    def _location(self, path: Path) -> _Location:
        names: list[str] = []
        for name in self._folder_names(path):
            meaning = _meaning_of(name)
            if meaning.split:
                names.append(meaning.split)
            elif not meaning.role:
                names.append(name.casefold())
        # A repeated name, as in `train/train_images`, counts once.
        return tuple(name for name, _ in groupby(names))


def _without_image_suffix(name: str) -> str:
    path = PurePath(name)
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else name
