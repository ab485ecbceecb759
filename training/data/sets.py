"""Opens a recipe's data sets."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from inspector.batch.progress import progress_bar
from inspector.domain.errors import InspectorError
from training.data.folder import Split
from training.data.folder_set import FolderSet
from training.data.labels import LabelledImage, Problem
from training.data.simulated_set import SimulatedSet
from training.recipe import DataSet, Recipe

log = logging.getLogger(__name__)
_MAX_WARNINGS_SHOWN = 5


class SetReader(Protocol):
    """An opened data set. `problems` lists those that are known before any image is read."""

    problems: list[Problem]
    summary: str

    def size(self, split: Split) -> int: ...
    def read(self, split: Split) -> Iterator[LabelledImage | Problem]: ...


def open_set(recipe: Recipe, data_set: DataSet, data_folder: Path) -> SetReader:
    if data_set.format == "simulated":
        return SimulatedSet(recipe, data_set)
    return FolderSet(recipe, data_set, data_folder)


def read_with_progress(
    reader: SetReader, set_name: str, split: Split
) -> Iterator[LabelledImage | Problem]:
    with progress_bar(f"{set_name} {split}", reader.size(split)) as bar:
        for item in reader.read(split):
            yield item
            bar.update()


def read_set(
    recipe: Recipe, data_set: DataSet, data_folder: Path, split: Split
) -> Iterator[LabelledImage]:
    """Yields the split's images.

    A bad label raises an error, because skipping it would change what is learnt or scored.
    """
    reader = open_set(recipe, data_set, data_folder)
    for problem in reader.problems:
        _raise_if_fatal(data_set, problem)
    if split == "train":
        _log_warnings(data_set, reader.problems)
    for item in read_with_progress(reader, data_set.name, split):
        if isinstance(item, Problem):
            _raise_if_fatal(data_set, item)
        else:
            yield item


def _log_warnings(data_set: DataSet, problems: list[Problem]) -> None:
    for problem in problems[:_MAX_WARNINGS_SHOWN]:
        log.warning("warning: %s: %s", data_set.name, problem)
    not_shown = len(problems) - _MAX_WARNINGS_SHOWN
    if not_shown > 0:
        log.warning("warning: %s: and %d more, which 'check' lists", data_set.name, not_shown)


def _raise_if_fatal(data_set: DataSet, problem: Problem) -> None:
    if problem.fatal:
        raise InspectorError(
            f"{data_set.name}: {problem}\n'inspector-train check' lists every such fault."
        )
