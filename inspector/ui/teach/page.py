"""Leads an engineer through teaching the model this line."""

from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from inspector.ui.client.console import Console
from inspector.ui.common.page import Page
from inspector.ui.common.widgets import Choice, Text, column, local, reporting, row
from inspector.ui.teach.reinspect_tab import ReinspectTab
from inspector.ui.teach.review_tab import ReviewTab
from inspector.ui.teach.steps import LearnStep, TuneStep
from inspector.ui.teach.switch_tab import SwitchTab


class TeachPage(Page):
    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.session = Choice({}, self._open)
        self.learn, self.tune = LearnStep(console, self._made), TuneStep(console, self._made)
        self.review, self.switch, self.again = (
            ReviewTab(console),
            SwitchTab(console),
            ReinspectTab(),
        )
        self.tabs = QTabWidget()
        self.tabs.tabBar().setDrawBase(False)
        for name, tab in {
            "1  Learn clean strip": self.learn,
            "2  Review": self.review,
            "3  Fine-tune": self.tune,
            "4  Compare and switch": self.switch,
            "Re-inspect": self.again,
        }.items():
            self.tabs.addTab(tab, name)
        corner = QWidget()
        corner.setLayout(row(Text("Session", "muted"), self.session))
        self.session.setMinimumWidth(190)
        self.tabs.setCornerWidget(corner)
        self.tabs.currentChanged.connect(self._open)
        self.setLayout(column(self.tabs))

    def refresh(self) -> None:
        before = self.session.value
        if not self.session.view().isVisible():
            self.session.offer({local(s.started_at): s for s in reversed(self.console.sessions())})
        if self.session.value is not before:
            self._open()
        if isinstance(tab := self.tabs.currentWidget(), LearnStep | TuneStep | SwitchTab):
            tab.refresh()

    def _open(self) -> None:
        with reporting(self):
            tab = self.tabs.currentWidget()
            if tab is self.again:
                self.switch.refresh()
                self.again.offer_models(list(self.switch.models.items))
            if isinstance(tab, LearnStep | ReviewTab | ReinspectTab):
                tab.open(self.session.value)
            elif isinstance(tab, TuneStep | SwitchTab):
                tab.refresh()

    def _made(self, model: Path) -> None:
        self.tabs.setCurrentWidget(self.switch)
        self.switch.offer(model)
        if model.parent.name == "run" and self.console.station:
            self.switch.compare()
