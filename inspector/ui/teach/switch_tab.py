"""Step 4: compare a new model with the one in use, switch to it, and go back."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.jobs.messages import ModelsCompared
from inspector.link.commands import UseModel
from inspector.teaching.results import Comparison, comparison_path, load
from inspector.ui.client.context import PageContext
from inspector.ui.client.jobs import run_job
from inspector.ui.common.table import Table
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, Paragraph, Text, ask, card, local, restyle, row
from inspector.ui.dialogs.files import pick_file
from inspector.ui.dialogs.waiting import read_in_thread
from inspector.ui.teach.model_files import ModelFile, ModelList, data_set_for


class SwitchTab(QWidget):
    def __init__(self, context: PageContext, model_list: ModelList) -> None:
        super().__init__()
        self._engine = context.engine
        self._operator = context.operator
        self._place = context.place
        self._model_list = model_list
        self.models: Table[ModelFile] = Table(
            {
                "Made": lambda model: local(model.made_at) if model.made_at else "",
                "Model": lambda model: model.path.stem,
            },
            key=lambda model: model.path,
            chosen=lambda _: self._show_comparison(),
        )
        self.scores: Table[tuple[str, str, str]] = Table(
            {"": lambda line: line[0], "In use": lambda line: line[1], "New": lambda line: line[2]},
            key=lambda line: line[0],
        )
        self.in_use = Text(role="muted")
        self._listing = Task(self, self.in_use.setText)
        self.verdict = Paragraph(role="answer")
        self.switch = Button("Switch to it", self._switch)
        tools = (
            Button("Add a file…", self._add),
            Button("Roll back", lambda: self.use_model(None)),
        )
        left = card("MODELS", self.in_use, (self.models, 1), tools=tools)
        actions = (Button("Compare on held-out coils", self.compare), self.switch)
        right = card("OLD AND NEW", self.verdict, (self.scores, 1), tools=actions)
        self.setLayout(row((left, 2), (right, 3)))

    def refresh(self) -> None:
        if not self._listing.is_running:
            self._listing.start(self._model_list.read, self.models.show_items)
        setup = self._engine.state.setup
        self.in_use.setText(f"In use: {setup.model.label}" if setup else "No station is running.")
        self._show_comparison()

    def offer(self, path: Path) -> None:
        """Selects a model at once, though the list may not have been read since it was made."""
        if all(model.path != path for model in self.models.items):
            self.models.show_items([ModelFile.at(path), *self.models.items])
        self.models.select(path)
        # This replaces a read that may have begun before the model existed.
        self._listing.start(self._model_list.read, self.models.show_items)

    def compare(self) -> None:
        model = self._selected()
        in_use = self._engine.model_in_use()
        find = partial(data_set_for, model, self._place)
        data_set = read_in_thread(self, "The data set is being looked for.", find)
        if not (in_use and data_set):
            raise InspectorError(
                "Comparing needs a running station, and the data set from step 3. Until "
                "then, Re-inspect shows what a model would gain and lose."
            )
        dialog = run_job(self, "Comparing", "compare", data_set, in_use, model)
        # The page shows the result, so the dialog stays open only after a failure.
        dialog.on_result(ModelsCompared, lambda _: dialog.close())

    def _comparison(self) -> Comparison | None:
        """Returns the chosen model's comparison, if it was made with the model now in use."""
        model = self.models.selected
        setup = self._engine.state.setup
        found = load(comparison_path(model.path), Comparison) if model else None
        return found if found and setup and found.old.sha256 == setup.model.sha256 else None

    def _show_comparison(self) -> None:
        found = self._comparison()
        self.scores.show_items(found.rows() if found else [])
        if found:
            unsure = "" if found.there.critical else " No real critical defect was among them."
            self.verdict.setText(
                f"{found.verdict} Frames tried: {found.frames}, from {found.held_out}.{unsure}"
            )
        elif self.models.selected:
            self.verdict.setText("Not compared with the model in use.")
        else:
            self.verdict.setText("Choose a model.")
        restyle(self.verdict, "short", bool(found and found.objection))
        self.switch.setObjectName("primary" if found and not found.objection else "")
        restyle(self.switch, "better", self.switch.objectName())

    def _selected(self) -> Path:
        model = self.models.selected
        if model is None:
            raise InspectorError("Choose a model first.")
        return model.path

    def _add(self) -> None:
        if file := pick_file(self, "A model", "ONNX (*.onnx)"):
            self._model_list.add(file)
            self.offer(file)

    def _switch(self) -> None:
        model = self._selected()
        found = self._comparison()
        doubt = found.verdict if found else "It has not been compared with the model in use."
        is_better = found is not None and not found.objection
        if is_better or ask(self, "Switch anyway", {}, lambda: None, doubt):
            self.use_model(str(model))

    def use_model(self, path: str | None) -> None:
        """Switches the station to a model. With None, it goes back to the previous one."""
        pin = self._operator.ask_for_pin(Message(Code.CHANGING_MODEL))
        if pin is not None:
            text = "The model is being loaded. Inspection goes on with the one that is in use."
            self._engine.carry_out(UseModel(path, pin), text)
            self.refresh()
