"""Shows the station's name, its pages, and any problem that is not an alarm."""

import time
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QMenu, QTabBar, QWidget

from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.link.messages import StationInfo
from inspector.ui.client.context import PageContext
from inspector.ui.common.theme import UNKNOWN
from inspector.ui.common.widgets import Button, ElidedText, Text, ask, local, row, tip
from inspector.ui.shell.horn import Horn

_MAX_NAME_PX = 170
_MAX_MODEL_CHARACTERS = 22
_MAX_WHO_CHARACTERS = 16


class Header(QWidget):
    def __init__(self, context: PageContext, horn: Horn, name: str, pages: Sequence[str]) -> None:
        super().__init__()
        self._engine = context.engine
        self._operator = context.operator
        self._horn = horn
        self.station = Text(role="station")
        self.station.setText(
            self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _MAX_NAME_PX)
        )
        self.simulated = Text("SIMULATED", "badge")
        self.tabs = QTabBar(drawBase=False, usesScrollButtons=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for page in pages:
            self.tabs.addTab(page)
        self.notices = ElidedText(role="notice")
        self.model = Text(role="chip")
        self.who = Button("", self._change_who)
        self.who.setToolTip("Whose name goes on what is done here")
        self.set_up = Button("Set up my line…", lambda: None, role="primary")
        self.menu_button = Button("Station…", lambda: None)
        self.menu = QMenu(self.menu_button)
        self.menu_button.setMenu(self.menu)
        self._clock = Text(role="station")
        parts = (self.station, self.simulated, self.tabs, (self.notices, 1), self.model, self.who)
        layout = row(*parts, self.set_up, self.menu_button, self._clock, spacing=10)
        layout.setContentsMargins(4, 0, 4, 0)
        self.setLayout(layout)
        self.simulated.hide()
        self.set_up.setVisible(bool(context.station and context.station.file is None))
        self.model.setVisible(context.station is not None)

    def refresh(self) -> None:
        setup = self._engine.state.setup
        notices = self._notices()
        self.simulated.setVisible(bool(setup and setup.simulated))
        self.notices.setText("  ·  ".join(notices))
        self.notices.setToolTip(tip("\n".join(notices)))
        if setup:
            self._show_model(setup)
        else:
            self.model.setText(UNKNOWN)
        # A button takes a single ampersand for the mark of a shortcut.
        self.who.setText(self._operator.name[:_MAX_WHO_CHARACTERS].replace("&", "&&"))
        self._clock.setText(local(time.time(), "%H:%M:%S"))

    def _show_model(self, setup: StationInfo) -> None:
        name = setup.model.name
        if len(name) > _MAX_MODEL_CHARACTERS:
            name = f"{name[:_MAX_MODEL_CHARACTERS]}…"
        provider = setup.provider.removesuffix("ExecutionProvider")
        self.model.setText(f"{name} on {provider}")
        reason = f"\nNot on the GPU: {setup.no_gpu_reason}" if setup.no_gpu_reason else ""
        self.model.setToolTip(tip(f"Model {setup.model.label}{reason}"))

    def _notices(self) -> list[str]:
        station = self._engine.station
        setup = self._engine.state.setup
        if station is None:
            return []
        notices = [*(setup.notices if setup else ()), self._horn.fault]
        if setup and setup.settings_digest != station.settings.digest:
            notices.insert(
                0, "The station file has changed; stop and start the station to apply it"
            )
        return list(filter(None, notices))

    def _change_who(self) -> None:
        name = QLineEdit(self._operator.name, maxLength=60)
        name.selectAll()

        def take_over() -> None:
            if not name.text().strip():
                raise InspectorError("Give a name")
            self._operator.name = name.text().strip()
            self._engine.record(Code.TOOK_OVER)

        ask(self, "Take over", {"Name": name}, take_over, "It is recorded with all that you do.")
