"""Shows the current alarms, the history of alarms and actions, and the defect behind an alarm."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit

from inspector.domain.alarms import Alarm
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.link.commands import AcceptView, Shelve, Unshelve
from inspector.sessions.history import LogLine, latest_log
from inspector.ui.client.catalog import SessionCatalog
from inspector.ui.client.context import PageContext
from inspector.ui.common import theme
from inspector.ui.common.defect_panel import DefectPanel
from inspector.ui.common.page import Page
from inspector.ui.common.table import Table
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, Choice, FaultLine, ask, card, column, local, row

_MAX_HISTORY_LINES = 500
# The history rests this many times as long as its last read took, within a limit. Years of
# sessions would otherwise keep a core busy.
_REST_FACTOR = 10
_MAX_REST_S = 5.0
_SHELF_TIMES_S = {"10 minutes": 600, "30 minutes": 1800, "2 hours": 7200, "8 hours": 28_800}
_PRIORITY_COLOURS = {"high": "#ff8085", "medium": theme.WARNING, "low": "#fff06a"}


class AlarmsPage(Page):
    every_s = 0.5

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._engine = context.engine
        self._followed_key: str | None = None  # The alarm whose latest defect is shown.
        self._fault = FaultLine()
        self._reading = Task(self, self._fault.show_fault)
        self._asked_at = 0.0
        self._rests_until = 0.0
        self.defect = DefectPanel(context, "Choose a defect's alarm to see its picture.")
        self.current: Table[Alarm] = Table(
            {
                "Time": lambda alarm: local(alarm.raised_at, "%H:%M:%S"),
                "Priority": lambda alarm: alarm.priority.capitalize(),
                "Alarm": lambda alarm: alarm.title,
                "Count": lambda alarm: alarm.count,
                "State": _state_text,
                "Detail": lambda alarm: alarm.shelved_why or alarm.detail,
            },
            key=lambda alarm: alarm.key,
            chosen=self._show_current,
            colour=lambda alarm: _PRIORITY_COLOURS[alarm.priority] if alarm.needs_ack else None,
        )
        self.history: Table[LogLine] = Table(
            {
                "Time": lambda line: local(line.time),
                "Event": _event_text,
                "Subject": lambda line: line.subject,
                "By": lambda line: line.who,
                "Detail": lambda line: line.detail,
            },
            key=lambda line: (line.time, line.what, line.subject),
            chosen=self._show_logged,
        )
        # A click on the row that is already selected does not change the selection.
        self.current.clicked.connect(lambda: self._show_current(self.current.selected))
        self.history.clicked.connect(lambda: self._show_logged(self.history.selected))
        tools = (
            Button("Acknowledge", partial(self._with_selected, self._engine.acknowledge)),
            Button("Shelve…", partial(self._with_selected, self._shelve)),
            Button("Unshelve", partial(self._with_selected, self._unshelve)),
            Button("Accept camera view…", self._accept_view),
        )
        current = card("CURRENT ALARMS", self.current, tools=tools)
        if context.station is None:
            current.hide()
        history = card("HISTORY", (self.history, 1), self._fault)
        tables = column((current, 2), (history, 3))
        self.setLayout(row((tables, 64), (self.defect, 36)))

    def show_alarm(self, alarm: Alarm) -> None:
        self.refresh()
        self.current.select(alarm.key)
        self._show_current(alarm)

    def refresh(self) -> None:
        self.current.show_items(self._engine.state.alarms)
        if not self._reading.is_running and time.monotonic() >= self._rests_until:
            self._asked_at = time.monotonic()
            self._reading.start(partial(_read_history, self.context.catalog), self._show_history)
        if self.current.selected is None and self._followed_key is not None:
            # The row went when the alarm was acknowledged, and the next defect brings it back.
            self.current.select(self._followed_key)
        if alarm := self.current.selected:
            self.defect.update_evidence(alarm.evidence)

    def _show_history(self, lines: list[LogLine]) -> None:
        now = time.monotonic()
        self._rests_until = now + min(_REST_FACTOR * (now - self._asked_at), _MAX_REST_S)
        self._fault.clear_fault()
        self.history.show_items(lines)

    def _show_current(self, alarm: Alarm | None) -> None:
        if alarm:
            self._followed_key = alarm.key
            self.history.clearSelection()
            self.defect.show_evidence(alarm.evidence)

    def _show_logged(self, line: LogLine | None) -> None:
        if line:
            self._followed_key = None
            self.current.clearSelection()
            self.defect.show_evidence(line.alarm.evidence if line.alarm else ())

    def _with_selected(self, action: Callable[[Alarm], None]) -> None:
        alarm = self.current.selected
        if alarm is None:
            raise InspectorError("Choose a current alarm first.")
        action(alarm)

    def _accept_view(self) -> None:
        pin = self.context.operator.ask_for_pin(Message(Code.ACCEPTING_VIEW))
        if pin is None:
            return
        intro = (
            "What the cameras see now becomes their normal brightness, sharpness and width. "
            "Do this after a change of lamp, lens or product, and only if the picture is good."
        )
        ask(self, "Accept camera view", {}, lambda: self._engine.carry_out(AcceptView(pin)), intro)

    def _shelve(self, alarm: Alarm) -> None:
        purpose = Message.of(Code.SHELVING, alarm=alarm.title_message)
        pin = self.context.operator.ask_for_pin(purpose) if alarm.priority == "high" else ""
        if pin is None:
            return
        reason = QLineEdit(maxLength=200)
        duration = Choice(_SHELF_TIMES_S)

        def shelve() -> None:
            self._engine.carry_out(Shelve(alarm.key, duration.value, reason.text(), pin))

        intro = (
            f"{alarm.title} will neither sound nor ask for a stop. "
            "What happens meanwhile is recorded, and alarms when the time is up."
        )
        ask(self, "Shelve", {"Reason": reason, "For": duration}, shelve, intro)

    def _unshelve(self, alarm: Alarm) -> None:
        self._engine.send(Unshelve(alarm.key))


def _read_history(catalog: SessionCatalog) -> list[LogLine]:
    return latest_log(catalog.read().sessions, _MAX_HISTORY_LINES)


def _state_text(alarm: Alarm) -> str:
    if alarm.shelved_until:
        return f"Shelved until {local(alarm.shelved_until, '%H:%M')}"
    words = ["Acknowledged" if alarm.acknowledged else "Unacknowledged"]
    if alarm.active:
        words.append("active")
    elif alarm.cleared:
        words.append("returned to normal")
    if alarm.silenced and not alarm.acknowledged:
        words.append("silenced")
    return ", ".join(words)


def _event_text(line: LogLine) -> str:
    return "Returned to normal" if line.what == "cleared" else line.what.capitalize()
