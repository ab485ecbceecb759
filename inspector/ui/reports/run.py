"""Writes a report with no window and no screen."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication

from inspector.sessions.history import coil_records, find_coil
from inspector.sessions.session import Sessions
from inspector.ui.common.theme import load_fonts
from inspector.ui.reports.certificate import write_certificate
from inspector.ui.reports.shift import write_shift_report

_OFFSCREEN_ARGUMENTS = ["inspector", "-platform", "offscreen"]


def write_report(sessions: Sessions, out: Path, coil: str | None, at: float | None) -> None:
    """Writes the certificate of `coil`, or the report of the shift that includes the time `at`.

    With neither, it writes a lone coil's certificate, or else the latest shift's report.
    """
    # Qt draws text only while an application exists, so this name keeps one alive.
    application = QGuiApplication.instance() or QGuiApplication(_OFFSCREEN_ARGUMENTS)
    load_fonts()
    if coil is not None:
        write_certificate(find_coil(sessions, coil), out)
    elif at is not None:
        write_shift_report(sessions, at, sessions.place, out)
    else:
        _write_default_report(sessions, out)
    del application


def _write_default_report(sessions: Sessions, out: Path) -> None:
    records = coil_records(sessions)
    if len(records) == 1:
        write_certificate(records[0], out)
        return
    latest = records[-1].sessions[-1] if records else sessions[-1]
    at = latest.frames.last_time() or latest.last_time
    write_shift_report(sessions, at, sessions.place, out)
