"""Reads stored sessions off the window's thread, so that weeks of them never hold up an alarm."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from inspector.domain.errors import InspectorError
from inspector.domain.timing import Every
from inspector.sessions.session import Sessions

T = TypeVar("T")
_TIDY_S = 60.0


class Store:
    """The sessions at a place, opened when they are first wanted. For one thread."""

    def __init__(self, place: Path) -> None:
        self._place = place
        self._sessions: Sessions | None = None
        self.untidy = Every(_TIDY_S, time.monotonic)

    def current(self) -> Sessions:
        if self._sessions is None:
            self._sessions = Sessions(self._place)
        else:
            self._sessions.refresh()
        return self._sessions

    def tidy(self) -> None:
        """Lets go of those that retention has discarded."""
        if self._sessions is not None:
            self._sessions.refresh()

    def close(self) -> None:
        if self._sessions is not None:
            self._sessions.close()


class Reader:
    """Each `topic` has one question open at a time. A newer one takes an older one's place."""

    def __init__(self, place: Path) -> None:
        self._store = Store(place)
        self._thread = ThreadPoolExecutor(1, "reader")
        self._open: dict[str, tuple[Future[Any], Callable[[Any], object]]] = {}
        self.fault = ""

    def is_busy(self, topic: str | None = None) -> bool:
        return topic in self._open if topic else bool(self._open)

    def ask(
        self, topic: str, work: Callable[[Sessions], T], answered: Callable[[T], object]
    ) -> None:
        """`work` must touch no widget."""
        if topic in self._open:
            self._open[topic][0].cancel()
        self._open[topic] = (self._thread.submit(lambda: work(self._store.current())), answered)

    def deliver(self) -> None:
        if self._store.untidy.due():
            self._thread.submit(self._store.tidy)
        for topic, (future, answered) in list(self._open.items()):
            if future.done() and self._open[topic][0] is future:
                del self._open[topic]
                try:
                    answered(future.result())
                    self.fault = ""
                except InspectorError as error:
                    self.fault = str(error)

    def close(self) -> None:
        self._open.clear()
        self._thread.shutdown(cancel_futures=True)
        self._store.close()
