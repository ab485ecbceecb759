"""Finds and opens the stored sessions, for all pages."""

import threading
import time
from pathlib import Path
from typing import NamedTuple

from inspector.domain.timing import Every
from inspector.sessions.folders import RECORDS
from inspector.sessions.session import Session, Sessions
from inspector.ui.dialogs.waiting import start_thread

_TIDY_S = 60.0


class Listing(NamedTuple):
    sessions: list[Session]  # Oldest first.
    faults: list[str]  # Each says why a session cannot be read.


class SessionCatalog:
    """Holds the sessions at a place, and opens them when they are first wanted.

    Years of sessions take seconds to open. Call `read` and `find` in a `Task`, and never on
    Qt's thread. `tidy` and `close` return at once.
    """

    def __init__(self, place: Path) -> None:
        self._place = place
        self._lock = threading.Lock()
        self._sessions: Sessions | None = None
        self._by_name: dict[str, Session] = {}
        self._tidy_time = Every(_TIDY_S, time.monotonic)

    def read(self) -> Listing:
        """Returns the sessions that are stored now."""
        with self._lock:
            if self._sessions is None:
                self._sessions = Sessions(self._place)
            else:
                self._sessions.refresh()
            self._by_name = {session.name: session for session in self._sessions}
            return Listing(list(self._sessions), list(self._sessions.faults))

    def find(self, name: str) -> Session | None:
        """Returns the session with this name. It reads the folder only if it has to."""
        known = self._by_name.get(name)
        if known and (known.folder / RECORDS).is_file():
            return known
        self.read()
        return self._by_name.get(name)

    def tidy(self) -> None:
        """Closes, from time to time, the sessions that retention has removed."""
        if self._sessions is not None and self._tidy_time.due():
            start_thread(self.read)

    def close(self) -> None:
        start_thread(self._close_sessions)

    def _close_sessions(self) -> None:
        with self._lock:
            if self._sessions is not None:
                self._sessions.close()
