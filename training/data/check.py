"""`inspector-train check`: what is in a recipe's data, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from inspector.domain.pixels import Floats, Pixels
from training.data.folder import Split
from training.data.labels import CLEAN, Labelled, Problem
from training.data.sets import open_set, with_progress
from training.recipe import Recipe

_SPLITS: tuple[Split, ...] = ("train", "val")
_SIDE = 32
_ALIKE = 0.93


@dataclass
class Census:
    """Counts are by type name and split."""

    images: Counter[tuple[str, Split]] = field(default_factory=Counter)
    defects: Counter[tuple[str, Split]] = field(default_factory=Counter)
    pixels: Counter[tuple[str, Split]] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    sets: list[str] = field(default_factory=list)

    def add(self, item: Labelled, split: Split, types: list[str]) -> None:
        boxes, mask = item.labels.all_boxes(), item.labels.mask
        names = [types[number - 1] for number, _ in boxes]
        self.images.update(
            (name, split) for name in ({CLEAN} if item.labels.is_clean else set(names))
        )
        for name, (number, box) in zip(names, boxes, strict=True):
            self.defects[name, split] += 1
            area = (
                box.width * box.height if mask is None else int((mask[box.slices] == number).sum())
            )
            self.pixels[name, split] += area

    def lines(self, types: list[str]) -> Iterator[str]:
        yield from self.sets
        width = max(map(len, [*types, CLEAN]))
        yield f"{'type':{width}}  train images  defects  of defect area   val images  defects"
        total = max(sum(self.pixels[name, "train"] for name in types), 1)
        for name in [*types, CLEAN]:
            train, val = (name, _SPLITS[0]), (name, _SPLITS[1])
            yield (
                f"{name:{width}}  {self.images[train]:12}  {self.defects[train]:7}  "
                f"{self.pixels[train] / total:14.1%}   {self.images[val]:10}  {self.defects[val]:7}"
            )
        for problem in self.problems:
            yield f"{'error' if problem.fatal else 'warning'}: {problem}"
        errors = sum(problem.fatal for problem in self.problems)
        yield f"Errors: {errors}. Warnings: {len(self.problems) - errors}."


def take_census(recipe: Recipe, root: Path) -> Census:
    census, types = Census(), list(recipe.types)
    prints: dict[Split, dict[str, Floats]] = {split: {} for split in _SPLITS}
    for data in recipe.sets:
        opened = open_set(recipe, data, root)
        problems = list(opened.problems)
        census.sets.append(f"{data.name}: {opened.summary}")
        for split in _SPLITS:
            for item in with_progress(opened, data.name, split):
                if isinstance(item, Problem):
                    problems.append(item)
                    continue
                if data.format != "unlabelled":
                    census.add(item, split, types)
                if data.format != "simulated":
                    prints[split][f"{data.name}/{item.name}"] = _fingerprint(item.image)
        census.problems += [Problem(f"{data.name}/{p.file}", p.text, p.fatal) for p in problems]
    census.problems += [
        Problem(name, "no training image has this type", fatal=False)
        for name in types
        if not census.images[name, "train"]
    ]
    census.problems += _near_copies(prints["train"], prints["val"])
    return census


def _fingerprint(image: Pixels) -> Floats:
    """The picture's detail. Lighting, edges and black holes are alike in unrelated frames."""
    small = cv2.resize(image.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.0)
    detail -= np.median(detail, axis=0)
    detail -= np.median(detail, axis=1, keepdims=True)
    limit = 2 * np.median(np.abs(detail))
    detail = np.clip(detail, -limit, limit)
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-6))


def _near_copies(train: dict[str, Floats], val: dict[str, Floats]) -> Iterator[Problem]:
    """Also when turned, mirrored, rescaled or saved again."""
    if not train:
        return
    names, known = list(train), np.stack(list(train.values())).reshape(len(train), -1)
    for name, detail in val.items():
        views = [np.rot90(side, turns).ravel() for side in (detail, detail.T) for turns in range(4)]
        likeness = (known @ np.stack(views, axis=1)).max(axis=1)
        if likeness.max() >= _ALIKE:
            yield Problem(
                name, f"is a near-copy of {names[likeness.argmax()]} in train", fatal=False
            )
