"""The stored sessions, and their replay in the same views as live."""

from typing import NamedTuple

from PySide6.QtWidgets import QStackedLayout, QWidget

from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.sessions.records import CoilResult
from inspector.sessions.session import Session
from inspector.ui.client.console import Console
from inspector.ui.client.jobs import run_job
from inspector.ui.common import theme
from inspector.ui.common.page import Bookmark, Page
from inspector.ui.common.table import Table
from inspector.ui.common.widgets import Button, Paragraph, card, local, reporting, row
from inspector.ui.dialogs.files import pick_folder
from inspector.ui.replay.player import Player


class Listed(NamedTuple):
    session: Session
    minutes: float
    coils: int
    defects: int
    megabytes: float
    state: str


class ReplayPage(Page):
    every_s = 2.0

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._ended: dict[Session, Listed] = {}
        self._stack = QStackedLayout(self)
        self.player = Player(console)
        self.player.closed.connect(lambda: self._stack.setCurrentIndex(0))
        self.sessions: Table[Listed] = Table(
            {
                "Started": lambda s: local(s.session.started_at),
                "Length": lambda s: f"{s.minutes // 60:.0f} h {s.minutes % 60 // 1:02.0f} min",
                "Coils": lambda s: s.coils,
                "Defects": lambda s: f"{s.defects:,}",
                "Size": lambda s: f"{s.megabytes:,.0f} MB",
                "State": lambda s: s.state,
            },
            lambda s: s.session.folder,
            lambda _: self._list_coils(),
        )
        self.coils: Table[CoilResult] = Table(
            {
                "Coil": lambda j: j.coil.id,
                "Started": lambda j: local(j.coil.started_at, "%H:%M:%S"),
                "Length": lambda j: f"{j.coil.length_m:,.1f} m",
                "Defects": lambda j: f"{j.coil.defects:,}",
                "Critical": lambda j: j.coil.critical,
            },
            lambda j: j.coil.key,
            colour=lambda j: theme.WARNING if j.coil.critical else None,
        )
        self.sessions.doubleClicked.connect(lambda: self._play(whole=True))
        self.coils.doubleClicked.connect(lambda: self._play(whole=False))
        self._faults = Paragraph(role="notice")
        of_session = (
            Button("Replay", lambda: self._play(whole=True), role="primary"),
            Button("Pin or unpin", self._pin),
            Button("Copy…", lambda: self._save("copy", "Copy the session into")),
            Button("Export CSV…", lambda: self._save("export", "Write the tables into")),
            Button("Open another…", self._open_another),
        )
        of_coil = (
            Button("Replay", lambda: self._play(whole=False)),
            Button(
                "Copy…",
                lambda: self._save("copy", "Copy the coil into", "--coil", self._coil().coil.key),
            ),
        )
        browser = QWidget()
        browser.setLayout(
            row(
                (card("SESSIONS", (self.sessions, 1), self._faults, tools=of_session), 3),
                (card("ITS COILS", self.coils, tools=of_coil), 2),
            )
        )
        self._stack.addWidget(browser)
        self._stack.addWidget(self.player)

    def play(self, bookmark: Bookmark) -> None:
        self.player.open(bookmark)
        self._stack.setCurrentWidget(self.player)

    def refresh(self) -> None:
        if self._stack.currentWidget() is self.player:
            return
        sessions = self.console.sessions()
        listed, faults = [], list(sessions.faults)
        for session in reversed(sessions):
            try:
                listed.append(self._listed(session))
            except InspectorError as error:
                faults.append(str(error))
        self.sessions.show_items(listed)
        if self.sessions.selected is None and listed:
            self.sessions.selectRow(0)
        self._list_coils()
        self._faults.setText("\n".join(faults[:3]))
        self._faults.setVisible(bool(faults))

    def _listed(self, session: Session) -> Listed:
        if (listed := self._ended.get(session)) is None:
            ended, status = session.ended, self.console.state.status
            running = status and status.session == session.name
            listed = Listed(
                session,
                (session.last_time - session.started_at) / 60,
                session.coils.count(),
                session.segments.defect_count(),
                session.size_bytes / 1e6,
                "Recording" if running and not ended else (ended or "not closed").capitalize(),
            )
            if ended:
                self._ended[session] = listed
        return listed._replace(state=listed.state + ", pinned" * session.pinned)

    def _list_coils(self) -> None:
        self.coils.show_items(
            listed.session.coils.all() if (listed := self.sessions.selected) else []
        )

    def _session(self) -> Session:
        if (listed := self.sessions.selected) is None:
            raise InspectorError("Choose a session first.")
        return listed.session

    def _coil(self) -> CoilResult:
        if (judged := self.coils.selected) is None:
            raise InspectorError("Choose a coil first.")
        return judged

    def _play(self, *, whole: bool) -> None:
        with reporting(self):
            session = self._session()
            self.play(Bookmark(session, time=None if whole else self._coil().coil.started_at))

    def _pin(self) -> None:
        session = self._session()
        session.set_pinned(not session.pinned)
        action = Code.PINNED if session.pinned else Code.UNPINNED
        self.console.record(action, Message.of_text(session.name))
        self.refresh()

    def _save(self, command: str, title: str, *more: object) -> None:
        # A coil may have run through other sessions too.
        source = self.console.place if more else self._session().folder
        if folder := pick_folder(self, title):
            run_job(self, command.capitalize(), command, source, "--out", folder, *more)

    def _open_another(self) -> None:
        if folder := pick_folder(self, "A session's folder"):
            self.play(Bookmark(Session(folder)))
