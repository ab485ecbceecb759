"""What people decide about a coil or a defect. It is kept beside the station's own result."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from inspector.domain.coils import Verdict

Ruling = Literal["confirmed", "rejected"]


@dataclass(frozen=True)
class Override:
    """A person's verdict on a coil."""

    time: float
    who: str
    verdict: Verdict
    why: str


@dataclass(frozen=True)
class Review:
    """A person's view of what a defect really is."""

    verdict: Ruling
    type: str
    severity: int


class NoteSubject(NamedTuple):
    """The chart signal that a note is about, by its first subgroup."""

    coil_key: int
    segment: int
    measure: str
