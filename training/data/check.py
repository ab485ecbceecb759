"""Counts what is in a recipe's data and lists what is wrong, for `inspector-train check`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from inspector.domain.pixels import Floats
from training.data.folder import SPLITS, Split
from training.data.labels import CLEAN, Labels, Problem
from training.data.near_copies import find_near_copies, fingerprint
from training.data.sets import open_set, read_with_progress
from training.recipe import Recipe


@dataclass
class DataCheck:
    """Holds the result of the check. The counters' keys are a type's name and a split."""

    type_names: list[str]
    images: Counter[tuple[str, Split]] = field(default_factory=Counter)
    defects: Counter[tuple[str, Split]] = field(default_factory=Counter)
    pixels: Counter[tuple[str, Split]] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    set_summaries: list[str] = field(default_factory=list)

    def count_image(self, labels: Labels, split: Split) -> None:
        if labels.is_clean:
            self.images[CLEAN, split] += 1
        names_in_image = set()
        for type_number, box in labels.all_boxes():
            name = self.type_names[type_number - 1]
            names_in_image.add(name)
            self.defects[name, split] += 1
            if labels.mask is None:
                self.pixels[name, split] += box.width * box.height
            else:
                self.pixels[name, split] += int((labels.mask[box.slices] == type_number).sum())
        self.images.update((name, split) for name in names_in_image)

    def text_lines(self) -> Iterator[str]:
        yield from self.set_summaries
        names = [*self.type_names, CLEAN]
        width = max(len(name) for name in names)
        yield f"{'type':{width}}  train images  defects  of defect area   val images  defects"
        defect_px = sum(self.pixels[name, "train"] for name in self.type_names)
        for name in names:
            area_share = self.pixels[name, "train"] / max(defect_px, 1)
            train = f"{self.images[name, 'train']:12}  {self.defects[name, 'train']:7}"
            val = f"{self.images[name, 'val']:10}  {self.defects[name, 'val']:7}"
            yield f"{name:{width}}  {train}  {area_share:14.1%}   {val}"
        for problem in self.problems:
            level = "error" if problem.fatal else "warning"
            yield f"{level}: {problem}"
        errors = sum(problem.fatal for problem in self.problems)
        yield f"Errors: {errors}. Warnings: {len(self.problems) - errors}."


def check_data(recipe: Recipe, data_folder: Path) -> DataCheck:
    check = DataCheck(list(recipe.types))
    fingerprints: dict[Split, dict[str, Floats]] = {split: {} for split in SPLITS}
    for data_set in recipe.sets:
        reader = open_set(recipe, data_set, data_folder)
        problems = list(reader.problems)
        check.set_summaries.append(f"{data_set.name}: {reader.summary}")
        for split in SPLITS:
            for item in read_with_progress(reader, data_set.name, split):
                if isinstance(item, Problem):
                    problems.append(item)
                    continue
                if data_set.format != "unlabelled":
                    check.count_image(item.labels, split)
                if data_set.format != "simulated":
                    fingerprints[split][f"{data_set.name}/{item.name}"] = fingerprint(item.image)
        for problem in problems:
            check.problems.append(replace(problem, file=f"{data_set.name}/{problem.file}"))
    check.problems += [
        Problem(name, "no training image has this type", fatal=False)
        for name in check.type_names
        if not check.images[name, "train"]
    ]
    check.problems += find_near_copies(fingerprints["train"], fingerprints["val"])
    return check
