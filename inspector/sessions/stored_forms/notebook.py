"""The stored form of overrides, reviews and notes."""

from typing import Any, Literal, NamedTuple

from inspector.domain.findings import Region
from inspector.sessions.rulings import NoteSubject, Override, Review
from inspector.sessions.stored_forms.regions import RegionRow, region_from_row, region_to_row


class OverrideRow(NamedTuple):
    coil: int
    time: float
    who: str
    verdict: Literal["release", "hold", "reject"]
    why: str


class NoteRow(NamedTuple):
    subject: str
    time: float
    who: str
    text: str


class ReviewRow(NamedTuple):
    """The verdict says which of the later fields are set.

    `confirmed` and `rejected` have a defect, a type and a severity. `clean` has only a frame.
    `drawn` has a frame and all the fields of a region.
    """

    time: float
    who: str
    verdict: Literal["confirmed", "rejected", "clean", "drawn"]
    defect: Any = None
    frame: Any = None
    type: Any = None
    severity: Any = None
    confidence: Any = None
    x: Any = None
    y: Any = None
    width: Any = None
    height: Any = None
    mask: Any = None


def override_to_row(coil_key: int, override: Override) -> OverrideRow:
    return OverrideRow(
        coil=coil_key,
        time=override.time,
        who=override.who,
        verdict=override.verdict,
        why=override.why,
    )


def override_from_row(row: OverrideRow) -> Override:
    return Override(time=row.time, who=row.who, verdict=row.verdict, why=row.why)


def subject_to_text(subject: NoteSubject) -> str:
    return f"{subject.coil_key}/{subject.segment}/{subject.measure}"


def subject_from_text(text: str) -> NoteSubject:
    coil_key, segment, measure = text.split("/", maxsplit=2)
    return NoteSubject(coil_key=int(coil_key), segment=int(segment), measure=measure)


def review_to_row(defect_id: int, review: Review, *, time: float, who: str) -> ReviewRow:
    return ReviewRow(
        time=time,
        who=who,
        verdict=review.verdict,
        defect=defect_id,
        type=review.type,
        severity=review.severity,
    )


def review_from_row(row: ReviewRow) -> Review:
    return Review(
        verdict="confirmed" if row.verdict == "confirmed" else "rejected",
        type=row.type,
        severity=row.severity,
    )


def clean_frame_to_row(frame_id: int, *, time: float, who: str) -> ReviewRow:
    return ReviewRow(time=time, who=who, verdict="clean", frame=frame_id)


def drawn_region_to_row(frame_id: int, region: Region, *, time: float, who: str) -> ReviewRow:
    fields = region_to_row(region, frame_id=frame_id, defect_id=0)._asdict()
    del fields["defect"]  # The station missed it, so it has no id.
    return ReviewRow(time=time, who=who, verdict="drawn", **fields)


def drawn_region_from_row(row: ReviewRow) -> Region:
    return region_from_row(RegionRow._make(getattr(row, name) for name in RegionRow._fields))
