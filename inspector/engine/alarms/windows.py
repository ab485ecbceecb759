"""Sums over a window of strip, for rules that several cameras feed at different places."""

from collections.abc import Iterable

import numpy as np

_BINS = 100  # In one window.


class WindowSum:
    """Amounts are kept by their place on the strip, so the order in which they come is free."""

    def __init__(self, within_m: float, saved: dict[int, float]) -> None:
        self.amounts = dict(saved)  # By bin. Most bins are empty.
        self._bin_m = within_m / _BINS

    def add(self, run_m: float, amount: float) -> tuple[float, float]:
        """Returns the largest sum of any window that holds this run, and where that window ends."""
        index = self._bin(run_m)
        self.amounts[index] = self.amounts.get(index, 0.0) + amount
        around = [self.amounts.get(i, 0.0) for i in range(index - _BINS, index + _BINS)]
        sums = np.cumsum(around)
        windows = sums[_BINS:] - sums[:_BINS]
        best = int(np.argmax(windows >= windows.max() - 1e-9))
        return float(windows[best]), (index + best + 1) * self._bin_m

    def largest(self, ends_m: Iterable[float]) -> float:
        """The largest sum of the windows that end at these runs."""
        return max(self._sum(self._bin(end_m)) for end_m in ends_m)

    def forget_before(self, end_m: float) -> None:
        """No window will be asked for that ends before this run."""
        first = self._bin(end_m) - _BINS
        if self.amounts and min(self.amounts) < first:
            self.amounts = {i: amount for i, amount in self.amounts.items() if i >= first}

    def _sum(self, last: int) -> float:
        return sum(self.amounts.get(index, 0.0) for index in range(last - _BINS + 1, last + 1))

    def _bin(self, run_m: float) -> int:
        return int(run_m // self._bin_m)
