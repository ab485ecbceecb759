"""Copies a session, or one coil of it, so that it opens on another PC."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from inspector.domain.errors import InspectorError
from inspector.sessions.database import SESSION_FORMATS, mark_ended, open_to_read, reading_errors
from inspector.sessions.errors import StoreError
from inspector.sessions.folders import NOTEBOOK, PINNED, RECORDS
from inspector.sessions.packs import PackPlace, PackWriter, read_packed
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.about import STATE_KEY

_TABLES_BY_COIL = ("defects", "frames", "gaps", "segments", "tallies", "samples", "moments")
_MAX_ALARM_DELAY_S = 0.2  # An alarm for the coil's last frame is recorded within this time.


def copy_session(session: Session, into: Path, coil_key: int | None = None) -> Path:
    """Copies a session, which may still be running, and returns the copy's folder.

    The copy is pinned, and appears only once it is whole.
    """
    target = into / _name_of_copy(session, coil_key)
    if target.exists():
        raise InspectorError(f"{target}: is already there")
    draft = target.with_name(f".copying-{target.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        _copy_files(session.folder, draft, coil_key)
        (draft / PINNED).touch()
        return draft.rename(target)
    except sqlite3.Error as error:
        raise StoreError(f"{target}: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _name_of_copy(session: Session, coil_key: int | None) -> str:
    coil_id = None if coil_key is None else session.coils.id_of(coil_key)
    if coil_id is None:
        return session.folder.name
    safe_id = re.sub(r"[^\w-]", "-", coil_id)
    return f"{session.folder.name}_{safe_id}"


def _copy_files(source: Path, target: Path, coil_key: int | None) -> None:
    with closing(sqlite3.connect(target / RECORDS)) as records:
        original = open_to_read(source / RECORDS, SESSION_FORMATS)
        with closing(original), reading_errors(source / RECORDS):
            original.backup(records)
        with records:
            if coil_key is not None:
                _keep_only(records, coil_key)
            _copy_images(source, records, target)
        mark_ended(records, "copied")
        records.execute("VACUUM")
        if (source / NOTEBOOK).is_file():
            shutil.copyfile(source / NOTEBOOK, target / NOTEBOOK)
            _prune_notebook(records, target / NOTEBOOK)


def _keep_only(records: sqlite3.Connection, coil_key: int) -> None:
    """Removes everything about other coils, because a customer may get the copy."""
    for table in _TABLES_BY_COIL:
        records.execute(f"DELETE FROM {table} WHERE coil IS NOT ?", (coil_key,))
    records.execute("DELETE FROM coils WHERE key != ?", (coil_key,))
    records.execute("DELETE FROM about WHERE key = ?", (STATE_KEY,))
    for table in ("regions", "pictures"):
        records.execute(f"DELETE FROM {table} WHERE frame NOT IN (SELECT id FROM frames)")
    records.execute("DELETE FROM close_ups WHERE defect NOT IN (SELECT id FROM defects)")
    first, last = records.execute(
        "SELECT min(time), max(time) FROM (SELECT time FROM frames UNION ALL SELECT time FROM gaps)"
    ).fetchone()
    times = {"first": first, "last": last, "delay": _MAX_ALARM_DELAY_S}
    for table in ("alarms", "actions"):
        records.execute(
            f"DELETE FROM {table} WHERE time NOT BETWEEN :first AND :last + :delay", times
        )
    # Each reading keeps the value that was in force when the coil began.
    records.execute(
        "DELETE FROM readings WHERE time > :last OR (time < :first AND rowid NOT IN "
        "(SELECT max(rowid) FROM readings WHERE time <= :first GROUP BY name))",
        times,
    )


def _copy_images(source: Path, records: sqlite3.Connection, target: Path) -> None:
    entries = records.execute("SELECT frame, pack, start, size FROM pictures").fetchall()
    packs = PackWriter(target)
    for frame_id, pack, start, size in entries:
        if data := read_packed(source, PackPlace(pack=pack, start=start, size=size)):
            records.execute(
                "UPDATE pictures SET pack = :pack, start = :start, size = :size "
                "WHERE frame = :frame",
                {**packs.add(data)._asdict(), "frame": frame_id},
            )
        else:
            records.execute("DELETE FROM pictures WHERE frame = ?", (frame_id,))


def _prune_notebook(records: sqlite3.Connection, notebook: Path) -> None:
    records.execute("ATTACH ? AS book", (str(notebook),))
    # A note's subject starts with its coil's key.
    records.executescript("""
        PRAGMA book.secure_delete = ON;
        DELETE FROM book.overrides WHERE coil NOT IN (SELECT key FROM coils);
        DELETE FROM book.notes WHERE CAST(subject AS INTEGER) NOT IN (SELECT key FROM coils);
        DELETE FROM book.reviews WHERE iif(
            defect IS NULL,
            frame NOT IN (SELECT id FROM frames),
            defect NOT IN (SELECT id FROM defects)
        );
    """)
