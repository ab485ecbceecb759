"""Writes a report with no window and no screen."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication

from inspector.sessions.history import coil_records, find_coil
from inspector.sessions.session import Sessions
from inspector.ui.common.theme import load_fonts
from inspector.ui.reports.certificate import write_certificate
from inspector.ui.reports.shift import write_shift_report


def write_report(sessions: Sessions, out: Path, coil: str | None, at: float | None) -> None:
    """With neither asked for: a lone coil's certificate, or else the latest shift's report."""
    application = QGuiApplication.instance() or QGuiApplication(
        ["inspector", "-platform", "offscreen"]
    )
    load_fonts()
    records = coil_records(sessions) if coil is None and at is None else []
    if coil is not None or len(records) == 1:
        write_certificate(find_coil(sessions, coil) if coil is not None else records[0], out)
    else:
        if at is None:
            last = records[-1].sessions[-1] if records else sessions[-1]
            at = last.frames.last_time() or last.last_time
        write_shift_report(sessions, at, sessions.place, out)
    del application
