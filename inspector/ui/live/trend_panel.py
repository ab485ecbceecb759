"""Defect area over the last few minutes, against the grade limits."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from inspector.link.messages import TrendPoint
from inspector.ui.client.state import TREND_S, LiveState
from inspector.ui.common import theme
from inspector.ui.common.plots import quiet_plot
from inspector.ui.common.widgets import ElidedText, Panel, Text

_MAX_STEP_RATIO = 2.5  # A step that is this much longer than usual breaks the curves.
_MIN_TOP_PERCENT = 0.1


class TrendPanel(Panel):
    def __init__(self, state: LiveState) -> None:
        super().__init__()
        self._state = state
        self._drawn: tuple[TrendPoint, int] | None = None
        self._limits: dict[str, float] = {}
        self._limit_lines: list[pg.InfiniteLine] = []
        plot = quiet_plot(self)
        self.plot = plot
        plot.setMouseEnabled(x=False, y=False)
        plot.setXRange(-TREND_S, 0, padding=0.04)
        plot.getAxis("left").setWidth(64)
        minutes = [(-s, f"−{s // 60} min" if s else "now") for s in range(0, TREND_S + 1, 60)]
        plot.getAxis("bottom").setTicks([minutes])
        self._gaps = pg.BarGraphItem(
            x=[], height=[], width=1, pen=(0, 0, 0, 0), brush=f"{theme.WARNING}70"
        )
        plot.addItem(self._gaps)
        self._seconds = plot.plot(pen=pg.mkPen(theme.ACCENT), connect="finite")
        self._coil = plot.plot(pen=pg.mkPen(theme.TEXT), connect="finite")

        heading = QHBoxLayout()
        heading.setSpacing(10)
        heading.addWidget(ElidedText("AREA, %", "heading"), 1)
        for text, colour in (
            ("— now", theme.ACCENT),
            ("— coil", theme.TEXT),
            ("■ gap", theme.WARNING),
        ):
            key = Text(text)
            heading.addWidget(key)
            key.setStyleSheet(f"color: {colour}; font-size: 12px")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 9, 12, 4)
        layout.setSpacing(2)
        layout.addLayout(heading)
        layout.addWidget(plot)

    def refresh(self) -> None:
        setup = self._state.setup
        status = self._state.status
        points = self._state.trend
        if not (setup and status and points) or self._drawn == (points[-1], int(status.time)):
            return
        self._drawn = (points[-1], int(status.time))
        if setup.grades != self._limits:
            self._draw_limits(setup.grades)
        ago = np.array([point.time for point in points]) - status.time
        area = np.array([point.area_percent for point in points], float)
        coil = np.array([point.coil_area_percent for point in points], float)
        # No line is drawn across a time in which no frames came.
        steps = np.diff(ago)
        usual_step = np.median(steps) if steps.size else 1
        breaks = np.flatnonzero(steps > _MAX_STEP_RATIO * usual_step) + 1
        for curve, values in ((self._seconds, area), (self._coil, coil)):
            curve.setData(np.insert(ago, breaks, ago[breaks]), np.insert(values, breaks, np.nan))
        top = 1.25 * np.nanmax(
            [*area[ago > -TREND_S], min(self._limits.values()), _MIN_TOP_PERCENT]
        )
        for limit in self._limits.values():
            if 0.75 * top < limit < 1.05 * top:
                top = limit / 0.75  # This leaves room for the limit's label.
        gaps = ago[[point.has_gap for point in points]]
        self._gaps.setOpts(x=gaps, height=np.full(len(gaps), top))
        self.plot.setYRange(0, top, padding=0.04)

    def _draw_limits(self, limits: dict[str, float]) -> None:
        for line in self._limit_lines:
            self.plot.removeItem(line)
        self._limits = limits
        self._limit_lines = []
        pen = pg.mkPen(theme.MUTED, style=Qt.PenStyle.DashLine)
        for place, (name, limit) in enumerate(limits.items()):
            line = pg.InfiniteLine(limit, angle=0, pen=pen)
            label = pg.TextItem(f"Grade {name} limit", theme.MUTED, anchor=(0, 0.9))
            label.setFont(theme.font(11))
            label.setParentItem(line)
            # Each label starts further right, since the lines may be close.
            label.setPos(TREND_S * (place / 4 - 1), 0)
            self.plot.addItem(line)
            self._limit_lines.append(line)
