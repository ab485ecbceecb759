"""The results for images that were dropped on the window."""

import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QWidget

from inspector.domain.defects import type_label
from inspector.ui.client.jobs import run_job
from inspector.ui.common import theme
from inspector.ui.common.table import Table
from inspector.ui.common.widgets import Paragraph, column, local
from inspector.ui.dialogs.host import show_dialog

Entry = dict[str, Any]


def inspect_dropped(parent: QWidget, paths: list[Path], model: str) -> None:
    out = user_documents_path() / "Inspector" / f"Inspected {local(time.time(), '%Y-%m-%d %H%M%S')}"
    job = run_job(parent, "Inspecting", "inspect", "--out", out, "--model", model, *paths)

    def show() -> None:
        if (out / "results.json").is_file():
            job.close()
            show_dialog(ResultsDialog(parent, out))

    job.process.finished.connect(show)


class _Overlay(QWidget):
    image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        target = QRectF()
        target.setSize(
            QSizeF(self.image.size()).scaled(
                QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio
            )
        )
        target.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.INK))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self.image)


class ResultsDialog(QDialog):
    def __init__(self, parent: QWidget, out: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Inspected images")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1100, 620)
        results, self._out, self.overlay = (
            json.loads((out / "results.json").read_bytes()),
            out,
            _Overlay(),
        )
        self.table: Table[Entry] = Table(
            {
                "File": lambda e: Path(e["file"]).name,
                "Grade": lambda e: e.get("grade", ""),
                "Found": _found,
            },
            lambda entry: (entry["file"], entry.get("stem")),
            self._show,
            lambda entry: theme.WARNING if "error" in entry else None,
        )
        self.table.show_items(results["images"] + results["errors"])
        self.table.selectRow(0)
        where = Paragraph(f"Inspected with the model {results['model']}. The results are in {out}")
        self.setLayout(layout := column((self.overlay, 3), (self.table, 2), where))
        layout.setContentsMargins(12, 12, 12, 12)

    def _show(self, entry: Entry) -> None:
        self.overlay.image = QImage(str(self._out / f"{entry.get('stem')}.overlay.jpg"))
        self.overlay.update()


def _found(entry: Entry) -> str:
    if "error" in entry:
        return f"Not inspected: {entry['error']}"
    counts = Counter(type_label(defect["type"]).lower() for defect in entry["defects"])
    nothing = "No defects" if entry["strip_px"] else "No strip in view"
    return ", ".join(f"{count} × {name}" for name, count in counts.most_common()) or nothing
