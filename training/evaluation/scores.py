"""All the scores of one model on one group of images."""

from collections import Counter

import numpy as np

from inspector.domain.findings import Findings
from inspector.domain.grading import DEFAULT_LIMITS
from inspector.domain.pixels import Pixels
from training.data.labels import Labels
from training.evaluation.metrics import BoxScores, Confusion, Figures, ratio

MARKED_PERCENT = min(DEFAULT_LIMITS.values())  # Over this, a clean frame loses the top grade.
ON_BOXES = ("found", "typed", "false regions")


class Scores:
    """`typed` and `graded` say whether the model tells types and severities apart."""

    def __init__(self, types: list[str], *, typed: bool, graded: bool) -> None:
        self.types = types
        self.typed, self.graded = typed, graded
        self.images = 0
        self.boxes = BoxScores()
        self.type_pixels = Confusion(len(types))
        self.severity_pixels = Confusion(3)
        self.clean_percents: list[float] = []
        self.clean_frames_with: Counter[str] = Counter()
        self.areas: list[tuple[float, float]] = []  # True and marked, in percent of the strip.

    def add(self, labels: Labels, findings: Findings, marked: Pixels) -> None:
        self.images += 1
        self.boxes.add(marked, labels.all_boxes())
        if labels.is_clean:
            self.clean_percents.append(findings.area_percent or 0)
            self.clean_frames_with.update({region.type for region in findings.regions})
        if (true := labels.mask) is not None:
            self.type_pixels.add(true, marked)
            strip = findings.strip_px or true.size
            self.areas.append(
                (100 * int(np.count_nonzero(true)) / strip, findings.area_percent or 0)
            )
            if labels.severity is not None:
                self.severity_pixels.add(labels.severity, findings.severity_map())

    @property
    def has_masks(self) -> bool:
        """Pixel scores on a box-labelled set's clean images alone would flatter any model."""
        return bool(self.type_pixels.counts[1:].any()) or not self.boxes.boxes

    def figures(self) -> Figures:
        boxes = self.boxes
        true, marked = np.array(self.areas).reshape(-1, 2).T
        figures = {
            "found": ratio(boxes.found.total(), boxes.boxes.total()),
            "typed": ratio(boxes.typed.total(), boxes.boxes.total()) if self.typed else None,
            "false regions": ratio(boxes.false_regions.total(), boxes.regions.total()),
            **(
                {f"type {k}": v for k, v in self.type_pixels.by_class().items()}
                if self.typed
                else {}
            ),
            **(
                {f"severity {k}": v for k, v in self.severity_pixels.by_class().items()}
                if self.graded
                else {}
            ),
            **self.type_pixels.defect_or_not(),
            "clean frames marked": ratio(
                sum(p > MARKED_PERCENT for p in self.clean_percents), len(self.clean_percents)
            ),
            "area error": ratio(np.abs(marked - true).sum(), len(true)),
            "marked area / true": ratio(marked.sum(), true.sum()),
        }
        if not self.has_masks:
            figures = {name: figures[name] for name in (*ON_BOXES, "clean frames marked")}
        return {name: value for name, value in figures.items() if value is not None}

    def by_type(self) -> dict[str, dict[str, float | None]]:
        boxes, rows = self.boxes, {}
        for number, name in enumerate(self.types, 1):
            if self.typed and (boxes.boxes[number] or boxes.regions[number]):
                rows[name] = {
                    "labelled": boxes.boxes[number],
                    "found": ratio(boxes.found[number], boxes.boxes[number]),
                    "typed": ratio(boxes.typed[number], boxes.boxes[number]),
                    "false regions": boxes.false_regions[number],
                    "IoU": self.type_pixels.iou(number),
                    "clean frames with it": self.clean_frames_with[name]
                    if self.clean_percents
                    else None,
                }
        return rows
