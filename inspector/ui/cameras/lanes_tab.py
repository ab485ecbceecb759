"""The tab for the lanes that a camera ignores, and for the dirt that the station has found."""

from collections.abc import Iterable

from PySide6.QtWidgets import QSpinBox

from inspector.config.cameras import MAX_IGNORED_LANES, Camera
from inspector.config.flat_field import MAX_COLUMNS
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Span
from inspector.link.snapshots import Snapshot
from inspector.ui.cameras.image_view import ImageView
from inspector.ui.cameras.settings import CameraSettings
from inspector.ui.cameras.tab import CameraTab
from inspector.ui.common.table import Table
from inspector.ui.common.widgets import Button, Paragraph, Text, column, row
from inspector.vision.adjustments import misfit

_MAX_NAMED_STREAKS = 6


class LanesTab(CameraTab):
    tool = "lanes"

    def __init__(self, settings: CameraSettings, view: ImageView) -> None:
        super().__init__(settings, view)
        self._edited: tuple[Span, ...] | None = None
        self.table: Table[Span] = Table(
            {
                "From": lambda lane: lane[0],
                "Up to": lambda lane: lane[1],
                "Width": lambda lane: (
                    f"{(lane[1] - lane[0]) * self.camera.mm_per_px.across:.1f} mm"
                ),
            },
            key=lambda lane: lane,
        )
        self.first = QSpinBox(maximum=MAX_COLUMNS)
        self.stop = QSpinBox(maximum=MAX_COLUMNS)
        self.objection = Paragraph(role="notice")
        self.dirt = Paragraph(role="notice")
        self.save = Button("Save the lanes", self._save, role="primary")
        self.undo = Button("Undo", self._undo)
        instruction = Paragraph(
            "Drag across the picture, or type the columns. The station reports no marks in an "
            "ignored lane, but a hole there still alarms."
        )
        add = Button("Add", self._add_typed)
        parts = (
            instruction,
            row(Text("From"), (self.first, 1), Text("up to"), (self.stop, 1), add, spacing=6),
            (self.table, 1),
            self.dirt,
            self.objection,
            row(self.save, Button("Remove lane", self._remove), self.undo, 1, spacing=6),
        )
        self.setLayout(column(*parts, spacing=10))
        view.lane_drawn.connect(self._add)

    @property
    def lanes(self) -> tuple[Span, ...]:
        """The lanes as they have been edited, or else the saved ones."""
        return self.camera.ignore_columns if self._edited is None else self._edited

    def begin(self, index: int, camera: Camera) -> None:
        super().begin(index, camera)
        self._undo()

    def refresh(self, camera: Camera, snapshot: Snapshot) -> None:
        super().refresh(camera, snapshot)
        self.table.show_items(self.lanes)
        objection = self._objection()
        self.objection.setText(objection)
        self.objection.setVisible(bool(objection))
        self.dirt.setText(_dirt_text(snapshot.dirty_columns))
        self.dirt.setVisible(bool(snapshot.dirty_columns))
        is_edited = self.lanes != camera.ignore_columns
        self.save.setEnabled(is_edited and not objection)
        self.undo.setEnabled(is_edited)

    def _objection(self) -> str:
        """Says why the station would refuse these lanes, or make a gap of every frame."""
        if len(self.lanes) > MAX_IGNORED_LANES:
            return f"A camera can ignore at most {MAX_IGNORED_LANES} lanes."
        if self.view.measures is None:
            has_more = not set(self.lanes) <= set(self.camera.ignore_columns)
            return "New lanes can be checked only against a picture." if has_more else ""
        camera = self.camera.model_copy(update={"ignore_columns": self.lanes, "flat_field": None})
        reason = misfit(camera, self.view.measures.columns)
        return f"{reason.text}." if reason else ""

    def _add_typed(self) -> None:
        if self.stop.value() <= self.first.value():
            raise InspectorError("The second column must be greater than the first.")
        self._add(self.first.value(), self.stop.value())

    def _add(self, first: int, stop: int) -> None:
        if first < stop:
            self._edited = _joined([*self.lanes, (first, stop)])

    def _remove(self) -> None:
        selected = self.table.selected
        if selected is None:
            raise InspectorError("Choose a lane in the list first.")
        self._edited = tuple(lane for lane in self.lanes if lane != selected)

    def _undo(self) -> None:
        self._edited = None

    def _save(self) -> None:
        keys = {"ignore_columns": [list(lane) for lane in self.lanes]}
        if self.settings.save(self.camera.name, lambda _: keys):
            self._edited = None


def _joined(lanes: Iterable[Span]) -> tuple[Span, ...]:
    """Sorts lanes, and joins those that touch."""
    joined: list[Span] = []
    for first, stop in sorted(lanes):
        if joined and first <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop))
        else:
            joined.append((first, stop))
    return tuple(joined)


def _dirt_text(streaks: tuple[Span, ...]) -> str:
    columns = ", ".join(str(first) for first, _ in sorted(streaks)[:_MAX_NAMED_STREAKS])
    more = " and others" if len(streaks) > _MAX_NAMED_STREAKS else ""
    return f"Dirt is suspected at column {columns}{more}. Clean the camera before you ignore it."
