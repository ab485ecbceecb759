"""Each coil's verdict and its reasons, its map, and where to cut it."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.analytics.coil_sheet import CoilSheet, sheet_of
from inspector.analytics.selection import Filter
from inspector.domain.coils import coverage_text
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.sessions.csv_files import write_table
from inspector.sessions.export import COIL_COLUMNS, coil_rows
from inspector.sessions.history import StoredCoil
from inspector.sessions.notebook import Notebook
from inspector.ui.client.background import Reader
from inspector.ui.client.console import Console
from inspector.ui.client.jobs import save_report
from inspector.ui.common import theme
from inspector.ui.common.defect_panel import DefectPanel
from inspector.ui.common.table import Table
from inspector.ui.common.widgets import (
    Button,
    Choice,
    Paragraph,
    Text,
    ask,
    card,
    column,
    local,
    row,
)
from inspector.ui.dialogs.files import pick_file_to_save
from inspector.ui.quality.coil_map import CoilMap

_COLOURS = {"hold": theme.WARNING, "reject": "#ff8085"}


class CoilsTab(QWidget):
    def __init__(self, console: Console, reader: Reader, changed: Callable[[], None]) -> None:
        super().__init__()
        self._console, self._reader, self._changed = console, reader, changed
        self._filter = Filter()
        self._shown: object = None
        self.table: Table[StoredCoil] = Table(
            {
                "Coil": lambda r: r.coil.id,
                "Verdict": _verdict,
                "Started": lambda r: local(r.coil.started_at, "%d %b %H:%M"),
                "Product": lambda r: r.coil.product,
                "Length": lambda r: f"{r.coil.length_m:,.0f} m",
                "Inspected": lambda r: f"{coverage_text(r.coil)}%",
                "Grade": lambda r: r.judgement.grade,
                "Defects": lambda r: f"{r.coil.defects:,}",
                "Reasons": lambda r: "; ".join(r.judgement.reasons),
            },
            lambda r: r.coil.key,
            self._open,
            lambda r: _COLOURS.get(r.verdict) if r.coil.ended_at or r.coil.critical else None,
        )
        self.map, self.story = CoilMap(), Paragraph(role="")
        self.defect = DefectPanel(console, "Click a defect on the map.")
        self.map.chosen.connect(lambda evidence: self.defect.show_evidence([evidence]))
        tools = (
            Text("Wheel zooms · drag pans · green is prime", "muted"),
            Button("Override…", self._override),
            Button("Certificate…", self._certificate),
        )
        coils = card("COILS", self.table, tools=(Button("Export CSV…", self._export),))
        coil = card("COIL MAP", (self.map, 1), self.story, tools=tools)
        self.setLayout(column((row((coils, 7), (self.defect, 3)), 1), (coil, 1)))

    def show_coils(self, records: list[StoredCoil], wanted: Filter) -> None:
        self._filter = wanted
        self.table.show_items(records[::-1])
        if self.table.selected is None and records:
            self.table.selectRow(0)
        if record := self.table.selected:
            self._open(record)
        else:
            self._shown = None
            self.map.show_sheet(None)
            self.story.clear()

    def _open(self, record: StoredCoil) -> None:
        wanted = self._filter
        if (now := (record.coil, record.override, wanted.defect_criteria)) != self._shown:
            self._shown = now
            self._reader.ask("coil", lambda _: sheet_of(record, wanted), self._show)

    def _show(self, sheet: CoilSheet) -> None:
        record, before = sheet.record, self.map.sheet
        self.map.show_sheet(sheet)
        if not (before and before.record.coil.key == record.coil.key):
            self.defect.show_evidence(())
            for worst in sheet.worst(1):
                self.map.choose(worst)
        lines = [
            f"Coil {record.coil.id}: {_verdict(record).lower()}.",
            *(f"{r}." for r in record.judgement.reasons),
        ]
        if done := record.override:
            lines.append(
                f"{done.who} changed it from {record.judgement.verdict} at "
                f"{local(done.time)}: {done.why.rstrip('.')}."
            )
        self.story.setText(" ".join([*lines, sheet.cutting]))

    def _override(self) -> None:
        if (record := self.table.selected) is None:
            return
        verdict = Choice({name.capitalize(): name for name in ("release", "hold", "reject")})
        who, why = QLineEdit(self._console.who, maxLength=60), QLineEdit(maxLength=300)
        verdict.choose(record.verdict)

        def override() -> None:
            if record.coil.ended_at is None and self._is_running(record):
                raise InspectorError("This coil is still running.")
            Notebook(record.sessions[-1]).override(
                record.coil.key, verdict.value, who.text(), why.text()
            )
            detail = Message.of(
                Code.NEW_VERDICT, coil=record.coil.id, verdict=verdict.value, why=why.text()
            )
            self._console.record(Code.VERDICT_OVERRIDDEN, detail, who.text())
            self._changed()

        intro = (
            f"The station says {record.judgement.verdict} for coil {record.coil.id}. That stays "
            f"on record."
        )
        ask(self, "Override", {"Verdict": verdict, "Name": who, "Reason": why}, override, intro)

    def _is_running(self, record: StoredCoil) -> bool:
        status = self._console.state.status
        return bool(status and status.coil and status.coil.key == record.coil.key)

    def _certificate(self) -> None:
        if record := self.table.selected:
            save_report(
                self, self._console.place, f"Coil {record.coil.id}", "--coil", record.coil.key
            )

    def _export(self) -> None:
        if file := pick_file_to_save(self, "Save the coils", "coils.csv", "CSV (*.csv)"):
            write_table(file, COIL_COLUMNS, coil_rows(self.table.items[::-1]))


def _verdict(record: StoredCoil) -> str:
    if record.override:
        return f"{record.verdict.capitalize()} (overridden)"
    return record.verdict.capitalize() if record.coil.ended_at else "Not finished"
