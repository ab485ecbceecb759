"""Scores that compare a model's maps with labels."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from inspector.domain.pixels import Box, Pixels
from training.data.labels import MIN_REGION_PX, parts_of

FOUND_SHARE = 0.1
Figures = dict[str, float | None]  # None where there is nothing to measure it on.


@dataclass
class BoxScores:
    """Counts by type number, over every image that is added."""

    boxes: Counter[int] = field(default_factory=Counter)
    found: Counter[int] = field(default_factory=Counter)
    typed: Counter[int] = field(default_factory=Counter)
    regions: Counter[int] = field(default_factory=Counter)
    false_regions: Counter[int] = field(default_factory=Counter)

    def add(self, marked: Pixels, boxes: list[tuple[int, Box]]) -> None:
        """A box is found with a tenth of it marked, and typed if most of that is its type.

        A region is false if it has 32 pixels or more and touches no box.
        """
        in_a_box = np.zeros(marked.shape, bool)
        for number, box in boxes:
            inside = marked[box.slices]
            in_a_box[box.slices] = True
            found = inside.size > 0 and np.count_nonzero(inside) >= FOUND_SHARE * inside.size
            self.boxes[number] += 1
            self.found[number] += int(found)
            self.typed[number] += int(
                found and 2 * (inside == number).sum() > np.count_nonzero(inside)
            )
        for _, box, part in parts_of((marked > 0).view(np.uint8)):
            if part.sum() >= MIN_REGION_PX:
                number = int(np.bincount(marked[box.slices][part]).argmax())
                self.regions[number] += 1
                self.false_regions[number] += not in_a_box[box.slices][part].any()


class Confusion:
    """Pixels pooled over images: rows are the truth, columns the model, and 0 is clean."""

    def __init__(self, classes: int) -> None:
        self.counts = np.zeros((classes + 1, classes + 1), np.int64)

    def add(self, true: Pixels, marked: Pixels) -> None:
        size = len(self.counts)
        either = (true | marked) > 0
        pairs = true[either].astype(np.intp) * size + marked[either]
        self.counts += np.bincount(pairs, minlength=size * size).reshape(size, size)
        self.counts[0, 0] += true.size - len(pairs)

    def iou(self, number: int) -> float | None:
        shared, true = self.counts[number, number], self.counts[number].sum()
        return ratio(shared, true + self.counts[:, number].sum() - shared) if true else None

    def by_class(self) -> Figures:
        """Means are over clean and the classes that occur in the truth."""
        true = self.counts.sum(axis=1)
        if not (present := np.flatnonzero(true)).size:
            return {}
        iou = np.array([self.iou(number) for number in present.tolist()])
        right = self.counts.diagonal()[present]
        return {
            "mIoU": float(iou.mean()),
            "mACC": float((right / true[present]).mean()),
            "fwIoU": ratio((iou * true[present]).sum(), true.sum()),
            "pACC": ratio(right.sum(), true.sum()),
        }

    def defect_or_not(self) -> Figures:
        hit, missed = self.counts[1:, 1:].sum(), self.counts[1:, 0].sum()
        false, clean = self.counts[0, 1:].sum(), self.counts[0, 0]
        return {
            "Dice": ratio(2 * hit, 2 * hit + false + missed),
            "IoU": ratio(hit, hit + false + missed),
            "precision": ratio(hit, hit + false),
            "recall": ratio(hit, hit + missed),
            "specificity": ratio(clean, clean + false),
        }


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
