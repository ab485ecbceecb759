"""Trends, coils and causes, over any part of the stored history."""

import time
from collections.abc import Callable
from datetime import datetime

from PySide6.QtWidgets import QTabWidget

from inspector.analytics.cause_analysis import CauseAnalysis, analyse_causes
from inspector.analytics.overview import Overview, overview_of
from inspector.analytics.selection import Selection
from inspector.domain.errors import InspectorError
from inspector.sessions.session import Sessions
from inspector.ui.client.background import Reader
from inspector.ui.client.console import Console
from inspector.ui.client.jobs import save_report
from inspector.ui.common.page import Page
from inspector.ui.common.widgets import (
    Button,
    Choice,
    Paragraph,
    Text,
    ask,
    card,
    column,
    local,
    restyle,
    row,
)
from inspector.ui.quality.causes_tab import CausesTab
from inspector.ui.quality.coils_tab import CoilsTab
from inspector.ui.quality.filter_bar import FilterBar
from inspector.ui.quality.trend_tab import TrendTab

_REST = 10  # It waits this many times as long as its last look took, to leave the cores alone.


class QualityPage(Page):
    every_s = 3.0

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.reader = Reader(console.place)
        console.closed.connect(self.reader.close)
        self.overview: Overview | None = None
        self._asked_at = self._rested_at = 0.0
        self.filters = FilterBar(console, self.look)
        self.trend, self.causes = TrendTab(console, self.look), CausesTab()
        self.coils = CoilsTab(console, self.reader, self.look)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setDrawBase(False)
        for name, tab in (("Trend", self.trend), ("Coils", self.coils), ("Causes", self.causes)):
            self.tabs.addTab(tab, name)
        self.drift, self.held, self.lead = (Paragraph(role="answer") for _ in range(3))
        answers = {
            "IS IT DRIFTING?": self.drift,
            "WHICH COILS TO HOLD?": self.held,
            "WHERE TO LOOK?": self.lead,
        }
        self._simulated, self._fault = Text("SIMULATED", "badge"), Paragraph(role="notice")
        top = row((self.filters, 1), self._simulated, Button("Shift report…", self._shift_report))
        cards = row(*((card(heading, (answer, 1)), 1) for heading, answer in answers.items()))
        self.setLayout(column(top, cards, self._fault, (self.tabs, 1), spacing=6))
        for hidden in (self._simulated, self._fault):
            hidden.hide()

    def animate(self, elapsed_s: float) -> None:
        self.reader.deliver()
        self._fault.setText(self.reader.fault)
        self._fault.setVisible(bool(self.reader.fault))

    def refresh(self) -> None:
        if not self.reader.is_busy() and time.monotonic() >= self._rested_at:
            self.look()

    def look(self) -> None:
        select, question, place = self._selector(), self.trend.question, self.console.place
        self._asked_at = time.monotonic()
        self.reader.ask("overview", lambda s: overview_of(select(s), question, place), self._show)

    def _selector(self) -> Callable[[Sessions], Selection]:
        wanted, station = self.filters.filter, self.console.station

        def select(sessions: Sessions) -> Selection:
            if not (station or sessions):
                raise InspectorError("Nothing is stored here.")
            return Selection(
                sessions, wanted, station.settings if station else sessions[-1].settings
            )

        return select

    def _show(self, overview: Overview) -> None:
        self.overview = overview
        self.filters.offer(overview)
        self._simulated.setVisible(overview.simulated and self.console.station is None)
        self.drift.setText(overview.drift)
        restyle(self.drift, "short", overview.trend.is_signalling)
        self.held.setText(overview.held)
        self.trend.offer_readings(overview.readings)
        self.trend.show_trends(overview.trends)
        self.coils.show_coils(overview.coils, self.filters.filter)
        select = self._selector()
        self.reader.ask(
            "leads", lambda sessions: analyse_causes(select(sessions)), self._show_leads
        )

    def _show_leads(self, leads: CauseAnalysis) -> None:
        self._rested_at = time.monotonic() + _REST * (time.monotonic() - self._asked_at)
        self.lead.setText(leads.headline)
        self.causes.show_leads(leads)

    def _shift_report(self) -> None:
        if not (self.overview and self.overview.every_coil):
            raise InspectorError("No strip was recorded in this time.")
        shifts = self.overview.recorded_shifts
        which = Choice(
            {f"{shift.name}, {local(shift.start, '%a %d %b %Y')}": shift for shift in shifts}
        )
        if ask(self, "Write the report", {"Shift": which}, lambda: None):
            at = datetime.fromtimestamp(which.value.start).astimezone().isoformat()
            save_report(self, self.console.place, which.currentText(), "--at", at)
