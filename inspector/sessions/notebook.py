"""What people add to a session. It has a file of its own, so the engine's records never change."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from inspector.domain.coils import Verdict
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.sessions.database import NOTEBOOK_FORMATS, insert_statement, open_to_write
from inspector.sessions.errors import StoreError
from inspector.sessions.file_source import FileSource
from inspector.sessions.folders import NOTEBOOK
from inspector.sessions.queries.notebook import NotebookQueries
from inspector.sessions.queries.query import Statement
from inspector.sessions.rulings import NoteSubject, Override, Review
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.notebook import (
    NoteRow,
    clean_frame_to_row,
    drawn_region_to_row,
    override_to_row,
    review_to_row,
    subject_to_text,
)


class _NotebookSource(FileSource):
    """A file that may not exist yet, and that is closed after each query."""

    def fetch(self, statement: Statement, values: Mapping[str, object]) -> list[Any]:
        if not self._path.is_file() or self._path.stat().st_size == 0:
            return []
        with closing(self):
            return super().fetch(statement, values)


class Notebook(NotebookQueries):
    """Reads and adds to one session's notebook.

    A review pins its session, so that retention cannot remove what a model is taught from.
    `review`, `draw` and `pass_frame` return the number that `undo` takes.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._path = session.folder / NOTEBOOK
        super().__init__(_NotebookSource(self._path, NOTEBOOK_FORMATS))

    def override(self, coil_key: int, verdict: Verdict, who: str, why: str) -> None:
        override = Override(time=time.time(), who=who.strip(), verdict=verdict, why=why.strip())
        if not (override.who and override.why):
            raise InspectorError("An override needs a name and a reason")
        self._insert("overrides", override_to_row(coil_key, override), pin=False)

    def note(self, subject: NoteSubject, who: str, text: str) -> None:
        row = NoteRow(subject_to_text(subject), time=time.time(), who=who, text=text.strip())
        self._insert("notes", row, pin=False)

    def review(self, defect_id: int, review: Review, who: str) -> int:
        row = review_to_row(defect_id, review, time=time.time(), who=who)
        return self._insert("reviews", row, pin=True)

    def draw(self, frame_id: int, region: Region, who: str) -> int:
        row = drawn_region_to_row(frame_id, region, time=time.time(), who=who)
        return self._insert("reviews", row, pin=True)

    def pass_frame(self, frame_id: int, who: str) -> int:
        row = clean_frame_to_row(frame_id, time=time.time(), who=who)
        return self._insert("reviews", row, pin=True)

    def undo(self, entry: int) -> None:
        self._write("DELETE FROM reviews WHERE id = ?", (entry,), pin=True)

    def _insert(self, table: str, row: NamedTuple, *, pin: bool) -> int:
        return self._write(insert_statement("INSERT", table, type(row)), row, pin=pin)

    def _write(self, sql: str, values: Sequence[object], *, pin: bool) -> int:
        try:
            if pin:
                self._session.set_pinned(True)
            with closing(open_to_write(self._path, NOTEBOOK_FORMATS)) as database, database:
                return database.execute(sql, values).lastrowid or 0
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"{self._path}: cannot be written: {error}") from error
