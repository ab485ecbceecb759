"""The file through which a running engine gives its port and key to this user's windows."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

_FILE = "engine.address"


@dataclass(frozen=True)
class Address:
    """`key` is the engine's CURVE public key, new for each run, and kept secret.

    A client cannot complete the handshake without it, and the engine never sends it.
    """

    port: int
    key: str

    def publish(self, data_dir: Path) -> None:
        withdraw(data_dir)  # On a full disk, a crashed engine's file makes room for this one.
        # A temporary file is readable by its owner alone, and keeps that when it is renamed.
        with tempfile.NamedTemporaryFile(dir=data_dir, delete=False) as file:
            file.write(msgspec.json.encode(self))
        Path(file.name).replace(data_dir / _FILE)

    @classmethod
    def find(cls, data_dir: Path) -> "Address | None":
        try:
            return msgspec.json.decode((data_dir / _FILE).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return None


def withdraw(data_dir: Path) -> None:
    (data_dir / _FILE).unlink(missing_ok=True)
