"""Keeps whole frames as one encoded image after another, in a few large files."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from inspector.domain.pixels import Pixels
from inspector.imaging.files import UnreadableError, decode_image
from inspector.sessions.folders import pack_path

MAX_PACK_BYTES = 2**30


class PackPlace(NamedTuple):
    """Says which file holds an image, and which of its bytes."""

    pack: int
    start: int
    size: int


class PackWriter:
    """Adds images to a session. It keeps no file open, so retention can remove any pack."""

    def __init__(self, session: Path) -> None:
        self._session = session
        self._pack = 0
        self._size = 0

    def add(self, data: bytes) -> PackPlace:
        """Returns the image's place, once the operating system has the data."""
        with self._open() as file:
            start = file.seek(0, os.SEEK_END)
            if file.write(data) != len(data):
                raise OSError(errno.ENOSPC, "the disk is full")
        self._size = start + len(data)
        return PackPlace(pack=self._pack, start=start, size=len(data))

    def _open(self) -> BinaryIO:
        if 0 < self._size <= MAX_PACK_BYTES:
            with suppress(FileNotFoundError):
                return pack_path(self._session, self._pack).open("r+b", buffering=0)
        if self._size:
            # A removed pack's number is not used again, or old records would show new images.
            self._pack += 1
            self._size = 0
        return pack_path(self._session, self._pack).open("ab", buffering=0)


def read_packed(session: Path, place: PackPlace) -> bytes | None:
    """Returns an encoded image, or None if its file has been removed or cut short."""
    try:
        with pack_path(session, place.pack).open("rb") as file:
            file.seek(place.start)
            data = file.read(place.size)
    except OSError:
        return None
    return data if len(data) == place.size else None


def decode_stored_image(data: bytes | None) -> Pixels | None:
    """Returns the image, or None if there is no data or it is damaged."""
    try:
        return decode_image(data) if data else None
    except UnreadableError:
        return None
