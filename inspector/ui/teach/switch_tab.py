"""Step 4: compare a new model with the one in use, switch to it, and go back."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.jobs.messages import ModelsCompared
from inspector.link.commands import UseModel
from inspector.teaching.results import ABOUT, Comparison, comparison_path, load
from inspector.ui.client.console import Console
from inspector.ui.client.jobs import run_job
from inspector.ui.common.table import Table
from inspector.ui.common.widgets import Button, Paragraph, Text, ask, card, local, restyle, row
from inspector.ui.dialogs.files import pick_file


class SwitchTab(QWidget):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._added: list[Path] = []
        self.models: Table[Path] = Table(
            {
                "Made": lambda path: local(path.stat().st_mtime) if path.exists() else "",
                "Model": lambda path: path.stem,
            },
            lambda path: path,
            lambda _: self._show_comparison(),
        )
        self.scores: Table[tuple[str, str, str]] = Table(
            {"": lambda line: line[0], "In use": lambda line: line[1], "New": lambda line: line[2]},
            lambda line: line[0],
        )
        self.in_use = Text(role="muted")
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
        folder = self._console.place / "models"
        setup = self._console.state.setup
        made = [path for pattern in ("*.onnx", "*/run/*.onnx") for path in folder.glob(pattern)]
        made = [path for path in made if not path.name.startswith("used-")]
        self.models.show_items(
            [*self._added, *sorted(made, key=lambda path: -path.stat().st_mtime)]
        )
        self.in_use.setText(f"In use: {setup.model.label}" if setup else "No station is running.")
        self._show_comparison()

    def offer(self, model: Path) -> None:
        self.refresh()
        self.models.select(model)

    def compare(self) -> None:
        model = self._selected()
        in_use = self._console.model_in_use()
        data_set = self._data_set(model)
        if not (in_use and data_set):
            raise InspectorError(
                "Comparing needs a running station, and the data set from step 3. Until "
                "then, Re-inspect shows what a model would gain and lose."
            )
        dialog = run_job(self, "Comparing", "compare", data_set, in_use, model)
        # The page shows the result, so the dialog stays open only after a failure.
        dialog.on_result(ModelsCompared, lambda _: dialog.close())

    def _data_set(self, model: Path) -> Path | None:
        """Returns the data set that the model was trained from, or else the latest one."""
        latest = sorted((self._console.place / "models").glob(f"*/{ABOUT}"), reverse=True)
        files = (model.parent.parent / ABOUT, *latest)
        return next((file.parent for file in files if file.is_file()), None)

    def _comparison(self) -> Comparison | None:
        """Returns the chosen model's comparison, if it was made with the model now in use."""
        model = self.models.selected
        setup = self._console.state.setup
        found = load(comparison_path(model), Comparison) if model else None
        return found if found and setup and found.old.sha256 == setup.model.sha256 else None

    def _show_comparison(self) -> None:
        found = self._comparison()
        self.scores.show_items(found.rows() if found else [])
        if found:
            unsure = "" if found.there.critical else " No real critical defect was among them."
            self.verdict.setText(
                f"{found.verdict} Frames tried: {found.frames}, from {found.held_out}.{unsure}"
            )
        else:
            self.verdict.setText(
                "Not compared with the model in use." if self.models.selected else "Choose a model."
            )
        restyle(self.verdict, "short", bool(found and found.objection))
        self.switch.setObjectName("primary" if found and not found.objection else "")
        restyle(self.switch, "better", self.switch.objectName())

    def _selected(self) -> Path:
        model = self.models.selected
        if model is None:
            raise InspectorError("Choose a model first.")
        return model

    def _add(self) -> None:
        if file := pick_file(self, "A model", "ONNX (*.onnx)"):
            self._added.insert(0, file)
            self.offer(file)

    def _switch(self) -> None:
        model = self._selected()
        found = self._comparison()
        doubt = found.verdict if found else "It has not been compared with the model in use."
        if (found and not found.objection) or ask(self, "Switch anyway", {}, lambda: None, doubt):
            self.use_model(str(model))

    def use_model(self, path: str | None) -> None:
        """Switches the station to a model. With None, it goes back to the previous one."""
        pin = self._console.engineer_pin(Message(Code.CHANGING_MODEL))
        if pin is not None:
            text = "The model is being loaded. Inspection goes on with the one that is in use."
            self._console.carry_out(UseModel(path, pin), text)
            self.refresh()
