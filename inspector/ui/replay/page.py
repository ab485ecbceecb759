"""Lists the stored sessions and their coils, and opens them in the player."""

from functools import partial

from PySide6.QtWidgets import QStackedLayout, QWidget

from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.sessions.records import CoilResult
from inspector.sessions.session import Session
from inspector.ui.client.context import PageContext
from inspector.ui.client.jobs import run_job
from inspector.ui.common import theme
from inspector.ui.common.page import Bookmark, Page
from inspector.ui.common.table import Table
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, FaultLine, Text, card, local, reporting, row
from inspector.ui.dialogs.files import pick_folder
from inspector.ui.replay.player import Player
from inspector.ui.replay.summaries import SessionList, SessionSummary, SummaryReader

_MAX_SHOWN_FAULTS = 3


class ReplayPage(Page):
    every_s = 2.0

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._summaries = SummaryReader(context.catalog)
        self._waiting = Text("Reading the sessions…", "muted")
        self._fault = FaultLine()
        self._listing_sessions = Task(self, self._fault.show_fault)
        self._listing_coils = Task(self, self._fault.show_fault)
        self.sessions: Table[SessionSummary] = Table(
            {
                "Started": lambda summary: local(summary.session.started_at),
                "Length": _duration_text,
                "Coils": lambda summary: summary.coils,
                "Defects": lambda summary: f"{summary.defects:,}",
                "Size": lambda summary: f"{summary.megabytes:,.0f} MB",
                "State": _state_text,
            },
            key=lambda summary: summary.session.folder,
            chosen=lambda _: self._list_coils(is_new_session=True),
        )
        self.coils: Table[CoilResult] = Table(
            {
                "Coil": lambda result: result.coil.id,
                "Started": lambda result: local(result.coil.started_at, "%H:%M:%S"),
                "Length": lambda result: f"{result.coil.length_m:,.1f} m",
                "Defects": lambda result: f"{result.coil.defects:,}",
                "Critical": lambda result: result.coil.critical,
            },
            key=lambda result: result.coil.key,
            colour=lambda result: theme.WARNING if result.coil.critical else None,
        )
        self.sessions.doubleClicked.connect(self._play_session)
        self.coils.doubleClicked.connect(self._play_coil)
        self._stack = QStackedLayout(self)
        self.player = Player(context)
        self.player.closed.connect(lambda: self._stack.setCurrentIndex(0))
        self._stack.addWidget(self._browser())
        self._stack.addWidget(self.player)

    def play(self, bookmark: Bookmark) -> None:
        self.player.open(bookmark)
        self._stack.setCurrentWidget(self.player)

    def refresh(self) -> None:
        is_playing = self._stack.currentWidget() is self.player
        if not (is_playing or self._listing_sessions.is_running):
            self._list_sessions()

    def _browser(self) -> QWidget:
        session_tools = (
            Button("Replay", self._play_session, role="primary"),
            Button("Pin or unpin", self._toggle_pinned),
            Button("Copy…", self._copy_session),
            Button("Export CSV…", self._export_session),
            Button("Open another…", self._open_another),
        )
        coil_tools = (Button("Replay", self._play_coil), Button("Copy…", self._copy_coil))
        parts = ((self.sessions, 1), self._waiting, self._fault)
        sessions = card("SESSIONS", *parts, tools=session_tools)
        coils = card("ITS COILS", self.coils, tools=coil_tools)
        browser = QWidget()
        browser.setLayout(row((sessions, 3), (coils, 2)))
        return browser

    def _list_sessions(self) -> None:
        status = self.context.engine.state.status
        read = partial(self._summaries.read, status.session if status else None)
        self._listing_sessions.start(read, self._show_sessions)

    def _show_sessions(self, listed: SessionList) -> None:
        self._waiting.hide()
        self.sessions.show_items(listed.summaries)
        if self.sessions.selected is None and listed.summaries:
            self.sessions.selectRow(0)
        else:
            self._list_coils(is_new_session=False)
        if listed.faults:
            self._fault.show_fault("\n".join(listed.faults[:_MAX_SHOWN_FAULTS]))
        else:
            self._fault.clear_fault()

    def _list_coils(self, *, is_new_session: bool) -> None:
        if is_new_session:
            self.coils.show_items([])  # Another session's coils must not be chosen meanwhile.
        summary = self.sessions.selected
        read = partial(_coils_of, summary.session if summary else None)
        self._listing_coils.start(read, self.coils.show_items)

    def _selected_session(self) -> Session:
        summary = self.sessions.selected
        if summary is None:
            raise InspectorError("Choose a session first.")
        return summary.session

    def _selected_coil(self) -> CoilResult:
        result = self.coils.selected
        if result is None:
            raise InspectorError("Choose a coil first.")
        return result

    def _play_session(self) -> None:
        with reporting(self):
            self.play(Bookmark(self._selected_session()))

    def _play_coil(self) -> None:
        with reporting(self):
            session = self._selected_session()
            self.play(Bookmark(session, time=self._selected_coil().coil.started_at))

    def _toggle_pinned(self) -> None:
        session = self._selected_session()
        session.set_pinned(not session.pinned)
        action = Code.PINNED if session.pinned else Code.UNPINNED
        self.context.engine.record(action, Message.of_text(session.name))
        self._list_sessions()

    def _copy_session(self) -> None:
        session = self._selected_session()
        if folder := pick_folder(self, "Copy the session into"):
            run_job(self, "Copy", "copy", session.folder, "--out", folder)

    def _export_session(self) -> None:
        session = self._selected_session()
        if folder := pick_folder(self, "Write the tables into"):
            run_job(self, "Export", "export", session.folder, "--out", folder)

    def _copy_coil(self) -> None:
        coil_key = self._selected_coil().coil.key
        if folder := pick_folder(self, "Copy the coil into"):
            # The source is the whole place, because a coil may run through several sessions.
            run_job(self, "Copy", "copy", self.context.place, "--out", folder, "--coil", coil_key)

    def _open_another(self) -> None:
        if folder := pick_folder(self, "A session's folder"):
            self.play(Bookmark(Session(folder)))


def _coils_of(session: Session | None) -> list[CoilResult]:
    return session.coils.all() if session else []


def _duration_text(summary: SessionSummary) -> str:
    hours, minutes = divmod(int(summary.minutes), 60)
    return f"{hours} h {minutes:02d} min"


def _state_text(summary: SessionSummary) -> str:
    return f"{summary.state}, pinned" if summary.pinned else summary.state
