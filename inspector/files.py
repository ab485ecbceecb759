"""Helps to write files through a power cut, and on a disk that is full."""

import errno
import hashlib
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_runtime_path


def replace_file(path: Path, content: bytes) -> None:
    """Replaces a file whole or not at all. It keeps its permissions, since it may hold secrets."""
    draft = path.with_name(f"{path.name}.new")
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # The file may be new, and not every disk has permissions.
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise
    draft.replace(path)


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def free_bytes(folder: Path) -> int:
    """Returns the free space on a folder's disk. The folder need not exist yet."""
    try:
        return shutil.disk_usage(folder).free
    except FileNotFoundError:
        if folder.parent == folder:
            raise
        return free_bytes(folder.parent)


def spare_path(path: Path) -> Path:
    """Returns the place for a small file that a full disk cannot hold at `path`.

    Every process of this user gets the same place. Only `make_spare_path` creates its folder.
    """
    digest = hashlib.sha256(bytes(path.parent.resolve())).hexdigest()[:16]
    return _spare_folder() / f"{digest}-{path.name}"


def make_spare_path(path: Path) -> Path:
    spare = spare_path(path)
    spare.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return spare


def _spare_folder() -> Path:
    """Returns the folder for spare files. On Linux it is in memory, so no disk can fill it."""
    if sys.platform == "linux":
        folder = Path("/dev/shm", f"inspector-{os.getuid()}")
        if os.path.lexists(folder) and folder.lstat().st_uid != os.getuid():
            raise PermissionError(errno.EACCES, "it belongs to another user", str(folder))
    else:
        folder = user_runtime_path("inspector", appauthor=False)
    return folder
