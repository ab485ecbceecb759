"""Labelled frames from the simulated line."""

from collections.abc import Iterator

import numpy as np

from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from training.data.folder import Split
from training.data.labels import CLEAN, ClassMap, Labelled, Labels, Problem
from training.recipe import DataSet, Recipe


class SimulatedSet:
    """Each frame is from a coil of its own, so that the parameters vary as much as they can."""

    def __init__(self, recipe: Recipe, data: DataSet) -> None:
        self._settings = data.simulation
        self._wanted = {parameter.name for parameter in recipe.parameters}
        names = (CLEAN if name in data.simulation.left_out else name for name in TYPE_NAMES)
        self._numbers = np.array([0, *map(ClassMap(data, list(recipe.types)), names)], np.uint8)
        self.problems: list[Problem] = []
        self.summary = "simulated, with separate seeds for train and val"

    def size(self, split: Split) -> int:
        return self._settings.train_frames if split == "train" else self._settings.val_frames

    def read(self, split: Split) -> Iterator[Labelled]:
        settings = self._settings
        for index in range(self.size(split)):
            if index % 250 == 0:  # A new line has new textures.
                seed = 2 * (1000 * settings.seed + index // 250) + (split == "val")
                line = SimulatedLine(
                    seed, settings.width_px, 12.8, settings.defect_rate, left_out=settings.left_out
                )
            number = 100 * index + 2 + index % 97
            types, severity = line.truth(number)
            readings = {k: v for k, v in line.readings(number).items() if k in self._wanted}
            labels = Labels(mask=self._numbers[types], severity=severity)
            yield Labelled(f"simulated {split} {index}", line.image(number), labels, readings)
