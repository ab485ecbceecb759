"""Whole frames, one encoded image after another, in a few large files."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from inspector.domain.pixels import Pixels
from inspector.imaging.files import UnreadableError, decode_image
from inspector.sessions.database import pack_path

MAX_PACK_BYTES = 2**30


class PackWriter:
    """Adds pictures to a session. It keeps no file open, so retention can remove any pack."""

    def __init__(self, session: Path) -> None:
        self._session = session
        self._pack = 0
        self._size = 0

    def add(self, data: bytes) -> tuple[int, int, int]:
        """Returns the picture's pack, start and size, once the system has the data."""
        with self._open() as file:
            start = file.seek(0, os.SEEK_END)
            if file.write(data) != len(data):
                raise OSError(errno.ENOSPC, "the disk is full")
        self._size = start + len(data)
        return self._pack, start, len(data)

    def _open(self) -> BinaryIO:
        if 0 < self._size <= MAX_PACK_BYTES:
            with suppress(FileNotFoundError):
                return pack_path(self._session, self._pack).open("r+b", buffering=0)
        if self._size:
            # A removed pack's number is not used again, or old records would show new pictures.
            self._pack += 1
            self._size = 0
        return pack_path(self._session, self._pack).open("ab", buffering=0)


def read_packed(session: Path, pack: int, start: int, size: int) -> bytes | None:
    """None if retention has removed it, or the file has been cut short."""
    try:
        with pack_path(session, pack).open("rb") as file:
            file.seek(start)
            return data if len(data := file.read(size)) == size else None
    except OSError:
        return None


def decoded(data: bytes | None) -> Pixels | None:
    try:
        return decode_image(data) if data else None
    except UnreadableError:
        return None
