"""Opens a recipe's data sets."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from inspector.batch.progress import progress_bar
from inspector.cameras.images import UnreadableError, read_image
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from training.data.folder import Folder, Split
from training.data.formats import Claim, Context, coco, labelme, masks, severstal, voc, yolo
from training.data.labels import ClassMap, LabelError, Labelled, Labels, Problem, Shape
from training.data.splits import assign_splits
from training.data.tables import FILE_COLUMNS, read_readings, read_table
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


class OpenSet(Protocol):
    problems: list[Problem]  # Those that show without opening an image.

    def size(self, split: Split) -> int: ...
    def read(self, split: Split) -> Iterator[Labelled | Problem]: ...


def open_set(recipe: Recipe, data: DataSet, root: Path) -> OpenSet:
    return (
        SimulatedSet(recipe, data) if data.format == "simulated" else FolderSet(recipe, data, root)
    )


def with_progress(opened: OpenSet, name: str, split: Split) -> Iterator[Labelled | Problem]:
    with progress_bar(f"{name} {split}", opened.size(split)) as bar:
        for item in opened.read(split):
            yield item
            bar.update()


def read_set(recipe: Recipe, data: DataSet, root: Path, split: Split) -> Iterator[Labelled]:
    """Stops at a bad label, since passing over it would change what is learnt or scored."""
    opened = open_set(recipe, data, root)
    for problem in opened.problems:
        _refuse(data, problem)
    for item in with_progress(opened, data.name, split):
        if isinstance(item, Problem):
            _refuse(data, item)
        else:
            yield item


def _refuse(data: DataSet, problem: Problem) -> None:
    if problem.fatal:
        raise InspectorError(
            f"{data.name}: {problem}\n'inspector-train check' lists every such fault."
        )


class FolderSet:
    def __init__(self, recipe: Recipe, data: DataSet, root: Path) -> None:
        self._data = data
        self._folder = folder = Folder(root / data.path)
        if not folder.images:
            raise InspectorError(f"{folder.root}: no images for the set {data.name}")
        self.problems: list[Problem] = []
        self._claims: dict[Path, list[Claim]] = defaultdict(list)
        if reader := _FORMATS.get(data.format):
            for claim in reader.claims(Context(data, folder, ClassMap(data, list(recipe.types)))):
                if image := self._match(claim.file, claim.image):
                    self._claims[image].append(claim)
            if not self._claims:
                raise InspectorError(
                    f"{folder.root}: no {data.format} label belongs to any of its images"
                )
        self._readings: dict[Path, Readings] = {}
        self._coils: dict[Path, str] = {}
        if data.table:
            self._read_table(folder.root / data.table, recipe)
        given = [folder.split_of(path) for path in folder.images]
        groups = [self._coils.get(path) or folder.name(path) for path in folder.images]
        splits = (
            ["train"] * len(given)
            if data.format == "unlabelled"
            else assign_splits(given, groups, recipe.split)
        )
        self._splits = dict(zip(folder.images, splits, strict=True))
        self._note_leaks(given)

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
        if (
            path not in self._claims
            and data.format not in _UNLISTED_IS_CLEAN
            and data.missing_labels != "clean"
        ):
            return Problem(name, "no label; if such images are clean, set missing_labels: clean")
        boxes, mask, severity = [], None, None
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
            severity = part.severity if part.severity is not None else severity
        if severity is not None and mask is None:
            return Problem(name, "it has a severity mask, but no type mask")
        return Labels(
            boxes, np.zeros(shape, np.uint8) if mask is None and not boxes else mask, severity
        )

    def _match(self, file: Path, name: str | None) -> Path | None:
        where = self._folder.name(file) if file.is_relative_to(self._folder.root) else str(file)
        try:
            image = self._folder.image_for(file, name)
        except LabelError as error:
            self.problems.append(Problem(where, str(error)))
            return None
        if image is None:
            self.problems.append(Problem(where, f"no image for '{name or file.stem}'", fatal=False))
        return image

    def _read_table(self, path: Path, recipe: Recipe) -> None:
        try:
            rows = read_table(path, FILE_COLUMNS)
            readings = read_readings(rows, recipe.parameters)
        except LabelError as error:
            raise InspectorError(f"{path}: {error}") from error
        for row, values in zip(rows, readings, strict=True):
            name = next(row.cells[column] for column in FILE_COLUMNS if column in row.cells)
            if image := self._match(path, name):
                if self._readings.setdefault(image, values) != values:
                    self.problems.append(
                        Problem(
                            path.name, f"line {row.line} gives '{name}' other values than before"
                        )
                    )
                self._coils[image] = row.cells.get("coil", row.cells.get("coilid", "")).casefold()
        self.problems += [
            Problem(self._folder.name(image), f"no row in {path.name}", fatal=False)
            for image in self._folder.images
            if image not in self._readings
        ]

    def _note_leaks(self, given: list[Split | None]) -> None:
        sides = defaultdict(set)
        for path, coil in self._coils.items():
            sides[coil].add(self._splits[path])
        for coil in (coil for coil, splits in sides.items() if coil and {"train", "val"} <= splits):
            self.problems.append(Problem(f"coil {coil}", "is in both train and val", fatal=False))
        if any(given):
            self.problems += [
                Problem(self._folder.name(path), "left out: in neither train nor val", fatal=False)
                for path, split in zip(self._folder.images, given, strict=True)
                if split is None
            ]


class SimulatedSet:
    """Each frame is from a coil of its own, so that the parameters vary as much as they can."""

    def __init__(self, recipe: Recipe, data: DataSet) -> None:
        self._settings = data.simulation
        self._wanted = {parameter.name for parameter in recipe.parameters}
        self._numbers = np.array(
            [0, *map(ClassMap(data, list(recipe.types)), TYPE_NAMES)], np.uint8
        )
        self.problems: list[Problem] = []

    def size(self, split: Split) -> int:
        return self._settings.train_frames if split == "train" else self._settings.val_frames

    def read(self, split: Split) -> Iterator[Labelled]:
        settings = self._settings
        for index in range(self.size(split)):
            if index % 250 == 0:  # A new line has new textures.
                seed = 2 * (1000 * settings.seed + index // 250) + (split == "val")
                line = SimulatedLine(seed, settings.width_px, 12.8, settings.defect_rate)
            number = 100 * index + 2 + index % 97
            types, severity = line.truth(number)
            readings = {k: v for k, v in line.readings(number).items() if k in self._wanted}
            labels = Labels(mask=self._numbers[types], severity=severity)
            yield Labelled(f"simulated {split} {index}", line.image(number), labels, readings)
