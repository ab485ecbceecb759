"""Inspects the images that are dropped on the window, and shows the results."""

import json
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QWidget

from inspector.domain.defects import type_label
from inspector.jobs.messages import FilesInspected
from inspector.ui.client.jobs import run_job
from inspector.ui.common import theme
from inspector.ui.common.table import Table
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Paragraph, column, local
from inspector.ui.dialogs.host import show_dialog

Json = dict[str, Any]


def inspect_dropped(parent: QWidget, paths: list[Path], model: str) -> None:
    out = user_documents_path() / "Inspector" / f"Inspected {local(time.time(), '%Y-%m-%d %H%M%S')}"
    dialog = run_job(parent, "Inspecting", "inspect", "--out", out, "--model", model, *paths)

    def show_results(results: Json) -> None:
        dialog.close()
        show_dialog(ResultsDialog(parent, out, results))

    def read_results(inspected: FilesInspected) -> None:
        file = Path(inspected.results_file)
        Task(dialog).start(lambda: json.loads(file.read_bytes()), show_results)

    dialog.on_result(FilesInspected, read_results)


class _ImageView(QWidget):
    image = QImage()

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = QSizeF(self.image.size())
        size.scale(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        target = QRectF()
        target.setSize(size)
        target.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.INK))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self.image)


class ResultsDialog(QDialog):
    """Shows `results`, which is the content of the results.json in the folder `out`."""

    def __init__(self, parent: QWidget, out: Path, results: Json) -> None:
        super().__init__(parent)
        self.setWindowTitle("Inspected images")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1100, 620)
        self._out = out
        self._loading = Task(self)
        self.overlay = _ImageView()
        self.table: Table[Json] = Table(
            {
                "File": lambda entry: Path(entry["file"]).name,
                "Grade": lambda entry: entry.get("grade", ""),
                "Found": _found,
            },
            key=lambda entry: (entry["file"], entry.get("stem")),
            chosen=self._show,
            colour=lambda entry: theme.WARNING if "error" in entry else None,
        )
        self.table.show_items(results["images"] + results["errors"])
        self.table.selectRow(0)
        where = Paragraph(f"Inspected with the model {results['model']}. The results are in {out}")
        self.setLayout(column((self.overlay, 3), (self.table, 2), where, margin=12))

    def _show(self, entry: Json) -> None:
        file = self._out / f"{entry.get('stem')}.overlay.jpg"
        self._loading.start(partial(_read_overlay, file), self.overlay.show_image)


def _read_overlay(file: Path) -> QImage:
    """Returns an empty image if there is no such file."""
    image = QImage()
    image.load(str(file))  # Unlike the constructor, this lets Python's other threads run.
    return image


def _found(entry: Json) -> str:
    if "error" in entry:
        return f"Not inspected: {entry['error']}"
    if not entry["defects"]:
        return "No defects" if entry["strip_px"] else "No strip in view"
    counts = Counter(type_label(defect["type"]).lower() for defect in entry["defects"])
    return ", ".join(f"{count} × {name}" for name, count in counts.most_common())
