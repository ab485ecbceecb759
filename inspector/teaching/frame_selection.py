"""Chooses the frames to learn from, among those that sessions have kept or among image files."""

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

T = TypeVar("T")


def good_frames(
    place: Path, coil: str | None, from_m: float, to_m: float, max_frames: int
) -> Iterator[tuple[Pixels, Readings]]:
    """Yields evenly spread frames. It leaves out those in which a review has found a defect."""
    if not session_folders(place):
        yield from _image_files(place, max_frames)
        return
    with closing(Sessions.required(place)) as sessions:
        if coil is None and len(sessions) > 1:
            raise InspectorError(f"{place} holds several sessions; name one, or a coil with --coil")
        record = find_coil(sessions, coil) if coil else None
        coil_key = record.coil.key if record else None
        searched: Sequence[Session] = record.sessions if record else sessions
        candidates: list[tuple[Session, int]] = []
        for session in searched:
            bad_ids = _frames_with_defects(session)
            frames = session.frames.kept(coil_key, from_m=from_m, to_m=to_m)
            candidates += [(session, frame.id) for frame in frames if frame.id not in bad_ids]
        for session, frame_id in _spread(candidates, max_frames):
            if kept := session.kept_image(frame_id):
                yield kept.image, kept.readings


def _image_files(place: Path, max_frames: int) -> Iterator[tuple[Pixels, Readings]]:
    for path in _spread(list_images(place), max_frames):
        try:
            yield read_image(path), {}
        except UnreadableError as error:
            raise InspectorError(f"{path}: {error}") from error


def _frames_with_defects(session: Session) -> set[int]:
    notebook = Notebook(session)
    reviews = notebook.reviews()
    confirmed = [defect_id for defect_id in reviews if reviews[defect_id].verdict == "confirmed"]
    return session.regions.frames_showing(confirmed) | set(notebook.drawn())


def _spread(items: Sequence[T], max_count: int) -> Sequence[T]:
    if len(items) <= max_count:
        return items
    return [items[index * len(items) // max_count] for index in range(max_count)]
