"""Takes labelled frames from the simulated line."""

from collections.abc import Iterator

import numpy as np

from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from training.data.folder import Split
from training.data.labels import CLEAN, ClassMap, LabelledImage, Labels, Problem
from training.recipe import DataSet, Recipe

_FRAMES_PER_LINE = 250  # Each new line has new textures.
_SEEDS_PER_FOLD = 10_000_000
_FRAMES_PER_COIL = 100
_COIL_LENGTH_M = 12.8  # The length of those frames.


class SimulatedSet:
    """A data set that takes each frame from another coil, so that the parameters vary widely."""

    def __init__(self, recipe: Recipe, data_set: DataSet) -> None:
        self._settings = data_set.simulation
        self._fold = recipe.split.fold
        self._parameter_names = {parameter.name for parameter in recipe.parameters}
        class_map = ClassMap(data_set, list(recipe.types))
        names = [CLEAN if name in self._settings.left_out else name for name in TYPE_NAMES]
        # This table turns the simulator's type numbers into the recipe's.
        self._type_numbers = np.array([0, *map(class_map.type_number, names)], np.uint8)
        self.problems: list[Problem] = []
        self.summary = "simulated, with separate seeds for train and val"

    def size(self, split: Split) -> int:
        return self._settings.train_frames if split == "train" else self._settings.val_frames

    def read(self, split: Split) -> Iterator[LabelledImage]:
        for index in range(self.size(split)):
            if index % _FRAMES_PER_LINE == 0:
                line = self._new_line(split, index // _FRAMES_PER_LINE)
            # The place in the coil varies, but is never at the coil's very start or end.
            frame_in_coil = 2 + index % (_FRAMES_PER_COIL - 3)
            frame_number = _FRAMES_PER_COIL * index + frame_in_coil
            types, severity = line.truth(frame_number)
            readings = {
                name: value
                for name, value in line.readings(frame_number).items()
                if name in self._parameter_names
            }
            labels = Labels(mask=self._type_numbers[types], severity=severity)
            image = line.image(frame_number)
            yield LabelledImage(f"simulated {split} {index}", image, labels, readings)

    def _new_line(self, split: Split, line_index: int) -> SimulatedLine:
        settings = self._settings
        # Training has the even seeds and validation the odd ones, so they never share a line.
        seed = 2 * (1000 * settings.seed + line_index)
        if split == "val":
            seed += 1
            if self._fold is not None:
                seed += _SEEDS_PER_FOLD * (self._fold + 1)  # No fold uses the lines of `val`.
        return SimulatedLine(
            seed,
            columns=settings.width_px,
            coil_length_m=_COIL_LENGTH_M,
            defect_rate=settings.defect_rate,
            left_out=settings.left_out,
        )
