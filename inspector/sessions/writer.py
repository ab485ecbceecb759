"""Writes one session. Only the engine's recorder does so.

It speaks to SQLite directly, because it must keep up with the cameras and writes only local files.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from inspector.config.station import Station
from inspector.domain.alarms import AlarmEvent
from inspector.domain.models import ModelIdentity
from inspector.domain.readings import Reading
from inspector.imaging.files import encode_image
from inspector.sessions.database import (
    SESSION_FORMATS,
    insert_statement,
    mark_ended,
    open_to_write,
    read_without_space,
    writing_errors,
)
from inspector.sessions.errors import StoreError
from inspector.sessions.folders import RECORDS
from inspector.sessions.packs import PackWriter
from inspector.sessions.records import (
    ActionRecord,
    CoilResult,
    DefectRecord,
    FrameRecord,
    Gap,
    KeptFrame,
    LateArea,
    MovedStrip,
    NewSession,
    PrecedingFrameImage,
    ReadingsSample,
    Record,
    StatusSample,
)
from inspector.sessions.stored_forms.about import STATE_KEY, about_to_rows
from inspector.sessions.stored_forms.actions import action_to_row
from inspector.sessions.stored_forms.alarms import alarm_event_to_row
from inspector.sessions.stored_forms.coils import coil_result_to_row
from inspector.sessions.stored_forms.defects import (
    DefectRow,
    close_up_to_row,
    defect_from_row,
    defect_to_row,
)
from inspector.sessions.stored_forms.frames import FrameRow, KeptImageRow, frame_to_row
from inspector.sessions.stored_forms.gaps import GapRow, gap_to_row
from inspector.sessions.stored_forms.json_text import to_json
from inspector.sessions.stored_forms.models import ModelRow, model_to_json
from inspector.sessions.stored_forms.moments import status_sample_to_row
from inspector.sessions.stored_forms.readings import reading_to_row
from inspector.sessions.stored_forms.regions import region_to_row
from inspector.sessions.subgroup_sums import SubgroupSums

_FRAME_JPEG_QUALITY = 95
_MAX_COMPRESSED_SHARE = 0.8  # A file that is larger than this share of its pixels is uncompressed.
_MAX_FRAME_M = 100  # It only keeps a search along the index short.
_GAP_TOLERANCE_M = 1e-5
_SET_ABOUT = "REPLACE INTO about (key, value) VALUES (?, ?)"
_REMOVE_DEFECT = f"DELETE FROM defects WHERE id = ? RETURNING {', '.join(DefectRow._fields)}"


class SessionWriter:
    """Makes a session and adds records to it. It raises a `StoreError` or an `OSError`."""

    def __init__(self, station: Station, start: NewSession) -> None:
        self.folder = station.data_dir / start.name
        self.image_fault: str | None = None  # Why the last write could not store an image.
        self._lossless = station.recording.lossless
        views = [camera.view for camera in station.cameras]
        self._sums = SubgroupSums(views, station.quality.subgroup_m)
        self._packs = PackWriter(self.folder)
        self._last_gap_rows: dict[int, int] = {}  # By camera.
        self._model: ModelIdentity | None = None
        self._model_id = 0
        self._last_frame_id = 0
        self._max_defect_id = 0
        self._frame_rows: list[FrameRow] = []  # They wait, as inserting many at once is faster.
        with writing_errors():
            if not self.folder.is_dir():
                _create_session(self.folder, station, start)
            self._database = open_to_write(self.folder / RECORDS, SESSION_FORMATS)
            self._database.execute("PRAGMA journal_mode = WAL")
        self._execute = self._database.execute

    def write(self, records: Sequence[Record], state: bytes | None, *, with_images: bool) -> None:
        """Writes all records or none, with the engine's state as it was after the last one."""
        self.image_fault = None
        try:
            with writing_errors(), self._database:
                self._add_records(records, with_images=with_images)
                if state is not None:
                    self._execute(_SET_ABOUT, (STATE_KEY, state))
        except StoreError:
            # The rows that these refer to may have been rolled back.
            self._last_gap_rows = {}
            self._model = None
            raise

    def close(self) -> None:
        with writing_errors(), closing(self._database):
            mark_ended(self._database, "stopped")

    def _add_records(self, records: Sequence[Record], *, with_images: bool) -> None:
        self._frame_rows = []
        self._last_frame_id = self._max_id("frames")
        self._max_defect_id = self._max_id("defects")
        # A defect that grows comes several times, and only its last close-up is worth encoding.
        last_with_image = {
            record.defect.id: record
            for record in records
            if isinstance(record, DefectRecord) and record.preview
        }
        frames = []
        for record in records:
            if isinstance(record, FrameRecord):
                self._add_frame(record, with_image=with_images)
                frames.append(record)
            elif isinstance(record, DefectRecord):
                is_last = last_with_image.get(record.defect.id) is record
                self._add_defect(record, with_image=with_images and is_last)
            elif not isinstance(record, PrecedingFrameImage):
                self._add_other(record)
            elif with_images:
                self._add_preceding_image(record)
        self._insert_frames()
        self._sums.add_frames(self._database, frames)

    def _add_other(self, record: Record) -> None:
        match record:
            case Gap():
                self._add_gap(gap_to_row(record))
            case Reading():
                self._insert("readings", reading_to_row(record))
            case ActionRecord():
                self._insert("actions", action_to_row(record))
            case AlarmEvent():
                self._insert("alarms", alarm_event_to_row(record))
            case CoilResult():
                self._replace("coils", coil_result_to_row(record))
            case ReadingsSample():
                self._sums.add_sample(self._database, record)
            case StatusSample():
                self._replace("moments", status_sample_to_row(record))
            case MovedStrip():
                self._move_strip(record)
            case LateArea():
                self._add_late_area(record.frame)

    def _add_frame(self, frame: FrameRecord, *, with_image: bool) -> None:
        if frame.model is not self._model:
            self._use_model(frame.model, frame.time)
        self._last_frame_id += 1
        frame_id = self._last_frame_id
        self._frame_rows.append(frame_to_row(frame, frame_id=frame_id, model_id=self._model_id))
        for region, defect_id in zip(frame.findings.regions, frame.defect_ids, strict=True):
            self._insert("regions", region_to_row(region, frame_id=frame_id, defect_id=defect_id))
        if frame.kept and with_image:
            self._add_image(frame_id, frame.kept)

    def _insert_frames(self) -> None:
        """Inserts the waiting frames. Call it before any statement on their table."""
        self._database.executemany(insert_statement("INSERT", "frames", FrameRow), self._frame_rows)
        self._frame_rows = []

    def _add_late_area(self, frame: FrameRecord) -> None:
        self._insert_frames()
        self._execute(
            "UPDATE frames SET defect_px = defect_px + ? WHERE run_m = ? AND camera = ?",
            (frame.findings.defect_px, frame.stretch.run_m, frame.camera),
        )
        only_regions = replace(
            frame,
            stretch=replace(frame.stretch, length_m=0.0),
            findings=replace(frame.findings, strip_px=0),
        )
        self._sums.add_frames(self._database, [only_regions])

    def _add_preceding_image(self, record: PrecedingFrameImage) -> None:
        self._insert_frames()
        query = "SELECT id FROM frames WHERE run_m = ? AND camera = ?"
        for (frame_id,) in self._execute(query, (record.run_m, record.camera)).fetchall():
            self._add_image(frame_id, record.kept)

    def _add_image(self, frame_id: int, kept: KeptFrame) -> None:
        # The file that the image came from is kept if it is compressed, or an exact copy is wanted.
        is_compressed = len(kept.file) < _MAX_COMPRESSED_SHARE * kept.image.size
        keeps_file = bool(kept.file) and (self._lossless or is_compressed)
        if keeps_file:
            data = kept.file
        else:
            suffix = ".png" if self._lossless else ".jpg"
            data = encode_image(suffix, kept.image, _FRAME_JPEG_QUALITY)
        try:
            place = self._packs.add(data)
        except OSError as error:
            self.image_fault = error.strerror or str(error)
            return
        row = KeptImageRow(
            frame=frame_id,
            pack=place.pack,
            start=place.start,
            size=place.size,
            exact=keeps_file or self._lossless,
            readings=to_json(kept.readings),
        )
        self._insert("pictures", row)

    def _use_model(self, model: ModelIdentity, time: float) -> None:
        identity = model_to_json(model)
        query = "SELECT id, identity FROM models ORDER BY id DESC LIMIT 1"
        model_id, last_identity = self._execute(query).fetchone()
        if identity != last_identity:
            model_id += 1
            self._insert("models", ModelRow(id=model_id, time=time, identity=identity))
        self._model = model
        self._model_id = model_id

    def _add_defect(self, record: DefectRecord, *, with_image: bool) -> None:
        defect = record.defect
        first_seen_at = record.time
        for earlier_id in (defect.id, *record.absorbed):
            if earlier_id > self._max_defect_id:  # Most defects are new, and need no search.
                continue
            for values in self._execute(_REMOVE_DEFECT, (earlier_id,)).fetchall():
                removed = DefectRow(*values)
                first_seen_at = min(first_seen_at, removed.time)
                if not defect_from_row(removed).counts:
                    self._sums.correct_count(self._database, removed, by=1)
        for earlier_id in record.absorbed:
            self._execute("UPDATE regions SET defect = ? WHERE defect = ?", (defect.id, earlier_id))
            self._execute("DELETE FROM close_ups WHERE defect = ?", (earlier_id,))
        self._max_defect_id = max(self._max_defect_id, defect.id)
        segment = self._sums.segment_at(defect.position_m)
        row = defect_to_row(defect, first_seen_at=first_seen_at, segment=segment)
        self._insert("defects", row)
        if not defect.counts:
            self._sums.correct_count(self._database, row, by=-1)
        if record.preview and with_image:
            self._replace("close_ups", close_up_to_row(defect.id, record.preview, record.outlines))

    def _add_gap(self, gap: GapRow) -> None:
        """Adds a gap, or lengthens the camera's last one if it adjoins and has the same cause."""
        lengthened = self._execute(
            "UPDATE gaps SET length_m = length_m + :length_m "
            "WHERE rowid = :last_row AND coil = :coil AND cause = :cause "
            f"AND abs(run_m + length_m - :run_m) < {_GAP_TOLERANCE_M}",
            {**gap._asdict(), "last_row": self._last_gap_rows.get(gap.camera)},
        )
        if not lengthened.rowcount:
            self._last_gap_rows[gap.camera] = self._insert("gaps", gap).lastrowid or 0

    def _move_strip(self, move: MovedStrip) -> None:
        """Gives strip to another coil. A frame goes where its middle lies, and a gap is cut."""
        self._insert_frames()
        values = {
            "source": move.source,
            "target": move.target,
            "from_run_m": move.from_run_m,
            "target_start_m": move.target_start_m,
        }
        is_cut = "coil = :source AND run_m < :from_run_m AND run_m + length_m > :from_run_m"
        self._execute(
            "INSERT INTO gaps (time, camera, coil, cause, position_m, run_m, length_m) "
            "SELECT time, camera, coil, cause, 0, :from_run_m, run_m + length_m - :from_run_m "
            f"FROM gaps WHERE {is_cut}",
            values,
        )
        self._execute(f"UPDATE gaps SET length_m = :from_run_m - run_m WHERE {is_cut}", values)
        for table in ("frames", "gaps"):
            self._execute(
                f"UPDATE {table} SET coil = :target, position_m = max(run_m - :target_start_m, 0) "
                f"WHERE run_m > :from_run_m - {_MAX_FRAME_M} AND coil = :source "
                "AND run_m + length_m / 2 >= :from_run_m",
                values,
            )
        if move.removes_source:
            self._execute("DELETE FROM coils WHERE key = :source", values)

    def _max_id(self, table: str) -> int:
        (max_id,) = self._execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()
        return int(max_id)

    def _insert(self, table: str, row: NamedTuple) -> sqlite3.Cursor:
        return self._execute(insert_statement("INSERT", table, type(row)), row)

    def _replace(self, table: str, row: NamedTuple) -> None:
        self._execute(insert_statement("REPLACE", table, type(row)), row)


def close_interrupted(session: Path) -> bytes | None:
    """Ends a session that a crash may have left open, and returns the engine's last state."""
    query = f"SELECT value FROM about WHERE key = '{STATE_KEY}'"
    with writing_errors():
        try:
            with closing(open_to_write(session / RECORDS, SESSION_FORMATS)) as database:
                found = database.execute(query).fetchall()
                mark_ended(database, "interrupted")
        except sqlite3.OperationalError:  # The state is needed even if the disk is full.
            found = read_without_space(session / RECORDS, query)
    return next((state for (state,) in found), None)


def _create_session(folder: Path, station: Station, start: NewSession) -> None:
    """Makes a session under another name first, so that every session that can be seen opens."""
    draft = folder.with_name(".new-session")
    draft.mkdir(parents=True, exist_ok=True)
    for left_over in draft.iterdir():
        left_over.unlink()
    model = ModelRow(id=1, time=start.time, identity=model_to_json(start.model))
    with closing(open_to_write(draft / RECORDS, SESSION_FORMATS)) as database, database:
        database.executemany(_SET_ABOUT, about_to_rows(station, start).items())
        database.execute(insert_statement("INSERT", "models", ModelRow), model)
    draft.rename(folder)
