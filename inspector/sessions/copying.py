"""Copies a session, or one coil of it, so that it opens on another PC."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from inspector.domain.errors import InspectorError
from inspector.sessions.database import mark_ended
from inspector.sessions.folders import NOTEBOOK, PINNED, RECORDS
from inspector.sessions.packs import PackPlace, PackWriter, read_packed
from inspector.sessions.session import Session

_BY_COIL = ("defects", "frames", "gaps", "segments", "tallies", "samples", "moments")


def copy_session(session: Session, into: Path, coil: int | None = None) -> Path:
    """It may still be running. The copy is pinned, and appears only once it is whole."""
    ids = [
        re.sub(r"[^\w-]", "-", name)
        for (name,) in session.query("SELECT id FROM coils WHERE key = ?", coil)
    ]
    target = into / "_".join([session.folder.name, *ids])
    if target.exists():
        raise InspectorError(f"{target}: is already there")
    draft = target.with_name(f".copying-{target.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        with closing(sqlite3.connect(draft / RECORDS)) as records:
            session.copy_into(records)
            with records:
                if coil is not None:
                    _keep_only(records, coil)
                _copy_pictures(session.folder, records, draft)
            mark_ended(records, "copied")
            records.execute("VACUUM")
            if (session.folder / NOTEBOOK).is_file():
                shutil.copyfile(session.folder / NOTEBOOK, draft / NOTEBOOK)
                _prune_notebook(records, draft / NOTEBOOK)
        (draft / PINNED).touch()
        return draft.rename(target)
    except sqlite3.Error as error:
        raise InspectorError(f"{target}: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _keep_only(records: sqlite3.Connection, coil: int) -> None:
    """A customer may get the copy, so nothing of other coils stays in it."""
    for table in _BY_COIL:
        records.execute(f"DELETE FROM {table} WHERE coil IS NOT ?", (coil,))
    first, last = records.execute(
        "SELECT min(time), max(time) FROM (SELECT time FROM frames UNION ALL SELECT time FROM gaps)"
    ).fetchone()
    records.execute("DELETE FROM coils WHERE key != ?", (coil,))
    records.execute("DELETE FROM about WHERE key = 'state'")
    for table in ("regions", "pictures"):
        records.execute(f"DELETE FROM {table} WHERE frame NOT IN (SELECT id FROM frames)")
    records.execute("DELETE FROM close_ups WHERE defect NOT IN (SELECT id FROM defects)")
    for table in ("alarms", "actions"):
        records.execute(f"DELETE FROM {table} WHERE time NOT BETWEEN ? AND ? + 0.2", (first, last))
    records.execute(
        "DELETE FROM readings WHERE time > ?2 OR (time < ?1 AND rowid NOT IN "
        "(SELECT max(rowid) FROM readings WHERE time <= ?1 GROUP BY name))",
        (first, last),
    )


def _copy_pictures(source: Path, records: sqlite3.Connection, folder: Path) -> None:
    rows = records.execute("SELECT frame, pack, start, size FROM pictures").fetchall()
    packs = PackWriter(folder)
    for frame, *place in rows:
        if data := read_packed(source, PackPlace(*place)):
            query = "UPDATE pictures SET (pack, start, size) = (?, ?, ?) WHERE frame = ?"
            records.execute(query, (*packs.add(data), frame))
        else:
            records.execute("DELETE FROM pictures WHERE frame = ?", (frame,))


def _prune_notebook(records: sqlite3.Connection, notebook: Path) -> None:
    records.execute("ATTACH ? AS book", (str(notebook),))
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
