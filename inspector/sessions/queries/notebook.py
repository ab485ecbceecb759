"""Questions about what people have added to a session. The last entry on a subject counts."""

from inspector.domain.findings import Region
from inspector.sessions.queries.query import Queries, Query, select_row
from inspector.sessions.queries.tables import notes, overrides, reviews
from inspector.sessions.rulings import NoteSubject, Override, Review
from inspector.sessions.stored_forms.notebook import (
    NoteRow,
    OverrideRow,
    ReviewRow,
    drawn_region_from_row,
    override_from_row,
    review_from_row,
    subject_from_text,
)

_reviews = select_row(ReviewRow, reviews).order_by(reviews.c.id)
_OVERRIDES = Query(OverrideRow, select_row(OverrideRow, overrides).order_by(overrides.c.rowid))
_NOTES = Query(NoteRow, select_row(NoteRow, notes).order_by(notes.c.rowid))
_REVIEWS = Query(ReviewRow, _reviews.where(reviews.c.defect.is_not(None)))
_DRAWN = Query(ReviewRow, _reviews.where(reviews.c.verdict == "drawn"))
_CLEAN = Query(ReviewRow, _reviews.where(reviews.c.verdict == "clean"))


class NotebookQueries(Queries):
    def overrides(self) -> dict[int, Override]:
        """Returns the overrides by coil key."""
        return {row.coil: override_from_row(row) for row in _OVERRIDES.rows(self._source)}

    def notes(self) -> dict[NoteSubject, str]:
        """Returns each note with its author's name. A note that was removed is empty."""
        return {
            subject_from_text(row.subject): f"{row.text} ({row.who})" if row.text else ""
            for row in _NOTES.rows(self._source)
        }

    def reviews(self) -> dict[int, Review]:
        """Returns the reviews by defect id."""
        return {row.defect: review_from_row(row) for row in _REVIEWS.rows(self._source)}

    def drawn(self) -> dict[int, list[Region]]:
        """Returns the missed defects that people have drawn, by frame id."""
        regions: dict[int, list[Region]] = {}
        for row in _DRAWN.rows(self._source):
            regions.setdefault(row.frame, []).append(drawn_region_from_row(row))
        return regions

    def passed_frames(self) -> set[int]:
        """Returns the ids of frames without a mark that a person has found clean."""
        return {row.frame for row in _CLEAN.rows(self._source)}
