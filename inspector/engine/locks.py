"""Keeps two stations out of one data folder. The system frees a lock when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from inspector.domain.errors import InspectorError
from inspector.engine.job import Role


class AlreadyRunningError(InspectorError):
    pass


@contextmanager
def claim(data_dir: Path, role: Role, wait_s: float) -> Iterator[None]:
    lock = FileLock(data_dir / f"{role}.lock")
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=wait_s)
    except Timeout:
        raise AlreadyRunningError(
            f"data_dir: a station is already running in {data_dir}; stop it, or use another"
        ) from None
    except OSError as error:
        raise InspectorError(f"data_dir: cannot write to {data_dir}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def is_running(data_dir: Path) -> bool:
    try:
        with claim(data_dir, "launcher", 0):
            return False
    except AlreadyRunningError:
        return True
