"""Chooses the part of the history that the page is about."""

import time
from collections.abc import Callable

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QDateTimeEdit, QWidget

from inspector.analytics.overview import Overview
from inspector.analytics.selection import Filter
from inspector.analytics.shifts import shift_at
from inspector.domain.defects import type_label
from inspector.domain.palette import MIN_SEVERITY_CHOICES
from inspector.ui.client.console import Console
from inspector.ui.common.widgets import Choice, local, row

_DAY_S = 86_400
_MAX_COILS = 200


class FilterBar(QWidget):
    def __init__(self, console: Console, changed: Callable[[], None]) -> None:
        super().__init__()
        self._console, self._changed = console, changed
        periods = {"Last 24 hours": _DAY_S, "This shift": "shift"} if console.station else {}
        periods |= (
            {"Last 7 days": 7 * _DAY_S, "Last 30 days": 30 * _DAY_S} if console.station else {}
        )
        periods |= {"All stored": "all", "Up to the replay": "replay", "From… to…": "custom"}
        self.period = Choice(periods, self._period_changed)
        now = QDateTime.currentDateTime()
        self.span = [QDateTimeEdit(at) for at in (now.addDays(-1), now)]
        self.shift, self.product, self.coil, self.side, self.type = (
            Choice({}, changed) for _ in range(5)
        )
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
        choices = (self.shift, self.product, self.coil, self.side, self.type, self.severity)
        return Filter(*self._times(), *(choice.value for choice in choices))

    def offer(self, overview: Overview) -> None:
        coils = {
            f"{r.coil.id} · {local(r.coil.started_at, '%d %b %H:%M')}": r.coil.key
            for r in overview.every_coil[: -_MAX_COILS - 1 : -1]
        }
        for choice, anything, options in (
            (self.shift, "All shifts", {name: name for name in overview.shifts}),
            (self.product, "All products", {name: name for name in overview.products}),
            (self.coil, "All coils", coils),
            (self.side, "Both sides", {side.capitalize(): side for side in overview.sides}),
            (self.type, "All types", {type_label(name): name for name in overview.types}),
        ):
            # What has been chosen stays on offer, or the filter would change by itself.
            chosen = {choice.currentText(): choice.value} if choice.value is not None else {}
            if not choice.view().isVisible():
                choice.offer({anything: None, **options, **chosen})
            choice.setVisible(choice.count() > 2 or bool(chosen))

    def _times(self) -> tuple[float, float]:
        period, station, now = self.period.value, self._console.station, time.time()
        if period == "custom":
            first, last = (edit.dateTime().toSecsSinceEpoch() for edit in self.span)
            return first, last
        if period == "replay" and self._console.replayed:
            return self._console.replayed - _DAY_S, self._console.replayed
        if period == "shift" and station:
            return shift_at(now, station.settings.quality).start, float("inf")
        # A period starts on a whole hour, so that provisional limits do not change with each look.
        return (now - now % 3600 - period if isinstance(period, int) else 0.0), float("inf")

    def _period_changed(self) -> None:
        for edit in self.span:
            edit.setVisible(self.period.value == "custom")
        self._changed()
