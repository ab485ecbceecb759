"""Reads a folder of images and labels, in any of the formats."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.imaging.files import UnreadableError, read_image
from training.data.folder import SPLITS, DataFolder, Split, split_named_by
from training.data.formats import (
    FormatContext,
    LabelSource,
    coco,
    labelme,
    masks,
    severstal,
    voc,
    yolo,
)
from training.data.labels import (
    ClassMap,
    ImageShape,
    LabelError,
    LabelledImage,
    Labels,
    Problem,
)
from training.data.splits import assign_splits, run_name
from training.data.tables import COIL_COLUMNS, FILE_COLUMNS, read_readings, read_table
from training.recipe import DataSet, Recipe

_LABEL_FINDERS = {
    "severstal": severstal.find_labels,
    "masks": masks.find_labels,
    "voc": voc.find_labels,
    "yolo": yolo.find_labels,
    "coco": coco.find_labels,
    "labelme": labelme.find_labels,
}
_FORMATS_WHERE_NO_LABEL_IS_CLEAN = {"severstal", "yolo", "unlabelled"}


class FolderSet:
    """A data set that is read from files. Opening it matches labels to images, and splits them."""

    def __init__(self, recipe: Recipe, data_set: DataSet, data_folder: Path) -> None:
        folder = DataFolder(data_folder / data_set.path)
        if not folder.images:
            raise InspectorError(f"{folder.root}: no images for the set {data_set.name}")
        self._data_set = data_set
        self._folder = folder
        self.problems: list[Problem] = []
        # The keys of these dictionaries are the images' paths.
        self._given_splits = {path: folder.split_of(path) for path in folder.images}
        self._splits: dict[Path, Split | None] = dict.fromkeys(folder.images, "train")
        self._label_sources: dict[Path, list[LabelSource]] = defaultdict(list)
        self._readings: dict[Path, Readings] = {}
        self._coil_ids: dict[Path, str] = {}

        is_labelled = data_set.format != "unlabelled"
        if is_labelled:
            self._read_split_lists()
            self._find_labels(recipe)
        if data_set.table:
            self._read_table(folder.root / data_set.table, recipe)
        elif recipe.parameters:
            self._warn("table", "none is given, so every parameter counts as missing")
        if is_labelled:
            self._assign_splits(recipe)
            self._check_splits()
        self.summary = self._summarise(recipe)

    def size(self, split: Split) -> int:
        return list(self._splits.values()).count(split)

    def read(self, split: Split) -> Iterator[LabelledImage | Problem]:
        for path, image_split in self._splits.items():
            if image_split == split:
                yield self._read_image(path)

    @property
    def _no_label_is_clean(self) -> bool:
        return (
            self._data_set.format in _FORMATS_WHERE_NO_LABEL_IS_CLEAN
            or self._data_set.missing_labels == "clean"
        )

    def _read_image(self, path: Path) -> LabelledImage | Problem:
        name = self._folder.name(path)
        try:
            image = read_image(path)
        except UnreadableError as error:
            return Problem(name, f"unreadable: {error}")
        if path not in self._label_sources and not self._no_label_is_clean:
            return Problem(name, "no label; if such images are clean, set missing_labels: clean")
        sources = self._label_sources.get(path, [])
        try:
            from_each_source = [self._read_source(source, image.shape) for source in sources]
            labels = _merge_labels(from_each_source, image.shape)
        except LabelError as error:
            return Problem(name, str(error))
        return LabelledImage(name, image, labels, self._readings.get(path, {}))

    def _read_source(self, source: LabelSource, shape: ImageShape) -> Labels:
        """Raises a LabelError that names the file, whatever is wrong with its content."""
        file_name = self._folder.name(source.file)
        try:
            return source.read(shape)
        except LabelError as error:
            raise LabelError(f"{file_name}: {error}") from error
        except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
            reason = f"not valid {self._data_set.format}: {error!r}"
            raise LabelError(f"{file_name}: {reason}") from error

    def _read_split_lists(self) -> None:
        for file, split in self._folder.split_lists().items():
            for line in file.read_text("utf-8-sig", errors="replace").splitlines():
                if not line.strip():
                    continue
                if image := self._match_image(file, line):
                    self._given_splits[image] = self._given_splits[image] or split

    def _find_labels(self, recipe: Recipe) -> None:
        data_set = self._data_set
        folder = self._folder
        context = FormatContext(data_set, folder, ClassMap(data_set, list(recipe.types)))
        files_without_image = []
        for source in _LABEL_FINDERS[data_set.format](context):
            if image := self._match_image(source.file, source.image_name):
                self._label_sources[image].append(source)
                if data_set.format == "coco" and not self._given_splits[image]:
                    self._given_splits[image] = split_named_by(source.file)
            elif source.image_name is None:
                files_without_image.append(folder.name(source.file))
        if not self._label_sources:
            raise InspectorError(
                f"{folder.root}: no {data_set.format} label belongs to any of its images, such as "
                f"{folder.name(folder.images[0])}; a label file needs its image's stem"
            )
        has_images_without_label = len(self._label_sources) < len(folder.images)
        if files_without_image and has_images_without_label and self._no_label_is_clean:
            text = "it may be meant for an image that would count as clean; rename or remove it"
            self.problems.append(Problem(files_without_image[0], text))

    def _match_image(self, file: Path, image_name: str | None) -> Path | None:
        """Returns the image that `file` refers to, or records a problem and returns None."""
        try:
            image = self._folder.image_for(file, image_name)
        except LabelError as error:
            self.problems.append(Problem(self._folder.name(file), str(error)))
            return None
        if image is None:
            self._warn(self._folder.name(file), f"no image for '{image_name or file.stem}'")
        return image

    def _read_table(self, path: Path, recipe: Recipe) -> None:
        """Reads each image's coil id and process parameters."""
        try:
            rows = read_table(path, FILE_COLUMNS)
            readings_by_row = read_readings(rows, recipe.parameters)
        except LabelError as error:
            raise InspectorError(f"{path}: {error}") from error
        for row, readings in zip(rows, readings_by_row, strict=True):
            image_name = row.first_of(FILE_COLUMNS)
            if image := self._match_image(path, image_name):
                first_readings = self._readings.setdefault(image, readings)
                if readings != first_readings:
                    text = f"line {row.line_number} gives '{image_name}' other values than before"
                    self.problems.append(Problem(path.name, text))
                self._coil_ids[image] = row.first_of(COIL_COLUMNS).casefold()
        for image in self._folder.images:
            if image not in self._readings:
                self._warn(self._folder.name(image), f"no row in {path.name}")
        for parameter in recipe.parameters:
            values = [readings.get(parameter.name) for readings in readings_by_row]
            if count := sum(parameter.is_outside(value) for value in values):
                text = f"{count} values of {parameter.name} lie outside {parameter.span}"
                self._warn(path.name, text)

    def _assign_splits(self, recipe: Recipe) -> None:
        images = self._folder.images
        groups = [self._split_group(path, recipe.split.run_length) for path in images]
        splits = assign_splits(list(self._given_splits.values()), groups, recipe.split)
        self._splits = dict(zip(images, splits, strict=True))

    def _split_group(self, path: Path, run_length: int) -> str:
        """Returns a name that is shared by the images that must go into the same split."""
        # Roboflow names its altered copies of one image NAME.rf.HASH.
        original_name = self._folder.name(path).split(".rf.")[0]
        return self._coil_ids.get(path) or run_name(original_name, run_length)

    def _check_splits(self) -> None:
        splits_by_coil = defaultdict(set)
        for path, coil_id in self._coil_ids.items():
            splits_by_coil[coil_id].add(self._splits[path])
        for coil_id, splits in splits_by_coil.items():
            if coil_id and splits.issuperset(SPLITS):
                self._warn(f"coil {coil_id}", "is in both train and val")
        for path, given_split in self._given_splits.items():
            if given_split is None and self._splits[path] is None:
                self._warn(self._folder.name(path), "left out: in neither train nor val")
        for split in SPLITS:
            if not self.size(split):
                self.problems.append(Problem(split, "it has no images"))
            elif not any(self._splits[path] == split for path in self._label_sources):
                self._warn(split, "none of its images has a label")

    def _summarise(self, recipe: Recipe) -> str:
        if self._data_set.format == "unlabelled":
            return f"{self.size('train')} images for the teacher to label"
        coil_ids = {coil_id for coil_id in self._coil_ids.values() if coil_id}
        if "val" in self._given_splits.values() and recipe.split.fold is None:
            method = "as given"
        elif coil_ids:
            method = f"by {len(coil_ids)} coils"
        else:
            method = "by image"
        summary = f"{self.size('train')} train and {self.size('val')} val images, split {method}"
        used_images = [path for path, split in self._splits.items() if split]
        without_label = sum(path not in self._label_sources for path in used_images)
        if without_label and self._no_label_is_clean:
            summary += f"; {without_label} count as clean for having no label"
        return summary

    def _warn(self, file: str, text: str) -> None:
        self.problems.append(Problem(file, text, fatal=False))


def _merge_labels(from_each_source: list[Labels], shape: ImageShape) -> Labels:
    """Joins the labels of one image. Where masks overlap, the later one wins."""
    boxes = []
    mask = None
    severity = None
    unreviewed = None
    for labels in from_each_source:
        boxes += [(type_number, box) for type_number, box in labels.boxes if type_number]
        if labels.mask is not None:
            mask = labels.mask if mask is None else np.where(labels.mask > 0, labels.mask, mask)
        if labels.unreviewed is not None:
            unreviewed = labels.unreviewed
        if labels.severity is not None:
            severity = labels.severity
    if severity is not None and mask is None:
        raise LabelError("it has a severity mask, but no type mask")
    if mask is None and not boxes:
        mask = np.zeros(shape, np.uint8)
    return Labels(boxes=boxes, mask=mask, severity=severity, unreviewed=unreviewed)
