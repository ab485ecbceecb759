"""Holds all the scores of one model on one group of images."""

from collections import Counter

import numpy as np

from inspector.domain.findings import Findings
from inspector.domain.grading import DEFAULT_LIMITS
from inspector.domain.pixels import Pixels
from training.data.labels import Labels
from training.data.severity import MAX_SEVERITY
from training.evaluation.intervals import Bootstrap, Interval
from training.evaluation.metrics import BoxScores, ConfusionMatrix, Figures, ratio

# With more of it marked, a clean frame would lose the top grade.
MAX_CLEAN_MARKED_PERCENT = min(DEFAULT_LIMITS.values())
BOX_FIGURES = ("found", "typed", "false regions")


class GroupScores:
    """Sums up a model's results.

    `has_types` and `has_severity` say whether the model tells types and severities apart.
    """

    def __init__(self, type_names: list[str], *, has_types: bool, has_severity: bool) -> None:
        self.type_names = type_names
        self.has_types = has_types
        self.has_severity = has_severity
        self.image_count = 0
        self.type_pixels = ConfusionMatrix(len(type_names))
        self.severity_pixels = ConfusionMatrix(MAX_SEVERITY)
        self.clean_marked_percents: list[float] = []  # It has a value for each clean image.
        self._box_scores = BoxScores()
        self._bootstrap = Bootstrap()
        self._clean_images_by_marked_type: Counter[str] = Counter()
        # These have a value for each image with a mask, in percent of the strip's area.
        self._true_percents: list[float] = []
        self._marked_percents: list[float] = []

    def add(self, labels: Labels, findings: Findings, marked: Pixels, run: str) -> None:
        """Adds one image. `marked` holds the type number that the model gave each pixel.

        Images that look alike have the same `run`.
        """
        self.image_count += 1
        box_scores = BoxScores()
        box_scores.add(marked, labels.all_boxes())
        self._box_scores.update(box_scores)
        self._bootstrap.add_boxes(run, box_scores)
        marked_percent = findings.area_percent or 0
        if labels.is_clean:
            self.clean_marked_percents.append(marked_percent)
            is_marked = marked_percent > MAX_CLEAN_MARKED_PERCENT
            self._bootstrap.add_clean_image(run, is_marked=is_marked)
            self._clean_images_by_marked_type.update({region.type for region in findings.regions})
        if labels.mask is not None:
            pixels = ConfusionMatrix(len(self.type_names))
            pixels.add(labels.mask, marked)
            self.type_pixels.counts += pixels.counts
            self._bootstrap.add_pixels(run, pixels)
            strip_px = findings.strip_px or labels.mask.size
            self._true_percents.append(100 * int(np.count_nonzero(labels.mask)) / strip_px)
            self._marked_percents.append(marked_percent)
            if labels.severity is not None:
                self.severity_pixels.add(labels.severity, findings.severity_map())

    @property
    def has_masks(self) -> bool:
        """Says whether pixel scores have a meaning.

        In a set that is labelled with boxes, only the clean images have masks. Any model would
        score well on those.
        """
        has_masked_defects = bool(self.type_pixels.counts[1:].any())
        return has_masked_defects or not self._box_scores.boxes

    def figures(self) -> Figures:
        """Returns the figures that can be measured on this group, in the report's order."""
        figures = self._box_figures()
        if self.has_masks:
            figures |= self._pixel_figures()
        percents = self.clean_marked_percents
        marked_count = sum(percent > MAX_CLEAN_MARKED_PERCENT for percent in percents)
        figures["clean frames marked"] = ratio(marked_count, len(percents))
        if self.has_masks:
            figures |= self._area_figures()
        return {name: value for name, value in figures.items() if value is not None}

    def intervals(self) -> dict[str, Interval]:
        """Returns the 95% intervals of the main figures."""
        figures = self.figures()
        return {name: ends for name, ends in self._bootstrap.intervals().items() if name in figures}

    def by_type(self) -> dict[str, Figures]:
        """Returns the figures of each type that was labelled or marked."""
        if not self.has_types:
            return {}
        scores = self._box_scores
        has_clean_images = bool(self.clean_marked_percents)
        rows: dict[str, Figures] = {}
        for type_number, name in enumerate(self.type_names, 1):
            labelled = scores.boxes[type_number]
            if not labelled and not scores.regions[type_number]:
                continue
            clean_images = self._clean_images_by_marked_type[name]
            rows[name] = {
                "labelled": labelled,
                "found": ratio(scores.found[type_number], labelled),
                "typed": ratio(scores.typed[type_number], labelled),
                "false regions": scores.false_regions[type_number],
                "IoU": self.type_pixels.iou(type_number),
                "clean frames with it": clean_images if has_clean_images else None,
            }
        return rows

    def _box_figures(self) -> Figures:
        scores = self._box_scores
        labelled = scores.boxes.total()
        return {
            "found": ratio(scores.found.total(), labelled),
            "typed": ratio(scores.typed.total(), labelled) if self.has_types else None,
            "false regions": ratio(scores.false_regions.total(), scores.regions.total()),
        }

    def _pixel_figures(self) -> Figures:
        figures: Figures = {}
        if self.has_types:
            for name, value in self.type_pixels.by_class().items():
                figures[f"type {name}"] = value
        if self.has_severity:
            for name, value in self.severity_pixels.by_class().items():
                figures[f"severity {name}"] = value
        return figures | self.type_pixels.defect_or_not()

    def _area_figures(self) -> Figures:
        true = np.array(self._true_percents)
        marked = np.array(self._marked_percents)
        return {
            "area error": ratio(np.abs(marked - true).sum(), len(true)),
            "marked area / true": ratio(marked.sum(), true.sum()),
        }
