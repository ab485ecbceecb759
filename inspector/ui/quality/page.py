"""Shows trends, coils and causes, over any part of the stored history."""

import time
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget

from inspector.analytics.cause_analysis import CauseAnalysis, analyse_causes
from inspector.analytics.measures import ChartQuery
from inspector.analytics.overview import Overview, overview_of
from inspector.analytics.selection import Filter, Selection
from inspector.domain.errors import InspectorError
from inspector.ui.client.catalog import SessionCatalog
from inspector.ui.client.context import PageContext
from inspector.ui.client.jobs import save_report
from inspector.ui.common.page import Page
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import (
    Button,
    Choice,
    FaultLine,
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
from inspector.verdicts import GradingSettings

# The page rests this many times as long as its last read took, to leave the cores to inspection.
_REST_FACTOR = 10


class QualityPage(Page):
    every_s = 3.0

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.overview: Overview | None = None
        self._fault = FaultLine()
        self._reading = Task(self, self._fault.show_fault)
        self._asked_at = 0.0
        self._rests_until = 0.0
        self.filters = FilterBar(context, self.reload)
        self.trend = TrendTab(context, self.reload)
        self.coils = CoilsTab(context, self.reload, self._fault.show_fault)
        self.causes = CausesTab()
        self.tabs = QTabWidget()
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(self.trend, "Trend")
        self.tabs.addTab(self.coils, "Coils")
        self.tabs.addTab(self.causes, "Causes")
        self.drift = Paragraph(role="answer")
        self.held = Paragraph(role="answer")
        self.likely_cause = Paragraph(role="answer")
        answers = row(
            (card("IS IT DRIFTING?", (self.drift, 1)), 1),
            (card("WHICH COILS TO HOLD?", (self.held, 1)), 1),
            (card("WHERE TO LOOK?", (self.likely_cause, 1)), 1),
        )
        self._simulated = Text("SIMULATED", "badge")
        self._simulated.hide()
        top = row((self.filters, 1), self._simulated, Button("Shift report…", self._shift_report))
        self.setLayout(column(top, answers, self._fault, (self.tabs, 1), spacing=6))

    def refresh(self) -> None:
        if not self._reading.is_running and time.monotonic() >= self._rests_until:
            self.reload()

    def reload(self) -> None:
        """Reads the overview on another thread, and after it the causes, which take longer."""
        self._asked_at = time.monotonic()
        context = self.context
        read = partial(
            _read_overview,
            catalog=context.catalog,
            wanted=self.filters.filter,
            settings=context.station.settings if context.station else None,
            query=self.trend.query,
            place=context.place,
        )
        self._reading.start(read, lambda result: self._show_overview(*result))

    def _show_overview(self, selection: Selection, overview: Overview) -> None:
        self.overview = overview
        self._fault.clear_fault()
        self.filters.offer(overview)
        # With a station, the header has this badge.
        self._simulated.setVisible(overview.simulated and self.context.station is None)
        self.drift.setText(overview.drift)
        restyle(self.drift, "short", overview.trend.is_signalling)
        self.held.setText(overview.held)
        self.trend.offer_readings(overview.readings)
        self.trend.show_trends(overview.trends)
        self.coils.show_coils(overview.coils, selection.filter)
        self._reading.start(partial(analyse_causes, selection), self._show_causes)

    def _show_causes(self, analysis: CauseAnalysis) -> None:
        now = time.monotonic()
        self._rests_until = now + _REST_FACTOR * (now - self._asked_at)
        self.likely_cause.setText(analysis.headline)
        self.causes.show_analysis(analysis)

    def _shift_report(self) -> None:
        if not (self.overview and self.overview.every_coil):
            raise InspectorError("No strip was recorded in this time.")
        shifts = {
            f"{shift.name}, {local(shift.start, '%a %d %b %Y')}": shift
            for shift in self.overview.recorded_shifts
        }
        choice = Choice(shifts)
        if ask(self, "Write the report", {"Shift": choice}, lambda: None):
            start = datetime.fromtimestamp(choice.value.start).astimezone().isoformat()
            save_report(self, self.context.place, choice.currentText(), "--at", start)


def _read_overview(
    *,
    catalog: SessionCatalog,
    wanted: Filter,
    settings: GradingSettings | None,
    query: ChartQuery,
    place: Path,
) -> tuple[Selection, Overview]:
    """Returns the selection and its overview. With no `settings`, the latest session's serve."""
    sessions = catalog.read().sessions
    if settings is None and not sessions:
        raise InspectorError("Nothing is stored here.")
    selection = Selection(sessions, wanted, settings or sessions[-1].settings)
    return selection, overview_of(selection, query, place)
