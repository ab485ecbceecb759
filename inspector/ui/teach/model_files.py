"""Names and lists the models and data sets that teaching makes. It does not use Qt."""

import time
from pathlib import Path
from typing import NamedTuple

from inspector.teaching.results import ABOUT

RUN_FOLDER = "run"  # Training writes into this folder of its data set.


class ModelFile(NamedTuple):
    path: Path
    made_at: float | None  # It is None if the file has gone.

    @classmethod
    def at(cls, path: Path) -> "ModelFile":
        return cls(path, path.stat().st_mtime if path.exists() else None)


class ModelList:
    """Lists the models that were made at a place, and those that the user has added."""

    def __init__(self, place: Path) -> None:
        self._folder = models_folder(place)
        self._added: tuple[Path, ...] = ()

    def add(self, path: Path) -> None:
        self._added = (path, *self._added)

    def read(self) -> list[ModelFile]:
        """Returns the added models and then the others, newest first. Call it in a `Task`."""
        paths = [*self._folder.glob("*.onnx"), *self._folder.glob(f"*/{RUN_FOLDER}/*.onnx")]
        # The engine keeps a copy of each model that it has used, under this prefix.
        made = [ModelFile.at(path) for path in paths if not path.name.startswith("used-")]
        made.sort(key=lambda model: model.made_at or 0, reverse=True)
        return [*map(ModelFile.at, self._added), *made]


def models_folder(place: Path) -> Path:
    return place / "models"


def time_stamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S")


def model_option(model: str | None) -> tuple[str, ...]:
    """Returns the arguments that make a command start from this model."""
    return ("--model", model) if model else ()


def data_set_for(model: Path, place: Path) -> Path | None:
    """Returns the data set that the model was trained from, or else the latest one."""
    own = model.parent.parent
    if (own / ABOUT).is_file():
        return own
    latest = max(models_folder(place).glob(f"*/{ABOUT}"), default=None)
    return latest.parent if latest else None
