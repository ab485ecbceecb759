"""Reads one session, whether it has ended or is still being written."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from pydantic import ValidationError

from inspector.config.quality import DEFAULT_PRODUCT, Product
from inspector.config.station import Station
from inspector.domain.alarms import Alarm, AlarmEvent
from inspector.domain.coils import Coil, Judgement
from inspector.domain.defects import Defect
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.frames import View
from inspector.domain.models import ModelIdentity
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.link.messages import CloseUp, Mark
from inspector.link.previews import no_preview, preview_of
from inspector.sessions.database import (
    DISCARDED,
    PINNED,
    RECORDS,
    SESSION_FORMATS,
    DamagedError,
    naming_damage,
    open_to_read,
)
from inspector.sessions.masks import unpacked
from inspector.sessions.packs import decoded, read_packed
from inspector.sessions.records import ActionRecord, CoilResult, Gap

_DEFECT_COLUMNS = ", ".join(field.name for field in fields(Defect))
_coil, _judgement = msgspec.json.Decoder(Coil), msgspec.json.Decoder(Judgement)


class FrameRow(NamedTuple):
    id: int
    time: float
    camera: int
    number: int
    coil: int
    position_m: float
    run_m: float
    length_m: float
    rows: int
    columns: int
    edge_mm: float
    strip_px: int
    defect_px: int
    model: int
    origin: str
    own_left: int
    own_right: int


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
            about = dict(self.query("SELECT * FROM about WHERE key != 'state'"))
            self.name: str = about["name"]
            self.started_at: float = about["started_at"]
            self.utc_offset_s: float = about["utc_offset_s"]
            self.provider: str = about["provider"]
            self.station = Station.model_validate_json(about["settings"])
            # Version 0.2.0 did not store its default.
            self._default_coverage_percent: float = about.get("min_coverage_percent", 98.0)
        except (KeyError, ValidationError, InspectorError) as error:
            self.close()
            raise DamagedError(f"{folder}: is damaged, or from a later version: {error}") from error

    def close(self) -> None:
        self._database.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with naming_damage(self.folder / RECORDS):
            return self._database.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[Any]:
        with naming_damage(self.folder / RECORDS):
            yield from self._database.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        return rows[0][0] if (rows := self.query(sql, *values)) else None

    def copy_into(self, database: sqlite3.Connection) -> None:
        with naming_damage(self.folder / RECORDS):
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

    @cached_property
    def rules(self) -> Station:
        """The settings that its coils were judged by, with the defaults of that day."""
        quality = self.station.quality
        if any(name.casefold() == DEFAULT_PRODUCT for name in quality.products):
            return self.station
        default = Product(min_coverage_percent=self._default_coverage_percent)
        products = {**quality.products, DEFAULT_PRODUCT: default}
        quality = quality.model_copy(update={"products": products})
        return self.station.model_copy(update={"quality": quality})

    @cached_property
    def views(self) -> list[View]:
        return [camera.view for camera in self.station.cameras]

    def models(self) -> dict[int, tuple[float, ModelIdentity]]:
        """Each with the time from which it was used."""
        rows = self.query("SELECT * FROM models ORDER BY id")
        return {n: (time, msgspec.json.decode(text, type=ModelIdentity)) for n, time, text in rows}

    def coils(self, where: str = "1", *values: object) -> list[CoilResult]:
        rows = self.query(
            f"SELECT totals, judgement FROM coils WHERE {where} ORDER BY key", *values
        )
        return [
            CoilResult(_coil.decode(totals), _judgement.decode(judged)) for totals, judged in rows
        ]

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
            if (image := decoded(read_packed(self.folder, *place))) is not None:
                return StoredImage(image, bool(exact), msgspec.json.decode(readings))
        return None

    def regions(self, frame: int) -> list[tuple[int, Region]]:
        """Each with its defect's id."""
        rows = self.query("SELECT * FROM regions WHERE frame = ? ORDER BY rowid", frame)
        return [(defect, unpacked(*region)) for _, defect, *region in rows]

    def frames_showing(self, defects: Iterable[int]) -> set[int]:
        query = "SELECT frame FROM regions WHERE defect = ?"
        return {frame for defect in defects for (frame,) in self.query(query, defect)}

    def defects(self, where: str, *values: object) -> list[Defect]:
        rows = self.query(f"SELECT {_DEFECT_COLUMNS} FROM defects WHERE {where}", *values)
        return [Defect(a, b, c, d, bool(critical), *rest) for a, b, c, d, critical, *rest in rows]

    def close_up(self, defect: Defect) -> CloseUp:
        """With an empty picture if that was shed."""
        picture, outlines = no_preview(2, 3), ()
        query = "SELECT width, height, outlines, jpeg FROM close_ups WHERE defect = ?"
        for width, height, packed, jpeg in self.query(query, defect.id):
            if (image := decoded(jpeg)) is not None:
                picture = replace(preview_of(image), width=width, height=height)
                outlines = tuple(msgspec.msgpack.decode(packed))
        return CloseUp(defect, picture, Mark(defect.id, defect.type, defect.severity, outlines))

    def gaps(self, where: str, *values: object) -> list[Gap]:
        return [Gap(*row) for row in self.query(f"SELECT * FROM gaps WHERE {where}", *values)]

    def alarm_events(self, where: str, *values: object) -> list[AlarmEvent]:
        rows = self.query(
            f"SELECT time, action, alarm, who, note FROM alarms WHERE {where}", *values
        )
        return [
            AlarmEvent(time, action, msgspec.json.decode(alarm, type=Alarm), who, note)
            for time, action, alarm, who, note in rows
        ]

    def actions(self) -> list[ActionRecord]:
        return [ActionRecord(*row) for row in self.query("SELECT * FROM actions")]


def session_folders(place: Path) -> list[Path]:
    """Those that a data folder holds, oldest first, or the one that is named."""
    place = place.parent if place.name == RECORDS else place
    if (place / RECORDS).is_file():
        return [place]
    found = (path.parent for path in place.glob(f"*/{RECORDS}"))
    return sorted(f for f in found if not (f.name.startswith(".") or (f / DISCARDED).exists()))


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
