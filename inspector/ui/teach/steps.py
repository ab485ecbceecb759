"""Steps 1 and 3, which each make a new model by running a command."""

import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from inspector.domain.errors import InspectorError
from inspector.jobs.messages import DataSetWritten, ModelWritten
from inspector.link.commands import KeepFrames
from inspector.sessions.notebook import Notebook
from inspector.sessions.session import Session, Sessions
from inspector.ui.client.console import Console
from inspector.ui.client.jobs import JobDialog, run_job
from inspector.ui.common.number import Number
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, Choice, Paragraph, Text, card, local, row
from inspector.ui.dialogs.host import show_dialog

KEPT_FRAMES = 400
TRAINING_COMMAND = (sys.executable, "-P", "-m", "training")
_COIL_END_M = 1e9  # No coil is this long.
Made = Callable[[Path], None]


def _form(fields: dict[str, QWidget]) -> QFormLayout:
    form = QFormLayout()
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
    for label, field in fields.items():
        field.setMinimumWidth(200)
        form.addRow(Text(label), field)
    return form


def _model_option(console: Console) -> tuple[str, ...]:
    in_use = console.model_in_use()
    return ("--model", in_use) if in_use else ()


def _stamp() -> str:
    return local(time.time(), "%Y%m%d-%H%M%S")


def _count_reviews(place: Path) -> str:
    """Returns a sentence on what has been reviewed, or the reason why that cannot be read."""
    defects = 0
    drawn_frames = 0
    clean_frames = 0
    try:
        with closing(Sessions(place)) as sessions:
            for session in sessions:
                notebook = Notebook(session)
                defects += len(notebook.reviews())
                drawn_frames += len(notebook.drawn())
                clean_frames += len(notebook.passed_frames())
    except InspectorError as error:
        return str(error)
    return (
        f"Reviewed: {defects} defects, {drawn_frames} frames with drawn ones, "
        f"{clean_frames} clean frames."
    )


class LearnStep(QWidget):
    def __init__(self, console: Console, made: Made) -> None:
        super().__init__()
        self._console = console
        self._made = made
        self._session: Session | None = None
        self.coil = Choice({}, self.refresh)
        self.from_m = Number(maximum=1e7, decimals=0, suffix=" m")
        self.to_m = Number(maximum=1e7, decimals=0, suffix=" m")
        self.to_m.setSpecialValueText("its end")
        self.rate = Number(
            minimum=0.1, maximum=50, decimals=1, value=1, suffix=" % of clean frames"
        )
        self.kept = Text(role="muted")
        intro = Paragraph(
            "No bundled model knows your line, and at first it marks much that is normal there. "
            "Choose a stretch that you know to be good. The station learns its look, stops marking "
            "what is like it, and from then on marks strongly abnormal surface as Unknown, "
            "even where the model has no type for it. A plain hole always alarms.",
            "",
        )
        fields = {
            "Coil": self.coil,
            "From": self.from_m,
            "To": self.to_m,
            "False alarms": self.rate,
        }
        keep = Button(
            f"Keep the next {KEPT_FRAMES} frames",
            lambda: console.carry_out(KeepFrames(KEPT_FRAMES)),
        )
        keep.setEnabled(console.station is not None)
        self.learn = Button("Learn clean strip", self._learn, role="primary")
        buttons = row(self.learn, keep, 1)
        panel = card("LEARN CLEAN STRIP", intro, _form(fields), self.kept, buttons, 1)
        self.setLayout(row((panel, 3), 2))

    def open(self, session: Session | None) -> None:
        self._session = session
        self.refresh()

    def refresh(self) -> None:
        session = self._session
        if not self.coil.view().isVisible():
            self.coil.offer(
                {j.coil.id: j.coil.key for j in reversed(session.coils.all() if session else [])}
            )
        from_m, to_m = self._span
        count = 0
        if session and self.coil.value is not None:
            count = session.frames.kept_count(self.coil.value, from_m=from_m, to_m=to_m)
        self.kept.setText(
            f"Frames kept of this stretch: {count:,}. It takes 20, and 300 or more are best."
        )

    @property
    def _span(self) -> tuple[float, float]:
        return self.from_m.value(), self.to_m.value() or _COIL_END_M

    def _learn(self) -> None:
        session = self._session
        if session is None or self.coil.value is None:
            raise InspectorError("Nothing has been recorded yet.")
        out = self._console.place / "models" / f"learnt-{_stamp()}.onnx"
        from_m, to_m = self._span
        stretch = ("--coil", self.coil.value, "--from-m", from_m, "--to-m", to_m)
        options = ("--false-alarms", self.rate.value())
        model = _model_option(self._console)
        arguments = ("learn", session.folder, "--out", out, *stretch, *model, *options)
        dialog = run_job(self, "Learning clean strip", *arguments)
        dialog.on_result(ModelWritten, lambda model: self._made(Path(model.file)))


class TuneStep(QWidget):
    def __init__(self, console: Console, made: Made) -> None:
        super().__init__()
        self._console = console
        self._made = made
        self._can_train = not getattr(sys, "frozen", False) and find_spec("lightning") is not None
        self.minutes = QSpinBox(minimum=1, maximum=600, value=8, suffix=" min")
        self.reviewed = Text(role="muted")
        self._counting = Task(self)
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
        form = _form({"Time": self.minutes})
        panel = card("FINE-TUNE", intro, form, self.reviewed, row(self.start, 1), 1)
        self.setLayout(row((panel, 3), 2))
        # This comes last. A widget that is shown with no parent becomes a window, and takes focus.
        form.setRowVisible(self.minutes, self._can_train)

    def refresh(self) -> None:
        # This reads every session, so it runs on another thread.
        if not self._counting.is_running:
            count = partial(_count_reviews, self._console.place)
            self._counting.start(count, self.reviewed.setText)

    def _start(self) -> None:
        folder = self._console.place / "models" / _stamp()
        model = _model_option(self._console)
        arguments = ("dataset", self._console.place, "--out", folder, *model)
        dialog = run_job(self, "Writing the data set", *arguments)

        def train(data_set: DataSetWritten) -> None:
            dialog.close()
            self._train(Path(data_set.folder))

        if self._can_train:
            dialog.on_result(DataSetWritten, train)

    def _train(self, folder: Path) -> None:
        fit = ["fit", str(folder / "recipe.yaml"), "--out", str(folder / "run")]
        minutes = ["--minutes", str(self.minutes.value())]
        dialog = JobDialog(self, "Fine-tuning", [*TRAINING_COMMAND, *fit, *minutes])

        def offer(model: ModelWritten) -> None:
            dialog.close()
            self._made(Path(model.file))

        dialog.on_result(ModelWritten, offer)
        show_dialog(dialog)
