"""Step 1: learn the look of this line's clean strip."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from inspector.domain.errors import InspectorError
from inspector.jobs.messages import ModelWritten
from inspector.link.commands import KeepFrames
from inspector.sessions.session import Session
from inspector.ui.client.context import PageContext
from inspector.ui.client.jobs import run_job
from inspector.ui.common.number import Number
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, Choice, Paragraph, Text, card, row
from inspector.ui.teach.form import step_form
from inspector.ui.teach.model_files import model_option, models_folder, time_stamp

KEPT_FRAMES = 400
_COIL_END_M = 1e9  # No coil is this long.


class _Stretch(NamedTuple):
    coil_key: int | None
    from_m: float
    to_m: float


class _Counted(NamedTuple):
    coil_keys: dict[str, int]  # They are by coil id, newest first.
    stretch: _Stretch
    kept_frames: int


class LearnTab(QWidget):
    def __init__(self, context: PageContext, model_made: Callable[[Path], None]) -> None:
        super().__init__()
        self._context = context
        self._model_made = model_made
        self._session: Session | None = None
        self.coil = Choice({}, self._count)
        self.from_m = Number(maximum=1e7, decimals=0, suffix=" m")
        self.to_m = Number(maximum=1e7, decimals=0, suffix=" m")
        self.to_m.setSpecialValueText("its end")
        self.rate = Number(
            minimum=0.1, maximum=50, decimals=1, value=1, suffix=" % of clean frames"
        )
        self.kept = Text(role="muted")
        self._counting = Task(self, self.kept.setText)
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
            lambda: context.engine.carry_out(KeepFrames(KEPT_FRAMES)),
        )
        keep.setEnabled(context.station is not None)
        self.learn = Button("Learn clean strip", self._learn, role="primary")
        buttons = row(self.learn, keep, 1)
        panel = card("LEARN CLEAN STRIP", intro, step_form(fields), self.kept, buttons, 1)
        self.setLayout(row((panel, 3), 2))

    def open(self, session: Session | None) -> None:
        if session is not self._session:
            self.coil.offer({})  # Another session's coil must not be chosen meanwhile.
            self.kept.clear()
        self._session = session
        self._count()

    def refresh(self) -> None:
        if not self._counting.is_running:
            self._count()

    @property
    def _stretch(self) -> _Stretch:
        return _Stretch(self.coil.value, self.from_m.value(), self.to_m.value() or _COIL_END_M)

    def _count(self) -> None:
        self._counting.start(partial(_count_kept, self._session, self._stretch), self._show_count)

    def _show_count(self, counted: _Counted) -> None:
        if not self.coil.is_open:
            self.coil.offer(counted.coil_keys)
        if counted.stretch != self._stretch:
            self._count()
            return
        self.kept.setText(
            f"Frames kept of this stretch: {counted.kept_frames:,}. "
            "It takes 20, and 300 or more are best."
        )

    def _learn(self) -> None:
        session = self._session
        coil_key, from_m, to_m = self._stretch
        if session is None or coil_key is None:
            raise InspectorError("Nothing has been recorded yet.")
        out = models_folder(self._context.place) / f"learnt-{time_stamp()}.onnx"
        stretch = ("--coil", coil_key, "--from-m", from_m, "--to-m", to_m)
        options = ("--false-alarms", self.rate.value())
        model = model_option(self._context.engine.model_in_use())
        arguments = ("learn", session.folder, "--out", out, *stretch, *model, *options)
        dialog = run_job(self, "Learning clean strip", *arguments)
        dialog.on_result(ModelWritten, lambda written: self._model_made(Path(written.file)))


def _count_kept(session: Session | None, stretch: _Stretch) -> _Counted:
    if session is None:
        return _Counted({}, stretch, 0)
    coil_keys = {result.coil.id: result.coil.key for result in reversed(session.coils.all())}
    kept_frames = 0
    if stretch.coil_key is not None:
        kept_frames = session.frames.kept_count(
            stretch.coil_key, from_m=stretch.from_m, to_m=stretch.to_m
        )
    return _Counted(coil_keys, stretch, kept_frames)
