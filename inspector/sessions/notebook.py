"""What people add to a session. It has a file of its own, so the engine's records never change."""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

from inspector.domain.coils import Verdict
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.sessions.database import (
    NOTEBOOK_FORMATS,
    open_to_read,
    open_to_write,
    reading_errors,
)
from inspector.sessions.folders import NOTEBOOK
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.regions import RegionRow, region_from_row, region_to_row

Ruling = Literal["confirmed", "rejected"]


@dataclass(frozen=True)
class Override:
    time: float
    who: str
    verdict: Verdict
    why: str


@dataclass(frozen=True)
class Review:
    """What a defect really is."""

    verdict: Ruling
    type: str
    severity: int


class Notebook:
    """A review pins its session, so that retention cannot take what a model is taught from."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._path = session.folder / NOTEBOOK

    def overrides(self) -> dict[int, Override]:
        return {coil: Override(*rest) for coil, *rest in self._read("SELECT * FROM overrides")}

    def override(self, coil: int, verdict: Verdict, who: str, why: str) -> None:
        if not (who.strip() and why.strip()):
            raise InspectorError("An override needs a name and a reason")
        row = (coil, time.time(), who.strip(), verdict, why.strip())
        self._write("INSERT INTO overrides VALUES (?, ?, ?, ?, ?)", row, pin=False)

    def notes(self) -> dict[str, str]:
        rows = self._read("SELECT subject, text, who FROM notes")
        return {subject: text and f"{text} ({who})" for subject, text, who in rows}

    def note(self, subject: str, who: str, text: str) -> None:
        row = (subject, time.time(), who, text.strip())
        self._write("INSERT INTO notes VALUES (?, ?, ?, ?)", row, pin=False)

    def reviews(self) -> dict[int, Review]:
        query = (
            "SELECT defect, verdict, type, severity FROM reviews WHERE defect NOT NULL ORDER BY id"
        )
        return {defect: Review(*rest) for defect, *rest in self._read(query)}

    def review(self, defect: int, review: Review, who: str) -> int:
        """Returns what `undo` takes."""
        return self._write(
            "INSERT INTO reviews (time, who, defect, verdict, type, severity) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (time.time(), who, defect, review.verdict, review.type, review.severity),
        )

    def drawn(self) -> dict[int, list[Region]]:
        """The missed defects, by frame."""
        found: dict[int, list[Region]] = {}
        for frame, *region in self._read(
            "SELECT frame, type, severity, confidence, x, y, width, height, mask FROM reviews "
            "WHERE verdict = 'drawn' ORDER BY id"
        ):
            found.setdefault(frame, []).append(region_from_row(RegionRow(frame, None, *region)))
        return found

    def draw(self, frame: int, region: Region, who: str) -> int:
        return self._write(
            "INSERT INTO reviews VALUES (NULL, ?, ?, NULL, ?, 'drawn', ?, ?, ?, ?, ?, ?, ?, ?)",
            (time.time(), who, frame, *region_to_row(region, frame_id=frame, defect_id=None)[2:]),
        )

    def passed_frames(self) -> set[int]:
        """Those without a mark that someone has looked at, and found clean."""
        return {
            frame for (frame,) in self._read("SELECT frame FROM reviews WHERE verdict = 'clean'")
        }

    def pass_frame(self, frame: int, who: str) -> int:
        query = "INSERT INTO reviews (time, who, frame, verdict) VALUES (?, ?, ?, 'clean')"
        return self._write(query, (time.time(), who, frame))

    def undo(self, entry: int) -> None:
        self._write("DELETE FROM reviews WHERE id = ?", (entry,))

    def _read(self, query: str) -> list[Any]:
        if not self._path.is_file() or not self._path.stat().st_size:
            return []
        with (
            closing(open_to_read(self._path, NOTEBOOK_FORMATS)) as book,
            reading_errors(self._path),
        ):
            return book.execute(query).fetchall()

    def _write(self, query: str, values: tuple[object, ...], *, pin: bool = True) -> int:
        try:
            if pin:
                self._session.set_pinned(True)
            with closing(open_to_write(self._path, NOTEBOOK_FORMATS)) as book, book:
                return book.execute(query, values).lastrowid or 0
        except (sqlite3.Error, OSError) as error:
            raise InspectorError(f"{self._path}: cannot be written: {error}") from error
