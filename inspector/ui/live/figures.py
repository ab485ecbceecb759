"""The coil's grade and the line's figures. What is not known shows as a dash."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from inspector.domain.coils import coverage_text
from inspector.domain.grading import REJECT, UNGRADED
from inspector.link.messages import Status
from inspector.ui.common.theme import UNKNOWN
from inspector.ui.common.widgets import ElidedText, Panel, Text, column, restyle, tip

_MAX_GRADE_CHARACTERS = 8


class Figure(Panel):
    def __init__(self, heading: str, unit: str) -> None:
        super().__init__()
        self.value = ElidedText(UNKNOWN, "figure")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 9, 6, 8)
        layout.setSpacing(0)
        for label in (ElidedText(heading, "heading"), self.value, ElidedText(unit, "muted")):
            layout.addWidget(label)

    def show_value(self, value: float | None, *, decimals: int) -> None:
        self.value.setText(UNKNOWN if value is None else f"{value:.{decimals}f}")


class Figures(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.grade = Text(UNKNOWN, "grade")
        self.grade.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.grade.setMinimumWidth(76)
        self.verdict = Text(role="heading")
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.coil = ElidedText(role="station")
        self._extent = ElidedText(role="muted")
        self._counts = ElidedText(role="muted")
        self.speed = Figure("LINE SPEED", "m/min")
        self.rate = Figure("FRAME RATE", "frames/s")
        self.coverage = Figure("COVERAGE", "% of coil")

        lines = QVBoxLayout()
        lines.setSpacing(1)
        for label in (
            ElidedText("COIL AND AREA GRADE", "heading"),
            self.coil,
            self._extent,
            self._counts,
        ):
            lines.addWidget(label)
        card = Panel()
        row = QHBoxLayout(card)
        row.setContentsMargins(12, 9, 10, 9)
        row.addLayout(lines, 1)
        row.addLayout(column((self.grade, 1), self.verdict, spacing=3))
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(8)
        grid.addWidget(card, 0, 0, 1, 3)
        for place, figure in enumerate((self.speed, self.rate, self.coverage)):
            grid.addWidget(figure, 1, place)
            grid.setColumnStretch(place, 1)

    def show_status(self, status: Status | None) -> None:
        coil = status.coil if status else None
        judged = status.judgement if status else None
        grade = judged.grade if judged else UNGRADED
        self.grade.setText(
            {UNGRADED: UNKNOWN, REJECT: "REJECT"}.get(grade, grade[:_MAX_GRADE_CHARACTERS])
        )
        restyle(self.grade, "rejected", grade == REJECT)
        self.coil.setText(coil.id if coil else UNKNOWN)
        area = UNKNOWN if not coil or coil.area_percent is None else f"{coil.area_percent:.2f}%"
        self._extent.setText(f"{coil.length_m:.1f} m · defect area {area}" if coil else "")
        self._counts.setText(f"Defects {coil.defects} · critical {coil.critical}" if coil else "")
        so_far = "" if coil and coil.ended_at else " SO FAR"
        self.verdict.setText(
            f"{judged.verdict.upper()}{so_far}" if judged and coil and coil.length_m else ""
        )
        self.verdict.setToolTip(tip("\n".join(judged.reasons) if judged else ""))
        restyle(self.verdict, "short", bool(judged and judged.reasons))
        restyle(self.grade, "critical", bool(coil and coil.critical))
        restyle(self._counts, "critical", bool(coil and coil.critical))
        restyle(self.coverage.value, "short", bool(coil and coil.gap_m))
        self.speed.show_value(status.speed_m_per_min if status else None, decimals=0)
        self.rate.show_value(status.frames_per_s if status else None, decimals=1)
        self.coverage.value.setText(coverage_text(coil) if coil and coil.length_m else UNKNOWN)
