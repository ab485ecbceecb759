"""The alarms that stand, what has been done about them, and what they were about."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit

from inspector.domain.alarms import Alarm
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.link.commands import AcceptView, Shelve, Unshelve
from inspector.sessions.history import LogLine, latest_log
from inspector.ui.client.console import Console
from inspector.ui.common import theme
from inspector.ui.common.defect_panel import DefectPanel
from inspector.ui.common.page import Page
from inspector.ui.common.table import Table
from inspector.ui.common.widgets import Button, Choice, ask, card, column, local, row

_LOG_LINES = 500
_SHELVES = {"10 minutes": 600, "30 minutes": 1800, "2 hours": 7200, "8 hours": 28_800}
_COLOURS = {"high": "#ff8085", "medium": theme.WARNING, "low": "#fff06a"}


class AlarmsPage(Page):
    every_s = 0.5

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._followed_key: str | None = None  # The alarm whose latest defect is shown.
        self.defect = DefectPanel(console, "Choose a defect's alarm to see its picture.")
        self.standing: Table[Alarm] = Table(
            {
                "Time": lambda alarm: local(alarm.raised_at, "%H:%M:%S"),
                "Priority": lambda alarm: alarm.priority.capitalize(),
                "Alarm": lambda alarm: alarm.title,
                "Count": lambda alarm: alarm.count,
                "State": _state,
                "Detail": lambda alarm: alarm.shelved_why or alarm.detail,
            },
            lambda alarm: alarm.key,
            self._show_standing,
            lambda alarm: _COLOURS[alarm.priority] if alarm.needs_ack else None,
        )
        self.history: Table[LogLine] = Table(
            {
                "Time": lambda line: local(line.time),
                "Event": lambda line: line.what.capitalize(),
                "Subject": lambda line: line.subject,
                "By": lambda line: line.who,
                "Detail": lambda line: line.detail,
            },
            lambda line: line[:3],
            self._show_logged,
        )
        # A click on the row that is already selected does not change the selection.
        self.standing.clicked.connect(lambda: self._show_standing(self.standing.selected))
        self.history.clicked.connect(lambda: self._show_logged(self.history.selected))
        tools = (
            Button("Acknowledge", self._with_selected(console.acknowledge)),
            Button("Shelve…", self._with_selected(self._shelve)),
            Button(
                "Unshelve", self._with_selected(lambda alarm: console.send(Unshelve(alarm.key)))
            ),
            Button("Accept camera view…", self._accept_view),
        )
        standing = card("STANDING ALARMS", self.standing, tools=tools)
        if console.station is None:
            standing.hide()
        tables = column((standing, 2), (card("HISTORY", self.history), 3))
        self.setLayout(row((tables, 64), (self.defect, 36)))

    def show_alarm(self, alarm: Alarm) -> None:
        self.refresh()
        self.standing.select(alarm.key)
        self._show_standing(alarm)

    def refresh(self) -> None:
        self.standing.show_items(self.console.state.alarms)
        self.history.show_items(latest_log(self.console.sessions(), _LOG_LINES))
        if self.standing.selected is None and self._followed_key is not None:
            # The row went when the alarm was acknowledged, and the next defect brings it back.
            self.standing.select(self._followed_key)
        if alarm := self.standing.selected:
            self.defect.update_evidence(alarm.evidence)

    def _show_standing(self, alarm: Alarm | None) -> None:
        if alarm:
            self._followed_key = alarm.key
            self.history.clearSelection()
            self.defect.show_evidence(alarm.evidence)

    def _show_logged(self, line: LogLine | None) -> None:
        if line:
            self._followed_key = None
            self.standing.clearSelection()
            self.defect.show_evidence(line.alarm.evidence if line.alarm else ())

    def _with_selected(self, action: Callable[[Alarm], None]) -> Callable[[], None]:
        def act() -> None:
            if (alarm := self.standing.selected) is None:
                raise InspectorError("Choose a standing alarm first.")
            action(alarm)

        return act

    def _accept_view(self) -> None:
        if (pin := self.console.engineer_pin(Message(Code.ACCEPTING_VIEW))) is None:
            return
        ask(
            self,
            "Accept camera view",
            {},
            lambda: self.console.carry_out(AcceptView(pin)),
            "What the cameras see now becomes their normal brightness, sharpness and width. "
            "Do this after a change of lamp, lens or product, and only if the picture is good.",
        )

    def _shelve(self, alarm: Alarm) -> None:
        purpose = Message.of(Code.SHELVING, alarm=alarm.title_message)
        pin = self.console.engineer_pin(purpose) if alarm.priority == "high" else ""
        if pin is None:
            return
        why, how_long = QLineEdit(maxLength=200), Choice(_SHELVES)
        ask(
            self,
            "Shelve",
            {"Reason": why, "For": how_long},
            lambda: self.console.carry_out(Shelve(alarm.key, how_long.value, why.text(), pin)),
            f"{alarm.title} will neither sound nor ask for a stop. "
            "What happens meanwhile is recorded, and alarms when the time is up.",
        )


def _state(alarm: Alarm) -> str:
    if alarm.shelved_until:
        return f"Shelved until {local(alarm.shelved_until, '%H:%M')}"
    if alarm.acknowledged:
        return "Acknowledged"
    return "Unacknowledged" + ", cleared" * alarm.cleared + ", silenced" * alarm.silenced
