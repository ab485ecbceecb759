"""The tab that finds a camera's scale from a known length."""

import math

from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QCheckBox

from inspector.config.cameras import Camera
from inspector.domain.errors import InspectorError
from inspector.link.snapshots import Snapshot
from inspector.ui.cameras.image_view import ImageView
from inspector.ui.cameras.scale import MeasuredScale, Method, Point, ends_of, work_out
from inspector.ui.cameras.settings import CameraSettings
from inspector.ui.cameras.tab import CameraTab
from inspector.ui.common.number import Number
from inspector.ui.common.widgets import Button, Choice, Paragraph, Text, column, row

_MAX_LENGTH_MM = 20_000
_INSTRUCTIONS = {
    Method.ACROSS: "Click two marks on the strip. Only their distance across counts.",
    Method.ALONG: "Click two marks on the strip. Only their distance along counts.",
    Method.EDGE: "Click a target on the strip, at a known distance from the nearest edge.",
    Method.WIDTH: "The station uses the two edges that it has found.",
}
_FIRST_ENDS = {Method.ACROSS: "Left point", Method.EDGE: "Edge", Method.WIDTH: "Left edge"}


class ScaleTab(CameraTab):
    tool = "points"
    hold_wanted = Signal()

    def __init__(self, settings: CameraSettings, view: ImageView) -> None:
        super().__init__(settings, view)
        self.points: list[QPointF] = []  # These are drawn on the image.
        self._clicked: list[Point] = []
        self._measured: MeasuredScale | None = None
        self.saved = Paragraph()
        self.method = Choice({method.value: method for method in Method}, self.clear_points)
        self.length = _millimetres()
        self.has_place = QCheckBox()
        self._place_hint = Paragraph("Its place across the line gives the camera's offset.")
        self.place = _millimetres()
        self.outcome = Paragraph(role="")
        self.save = Button("Save the scale", self._save, role="primary")
        self._instruction = Paragraph()
        parts = (
            self.saved,
            self.method,
            self._instruction,
            row((Text("Known distance"), 1), self.length),
            row((self.has_place, 1), self.place),
            self._place_hint,
            self.outcome,
            row(self.save, Button("Clear points", self.clear_points), 1),
        )
        self.setLayout(column(*parts, 1, spacing=10))
        view.point_chosen.connect(self._add_point)

    def begin(self, index: int, camera: Camera) -> None:
        super().begin(index, camera)
        self.clear_points()

    def clear_points(self) -> None:
        self._clicked = []

    def refresh(self, camera: Camera, snapshot: Snapshot) -> None:
        super().refresh(camera, snapshot)
        scale = camera.mm_per_px
        self.saved.setText(
            f"A pixel is {scale.across:g} mm across and {scale.along:g} mm along. "
            f"The picture begins {camera.offset_mm.across:g} mm across the line."
        )
        method: Method = self.method.value
        self._instruction.setText(_INSTRUCTIONS[method])
        self.has_place.setText(f"{_FIRST_ENDS.get(method, '')} lies at")
        for part in (self.has_place, self.place, self._place_hint):
            part.setVisible(method in _FIRST_ENDS)
        self.place.setEnabled(self.has_place.isChecked())
        self._measure()

    def _measure(self) -> None:
        self.points = [QPointF(*point) for point in self._clicked]
        self._measured = None
        try:
            self._measured = self._work_out()
            self.outcome.setText(self._describe(self._measured))
        except InspectorError as error:
            self.outcome.setText(str(error))
        self.save.setEnabled(self._measured is not None)

    def _work_out(self) -> MeasuredScale:
        if self.view.measures is None:
            raise InspectorError("There is no picture to measure in.")
        ends = ends_of(self.method.value, self._clicked, self.view.measures)
        self.points = [QPointF(*end) for end in ends]
        return work_out(
            self.method.value,
            ends,
            length_mm=self.length.value(),
            first_at_mm=self.place.value() if self.has_place.isChecked() else None,
        )

    def _describe(self, measured: MeasuredScale) -> str:
        saved = getattr(self.camera.mm_per_px, measured.direction)
        lines = [
            f"{measured.distance_px:.1f} px give {measured.mm_per_px:g} mm a pixel "
            f"{measured.direction}, to within {measured.error_share:.2%}.",
            f"That is {measured.mm_per_px / saved - 1:+.1%} from the saved scale.",
        ]
        if measured.offset_mm is not None:
            lines.append(f"The picture then begins at {measured.offset_mm:g} mm.")
        return " ".join(lines)

    def _add_point(self, chosen: QPointF) -> None:
        """Adds a point. If there are enough, it moves the nearest one."""
        clicks = self.method.value.clicks
        if not clicks:
            return
        point = Point(chosen.x(), chosen.y())
        if len(self._clicked) == clicks:
            self._clicked.remove(min(self._clicked, key=lambda other: math.dist(other, point)))
        self._clicked.append(point)
        self.hold_wanted.emit()

    def _save(self) -> None:
        self._measure()
        if measured := self._measured:
            self.settings.save(self.camera.name, lambda _: measured.camera_keys)


def _millimetres() -> Number:
    field = Number(decimals=1, minimum=0, maximum=_MAX_LENGTH_MM, suffix=" mm")
    field.setFixedWidth(130)
    return field
