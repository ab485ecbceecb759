"""The tab that learns, saves and removes a camera's flat-field correction."""

import re
import time
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QProgressBar

from inspector.config.cameras import Camera
from inspector.config.flat_field import FlatField
from inspector.link.snapshots import Snapshot
from inspector.ui.cameras.image_view import ImageView
from inspector.ui.cameras.settings import CameraSettings
from inspector.ui.cameras.tab import CameraTab
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, FaultLine, Paragraph, column, local, row
from inspector.vision.flat_field_learner import (
    WANTED_ROWS,
    FlatFieldLearner,
    LearntFlatField,
)

_PROGRESS_STEPS = 100
_MAX_NAMED_SPANS = 4


class FlatFieldTab(CameraTab):
    """The page gives `learner` to its reader, and shows the effect of `flat_field`."""

    def __init__(self, settings: CameraSettings, view: ImageView) -> None:
        super().__init__(settings, view)
        self.learner: FlatFieldLearner | None = None
        self.learnt: LearntFlatField | None = None
        self.saved = Paragraph()
        self.outcome = Paragraph(role="")
        self.fault = FaultLine()
        self.progress = QProgressBar(maximum=_PROGRESS_STEPS, textVisible=False)
        self.show_corrected = QCheckBox("Show the corrected picture")
        self.learn = Button("Learn", self._learn)
        self.discard = Button("Discard", self.stop_learning)
        self.save = Button("Save the correction", self._save, role="primary")
        self.remove = Button("Remove", self._remove)
        self._instruction = Paragraph()
        self._working_out = Task(self, self.fault.show_fault)
        parts = (
            self.saved,
            self._instruction,
            row(self.learn, self.discard, self.remove, 1),
            self.progress,
            self.fault,
            self.outcome,
            self.show_corrected,
            row(self.save, 1),
        )
        self.setLayout(column(*parts, 1, spacing=10))

    @property
    def flat_field(self) -> FlatField | None:
        """The correction that has just been learnt, or else the saved one."""
        if self.learnt:
            return self.learnt.flat_field
        return self.camera.flat_field.content if self.camera.flat_field else None

    def begin(self, index: int, camera: Camera) -> None:
        super().begin(index, camera)
        self.stop_learning()

    def stop_learning(self) -> None:
        self.learner = None
        self.learnt = None
        self.fault.clear_fault()

    def refresh(self, camera: Camera, snapshot: Snapshot) -> None:
        super().refresh(camera, snapshot)
        learner = self.learner
        if learner and learner.progress == 1:
            self.learner = None
            self._working_out.start(learner.result, self._keep)
        is_learning = self.learner is not None or self._working_out.is_running
        self.saved.setText(_saved_text(camera))
        self._instruction.setText(
            "A correction evens out the lamp, the lens and the sensor. Set the exposure first. "
            f"Then learn from at least {camera.view.scale.metres(WANTED_ROWS):.1f} m of ordinary "
            "moving strip, as wide as you have."
        )
        self.progress.setVisible(is_learning)
        self.progress.setValue(round(_PROGRESS_STEPS * (learner.progress if learner else 1)))
        self.learn.setEnabled(not is_learning)
        self.discard.setVisible(self.learner is not None or self.learnt is not None)
        self.remove.setVisible(camera.flat_field is not None)
        self.show_corrected.setVisible(self.flat_field is not None)
        self.save.setVisible(self.learnt is not None)
        self.outcome.setVisible(is_learning or self.learnt is not None)
        if self.learnt:
            self.outcome.setText(_outcome_text(self.learnt))
        else:
            self.outcome.setText(f"Learning: {self.progress.value()}%")

    def _learn(self) -> None:
        self.stop_learning()
        self.learner = FlatFieldLearner(self.camera)

    def _keep(self, learnt: LearntFlatField) -> None:
        if learnt.flat_field.camera == self.camera.name:
            self.learnt = learnt
            self.show_corrected.setChecked(True)

    def _save(self) -> None:
        assert self.learnt is not None
        flat_field = self.learnt.flat_field
        # Each correction has a file of its own, so that a failed save leaves the last one whole.
        camera_name = re.sub(r"\W+", "-", self.camera.name)
        name = f"flat-field-{camera_name}-{local(time.time(), '%Y%m%d-%H%M%S')}.json"

        def write(station_file: Path) -> dict[str, Any]:
            flat_field.save(station_file.resolve().with_name(name))
            return {"flat_field": name}

        if self.settings.save(self.camera.name, write):
            self.learnt = None

    def _remove(self) -> None:
        self.settings.save(self.camera.name, lambda _: {"flat_field": None})


def _saved_text(camera: Camera) -> str:
    if camera.flat_field is None:
        return "This camera has no correction."
    return f"The saved correction is {camera.flat_field.path.name}."


def _outcome_text(learnt: LearntFlatField) -> str:
    text = (
        f"The brightness varied by {learnt.uneven_before_percent:.0f}% across the strip. "
        f"With the correction, {learnt.uneven_after_percent:.0f}% remains."
    )
    if not learnt.blind_columns:
        return text
    spans = [f"{first} to {stop}" for first, stop in learnt.blind_columns]
    more = " and others" if len(spans) > _MAX_NAMED_SPANS else ""
    named = ", ".join(spans[:_MAX_NAMED_SPANS])
    return f"{text} Columns {named}{more} are dead or shaded, and are not corrected."
