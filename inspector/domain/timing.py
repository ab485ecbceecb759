"""Says when something periodic is due."""

from collections.abc import Callable


class Every:
    """The first time is at once."""

    def __init__(self, period_s: float, clock: Callable[[], float]) -> None:
        self._period_s, self._clock = period_s, clock
        self._due = clock()

    def due(self) -> bool:
        if (now := self._clock()) < self._due:
            return False
        self._due = now + self._period_s
        return True
