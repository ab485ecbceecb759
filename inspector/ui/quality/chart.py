"""Draws a control chart, against subgroups in their order."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inspector.analytics.spc import Chart
from inspector.domain.pixels import Floats
from inspector.ui.common import theme
from inspector.ui.common.plots import quiet_plot
from inspector.ui.common.widgets import local
from inspector.ui.live.viewport import tick_step

_MAX_COIL_MARKS = 300
_MAX_MODEL_MARKS = 30
_MAX_DOTS = 2000
_TICK_SPACING_PX = 120


class _TimeAxis(pg.AxisItem):  # type: ignore[misc]
    """An axis that counts subgroups, and labels them with their times."""

    times: Floats = np.empty(0)

    def set_times(self, times: Floats) -> None:
        self.times = times
        self.picture = None  # This is pyqtgraph's cache of the drawn axis.

    def tickStrings(self, values: list[float], *_: Any) -> list[str]:  # noqa: N802
        return [self._label(value) for value in values]

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, int]]:  # noqa: N802
        subgroups_per_px = max(high - low, 1) / max(size, 1)
        step = max(tick_step(subgroups_per_px * _TICK_SPACING_PX), 1)
        return [(step, 0)]

    def _label(self, value: float) -> str:
        is_subgroup = value == int(value) and 0 <= value < len(self.times)
        return local(self.times[int(value)], "%d %b %H:%M") if is_subgroup else ""


class ChartPlot:
    def __init__(self, owner: QWidget) -> None:
        self._axis = _TimeAxis("bottom")
        plot = quiet_plot(owner, axisItems={"bottom": self._axis})
        self.widget = plot
        plot.setMouseEnabled(x=True, y=False)
        plot.getAxis("left").setWidth(64)
        plot.getAxis("left").enableAutoSIPrefix(False)
        plot.disableAutoRange()
        plot.setDownsampling(auto=True, mode="peak")
        plot.setClipToView(True)
        limit_pen = pg.mkPen(theme.WARNING, style=Qt.PenStyle.DashLine)
        pens = {
            "values": pg.mkPen("#596472"),
            "centre": pg.mkPen(theme.MUTED),
            "lower": limit_pen,
            "upper": limit_pen,
            "mirror": pg.mkPen(theme.ACCENT),
            "points": pg.mkPen(theme.ACCENT),
        }
        self._curves = {name: plot.plot(pen=pen, connect="finite") for name, pen in pens.items()}
        self._signals = pg.ScatterPlotItem(size=7, pen=None, brush="#ff5a60")
        self._coil_marks = pg.PlotCurveItem(pen=pg.mkPen(theme.MUTED), connect="pairs")
        self._model_marks: list[pg.InfiniteLine] = []
        self._coil_starts: Floats = np.empty(0)
        self._coil_mark_ys = (0.0, 0.0)
        for item in (self._signals, self._coil_marks):
            plot.getViewBox().addItem(item)
        plot.sigXRangeChanged.connect(self._mark_coils)

    def draw(
        self,
        chart: Chart | None,
        *,
        values: Floats | None,
        times: Floats,
        coils: Floats,
        model_changes: dict[int, str],
    ) -> None:
        """Draws the chart, with `values` faintly behind it. With no chart, it draws only those."""
        self._axis.set_times(times)
        lines = _lines(chart, values)
        subgroups = np.arange(len(times), dtype=float)
        for name, curve in self._curves.items():
            if name in lines:
                curve.setData(subgroups, lines[name])
            else:
                curve.setData([], [])
        self._mark_signals(chart)
        self._fit_height(list(lines.values()))
        self._coil_starts = np.flatnonzero(np.diff(coils)) + 0.5
        self._mark_coils()
        for line in self._model_marks:
            self.widget.removeItem(line)
        latest_changes = list(model_changes.items())[-_MAX_MODEL_MARKS:]
        self._model_marks = [self._model_mark(subgroup, name) for subgroup, name in latest_changes]

    def _mark_signals(self, chart: Chart | None) -> None:
        if chart is None:
            self._signals.setData([], [])
            return
        signalling = np.flatnonzero(chart.broken)
        step = 1 + len(signalling) // _MAX_DOTS
        marked = signalling[::step]
        self._signals.setData(marked, chart.signalling[marked])

    def _fit_height(self, lines: list[Floats]) -> None:
        """Fits the lines in, and leaves room under them for the coils' marks."""
        values = np.concatenate(lines) if lines else np.empty(0)
        finite = values[np.isfinite(values)]
        low = float(finite.min()) if finite.size else 0.0
        high = float(finite.max()) if finite.size else 1.0
        span = (high - low) or abs(high) or 1.0
        bottom = low - 0.1 * span
        margin = 0.06 * span
        self._coil_mark_ys = (bottom, low - margin)
        self.widget.setYRange(bottom, high + margin, padding=0)

    def _mark_coils(self) -> None:
        first, end = np.searchsorted(self._coil_starts, self.widget.viewRange()[0])
        starts = self._coil_starts[first:end]
        if len(starts) > _MAX_COIL_MARKS:
            starts = np.empty(0)
        self._coil_marks.setData(np.repeat(starts, 2), np.tile(self._coil_mark_ys, len(starts)))

    def _model_mark(self, subgroup: int, name: str) -> pg.InfiniteLine:
        pen = pg.mkPen(theme.REPLAY, style=Qt.PenStyle.DotLine)
        line = pg.InfiniteLine(subgroup - 0.5, pen=pen)
        self.widget.addItem(line)
        # Its label is a format string.
        text = f"model {name}".replace("{", "{{").replace("}", "}}")
        pg.InfLineLabel(line, text, position=0.94, color=theme.REPLAY)
        return line


def _lines(chart: Chart | None, values: Floats | None) -> dict[str, Floats]:
    """Returns the lines that there are to draw, by the name of their curve."""
    lines = {"points": values}
    if chart:
        lines = {
            "values": values,
            "centre": chart.centre,
            "lower": chart.lower,
            "upper": chart.upper,
            "mirror": chart.mirror,
            "points": chart.points,
        }
    return {name: line for name, line in lines.items() if line is not None}
