"""Follows the focus figure while somebody turns a lens."""

import statistics
from collections import deque

HISTORY_IMAGES = 120
_SMOOTHED_IMAGES = 3


class FocusMeter:
    """Keeps the recent figures and the best one. A defect in one image cannot become the best."""

    def __init__(self) -> None:
        self.history: deque[float] = deque(maxlen=HISTORY_IMAGES)
        self.now: float | None = None
        self.best = 0.0
        self._latest: deque[float] = deque(maxlen=_SMOOTHED_IMAGES)

    def add(self, figure: float | None) -> None:
        """Takes the figure of a new image, or None for one that is too dark or too bright."""
        if figure is None:
            self.now = None
            return
        self._latest.append(figure)
        self.now = statistics.median_low(self._latest)
        if len(self._latest) == _SMOOTHED_IMAGES:
            self.history.append(self.now)
            self.best = max(self.best, self.now)
