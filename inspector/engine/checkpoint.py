"""What an engine leaves on disk for the next one: above all, the alarms that still stand."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from inspector.domain.alarms import Alarm
from inspector.domain.coils import Coil

_FILE = "engine-state.json"


@dataclass(frozen=True)
class Checkpoint:
    """`running` is still true after a crash, and the next engine then carries on from here."""

    format: Literal[1] = 1
    saved_at: float = 0.0
    running: bool = False
    station: str = ""
    settings_digest: str = ""
    alarms: tuple[Alarm, ...] = ()
    coil: Coil | None = None
    next_frame: int = 0
    frame_m: float = 0.0
    next_defect_id: int = 1

    def save(self, data_dir: Path) -> None:
        """Leaves either the old file or the new one, whenever the power goes."""
        draft = data_dir / f"{_FILE}.new"
        with draft.open("wb") as file:
            file.write(msgspec.json.encode(self))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(data_dir / _FILE)

    @classmethod
    def load(cls, data_dir: Path) -> "Checkpoint | None":
        """None if the file is damaged, in which case it is set aside."""
        path = data_dir / _FILE
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except FileNotFoundError:
            return cls()
        except msgspec.DecodeError:
            path.replace(path.with_suffix(".damaged"))
            return None
