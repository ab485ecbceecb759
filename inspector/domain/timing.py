"""Says when something periodic is due."""

from collections.abc import Callable


class Every:
    """A period that is due at once, and then every `period_s`."""

    def __init__(self, period_s: float, clock: Callable[[], float]) -> None:
        self._period_s = period_s
        self._clock = clock
        self._due = clock()

    def due(self) -> bool:
        now = self._clock()
        if now < self._due:
            return False
        self._due = now + self._period_s
        return True
