"""Shows each coil's verdict and its reasons, its map, and where to cut it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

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
from inspector.ui.client.context import PageContext
from inspector.ui.client.jobs import save_report
from inspector.ui.common import theme
from inspector.ui.common.defect_panel import DefectPanel
from inspector.ui.common.table import Table
from inspector.ui.common.task import Task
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
from inspector.ui.dialogs.waiting import run_in_thread
from inspector.ui.quality.coil_map import CoilMap

_VERDICT_COLOURS = {"hold": theme.WARNING, "reject": "#ff8085"}


class CoilsTab(QWidget):
    def __init__(
        self, context: PageContext, changed: Callable[[], None], show_fault: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._context = context
        self._changed = changed
        self._reading = Task(self, show_fault)
        self._filter = Filter()
        self._sheet_inputs: object = None  # The sheet is read again only when these change.
        self.table: Table[StoredCoil] = Table(
            {
                "Coil": lambda record: record.coil.id,
                "Verdict": _verdict_text,
                "Started": lambda record: local(record.coil.started_at, "%d %b %H:%M"),
                "Product": lambda record: record.coil.product,
                "Length": lambda record: f"{record.coil.length_m:,.0f} m",
                "Inspected": lambda record: f"{coverage_text(record.coil)}%",
                "Grade": lambda record: record.judgement.grade,
                "Defects": lambda record: f"{record.coil.defects:,}",
                "Reasons": lambda record: "; ".join(record.judgement.reasons),
            },
            key=lambda record: record.coil.key,
            chosen=self._read_sheet,
            colour=_row_colour,
        )
        self.map = CoilMap()
        self.summary = Paragraph(role="")
        self.defect = DefectPanel(context, "Click a defect on the map.")
        self.map.chosen.connect(lambda evidence: self.defect.show_evidence([evidence]))
        tools = (
            Text("Wheel zooms · drag pans · green is prime", "muted"),
            Button("Override…", self._override),
            Button("Certificate…", self._save_certificate),
        )
        coils = card("COILS", self.table, tools=(Button("Export CSV…", self._export),))
        top = row((coils, 7), (self.defect, 3))
        bottom = card("COIL MAP", (self.map, 1), self.summary, tools=tools)
        self.setLayout(column((top, 1), (bottom, 1)))

    def show_coils(self, records: list[StoredCoil], wanted: Filter) -> None:
        self._filter = wanted
        self.table.show_items(records[::-1])
        if self.table.selected is None and records:
            self.table.selectRow(0)
        if record := self.table.selected:
            self._read_sheet(record)
        else:
            self._sheet_inputs = None
            self.map.show_sheet(None)
            self.summary.clear()

    def _read_sheet(self, record: StoredCoil) -> None:
        inputs = (record.coil, record.override, self._filter.defect_criteria)
        if inputs != self._sheet_inputs:
            self._sheet_inputs = inputs
            self._reading.start(partial(sheet_of, record, self._filter), self._show_sheet)

    def _show_sheet(self, sheet: CoilSheet) -> None:
        before = self.map.sheet
        self.map.show_sheet(sheet)
        if before is None or before.record.coil.key != sheet.record.coil.key:
            self.defect.show_evidence(())
            if worst := sheet.worst(1):
                self.map.choose(worst[0])
        self.summary.setText(_summary(sheet))

    def _override(self) -> None:
        record = self.table.selected
        if record is None:
            return
        coil = record.coil
        verdict = Choice({name.capitalize(): name for name in ("release", "hold", "reject")})
        verdict.choose(record.verdict)
        who = QLineEdit(self._context.operator.name, maxLength=60)
        why = QLineEdit(maxLength=300)

        def override() -> None:
            if coil.ended_at is None and self._is_running(record):
                raise InspectorError("This coil is still running.")
            Notebook(record.sessions[-1]).override(coil.key, verdict.value, who.text(), why.text())
            detail = Message.of(
                Code.NEW_VERDICT, coil=coil.id, verdict=verdict.value, why=why.text()
            )
            self._context.engine.record(Code.VERDICT_OVERRIDDEN, detail, who.text())
            self._changed()

        intro = (
            f"The station says {record.judgement.verdict} for coil {coil.id}. That stays on record."
        )
        ask(self, "Override", {"Verdict": verdict, "Name": who, "Reason": why}, override, intro)

    def _is_running(self, record: StoredCoil) -> bool:
        status = self._context.engine.state.status
        return bool(status and status.coil and status.coil.key == record.coil.key)

    def _save_certificate(self) -> None:
        if record := self.table.selected:
            coil = record.coil
            save_report(self, self._context.place, f"Coil {coil.id}", "--coil", coil.key)

    def _export(self) -> None:
        if file := pick_file_to_save(self, "Save the coils", "coils.csv", "CSV (*.csv)"):
            write = partial(_write_coils, file, self.table.items[::-1])
            run_in_thread(self, "The coils are being saved.", write)


def _write_coils(file: Path, records: Sequence[StoredCoil]) -> None:
    write_table(file, COIL_COLUMNS, coil_rows(records))


def _summary(sheet: CoilSheet) -> str:
    record = sheet.record
    sentences = [f"Coil {record.coil.id}: {_verdict_text(record).lower()}."]
    sentences += [f"{reason}." for reason in record.judgement.reasons]
    if override := record.override:
        sentences.append(
            f"{override.who} changed it from {record.judgement.verdict} at "
            f"{local(override.time)}: {override.why.rstrip('.')}."
        )
    sentences.append(sheet.cutting)
    return " ".join(sentences)


def _verdict_text(record: StoredCoil) -> str:
    if record.override:
        return f"{record.verdict.capitalize()} (overridden)"
    return record.verdict.capitalize() if record.coil.ended_at else "Not finished"


def _row_colour(record: StoredCoil) -> str | None:
    is_decided = record.coil.ended_at or record.coil.critical
    return _VERDICT_COLOURS.get(record.verdict) if is_decided else None
