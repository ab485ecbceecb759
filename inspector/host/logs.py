"""Writes rotating logs, in the platform's usual place."""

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
_MAX_FILE_BYTES = 5_000_000
_MAX_OLD_FILES = 4


class _LogFile(RotatingFileHandler):
    """Writes a log, and prints no traceback for each line that a full disk refuses."""

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        if not isinstance(sys.exc_info()[1], OSError):
            super().handleError(record)


def log_folder() -> Path:
    return user_log_path("inspector", appauthor=False)


@contextlib.contextmanager
def logging_to_file(role: str, data_dir: Path, *, to_console: bool = True) -> Iterator[None]:
    """Sends the log, and any unexpected exception, to a file for the length of the block.

    A thread writes it, so that a full pipe, a paused console or a slow disk holds nothing up.
    Each process has its own file, since two cannot rotate one.
    """
    root = logging.getLogger()
    old_hook = sys.excepthook
    old_handlers = root.handlers
    handlers = list(old_handlers) if to_console else []
    station = hashlib.sha256(bytes(data_dir.resolve())).hexdigest()[:6]
    with contextlib.suppress(OSError):  # A station inspects even where it cannot log.
        log_folder().mkdir(parents=True, exist_ok=True)
        file = _LogFile(
            log_folder() / f"{role}-{station}.log",
            maxBytes=_MAX_FILE_BYTES,
            backupCount=_MAX_OLD_FILES,
            encoding="utf-8",
        )
        file.setFormatter(FORMAT)
        handlers.append(file)
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    listener = QueueListener(records, *handlers)
    root.handlers = [QueueHandler(records)]
    sys.excepthook = _log_fault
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
        root.handlers = old_handlers
        sys.excepthook = old_hook


def _log_fault(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    logging.getLogger(__name__).error("Unexpected fault", exc_info=(kind, error, trace))
