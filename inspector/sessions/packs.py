"""Whole frames, one encoded image after another, in a few large files."""

from pathlib import Path
from typing import BinaryIO

from inspector.cameras.images import UnreadableError, decode_image
from inspector.domain.pixels import Pixels
from inspector.sessions.database import pack_path

_PACK_BYTES = 2**30


class PackWriter:
    def __init__(self, session: Path) -> None:
        self._session = session
        self._pack = 0
        self._file: BinaryIO | None = None

    def add(self, data: bytes) -> tuple[int, int, int]:
        """Its pack, start and size. It is with the system before this returns."""
        if self._file is None or self._file.tell() > _PACK_BYTES:
            self._pack += self._file is not None
            self.close()
            self._file = pack_path(self._session, self._pack).open("ab", buffering=0)
        start = self._file.tell()
        if self._file.write(data) != len(data):
            raise OSError("the disk is full")
        return self._pack, start, len(data)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file = None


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
