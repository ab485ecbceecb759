"""Says how far the main figures could move on other images of the same kind."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from training.evaluation.metrics import BoxScores, ConfusionMatrix

_RESAMPLES = 1000
_QUANTILES = (0.025, 0.975)

Counts = NDArray[np.int64]


class Interval(NamedTuple):
    low: float
    high: float


class Bootstrap:
    """Gives 95% intervals, by drawing again and again from the images that were scored.

    Images that look alike are added under one name, and are drawn together.
    """

    def __init__(self) -> None:
        # For each figure and name, these hold the parts and the wholes of the figure's ratios.
        self._counts: dict[str, dict[str, Counts]] = defaultdict(dict)

    def add_boxes(self, name: str, scores: BoxScores) -> None:
        self._add("found", name, scores.found.total(), scores.boxes.total())
        self._add("typed", name, scores.typed.total(), scores.boxes.total())
        self._add("false regions", name, scores.false_regions.total(), scores.regions.total())

    def add_pixels(self, name: str, pixels: ConfusionMatrix) -> None:
        shared_px = pixels.counts.diagonal()
        true_px = pixels.counts.sum(axis=1)
        marked_px = pixels.counts.sum(axis=0)
        self._add("type mIoU", name, shared_px, true_px + marked_px - shared_px, true_px)
        hit_px = pixels.counts[1:, 1:].sum()
        self._add("Dice", name, 2 * hit_px, true_px[1:].sum() + marked_px[1:].sum())

    def add_clean_image(self, name: str, *, is_marked: bool) -> None:
        self._add("clean frames marked", name, int(is_marked), 1)

    def intervals(self) -> dict[str, Interval]:
        """Returns an interval for each figure that varies between the draws."""
        intervals = {}
        for figure, counts_by_name in self._counts.items():
            values = _resampled(np.array(list(counts_by_name.values())))
            if values.size and np.ptp(values):
                intervals[figure] = Interval(*np.quantile(values, _QUANTILES).tolist())
        return intervals

    def _add(
        self,
        figure: str,
        name: str,
        part: Counts | int,
        whole: Counts | int,
        presence: Counts | None = None,
    ) -> None:
        """Adds to a ratio. Of several ratios, the figure is the mean of those with `presence`."""
        counts = np.array([part, whole, whole if presence is None else presence]).reshape(3, -1)
        self._counts[figure][name] = self._counts[figure].get(name, 0) + counts


def _resampled(counts: Counts) -> NDArray[np.float64]:
    """Returns a figure's value in each draw. `counts` is names x 3 x ratios."""
    rng = np.random.default_rng(0)
    values = []
    for _ in range(_RESAMPLES):
        drawn = rng.integers(len(counts), size=len(counts))
        parts, wholes, presence = counts[drawn].sum(axis=0)
        if presence.any():
            values.append(np.mean(parts[presence > 0] / wholes[presence > 0]))
    return np.array(values)
