"""Remembers the models that a running station was switched to, so that a restart keeps them."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.domain.models import ModelIdentity
from inspector.files import replace_file
from inspector.resources import bundled_models

if TYPE_CHECKING:  # Importing it loads the SQL library, which choosing a model does not need.
    from inspector.sessions.session import Session


class _ChoiceForm(msgspec.Struct):
    """The stored form. Its `files` no longer count once the station file names another `base`."""

    base: str
    files: tuple[str, ...] = ()


class ModelChoice:
    def __init__(self, station: Station) -> None:
        self.folder = station.data_dir / "models"
        self._file = self.folder / "in-use.json"
        self._base = station.model_name
        try:
            saved = msgspec.json.decode(self._file.read_bytes(), type=_ChoiceForm)
        except FileNotFoundError:
            saved = _ChoiceForm(self._base)
        except msgspec.DecodeError as error:
            raise InspectorError(
                f"{self._file}: is damaged; remove it to go back to the station file's model"
            ) from error
        is_same_base = Path(saved.base).name == Path(self._base).name
        self._files = saved.files if is_same_base else ()

    def current(self) -> str:
        return self._model_after(len(self._files))

    def previous(self) -> str:
        if not self._files:
            raise InspectorError(
                "The station file's own model is in use, and there was none before"
            )
        return self._model_after(len(self._files) - 1)

    def adopt(self, path: Path, identity: ModelIdentity) -> None:
        """Switches to a model. It keeps a copy with any weights, in case the original changes."""
        copy = self.folder / f"used-{identity.sha256[:12]}.onnx"
        try:
            self.folder.mkdir(exist_ok=True)
            weights = path.with_suffix(".safetensors"), copy.with_suffix(".safetensors")
            for source, target in (weights, (path, copy)):
                if source.is_file() and not (target.is_file() and target.samefile(source)):
                    replace_file(target, source.read_bytes())
        except OSError as error:
            raise InspectorError(f"{self.folder}: {error.strerror}") from error
        self._save((*self._files, copy.name))

    def roll_back(self) -> None:
        self._save(self._files[:-1])

    def _model_after(self, switches: int) -> str:
        return str(self.folder / self._files[switches - 1]) if switches else self._base

    def _save(self, files: tuple[str, ...]) -> None:
        try:
            replace_file(self._file, msgspec.json.encode(_ChoiceForm(self._base, files)))
        except OSError as error:
            raise InspectorError(f"{self._file}: {error.strerror}") from error
        self._files = files


def find_used(session: "Session") -> str:
    """Returns the file of the model that a session ended with, found by its checksum."""
    used = list(session.models().values())[-1].model
    taught = (session.folder.parent / "models").glob("used-*.onnx")
    for path in (
        *bundled_models().values(),
        Path(session.settings.model_name),
        *taught,
    ):
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == used.sha256:
            return str(path)
    raise InspectorError(f"the session's model, {used.label}, is not on this PC; give --model")
