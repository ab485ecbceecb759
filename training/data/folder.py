"""A data set's folder: its images, their splits, and which label file goes with which."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import groupby
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from inspector.imaging.files import IMAGE_SUFFIXES, list_images
from training.data.labels import LabelError, plain

Split = Literal["train", "val"]
Part = Literal["train", "val", "test"]
Key = tuple[str, ...]

_PARTS: dict[Part, str] = {
    "train": "train|training",
    "val": "val|valid|validation",
    "test": "test|testing|unlabell?ed",
}
_ROLES = {
    "images": "images|jpegimages",
    "masks": "masks?|segmentationclass",
    "severity": "severity|severitymasks",
    "labels": r"labels|annotations|segmentation\w+|\w*visuali[sz]ation",
}


class _Meaning(NamedTuple):
    part: Part | None
    role: str | None


@lru_cache(4096)
def _meaning(folder: str) -> _Meaning:
    """Of a folder name such as `val2017`, `labels` or `train_images`."""
    name = plain(folder).rstrip("0123456789")
    for part, words in [*_PARTS.items(), (None, "")]:
        for role, nouns in [*_ROLES.items(), (None, "")]:
            if re.fullmatch(f"({words})({nouns})", name):
                return _Meaning(part, role)
    return _Meaning(None, None)


def part_named_by(file: Path) -> Part | None:
    """For a file such as `val.txt` or `instances_train2017.json`."""
    words = re.findall("[a-z]+", file.stem.lower())
    return next((part for word in reversed(words) if (part := _meaning(word).part)), None)


class Folder:
    """Files pair up by stem and by their folders, leaving out such folders as images and labels."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.images = [p for p in self.files(*IMAGE_SUFFIXES) if self._roles(p) <= {"images"}]
        self._by_key: dict[Key, list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.images:
            self._by_key[(*self._place(path), path.stem.casefold())].append(path)
            self._by_stem[path.stem.casefold()].append(path)
        self._places = {key[:-1] for key in self._by_key}

    def files(self, *suffixes: str, role: str | None = None) -> list[Path]:
        return [
            path
            for path in list_images(self.root, frozenset(suffixes))
            if self.part_of(path) != "test" and (role is None or role in self._roles(path))
        ]

    def split_lists(self) -> dict[Path, Part]:
        """Files such as train.txt, in which VOC and YOLO list each split's images."""
        return {
            path: part
            for path in self.files(".txt")
            if path.stem.isalpha() and (part := _meaning(path.stem).part)
        }

    def name(self, path: Path) -> str:
        return (
            path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)
        )

    def part_of(self, path: Path) -> Part | None:
        return next((part for name in self._folders(path) if (part := _meaning(name).part)), None)

    def image_for(self, label_file: Path, name: str | None = None) -> Path | None:
        """The image that has this file's stem, or that the file gives by `name`."""
        path = label_file if name is None else label_file.parent / name.strip().replace("\\", "/")
        stem = _without_ending(label_file.stem if name is None else path.name).casefold()
        place = self._place(path) if path.is_relative_to(self.root) else ()
        for wanted in (stem, re.sub("[_-](mask|severity)$", "", stem)):
            found = self._by_key.get((*place, wanted), [])
            # Where images lie beside the label, one of that stem elsewhere is another picture.
            if not found and (place not in self._places or (name and not place)):
                found = self._by_stem.get(wanted, [])
            found = [p for p in found if p.name.casefold() in path.name.casefold()] or found
            if len(found) > 1:
                raise LabelError(
                    f"'{stem}' could be {self.name(found[0])} or {self.name(found[1])}"
                )
            if found:
                return found[0]
        return None

    def _folders(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) : -1]

    def _roles(self, path: Path) -> set[str]:
        return {role for name in self._folders(path) if (role := _meaning(name).role)}

    def _place(self, path: Path) -> Key:
        meanings = ((name, _meaning(name)) for name in self._folders(path))
        names = (m.part or name.casefold() for name, m in meanings if m.part or not m.role)
        return tuple(name for name, _ in groupby(names))


def _without_ending(name: str) -> str:
    return PurePath(name).stem if PurePath(name).suffix.lower() in IMAGE_SUFFIXES else name
