"""Tries another model or other thresholds on a session, and shows what would change."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.jobs.messages import SessionReinspected
from inspector.resources import bundled_models
from inspector.sessions.session import Session
from inspector.teaching.results import Difference, Reinspection, load, reinspection_path
from inspector.ui.client.jobs import run_job
from inspector.ui.common import theme
from inspector.ui.common.table import Table
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, Choice, Paragraph, card, row
from inspector.ui.teach.frame_view import FrameView, Outline
from inspector.ui.teach.model_files import ModelFile, ModelList


class ReinspectTab(QWidget):
    def __init__(self, model_list: ModelList) -> None:
        super().__init__()
        self._model_list = model_list
        self._listing = Task(self)
        self._session: Session | None = None
        self._loading = Task(self)
        self.model = Choice({})
        self._offer_models([])
        self.frame = FrameView()
        self.summary = Paragraph(role="answer")
        self.thresholds = QLineEdit(placeholderText="Thresholds, such as: scratches=0.9 pit=0.8")
        self.changes: Table[Difference] = Table(
            {
                "Change": lambda difference: difference.change.capitalize(),
                "At": lambda difference: f"{difference.position_m:.2f} m",
                "Was": lambda difference: type_label(difference.before),
                "Now": lambda difference: type_label(difference.after),
            },
            key=lambda difference: difference,
            chosen=self._show,
            colour=lambda difference: theme.WARNING if difference.change == "lost" else None,
        )
        self.start = Button("Re-inspect", self._start, role="primary")
        left = card(
            "RE-INSPECT",
            row(self.model, (self.thresholds, 1), self.start),
            self.summary,
            (self.changes, 1),
        )
        right = card("ITS FRAME, WITH THE ORIGINAL MARKS IN GREY", (self.frame, 1))
        self.setLayout(row((left, 1), (right, 1)))

    def open(self, session: Session | None) -> None:
        self._session = session
        self._show_result(None)
        # A long session can have very many changes, so they are read on another thread.
        read = partial(_last_result, session.folder if session else None)
        self._loading.start(read, self._show_result)
        self._listing.start(self._model_list.read, self._offer_models)

    def _offer_models(self, models: list[ModelFile]) -> None:
        made = {model.path.stem: model.path for model in models}
        bundled = {name: name for name in bundled_models()}
        self.model.offer({"The session's own model": None, **made, **bundled})

    def _show_result(self, result: Reinspection | None) -> None:
        self.summary.setText(
            result.summary if result else "The session's own results are never changed."
        )
        self.changes.show_items(result.differences if result else [])
        self.frame.show_frame(None)
        self.changes.selectRow(0)

    def _start(self) -> None:
        session = self._session
        if session is None:
            raise InspectorError("Nothing has been recorded yet.")
        options = [f"--threshold={pair.strip(',;')}" for pair in self.thresholds.text().split()]
        if self.model.value:
            options.append(f"--model={self.model.value}")
        dialog = run_job(self, "Re-inspecting", "reinspect", session.folder, *options)
        dialog.on_result(SessionReinspected, lambda _: self.open(self._session))

    def _show(self, difference: Difference) -> None:
        assert self._session is not None
        kept = self._session.kept_image(difference.frame)
        box = difference.box.grown(4)
        self.frame.show_frame(kept.image if kept else None, box)
        marks = [
            Outline(region.box, region.mask, theme.MUTED)
            for _, region in self._session.regions.of_frame(difference.frame)
        ]
        type_name = difference.after or difference.before
        label = f"{difference.change.capitalize()}: {type_label(type_name)}"
        changed = Outline(box, np.ones((box.height, box.width), bool), theme.ACCENT, label)
        self.frame.show_outlines([*marks, changed])


def _last_result(session_folder: Path | None) -> Reinspection | None:
    return load(reinspection_path(session_folder), Reinspection) if session_folder else None
