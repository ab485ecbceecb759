"""Writes one session. Only the engine's recorder does so."""

import functools
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import astuple, fields
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from inspector import __version__
from inspector.config.quality import Product
from inspector.config.station import Station
from inspector.domain.alarms import AlarmEvent
from inspector.domain.defects import Defect
from inspector.domain.models import ModelIdentity
from inspector.domain.readings import Reading
from inspector.imaging.files import encode_image
from inspector.sessions.database import RECORDS, SESSION_FORMATS, open_to_write, read_without_space
from inspector.sessions.masks import packed
from inspector.sessions.packs import PackWriter
from inspector.sessions.records import (
    ActionRecord,
    CoilResult,
    DefectRecord,
    FrameRecord,
    Gap,
    KeptFrame,
    MovedStrip,
    NewSession,
    PrecedingFrameImage,
    ReadingsSample,
    Record,
    StatusSample,
)

_FRAME_QUALITY = 95
_CLOSE_UP_QUALITY = 88
_MAX_FRAME_M = 100  # It only keeps a search along the index short.


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


class SessionWriter:
    def __init__(self, station: Station, start: NewSession) -> None:
        self.folder = station.data_dir / start.name
        self._station = station
        self._subgroup_m = station.quality.subgroup_m
        self._views = [camera.view for camera in station.cameras]
        self._per_side = Counter(view.side for view in self._views)
        self._packs = PackWriter(self.folder)
        self._last_gap: dict[int, int] = {}
        self._model: tuple[ModelIdentity, int] | None = None
        self.pictures_lost = ""
        self._create(start)
        self._database = open_to_write(self.folder / RECORDS, SESSION_FORMATS)
        self._database.execute("PRAGMA journal_mode = WAL")
        self._run = self._database.execute

    def write(self, records: Sequence[Record], state: bytes | None, *, pictures: bool) -> None:
        """All of it or none, with the engine's state as it was after the last record."""
        self.pictures_lost = ""
        latest = {r.defect.id: r for r in records if isinstance(r, DefectRecord) and r.picture}
        try:
            with self._database:
                for record in records:
                    if isinstance(record, FrameRecord):
                        self._frame(record, pictures=pictures)
                    elif isinstance(record, DefectRecord):
                        self._defect(
                            record, pictures=pictures and latest.get(record.defect.id) is record
                        )
                    elif not isinstance(record, PrecedingFrameImage):
                        self._other(record)
                    elif pictures:
                        self._afterthought(record)
                self._sums(record for record in records if isinstance(record, FrameRecord))
                if state is not None:
                    self._run("REPLACE INTO about VALUES ('state', ?)", (state,))
        except sqlite3.Error:
            self._last_gap, self._model = {}, None  # Their rows may have been rolled back.
            raise

    def close(self) -> None:
        with closing(self._database):
            finish(self._database, "stopped")

    def _create(self, start: NewSession) -> None:
        """Under another name until it is whole, so that every session that is there opens."""
        if self.folder.is_dir():
            return
        draft = self.folder.with_name(".new-session")
        draft.mkdir(parents=True, exist_ok=True)
        for left_over in draft.iterdir():
            left_over.unlink()
        offset = datetime.fromtimestamp(start.time).astimezone().utcoffset()
        about = {
            "name": start.name,
            "started_at": start.time,
            "utc_offset_s": offset.total_seconds() if offset else 0,
            "settings": self._station.model_dump_json(exclude={"engineer_pin"}),
            "provider": start.provider,
            "version": __version__,
            "min_coverage_percent": Product().min_coverage_percent,
        }
        with closing(open_to_write(draft / RECORDS, SESSION_FORMATS)) as database, database:
            database.executemany("INSERT INTO about VALUES (?, ?)", about.items())
            database.execute(
                "INSERT INTO models VALUES (1, ?, ?)", (start.time, as_json(start.model))
            )
        draft.rename(self.folder)

    def _frame(self, frame: FrameRecord, *, pictures: bool) -> None:
        found, stretch = frame.findings, frame.stretch
        place = (frame.coil, stretch.position_m, stretch.run_m, stretch.length_m)
        row = self._run(
            "INSERT INTO frames VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(frame.time, frame.camera, frame.number, *place, *found.shape, frame.edge_mm),
                *(found.strip_px, found.defect_px, self._model_id(frame), frame.origin),
                *(found.own_columns or (0, found.shape[1])),
            ),
        ).lastrowid
        for region, defect_id in zip(found.regions, frame.defect_ids, strict=True):
            self._run(
                "INSERT INTO regions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (row, defect_id, *packed(region)),
            )
        if frame.kept and pictures:
            self._picture(row, frame.kept)

    def _afterthought(self, late: PrecedingFrameImage) -> None:
        query = "SELECT id FROM frames WHERE run_m = ? AND camera = ?"
        for (row,) in self._run(query, (late.run_m, late.camera)).fetchall():
            self._picture(row, late.kept)

    def _picture(self, row: int | None, kept: KeptFrame) -> None:
        lossless = self._station.recording.lossless
        # An uncompressed file is no bargain, unless an exact copy is wanted.
        file = kept.file if lossless or len(kept.file) < 0.8 * kept.image.size else b""
        data = file or encode_image(".png" if lossless else ".jpg", kept.image, _FRAME_QUALITY)
        try:
            place = self._packs.add(data)
        except OSError as error:
            self.pictures_lost = error.strerror or str(error)
            return
        self._run(
            "INSERT INTO pictures VALUES (?, ?, ?, ?, ?, ?)",
            (row, *place, bool(file) or lossless, as_json(kept.readings)),
        )

    def _model_id(self, frame: FrameRecord) -> int:
        if self._model is None or self._model[0] is not frame.model:
            identity = as_json(frame.model)
            number, last = self._run("SELECT max(id), identity FROM models").fetchone()
            if last != identity:
                number += 1
                self._run("INSERT INTO models VALUES (?, ?, ?)", (number, frame.time, identity))
            self._model = frame.model, number
        return self._model[1]

    def _defect(self, found: DefectRecord, *, pictures: bool) -> None:
        defect, first_seen = found.defect, found.time
        for earlier in (defect.id, *found.absorbed):
            for (time,) in self._run("DELETE FROM defects WHERE id = ? RETURNING time", (earlier,)):
                first_seen = min(first_seen, time)
        for earlier in found.absorbed:
            self._run("UPDATE regions SET defect = ? WHERE defect = ?", (defect.id, earlier))
            self._run("DELETE FROM close_ups WHERE defect = ?", (earlier,))
        self._run(
            _insert("defects", Defect, "time", "segment"),
            (*vars(defect).values(), first_seen, int(defect.position_m // self._subgroup_m)),
        )
        if (picture := found.picture) and pictures:
            jpeg = encode_image(".jpg", picture.pixels, _CLOSE_UP_QUALITY)
            outlines = msgspec.msgpack.encode(found.outlines)
            self._run(
                "REPLACE INTO close_ups VALUES (?, ?, ?, ?, ?)",
                (defect.id, picture.width, picture.height, outlines, jpeg),
            )

    def _other(self, record: Record) -> None:
        match record:
            case Gap():
                self._gap(record)
            case Reading():
                self._run(_insert("readings", Reading), (*vars(record).values(),))
            case ActionRecord():
                self._run(_insert("actions", ActionRecord), astuple(record))
            case AlarmEvent(time, action, alarm, who, note):
                self._run(
                    "INSERT INTO alarms VALUES (?, ?, ?, ?, ?, ?)",
                    (time, action, alarm.key, who, note, as_json(alarm)),
                )
            case CoilResult(coil, judgement):
                self._run(
                    "REPLACE INTO coils VALUES (?, ?, ?, ?)",
                    (coil.key, coil.id, as_json(coil), as_json(judgement)),
                )
            case ReadingsSample(coil, segment, slot, values):
                self._database.executemany(
                    f"INSERT INTO samples (name, coil, segment, v{slot:d}) VALUES (?, ?, ?, ?) "
                    f"ON CONFLICT DO UPDATE SET v{slot:d} = excluded.v{slot:d}",
                    [(name, coil, segment, value) for name, value in values.items()],
                )
            case StatusSample():
                self._moment(record)
            case MovedStrip():
                self._move_strip(record)

    def _move_strip(self, move: MovedStrip) -> None:
        """A frame goes where its middle lies, and a gap is cut in two."""
        values = vars(move)
        is_cut = "coil = :source AND run_m < :from_run_m AND run_m + length_m > :from_run_m"
        self._run(
            "INSERT INTO gaps SELECT time, camera, coil, 0, :from_run_m, "
            f"run_m + length_m - :from_run_m, cause FROM gaps WHERE {is_cut}",
            values,
        )
        self._run(f"UPDATE gaps SET length_m = :from_run_m - run_m WHERE {is_cut}", values)
        for table in ("frames", "gaps"):
            self._run(
                f"UPDATE {table} SET coil = :target, position_m = max(run_m - :target_start_m, 0) "
                f"WHERE run_m > :from_run_m - {_MAX_FRAME_M} AND coil = :source "
                "AND run_m + length_m / 2 >= :from_run_m",
                values,
            )
        if move.removes_source:
            self._run("DELETE FROM coils WHERE key = :source", values)

    def _gap(self, gap: Gap) -> None:
        """One that goes on from the camera's last, for the same cause, lengthens that."""
        lengthened = self._run(
            "UPDATE gaps SET length_m = length_m + ? "
            "WHERE (rowid, coil, cause) = (?, ?, ?) AND abs(run_m + length_m - ?) < 1e-5",
            (gap.length_m, self._last_gap.get(gap.camera), gap.coil, gap.cause, gap.run_m),
        )
        if not lengthened.rowcount:
            added = self._run("INSERT INTO gaps VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(gap))
            self._last_gap[gap.camera] = added.lastrowid or 0

    def _moment(self, moment: StatusSample) -> None:
        c = moment.coil
        totals = c and (
            c.key,
            c.inspected_m,
            c.gap_m,
            c.strip_mm2,
            c.defect_mm2,
            c.defects,
            c.critical,
        )
        self._run(
            "REPLACE INTO moments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(moment.time, moment.activity.value, moment.area_percent, moment.has_gap),
                *(moment.speed_m_per_min, moment.frames_per_s, *(totals or [None] * 7)),
                as_json(c.hits if c else {}),
            ),
        )

    def _sums(self, frames: Iterable[FrameRecord]) -> None:
        segments: dict[tuple[int, int, str], list[float]] = {}
        areas: dict[tuple[int, int, str, str, int], float] = defaultdict(float)
        for frame in frames:
            view = self._views[frame.camera]
            key = (frame.coil, int(frame.stretch.position_m // self._subgroup_m), view.side)
            sums = segments.setdefault(key, [frame.time, 0.0, 0.0, 0.0])
            sums[1] += frame.stretch.length_m / self._per_side[view.side]
            sums[2] += view.scale.square_mm(frame.findings.strip_px)
            sums[3] += view.scale.square_mm(frame.findings.defect_px)
            for region in frame.findings.regions:
                areas[*key, region.type, region.severity] += view.scale.square_mm(region.area_px)
        self._database.executemany(
            "INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, 0, ?) ON CONFLICT DO UPDATE SET "
            "time = min(time, excluded.time), area_mm2 = area_mm2 + excluded.area_mm2, "
            "inspected_m = inspected_m + excluded.inspected_m, "
            "strip_mm2 = strip_mm2 + excluded.strip_mm2",
            [(*key, *sums) for key, sums in segments.items()],
        )
        self._database.executemany(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, 0, ?) "
            "ON CONFLICT DO UPDATE SET area_mm2 = area_mm2 + excluded.area_mm2",
            [(*key, area) for key, area in areas.items()],
        )


def finish(database: sqlite3.Connection, how: str) -> None:
    """Marks a session as ended, and makes it one file that read-only media can hold."""
    with database:
        database.execute("INSERT OR IGNORE INTO about VALUES ('ended', ?)", (how,))
    database.execute("PRAGMA busy_timeout = 200")
    with suppress(sqlite3.OperationalError):  # A reader has it open. It is whole all the same.
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        database.execute("PRAGMA journal_mode = DELETE")


def close_interrupted(session: Path) -> bytes | None:
    """Finishes a session that a crash may have left open, and gives the engine's last state."""
    query = "SELECT value FROM about WHERE key = 'state'"
    try:
        with closing(open_to_write(session / RECORDS, SESSION_FORMATS)) as database:
            rows = database.execute(query).fetchall()
            finish(database, "interrupted")
    except sqlite3.OperationalError:  # On a full disk, the state still counts.
        rows = read_without_space(session / RECORDS, query)
    return rows[0][0] if rows else None


@functools.cache
def _insert(table: str, record: type, *more: str) -> str:
    """By name, so that the order of a record's fields is no part of the format."""
    columns = [*(field.name for field in fields(record)), *more]
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
