"""Sums up each stored session for the Replay page's list. It does not use Qt."""

from typing import NamedTuple

from inspector.domain.errors import InspectorError
from inspector.sessions.session import Session
from inspector.ui.client.catalog import SessionCatalog


class SessionSummary(NamedTuple):
    session: Session
    minutes: float
    coils: int
    defects: int
    megabytes: float
    state: str
    pinned: bool = False


class SessionList(NamedTuple):
    summaries: list[SessionSummary]  # Newest first.
    faults: list[str]


class SummaryReader:
    """Reads the summaries, and remembers those of ended sessions. One thread uses it at a time."""

    def __init__(self, catalog: SessionCatalog) -> None:
        self._catalog = catalog
        self._of_ended: dict[Session, SessionSummary] = {}

    def read(self, recording_name: str | None) -> SessionList:
        """Returns every summary. `recording_name` names the session that is being written."""
        sessions, faults = self._catalog.read()
        summaries = []
        for session in reversed(sessions):
            try:
                summary = self._of_ended.get(session) or self._summarise(session, recording_name)
            except (InspectorError, OSError) as error:  # Retention may be removing the session.
                faults.append(str(error))
            else:
                summaries.append(summary._replace(pinned=session.pinned))
        return SessionList(summaries, faults)

    def _summarise(self, session: Session, recording_name: str | None) -> SessionSummary:
        ended = session.ended
        if ended:
            state = ended.capitalize()
        else:
            state = "Recording" if session.name == recording_name else "Not closed"
        summary = SessionSummary(
            session=session,
            minutes=(session.last_time - session.started_at) / 60,
            coils=session.coils.count(),
            defects=session.segments.defect_count(),
            megabytes=session.size_bytes / 1e6,
            state=state,
        )
        if ended:
            self._of_ended[session] = summary
        return summary
