"""Compares what a model marks with the labels."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from inspector.domain.pixels import Pixels
from training.data.labels import MIN_REGION_PX, TypedBox, connected_regions

MIN_FOUND_SHARE = 0.1
Figures = dict[str, float | None]  # A figure is None if there is nothing to measure it on.


@dataclass
class BoxScores:
    """Counts labelled boxes and marked regions by type number, over all the images added."""

    boxes: Counter[int] = field(default_factory=Counter)
    found: Counter[int] = field(default_factory=Counter)
    typed: Counter[int] = field(default_factory=Counter)
    regions: Counter[int] = field(default_factory=Counter)
    false_regions: Counter[int] = field(default_factory=Counter)

    def add(self, marked: Pixels, boxes: list[TypedBox]) -> None:
        """Adds one image. `marked` holds the type number that the model gave each pixel.

        A box is found if a tenth of it is marked, and typed if most of that has the box's type.
        A region is false if it has 32 pixels or more and touches no box.
        """
        in_a_box = np.zeros(marked.shape, bool)
        for type_number, box in boxes:
            in_a_box[box.slices] = True
            inside = marked[box.slices]
            marked_px = np.count_nonzero(inside)
            right_type_px = np.count_nonzero(inside == type_number)
            is_found = inside.size > 0 and marked_px >= MIN_FOUND_SHARE * inside.size
            is_typed = is_found and right_type_px > marked_px / 2
            self.boxes[type_number] += 1
            self.found[type_number] += int(is_found)
            self.typed[type_number] += int(is_typed)
        for _, box, pixels in connected_regions((marked > 0).view(np.uint8)):
            if pixels.sum() >= MIN_REGION_PX:
                main_type = int(np.bincount(marked[box.slices][pixels]).argmax())
                is_false = not in_a_box[box.slices][pixels].any()
                self.regions[main_type] += 1
                self.false_regions[main_type] += int(is_false)

    def update(self, other: "BoxScores") -> None:
        self.boxes += other.boxes
        self.found += other.found
        self.typed += other.typed
        self.regions += other.regions
        self.false_regions += other.false_regions


class ConfusionMatrix:
    """Counts pixels over all images. Rows are the truth, columns are the model, and 0 is clean."""

    def __init__(self, class_count: int) -> None:
        self.counts = np.zeros((class_count + 1, class_count + 1), np.int64)

    def add(self, true: Pixels, marked: Pixels) -> None:
        size = len(self.counts)
        # Most pixels are clean in both, and it is faster to count those apart.
        in_either = (true | marked) > 0
        cell_indices = true[in_either].astype(np.intp) * size + marked[in_either]
        self.counts += np.bincount(cell_indices, minlength=size * size).reshape(size, size)
        self.counts[0, 0] += true.size - len(cell_indices)

    def iou(self, class_number: int) -> float | None:
        """Returns the intersection over union, or None if the class is not in the truth."""
        shared_px = self.counts[class_number, class_number]
        true_px = self.counts[class_number].sum()
        marked_px = self.counts[:, class_number].sum()
        return ratio(shared_px, true_px + marked_px - shared_px) if true_px else None

    def by_class(self) -> Figures:
        """Returns means over the classes that occur in the truth, including clean."""
        true_px = self.counts.sum(axis=1)
        present = np.flatnonzero(true_px)
        if not present.size:
            return {}
        iou = np.array([self.iou(class_number) for class_number in present.tolist()])
        right_px = self.counts.diagonal()[present]
        return {
            "mIoU": float(iou.mean()),
            "mACC": float((right_px / true_px[present]).mean()),
            "fwIoU": ratio((iou * true_px[present]).sum(), true_px.sum()),
            "pACC": ratio(right_px.sum(), true_px.sum()),
        }

    def binary(self) -> "ConfusionMatrix":
        """Returns the matrix in which all types of defect are one class."""
        counts = self.counts
        binary = ConfusionMatrix(class_count=1)
        binary.counts[0] = (counts[0, 0], counts[0, 1:].sum())
        binary.counts[1] = (counts[1:, 0].sum(), counts[1:, 1:].sum())
        return binary

    def defect_or_not(self) -> Figures:
        truly_clean, truly_defect = self.binary().counts
        clean, false = truly_clean
        missed, hit = truly_defect
        return {
            "Dice": ratio(2 * hit, 2 * hit + false + missed),
            "IoU": ratio(hit, hit + false + missed),
            "precision": ratio(hit, hit + false),
            "recall": ratio(hit, hit + missed),
            "specificity": ratio(clean, clean + false),
        }


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
