"""Leads an engineer through teaching the model this line."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from inspector.sessions.session import Session
from inspector.ui.client.catalog import SessionCatalog
from inspector.ui.client.context import PageContext
from inspector.ui.common.page import Page
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Choice, FaultLine, Text, column, local, reporting, row
from inspector.ui.teach.learn_tab import LearnTab
from inspector.ui.teach.model_files import RUN_FOLDER, ModelList
from inspector.ui.teach.reinspect_tab import ReinspectTab
from inspector.ui.teach.review_tab import ReviewTab
from inspector.ui.teach.switch_tab import SwitchTab
from inspector.ui.teach.tune_tab import TuneTab


class TeachPage(Page):
    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._fault = FaultLine()
        self._listing = Task(self, self._fault.show_fault)
        self._models = ModelList(context.place)
        self.session = Choice({}, self._open_tab)
        self.learn = LearnTab(context, self._offer_model)
        self.review = ReviewTab(context.operator)
        self.tune = TuneTab(context, self._offer_model)
        self.switch = SwitchTab(context, self._models)
        self.reinspect = ReinspectTab(self._models)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(self.learn, "1  Learn clean strip")
        self.tabs.addTab(self.review, "2  Review")
        self.tabs.addTab(self.tune, "3  Fine-tune")
        self.tabs.addTab(self.switch, "4  Compare and switch")
        self.tabs.addTab(self.reinspect, "Re-inspect")
        corner = QWidget()
        corner.setLayout(row(Text("Session", "muted"), self.session))
        self.session.setMinimumWidth(190)
        self.tabs.setCornerWidget(corner)
        self.tabs.currentChanged.connect(self._open_tab)
        self.setLayout(column(self._fault, self.tabs))

    def refresh(self) -> None:
        if not self._listing.is_running:
            read = partial(_sessions_by_start, self.context.catalog)
            self._listing.start(read, self._offer_sessions)
        tab = self.tabs.currentWidget()
        if isinstance(tab, LearnTab | TuneTab | SwitchTab):
            tab.refresh()

    def _offer_sessions(self, sessions: dict[str, Session]) -> None:
        self._fault.clear_fault()
        before = self.session.value
        if not self.session.is_open:
            self.session.offer(sessions)
        if self.session.value is not before:
            self._open_tab()

    def _open_tab(self) -> None:
        with reporting(self):
            tab = self.tabs.currentWidget()
            if isinstance(tab, LearnTab | ReviewTab | ReinspectTab):
                tab.open(self.session.value)
            elif isinstance(tab, TuneTab | SwitchTab):
                tab.refresh()

    def _offer_model(self, model: Path) -> None:
        self.tabs.setCurrentWidget(self.switch)
        self.switch.offer(model)
        is_fine_tuned = model.parent.name == RUN_FOLDER
        if is_fine_tuned and self.context.station:
            self.switch.compare()


def _sessions_by_start(catalog: SessionCatalog) -> dict[str, Session]:
    """Returns the sessions by the text of their start time, newest first."""
    return {local(session.started_at): session for session in reversed(catalog.read().sessions)}
