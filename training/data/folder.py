"""A data set's folder: which files are its images, and which label file goes with which."""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from inspector.cameras.images import IMAGE_SUFFIXES, list_images
from training.data.labels import LabelError, plain

Split = Literal["train", "val"]
Key = tuple[str, ...]

MASK_FOLDERS = frozenset({"masks", "mask", "segmentationclass"})
SEVERITY_FOLDERS = frozenset({"severity", "severitymasks"})
_LABEL_FOLDERS = MASK_FOLDERS | SEVERITY_FOLDERS | {"labels", "annotations", "segmentationobject"}
_ROLE_FOLDERS = _LABEL_FOLDERS | {"images", "jpegimages", "trainimages"}
_NOT_FOR_TRAINING = frozenset({"test", "testimages", "unlabelled", "unlabeled"})
_SPLITS: dict[str, Split] = {"train": "train", "val": "val", "valid": "val", "validation": "val"}


class Folder:
    """Files pair up by stem and by their folders, leaving out such folders as images and labels."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.images = [
            p for p in self.files(*IMAGE_SUFFIXES) if not self._folders(p) & _LABEL_FOLDERS
        ]
        self._by_key: dict[Key, list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.images:
            self._by_key[self._key(path)].append(path)
            self._by_stem[path.stem.casefold()].append(path)

    def files(self, *suffixes: str, within: frozenset[str] | None = None) -> list[Path]:
        return [
            path
            for path in list_images(self.root, frozenset(suffixes))
            if not (folders := self._folders(path)) & _NOT_FOR_TRAINING
            and (within is None or folders & within)
        ]

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def split_of(self, path: Path) -> Split | None:
        """From a folder such as `train` or `val2017`."""
        names = (
            plain(part).rstrip("0123456789") for part in path.relative_to(self.root).parts[:-1]
        )
        return next((_SPLITS[name] for name in names if name in _SPLITS), None)

    def image_for(self, label_file: Path, name: str | None = None) -> Path | None:
        """The image that has this file's stem, or that the file gives by `name`."""
        path = label_file if name is None else label_file.parent / name.strip().replace("\\", "/")
        if name is not None and path.suffix.lower() not in IMAGE_SUFFIXES:
            path = path.parent / f"{path.name}.png"
        found = self._by_key.get(self._key(path)) if path.is_relative_to(self.root) else None
        found = found or self._by_stem.get(path.stem.casefold(), [])
        if len(found) > 1:
            found = [
                p for p in found if name and p.name.casefold() == path.name.casefold()
            ] or found
        if len(found) > 1:
            raise LabelError(
                f"'{path.stem}' could be {self.name(found[0])} or {self.name(found[1])}"
            )
        return found[0] if found else None

    def _folders(self, path: Path) -> set[str]:
        return set(map(plain, path.parts[len(self.root.parts) : -1]))

    def _key(self, path: Path) -> Key:
        folders = path.parts[len(self.root.parts) : -1]
        return (
            *(f.casefold() for f in folders if plain(f) not in _ROLE_FOLDERS),
            path.stem.casefold(),
        )
