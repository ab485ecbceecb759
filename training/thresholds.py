"""Chooses each type's `outline` and `min_evidence`, from images that a model has not seen.

Each mark gets a worth: the labelled defects that it finds, less a cost if it is false. Where there
are masks, the pixels that it gets right or wrong count too. The best choice has the highest sum.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inspector.domain.defects import HOLE_TYPE, UNKNOWN_TYPE
from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask
from inspector.vision.card import ModelCard
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from training.data.labels import MIN_REGION_PX, LabelledImage, Labels
from training.evaluation.metrics import MIN_FOUND_SHARE

_OUTLINES = (0.2, 0.35, 0.5)
_EVIDENCES = (10, 15, 25, 40, 60, 100, 150, 250, 400, 600, 1000, 1500, 2500, 4000, 6000)
_FALSE_MARK_COST = 0.4  # A found defect is worth 1.
_WRONG_TYPE_WORTH = 0.5
# A mark on a clean frame also costs by its area. With this area, a usual frame loses grade A.
_GRADE_A_LIMIT_PX = 2000
_MAX_CLEAN_FRAME_COST = 3
# A mark with this share of its pixels right leaves the Dice score about as it is.
_MIN_RIGHT_SHARE = 0.4
_OVERLAP_WEIGHT = 2
# A mark near the limit counts partly on both sides. This keeps a few marks from setting the limit.
_LIMIT_SOFTNESS = 0.35
_MIN_MARKS_PER_TYPE = 10
# A real line has far more clean strip than a labelled set, so a near tie goes to the higher limit.
_NEAR_TIE_WORTH = 1


class Choice(NamedTuple):
    outline: float
    min_evidence: float


@dataclass(frozen=True)
class _Mark:
    set_name: str
    evidence: float
    box_worth: float
    pixel_worth: float  # In pixels.


class ThresholdChooser:
    """Collects the marks of each fold's model on that fold's images."""

    def __init__(self) -> None:
        self._marks: dict[str, dict[float, list[_Mark]]] = defaultdict(lambda: defaultdict(list))
        # These count the defects of images with masks, by set.
        self._masked_defects: dict[str, int] = defaultdict(int)
        self._masked_px: dict[str, int] = defaultdict(int)

    def add(self, model: Model, set_name: str, items: Iterable[LabelledImage]) -> None:
        own_card = model.card
        names = own_card.type_names
        cards = {}
        for outline in _OUTLINES:
            keep_all = Choice(outline, min_evidence=0)
            choices = dict.fromkeys(_adjustable_types(names), keep_all)
            cards[outline] = with_choices(own_card, choices)
        for item in items:
            if item.labels.mask is not None:
                self._masked_defects[set_name] += len(item.labels.all_boxes())
                self._masked_px[set_name] += int(np.count_nonzero(item.labels.mask))
            for outline, card in cards.items():
                model.card = card
                regions = inspect_image(model, item.image, card.wanted(item.readings)).regions
                worths = _box_worths(regions, item.labels, names)
                for region, box_worth in zip(regions, worths, strict=True):
                    pixel_worth = _pixel_worth(region, item.labels)
                    mark = _Mark(set_name, region.evidence, box_worth, pixel_worth)
                    self._marks[region.type][outline].append(mark)
        model.card = own_card

    def choices(self) -> dict[str, Choice]:
        """Returns the choice for each type that has enough marks."""
        choices = {}
        for name in _adjustable_types(self._marks):
            by_outline = self._marks[name]
            if max(map(len, by_outline.values())) < _MIN_MARKS_PER_TYPE:
                continue
            worths = {
                Choice(outline, limit): self._worth(marks, limit)
                for outline, marks in by_outline.items()
                for limit in _EVIDENCES
            }
            min_worth = max(worths.values()) - _NEAR_TIE_WORTH
            good_choices = [choice for choice, worth in worths.items() if worth >= min_worth]
            choices[name] = max(good_choices, key=lambda good: (good.min_evidence, worths[good]))
        return choices

    def _worth(self, marks: list[_Mark], min_evidence: float) -> float:
        evidences = np.array([mark.evidence for mark in marks]).clip(min=1)
        kept_shares = 1 / (1 + (min_evidence / evidences) ** (1 / _LIMIT_SOFTNESS))
        worths = [
            mark.box_worth + mark.pixel_worth * self._worth_per_px(mark.set_name) for mark in marks
        ]
        return float(kept_shares @ worths)

    def _worth_per_px(self, set_name: str) -> float:
        """Makes a point of a set's Dice score worth about as much as a point of its found share."""
        defects_per_px = self._masked_defects[set_name] / max(self._masked_px[set_name], 1)
        return _OVERLAP_WEIGHT * defects_per_px


def with_choices(card: ModelCard, choices: dict[str, Choice]) -> ModelCard:
    types = tuple(
        kind.model_copy(update=choices[kind.name]._asdict()) if kind.name in choices else kind
        for kind in card.types
    )
    return card.model_copy(update={"types": types})


def _adjustable_types(type_names: Iterable[str]) -> list[str]:
    """Returns the types whose thresholds may change.

    A missed hole costs more than any number of false marks. `unknown` has no thresholds.
    """
    return [name for name in type_names if name not in {HOLE_TYPE, UNKNOWN_TYPE}]


def _box_worths(regions: Sequence[Region], labels: Labels, names: tuple[str, ...]) -> list[float]:
    """Gives each found defect to the weakest of the marks that are needed to find it."""
    worths = [0.0] * len(regions)
    touches_a_box = [False] * len(regions)
    strongest_first = sorted(range(len(regions)), key=lambda index: -regions[index].evidence)
    for type_number, box in labels.all_boxes():
        missing_px = MIN_FOUND_SHARE * box.width * box.height
        for index in strongest_first:
            inside_px = int(_part_inside(regions[index], box).sum())
            touches_a_box[index] |= inside_px > 0
            if 0 < missing_px <= inside_px:
                is_typed = regions[index].type == names[type_number - 1]
                worths[index] += 1 if is_typed else _WRONG_TYPE_WORTH
            missing_px -= inside_px
    for index, region in enumerate(regions):
        if not touches_a_box[index] and region.area_px >= MIN_REGION_PX:
            worths[index] = -_FALSE_MARK_COST
        if labels.is_clean:
            worths[index] -= min(region.area_px / _GRADE_A_LIMIT_PX, _MAX_CLEAN_FRAME_COST)
    return worths


def _part_inside(region: Region, box: Box) -> Mask:
    in_region = box.moved(-region.box.left, -region.box.top).clipped(region.mask.shape)
    return region.mask[in_region.slices]


def _pixel_worth(region: Region, labels: Labels) -> float:
    if labels.mask is None:
        return 0.0
    right_px = int(np.count_nonzero(labels.mask[region.box.slices][region.mask]))
    return right_px - _MIN_RIGHT_SHARE * region.area_px
