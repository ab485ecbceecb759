"""The file through which a running engine gives its port and key to this user's windows."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from inspector.files import is_disk_full, make_spare_path, spare_path

_FILE = "engine.address"


@dataclass(frozen=True)
class Address:
    """`key` is the engine's CURVE public key, new for each run, and kept secret.

    A client cannot complete the handshake without it, and the engine never sends it.
    """

    port: int
    key: str

    def publish(self, data_dir: Path) -> None:
        """Writes the file in the data folder, or in its spare place if the disk is full."""
        withdraw(data_dir)
        try:
            data_dir.mkdir(parents=True, exist_ok=True)
            self._write(data_dir / _FILE)
        except OSError as error:
            if not is_disk_full(error):
                raise
            self._write(make_spare_path(data_dir / _FILE))

    @classmethod
    def find(cls, data_dir: Path) -> "Address | None":
        path = data_dir / _FILE
        try:
            if not path.exists():
                path = spare_path(path)
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return None

    def _write(self, path: Path) -> None:
        # A temporary file is readable by its owner alone, and keeps that when it is renamed.
        descriptor, name = tempfile.mkstemp(dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(msgspec.json.encode(self))
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)


def withdraw(data_dir: Path) -> None:
    """Removes the address file, from both places where it can be."""
    (data_dir / _FILE).unlink(missing_ok=True)
    with suppress(OSError):
        spare_path(data_dir / _FILE).unlink()
