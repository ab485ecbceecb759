"""Scores that compare a model's maps with labels. No torch: they judge what ships."""

from collections import Counter
from dataclasses import dataclass, field

import cv2
import numpy as np

from inspector.domain.pixels import Box, Pixels

FOUND_SHARE = 0.1
MIN_REGION_PX = 32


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
        count, labels, stats, _ = cv2.connectedComponentsWithStats((marked > 0).view(np.uint8))
        touching = set(np.unique(labels[in_a_box]).tolist())
        for label in range(1, count):
            if stats[label, cv2.CC_STAT_AREA] >= MIN_REGION_PX:
                number = int(np.bincount(marked[labels == label]).argmax())
                self.regions[number] += 1
                self.false_regions[number] += label not in touching
