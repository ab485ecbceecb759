"""Rotating logs, in the platform's usual place."""

import contextlib
import hashlib
import logging
import queue
import sys
from collections.abc import Iterator
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path
from types import TracebackType

from platformdirs import user_log_path

from inspector.domain.errors import InspectorError

FORMAT = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S")


class _LogFile(RotatingFileHandler):
    """Writes a log, and prints no traceback for each line that a full disk refuses."""

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        if not isinstance(sys.exc_info()[1], OSError):
            super().handleError(record)


def log_folder() -> Path:
    return user_log_path("inspector", appauthor=False)


@contextlib.contextmanager
def logging_to_file(role: str, data_dir: Path, *, to_console: bool = True) -> Iterator[None]:
    """From a thread, so that a full pipe, a paused console or a slow disk holds nothing up.

    Each process has its own file, since two cannot rotate one.
    """
    root, hook = logging.getLogger(), sys.excepthook
    before = root.handlers
    handlers = list(before) if to_console else []
    station = hashlib.sha256(bytes(data_dir.resolve())).hexdigest()[:6]
    with contextlib.suppress(OSError):  # A station inspects even where it cannot log.
        log_folder().mkdir(parents=True, exist_ok=True)
        file = _LogFile(log_folder() / f"{role}-{station}.log", "a", 5_000_000, 4, "utf-8")
        file.setFormatter(FORMAT)
        handlers.append(file)
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    listener = QueueListener(records, *handlers)
    root.handlers, sys.excepthook = [QueueHandler(records)], _log_fault
    listener.start()
    try:
        yield
    except (InspectorError, OSError):
        raise
    except Exception as error:
        _log_fault(type(error), error, error.__traceback__)
        raise
    finally:
        listener.stop()
        root.handlers, sys.excepthook = before, hook


def _log_fault(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    logging.getLogger(__name__).error("Unexpected fault", exc_info=(kind, error, trace))
