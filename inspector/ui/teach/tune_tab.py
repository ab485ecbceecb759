"""Step 3: fine-tune the model on the frames that have been reviewed."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtWidgets import QSpinBox, QWidget

from inspector.jobs.messages import DataSetWritten, ModelWritten
from inspector.sessions.notebook import Notebook
from inspector.ui.client.catalog import SessionCatalog
from inspector.ui.client.context import PageContext
from inspector.ui.client.jobs import JobDialog, run_job
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, Paragraph, Text, card, row
from inspector.ui.dialogs.host import show_dialog
from inspector.ui.teach.form import step_form
from inspector.ui.teach.model_files import RUN_FOLDER, model_option, models_folder, time_stamp

TRAINING_COMMAND = (sys.executable, "-P", "-m", "training")


class TuneTab(QWidget):
    def __init__(self, context: PageContext, model_made: Callable[[Path], None]) -> None:
        super().__init__()
        self._context = context
        self._model_made = model_made
        self._can_train = not getattr(sys, "frozen", False) and find_spec("lightning") is not None
        self.minutes = QSpinBox(minimum=1, maximum=600, value=8, suffix=" min")
        self.reviewed = Text(role="muted")
        self._counting = Task(self, self.reviewed.setText)
        if self._can_train:
            how = "It runs at the lowest priority, so inspection goes on."
        else:
            how = "This installation cannot train, so it writes the data set and gives the command."
        intro = Paragraph(
            "This teaches the model in use the frames that you have reviewed, in all sessions, "
            "with their recorded parameters, your new types and this line's scale. About a "
            f"quarter of the coils are held out, to compare old and new on. {how}",
            "",
        )
        self.start = Button(
            "Fine-tune" if self._can_train else "Write the data set", self._start, role="primary"
        )
        # The field is always in the form, because a widget with no parent is a window of its own.
        form = step_form({"Time": self.minutes})
        panel = card("FINE-TUNE", intro, form, self.reviewed, row(self.start, 1), 1)
        self.setLayout(row((panel, 3), 2))
        # This comes last. A widget that is shown with no parent becomes a window, and takes focus.
        form.setRowVisible(self.minutes, self._can_train)

    def refresh(self) -> None:
        if not self._counting.is_running:
            count = partial(_count_reviews, self._context.catalog)
            self._counting.start(count, self.reviewed.setText)

    def _start(self) -> None:
        folder = models_folder(self._context.place) / time_stamp()
        model = model_option(self._context.engine.model_in_use())
        arguments = ("dataset", self._context.place, "--out", folder, *model)
        dialog = run_job(self, "Writing the data set", *arguments)

        def train(data_set: DataSetWritten) -> None:
            dialog.close()
            self._train(Path(data_set.folder))

        if self._can_train:
            dialog.on_result(DataSetWritten, train)

    def _train(self, folder: Path) -> None:
        fit = ["fit", str(folder / "recipe.yaml"), "--out", str(folder / RUN_FOLDER)]
        minutes = ["--minutes", str(self.minutes.value())]
        dialog = JobDialog(self, "Fine-tuning", [*TRAINING_COMMAND, *fit, *minutes])

        def offer(model: ModelWritten) -> None:
            dialog.close()
            self._model_made(Path(model.file))

        dialog.on_result(ModelWritten, offer)
        show_dialog(dialog)


def _count_reviews(catalog: SessionCatalog) -> str:
    """Returns a sentence on what has been reviewed in all sessions."""
    defects = 0
    drawn_frames = 0
    clean_frames = 0
    for session in catalog.read().sessions:
        notebook = Notebook(session)
        defects += len(notebook.reviews())
        drawn_frames += len(notebook.drawn())
        clean_frames += len(notebook.passed_frames())
    return (
        f"Reviewed: {defects} defects, {drawn_frames} frames with drawn ones, "
        f"{clean_frames} clean frames."
    )
