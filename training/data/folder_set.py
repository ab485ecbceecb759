"""A folder of images and labels, in any of the formats."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.imaging.files import UnreadableError, read_image
from training.data.folder import Folder, Split, part_named_by
from training.data.formats import Claim, Context, coco, labelme, masks, severstal, voc, yolo
from training.data.labels import ClassMap, LabelError, Labelled, Labels, Problem, Shape
from training.data.splits import assign_splits
from training.data.tables import COIL_COLUMNS, FILE_COLUMNS, read_readings, read_table
from training.recipe import DataSet, Recipe

_FORMATS = {
    "severstal": severstal,
    "masks": masks,
    "voc": voc,
    "yolo": yolo,
    "coco": coco,
    "labelme": labelme,
}
_UNLISTED_IS_CLEAN = {"severstal", "yolo", "unlabelled"}


class FolderSet:
    def __init__(self, recipe: Recipe, data: DataSet, root: Path) -> None:
        self._data = data
        self._folder = folder = Folder(root / data.path)
        if not folder.images:
            raise InspectorError(f"{folder.root}: no images for the set {data.name}")
        self.problems: list[Problem] = []
        self._given = {path: folder.part_of(path) for path in folder.images}
        self._claims: dict[Path, list[Claim]] = defaultdict(list)
        self._readings: dict[Path, Readings] = {}
        self._coils: dict[Path, str] = {}
        if data.format == "unlabelled":
            self._splits: dict[Path, Split | None] = dict.fromkeys(folder.images, "train")
        else:
            self._read_split_lists()
            self._gather_claims(recipe)
        if data.table:
            self._read_table(folder.root / data.table, recipe)
        elif recipe.parameters:
            self._warn("table", "none is given, so every parameter counts as missing")
        if data.format != "unlabelled":
            # Roboflow names its altered copies of one picture NAME.rf.HASH.
            groups = [self._coils.get(p) or folder.name(p).split(".rf.")[0] for p in folder.images]
            splits = assign_splits(list(self._given.values()), groups, recipe.split)
            self._splits = dict(zip(folder.images, splits, strict=True))
            self._check_splits()
        self.summary = self._summarise(recipe)

    def size(self, split: Split) -> int:
        return list(self._splits.values()).count(split)

    def read(self, split: Split) -> Iterator[Labelled | Problem]:
        for path in (path for path, side in self._splits.items() if side == split):
            name = self._folder.name(path)
            try:
                image = read_image(path)
            except UnreadableError as error:
                yield Problem(name, f"unreadable: {error}")
                continue
            labels = self._labels(path, image.shape)
            yield (
                labels
                if isinstance(labels, Problem)
                else Labelled(name, image, labels, self._readings.get(path, {}))
            )

    def _labels(self, path: Path, shape: Shape) -> Labels | Problem:
        data, name = self._data, self._folder.name(path)
        if path not in self._claims and not self._clean_by_default:
            return Problem(name, "no label; if such images are clean, set missing_labels: clean")
        boxes, mask, severity, unreviewed = [], None, None, None
        for claim in self._claims.get(path, ()):
            try:
                part = claim.read(shape)
            except (
                LabelError,
                ValueError,
                LookupError,
                TypeError,
                AttributeError,
                OSError,
            ) as error:
                why = (
                    error
                    if isinstance(error, LabelError)
                    else f"not valid {data.format}: {error!r}"
                )
                return Problem(name, f"{self._folder.name(claim.file)}: {why}")
            boxes += [(number, box) for number, box in part.boxes if number]
            if part.mask is not None:
                mask = part.mask if mask is None else np.where(part.mask > 0, part.mask, mask)
            unreviewed = part.unreviewed if part.unreviewed is not None else unreviewed
            severity = part.severity if part.severity is not None else severity
        if severity is not None and mask is None:
            return Problem(name, "it has a severity mask, but no type mask")
        return Labels(
            boxes,
            np.zeros(shape, np.uint8) if mask is None and not boxes else mask,
            severity,
            unreviewed,
        )

    def _read_split_lists(self) -> None:
        for file, part in self._folder.split_lists().items():
            for line in filter(str.strip, file.read_text("utf-8-sig", "replace").splitlines()):
                if image := self._match(file, line):
                    self._given[image] = self._given[image] or part

    def _gather_claims(self, recipe: Recipe) -> None:
        data, folder = self._data, self._folder
        orphans = []
        for claim in _FORMATS[data.format].claims(
            Context(data, folder, ClassMap(data, list(recipe.types)))
        ):
            if image := self._match(claim.file, claim.image):
                self._claims[image].append(claim)
                if data.format == "coco":
                    self._given[image] = self._given[image] or part_named_by(claim.file)
            elif claim.image is None:
                orphans.append(folder.name(claim.file))
        if not self._claims:
            raise InspectorError(
                f"{folder.root}: no {data.format} label belongs to any of its images, such as "
                f"{folder.name(folder.images[0])}; a label file needs its image's stem"
            )
        if orphans and self._clean_by_default and len(self._claims) < len(folder.images):
            text = "it may be meant for an image that would count as clean; rename or remove it"
            self.problems.append(Problem(orphans[0], text))

    @property
    def _clean_by_default(self) -> bool:
        return self._data.format in _UNLISTED_IS_CLEAN or self._data.missing_labels == "clean"

    def _match(self, file: Path, name: str | None) -> Path | None:
        try:
            image = self._folder.image_for(file, name)
        except LabelError as error:
            self.problems.append(Problem(self._folder.name(file), str(error)))
            return None
        if image is None:
            self._warn(self._folder.name(file), f"no image for '{name or file.stem}'")
        return image

    def _read_table(self, path: Path, recipe: Recipe) -> None:
        try:
            rows = read_table(path, FILE_COLUMNS)
            readings = read_readings(rows, recipe.parameters)
        except LabelError as error:
            raise InspectorError(f"{path}: {error}") from error
        for row, values in zip(rows, readings, strict=True):
            name = row.first_of(FILE_COLUMNS)
            if image := self._match(path, name):
                if self._readings.setdefault(image, values) != values:
                    text = f"line {row.line} gives '{name}' other values than before"
                    self.problems.append(Problem(path.name, text))
                self._coils[image] = row.first_of(COIL_COLUMNS).casefold()
        for image in (image for image in self._folder.images if image not in self._readings):
            self._warn(self._folder.name(image), f"no row in {path.name}")
        for parameter in recipe.parameters:
            if count := sum(parameter.is_outside(v.get(parameter.name)) for v in readings):
                self._warn(
                    path.name, f"{count} values of {parameter.name} lie outside {parameter.span}"
                )

    def _check_splits(self) -> None:
        sides = defaultdict(set)
        for path, coil in self._coils.items():
            sides[coil].add(self._splits[path])
        for coil in (coil for coil, splits in sides.items() if coil and {"train", "val"} <= splits):
            self._warn(f"coil {coil}", "is in both train and val")
        for path, part in self._given.items():
            if part is None and self._splits[path] is None:
                self._warn(self._folder.name(path), "left out: in neither train nor val")
        for split in ("train", "val"):
            if not self.size(split):
                self.problems.append(Problem(split, "it has no images"))
            elif not any(self._splits[path] == split for path in self._claims):
                self._warn(split, "none of its images has a label")

    def _summarise(self, recipe: Recipe) -> str:
        if self._data.format == "unlabelled":
            return f"{self.size('train')} images for the teacher to label"
        coils = len(set(filter(None, self._coils.values())))
        own = "val" in self._given.values() and recipe.split.fold is None
        how = "as given" if own else f"by {coils} coils" if coils else "by image"
        bare = sum(path not in self._claims for path, split in self._splits.items() if split)
        clean = (
            f"; {bare} count as clean for having no label"
            if bare and self._clean_by_default
            else ""
        )
        return f"{self.size('train')} train and {self.size('val')} val images, split {how}{clean}"

    def _warn(self, file: str, text: str) -> None:
        self.problems.append(Problem(file, text, fatal=False))
