"""Defines a camera's flat-field file. docs/formats.md describes it."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, model_validator

from inspector.config.loading import Settings, beside_the_file
from inspector.files import replace_file

MIN_GAIN = 0.5
MAX_GAIN = 2.0  # A column that needs more has too little light to be trusted.
MAX_COLUMNS = 65_536
_MAX_FILE_BYTES = 2**20
_REMEDY = "learn the correction again, or remove the key"


class FlatField(Settings):
    """Holds one gain for each column of a camera's upright image.

    Pixels up to `dark_grey`, and from `bright_grey` on, are not corrected.
    """

    format: Literal["inspector-flat-field"] = "inspector-flat-field"
    version: Literal[1] = 1
    camera: str
    learnt_at: str  # In ISO 8601.
    rotate: int
    mirror: bool
    strip_columns: tuple[int, int]  # The gains outside these columns were not measured.
    dark_grey: int = Field(ge=0, le=100)
    bright_grey: int = Field(ge=128, le=250)
    gains: tuple[Annotated[float, Field(ge=MIN_GAIN, le=MAX_GAIN)], ...] = Field(
        min_length=1, max_length=MAX_COLUMNS, repr=False
    )

    def save(self, path: Path) -> None:
        """Writes the file whole or not at all. It raises `OSError` on a failure."""
        replace_file(path, self.model_dump_json().encode())


class FlatFieldFile(Settings):
    """The camera key `flat_field`. The station file gives only the path.

    The file is read with the station file, and its content is then part of the settings. So other
    content is a changed setting, and a restart after a crash does not need the file.
    """

    path: Path
    digest: str  # It stands for the content where changed settings are listed.
    content: FlatField

    @model_validator(mode="wrap")
    @classmethod
    def _read_if_path(cls, given: Any, check: Any, info: ValidationInfo) -> Self:
        if isinstance(given, str | Path):
            path = beside_the_file(Path(given), info)
            content = _read(path)
            digest = hashlib.sha256(content.model_dump_json().encode()).hexdigest()[:8]
            given = {"path": path, "digest": digest, "content": content}
        checked: Self = check(given)
        return checked


def _read(path: Path) -> FlatField:
    try:
        with path.open("rb") as file:
            return FlatField.model_validate_json(file.read(_MAX_FILE_BYTES))
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}; {_REMEDY}") from error
    except ValidationError as error:
        raise ValueError(f"{path} is not a flat-field file of version 1; {_REMEDY}") from error
