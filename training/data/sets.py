"""Opens a recipe's data sets."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from inspector.batch.progress import progress_bar
from inspector.domain.errors import InspectorError
from training.data.folder import Split
from training.data.folder_set import FolderSet
from training.data.labels import Labelled, Problem
from training.data.simulated_set import SimulatedSet
from training.recipe import DataSet, Recipe

log = logging.getLogger(__name__)
_WARNINGS_SHOWN = 5


class OpenSet(Protocol):
    problems: list[Problem]  # Those that show without opening an image.
    summary: str

    def size(self, split: Split) -> int: ...
    def read(self, split: Split) -> Iterator[Labelled | Problem]: ...


def open_set(recipe: Recipe, data: DataSet, root: Path) -> OpenSet:
    return (
        SimulatedSet(recipe, data) if data.format == "simulated" else FolderSet(recipe, data, root)
    )


def with_progress(opened: OpenSet, name: str, split: Split) -> Iterator[Labelled | Problem]:
    with progress_bar(f"{name} {split}", opened.size(split)) as bar:
        for item in opened.read(split):
            yield item
            bar.update()


def read_set(recipe: Recipe, data: DataSet, root: Path, split: Split) -> Iterator[Labelled]:
    """Stops at a bad label, since passing over it would change what is learnt or scored."""
    opened = open_set(recipe, data, root)
    for problem in opened.problems:
        _refuse(data, problem)
    if split == "train":
        for problem in opened.problems[:_WARNINGS_SHOWN]:
            log.warning("warning: %s: %s", data.name, problem)
        if (more := len(opened.problems) - _WARNINGS_SHOWN) > 0:
            log.warning("warning: %s: and %d more, which 'check' lists", data.name, more)
    for item in with_progress(opened, data.name, split):
        if isinstance(item, Problem):
            _refuse(data, item)
        else:
            yield item


def _refuse(data: DataSet, problem: Problem) -> None:
    if problem.fatal:
        raise InspectorError(
            f"{data.name}: {problem}\n'inspector-train check' lists every such fault."
        )
