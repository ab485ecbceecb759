"""Reads one session, whether it has ended or is still being written."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from inspector.domain.alarms import AlarmEvent
from inspector.domain.defects import Defect
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.models import ModelIdentity
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.link.messages import CloseUp
from inspector.sessions.database import SESSION_FORMATS, open_to_read, reading_errors
from inspector.sessions.errors import DamagedError
from inspector.sessions.folders import PINNED, RECORDS, session_folders
from inspector.sessions.packs import PackPlace, decode_stored_image, read_packed
from inspector.sessions.records import ActionRecord, CoilResult, Gap
from inspector.sessions.stored_forms.about import STATION_KEYS_KEY, about_from_rows
from inspector.sessions.stored_forms.actions import ActionRow, action_from_row
from inspector.sessions.stored_forms.alarms import AlarmRow, alarm_event_from_row
from inspector.sessions.stored_forms.coils import CoilRow, coil_result_from_row
from inspector.sessions.stored_forms.defects import (
    CloseUpRow,
    DefectRow,
    close_up_from_row,
    defect_from_row,
)
from inspector.sessions.stored_forms.frames import FrameRow
from inspector.sessions.stored_forms.gaps import GapRow, gap_from_row
from inspector.sessions.stored_forms.models import model_from_json
from inspector.sessions.stored_forms.regions import RegionRow, region_from_row


class StoredImage(NamedTuple):
    image: Pixels
    exact: bool  # It has the very pixels that were inspected.
    readings: Readings


class Session:
    """A `where` is SQL from this program, and never a user's text, which goes in `values`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = open_to_read(folder / RECORDS, SESSION_FORMATS)
        try:
            about = about_from_rows(dict(self.query("SELECT * FROM about WHERE key != 'state'")))
            self.name = about.name
            self.started_at = about.started_at
            self.utc_offset_s = about.utc_offset_s
            self.provider = about.provider
            self.settings = about.settings
            self.views = about.settings.views
        except InspectorError as error:
            self.close()
            raise DamagedError(f"{folder}: is damaged, or from a later version: {error}") from error

    def close(self) -> None:
        self._database.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with reading_errors(self.folder / RECORDS):
            return self._database.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[Any]:
        with reading_errors(self.folder / RECORDS):
            yield from self._database.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        return rows[0][0] if (rows := self.query(sql, *values)) else None

    def copy_into(self, database: sqlite3.Connection) -> None:
        with reading_errors(self.folder / RECORDS):
            self._database.backup(database)

    @property
    def ended(self) -> str | None:
        """`stopped` or `interrupted`. None while it is written, or until the next start."""
        how: str | None = self.value("SELECT value FROM about WHERE key = 'ended'")
        return how

    @property
    def last_time(self) -> float:
        times = (self.value(f"SELECT max(time) FROM {table}") for table in ("moments", "frames"))
        return float(max([self.started_at, *filter(None, times)]))

    @property
    def size_bytes(self) -> int:
        return sum(entry.stat().st_size for entry in os.scandir(self.folder))

    @property
    def pinned(self) -> bool:
        return (self.folder / PINNED).exists()

    def set_pinned(self, pinned: bool) -> None:
        if pinned:
            (self.folder / PINNED).touch()
        else:
            (self.folder / PINNED).unlink(missing_ok=True)

    def station_keys(self) -> str:
        """Returns every key of the station file as JSON, as the recording version wrote them."""
        return str(self.value("SELECT value FROM about WHERE key = ?", STATION_KEYS_KEY))

    def models(self) -> dict[int, tuple[float, ModelIdentity]]:
        """Each with the time from which it was used."""
        rows = self.query("SELECT * FROM models ORDER BY id")
        return {n: (time, model_from_json(text)) for n, time, text in rows}

    def coils(self, where: str = "1", *values: object) -> list[CoilResult]:
        rows = self.query(f"SELECT * FROM coils WHERE {where} ORDER BY key", *values)
        return [coil_result_from_row(CoilRow._make(row)) for row in rows]

    def frames(self, where: str, *values: object) -> list[FrameRow]:
        return list(map(FrameRow._make, self.query(f"SELECT * FROM frames WHERE {where}", *values)))

    def kept_frames(self, where: str = "1", *values: object) -> list[FrameRow]:
        query = (
            f"SELECT frames.* FROM pictures JOIN frames ON id = frame WHERE {where} ORDER BY frame"
        )
        return list(map(FrameRow._make, self.query(query, *values)))

    def picture(self, frame: int) -> StoredImage | None:
        query = "SELECT pack, start, size, exact, readings FROM pictures WHERE frame = ?"
        for *place, exact, readings in self.query(query, frame):
            if (
                image := decode_stored_image(read_packed(self.folder, PackPlace(*place)))
            ) is not None:
                return StoredImage(image, bool(exact), msgspec.json.decode(readings))
        return None

    def regions(self, frame: int) -> list[tuple[int, Region]]:
        """Each with its defect's id."""
        rows = self.query("SELECT * FROM regions WHERE frame = ? ORDER BY rowid", frame)
        return [(row[1], region_from_row(RegionRow._make(row))) for row in rows]

    def frames_showing(self, defects: Iterable[int]) -> set[int]:
        query = "SELECT frame FROM regions WHERE defect = ?"
        return {frame for defect in defects for (frame,) in self.query(query, defect)}

    def defects(self, where: str, *values: object) -> list[Defect]:
        rows = self.query(f"SELECT * FROM defects WHERE {where}", *values)
        return [defect_from_row(DefectRow._make(row)) for row in rows]

    def close_up(self, defect: Defect) -> CloseUp:
        rows = self.query("SELECT * FROM close_ups WHERE defect = ?", defect.id)
        return close_up_from_row(defect, CloseUpRow._make(rows[0]) if rows else None)

    def gaps(self, where: str, *values: object) -> list[Gap]:
        rows = self.query(f"SELECT * FROM gaps WHERE {where}", *values)
        return [gap_from_row(GapRow._make(row)) for row in rows]

    def alarm_events(self, where: str, *values: object) -> list[AlarmEvent]:
        rows = self.query(f"SELECT * FROM alarms WHERE {where}", *values)
        return [alarm_event_from_row(AlarmRow._make(row)) for row in rows]

    def actions(self) -> list[ActionRecord]:
        rows = self.query("SELECT * FROM actions")
        return [action_from_row(ActionRow._make(row)) for row in rows]


class Sessions(Sequence[Session]):
    """Those that open, oldest first. `faults` says why any other does not."""

    def __init__(self, place: Path) -> None:
        self.place = place
        self.faults: list[str] = []
        self._open: dict[Path, Session] = {}
        self._sessions: list[Session] = []
        self.refresh()

    @classmethod
    def required(cls, place: Path) -> "Sessions":
        if not (sessions := cls(place)):
            raise InspectorError("\n".join(sessions.faults) or f"{place}: holds no session")
        return sessions

    def refresh(self) -> None:
        folders, self.faults = session_folders(self.place), []
        for gone in self._open.keys() - folders:
            self._open.pop(gone).close()
        for folder in (folder for folder in folders if folder not in self._open):
            try:
                self._open[folder] = Session(folder)
            except InspectorError as error:
                self.faults.append(str(error))
        self._sessions = sorted(self._open.values(), key=lambda session: session.started_at)

    def close(self) -> None:
        for session in self._open.values():
            session.close()
        self._open, self._sessions = {}, []

    def __getitem__(self, index: Any) -> Any:
        return self._sessions[index]

    def __iter__(self) -> Iterator[Session]:
        return iter(self._sessions)

    def __len__(self) -> int:
        return len(self._sessions)
