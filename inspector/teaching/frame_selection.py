"""Frames to learn from: those that sessions have kept, or image files."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.imaging.files import UnreadableError, list_images, read_image
from inspector.sessions.folders import session_folders
from inspector.sessions.history import find_coil
from inspector.sessions.notebook import Notebook
from inspector.sessions.session import Session, Sessions
from inspector.sessions.stored_forms.frames import FrameRow

T = TypeVar("T")


def good_frames(
    place: Path, coil: str | None, from_m: float, to_m: float, most: int
) -> Iterator[tuple[Pixels, Readings]]:
    """Evenly spread. A frame in which a review has found a defect is not good, whoever says so."""
    if not session_folders(place):
        for path in _spread(list_images(place), most):
            try:
                yield read_image(path), {}
            except UnreadableError as error:
                raise InspectorError(f"{path}: {error}") from error
        return
    with closing(Sessions.required(place)) as sessions:
        if coil is None and len(sessions) > 1:
            raise InspectorError(f"{place} holds several sessions; name one, or a coil with --coil")
        record = find_coil(sessions, coil) if coil else None
        rows: list[tuple[Session, FrameRow]] = []
        for session in record.sessions if record else sessions:
            bad = _frames_with_defects(session)
            kept = session.frames.kept(
                record.coil.key if record else None, from_m=from_m, to_m=to_m
            )
            rows += [(session, frame) for frame in kept if frame.id not in bad]
        for session, frame in _spread(rows, most):
            if picture := session.kept_image(frame.id):
                yield picture.image, picture.readings


def _frames_with_defects(session: Session) -> set[int]:
    book = Notebook(session)
    confirmed = (d for d, review in book.reviews().items() if review.verdict == "confirmed")
    return session.regions.frames_showing(confirmed) | set(book.drawn())


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    return items if len(items) <= most else [items[i * len(items) // most] for i in range(most)]
