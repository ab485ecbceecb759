"""Chooses the part of the history that the page is about."""

import math
import time
from collections.abc import Callable, Mapping

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QDateTimeEdit, QWidget

from inspector.analytics.overview import Overview
from inspector.analytics.selection import Filter
from inspector.analytics.shifts import shift_at
from inspector.domain.defects import type_label
from inspector.domain.palette import MIN_SEVERITY_CHOICES
from inspector.ui.client.context import PageContext
from inspector.ui.common.widgets import Choice, local, row

_HOUR_S = 3600
_DAY_S = 24 * _HOUR_S
_MAX_COILS = 200
# A number is a period that ends now, in seconds. These need a running station.
_RECENT_PERIODS = {
    "Last 24 hours": _DAY_S,
    "This shift": "shift",
    "Last 7 days": 7 * _DAY_S,
    "Last 30 days": 30 * _DAY_S,
}
_STORED_PERIODS = {"All stored": "all", "Up to the replay": "replay", "From… to…": "custom"}


class FilterBar(QWidget):
    def __init__(self, context: PageContext, changed: Callable[[], None]) -> None:
        super().__init__()
        self._context = context
        self._changed = changed
        periods = {**_RECENT_PERIODS, **_STORED_PERIODS} if context.station else _STORED_PERIODS
        self.period = Choice(periods, self._period_changed)
        now = QDateTime.currentDateTime()
        self.span = (QDateTimeEdit(now.addDays(-1)), QDateTimeEdit(now))
        self.shift = Choice({}, changed)
        self.product = Choice({}, changed)
        self.coil = Choice({}, changed)
        self.side = Choice({}, changed)
        self.type = Choice({}, changed)
        self.severity = Choice(MIN_SEVERITY_CHOICES, changed)
        self.coil.setMaximumWidth(150)
        choices = (self.shift, self.product, self.coil, self.side, self.type, self.severity)
        self.setLayout(row(self.period, *self.span, *choices, 1, spacing=6))
        for edit in self.span:
            edit.setDisplayFormat("yyyy-MM-dd HH:mm")
            edit.editingFinished.connect(changed)
            edit.hide()

    @property
    def filter(self) -> Filter:
        since, until = self._times()
        return Filter(
            since=since,
            until=until,
            shift=self.shift.value,
            product=self.product.value,
            coil_key=self.coil.value,
            side=self.side.value,
            type=self.type.value,
            min_severity=self.severity.value,
        )

    def offer(self, overview: Overview) -> None:
        latest = [record.coil for record in reversed(overview.every_coil[-_MAX_COILS:])]
        coils = {
            f"{coil.id} · {local(coil.started_at, '%d %b %H:%M')}": coil.key for coil in latest
        }
        _offer(self.shift, "All shifts", {name: name for name in overview.shifts})
        _offer(self.product, "All products", {name: name for name in overview.products})
        _offer(self.coil, "All coils", coils)
        _offer(self.side, "Both sides", {side.capitalize(): side for side in overview.sides})
        _offer(self.type, "All types", {type_label(name): name for name in overview.types})

    def _times(self) -> tuple[float, float]:
        """Returns the start and the end of the chosen period."""
        period = self.period.value
        station = self._context.station
        replay_time = self._context.replay_time
        now = time.time()
        if period == "custom":
            since, until = (edit.dateTime().toSecsSinceEpoch() for edit in self.span)
            return since, until
        if period == "replay" and replay_time:
            return replay_time - _DAY_S, replay_time
        if period == "shift" and station:
            return shift_at(now, station.settings.quality).start, math.inf
        if isinstance(period, int):
            # It starts on a whole hour, so that provisional limits do not change with each read.
            return now - now % _HOUR_S - period, math.inf
        return 0.0, math.inf

    def _period_changed(self) -> None:
        for edit in self.span:
            edit.setVisible(self.period.value == "custom")
        self._changed()


def _offer(choice: Choice, any_label: str, options: Mapping[str, object]) -> None:
    """Renews a filter's options, and hides it if there is nothing to choose between."""
    # What has been chosen stays on offer, or the filter would change by itself.
    chosen = {} if choice.value is None else {choice.currentText(): choice.value}
    if not choice.is_open:
        choice.offer({any_label: None, **options, **chosen})
    choice.setVisible(choice.count() > 2 or bool(chosen))
