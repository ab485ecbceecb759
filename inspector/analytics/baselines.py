"""Chooses the subgroups that a chart is judged against, when no baseline is frozen."""

from dataclasses import dataclass, replace

from inspector.analytics import spc
from inspector.analytics.measures import ChartQuery, Measurements
from inspector.analytics.selection import Selection
from inspector.domain.pixels import Floats

MIN_BASELINE = 20
GOOD_BASELINE = 100
MIN_OWN_BASELINE = 50  # A period with no history gives at least this many, if it has them.
FIRST_LOOK_BACK_S = 7 * 86_400
_LOOK_BACK_FACTOR = 4


@dataclass(frozen=True)
class Baseline:
    """Holds provisional limits, and the times of the first and last subgroups that gave them."""

    limits: spc.Limits
    since: float
    until: float
    is_earlier: bool  # If this is false, the subgroups are the charted period's own first ones.


class EarlierHistory:
    """Reads the history before a moment, of all shifts and coils, as far back as is needed."""

    def __init__(self, selection: Selection, question: ChartQuery, before: float) -> None:
        self._selection = selection
        self._question = question
        self._before = before
        self._read: dict[float, Measurements] = {}  # By the time at which they start.

    def baseline(self, product: str | None) -> Baseline | None:
        """Returns limits from the week before, or from a longer time for a rare product."""
        look_back_s = FIRST_LOOK_BACK_S
        while True:
            since = self._before - look_back_s
            earlier = self._since(since)
            rows = earlier.rows_of(product)
            if len(rows) >= GOOD_BASELINE or since <= self._selection.history_start:
                break
            look_back_s *= _LOOK_BACK_FACTOR
        if len(rows) < MIN_BASELINE:
            return None
        rows = rows[spc.usual_subgroups(earlier.series[rows])]
        times = earlier.groups.time[rows]
        limits = spc.fit_limits(earlier.series[rows])
        return Baseline(limits, float(times[0]), float(times[-1]), is_earlier=True)

    def _since(self, since: float) -> Measurements:
        if since not in self._read:
            wanted = replace(
                self._selection.filter,
                since=since,
                until=self._before - 1e-3,
                shift=None,
                coil_key=None,
            )
            self._read[since] = Measurements(self._selection.with_filter(wanted), self._question)
        return self._read[since]


def own_baseline(series: spc.Series, times: Floats) -> Baseline | None:
    """Returns limits from a period's first half, so that they do not hide a later change."""
    if len(times) < MIN_BASELINE:
        return None
    count = min(max(len(times) // 2, MIN_OWN_BASELINE), GOOD_BASELINE, len(times))
    limits = spc.fit_limits(series[:count])
    return Baseline(limits, float(times[0]), float(times[count - 1]), is_earlier=False)
