"""Keeps two stations out of one data folder. The system frees a lock when its process dies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from inspector.domain.errors import InspectorError
from inspector.files import is_disk_full, make_spare_path, spare_path
from inspector.launcher.launch_request import Role


class AlreadyRunningError(InspectorError):
    pass


@contextmanager
def claim(data_dir: Path, role: Role, wait_s: float) -> Iterator[None]:
    """Holds the lock for a role. If the disk has no room for the lock, a spare one is held."""
    with ExitStack() as held:
        try:
            _lock(data_dir / f"{role}.lock", wait_s, held)
        except Timeout:
            raise AlreadyRunningError(
                f"data_dir: a station is already running in {data_dir}; stop it, or use another"
            ) from None
        except OSError as error:
            raise InspectorError(
                f"data_dir: cannot write to {data_dir}: {error.strerror}"
            ) from error
        yield


def is_running(data_dir: Path) -> bool:
    try:
        with claim(data_dir, "launcher", wait_s=0):
            return False
    except AlreadyRunningError:
        return True


def _lock(path: Path, wait_s: float, held: ExitStack) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        held.enter_context(FileLock(path, timeout=wait_s))
    except OSError as error:
        if not is_disk_full(error):
            raise
    else:
        # A station that started on a full disk holds only the spare lock, even after space returns.
        if not _has_spare(path):
            return
    held.enter_context(FileLock(make_spare_path(path), timeout=wait_s))


def _has_spare(path: Path) -> bool:
    try:
        return spare_path(path).exists()
    except OSError:
        return False
