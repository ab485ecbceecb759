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
_MAX_DOTS = 2000


class _TimeAxis(pg.AxisItem):  # type: ignore[misc]
    times: Floats = np.empty(0)

    def tickStrings(self, values: list[float], *_: Any) -> list[str]:  # noqa: N802
        known = (int(v) if v == int(v) and 0 <= v < len(self.times) else None for v in values)
        return ["" if at is None else local(self.times[at], "%d %b %H:%M") for at in known]

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, int]]:  # noqa: N802
        return [(max(tick_step(max(high - low, 1) * 120 / max(size, 1)), 1), 0)]


class ChartPlot:
    def __init__(self, owner: QWidget) -> None:
        self._axis = _TimeAxis("bottom")
        self.widget = plot = quiet_plot(owner, axisItems={"bottom": self._axis})
        plot.setMouseEnabled(x=True, y=False)
        plot.getAxis("left").setWidth(64)
        plot.getAxis("left").enableAutoSIPrefix(False)
        plot.disableAutoRange()
        plot.setDownsampling(auto=True, mode="peak")
        plot.setClipToView(True)
        limit = pg.mkPen(theme.WARNING, style=Qt.PenStyle.DashLine)
        self._curves = {
            name: plot.plot(pen=pen, connect="finite")
            for name, pen in {
                "values": pg.mkPen("#596472"),
                "centre": pg.mkPen(theme.MUTED),
                "lower": limit,
                "upper": limit,
                "mirror": pg.mkPen(theme.ACCENT),
                "points": pg.mkPen(theme.ACCENT),
            }.items()
        }
        self._signals = pg.ScatterPlotItem(size=7, pen=None, brush="#ff5a60")
        self._coil_marks = pg.PlotCurveItem(pen=pg.mkPen(theme.MUTED), connect="pairs")
        self._model_marks: list[pg.InfiniteLine] = []
        self._coil_starts: Floats = np.empty(0)
        self._foot = (0.0, 0.0)
        for item in (self._signals, self._coil_marks):
            plot.getViewBox().addItem(item)
        plot.sigXRangeChanged.connect(self._mark_coils)

    def draw(
        self,
        chart: Chart | None,
        values: Floats | None,
        times: Floats,
        coils: Floats,
        models: dict[int, str],
    ) -> None:
        """`values` are drawn faintly behind points that smooth them."""
        self._axis.times, self._axis.picture = times, None
        x = np.arange(len(times), dtype=float)
        lines = {name: getattr(chart, name, None) for name in self._curves} | {"values": values}
        lines = lines if chart else {"points": values}
        for name, curve in self._curves.items():
            curve.setData(*((x, y) if (y := lines.get(name)) is not None else ([], [])))
        at = np.flatnonzero(chart.broken) if chart else np.empty(0, int)
        at = at[:: 1 + len(at) // _MAX_DOTS]
        self._signals.setData(at, chart.signalling[at] if chart else [])
        every = np.concatenate([y for y in lines.values() if y is not None] or [[]])
        known = every[np.isfinite(every)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
        span = (high - low) or abs(high) or 1.0
        self._foot = (low - 0.1 * span, low - 0.06 * span)
        self.widget.setYRange(self._foot[0], high + 0.06 * span, padding=0)
        self._coil_starts = np.flatnonzero(np.diff(coils)) + 0.5
        self._mark_coils()
        for line in self._model_marks:
            self.widget.removeItem(line)
        self._model_marks = [
            self._model_mark(place, name) for place, name in list(models.items())[-30:]
        ]

    def _mark_coils(self) -> None:
        left, right = self.widget.viewRange()[0]
        starts = self._coil_starts[slice(*np.searchsorted(self._coil_starts, (left, right)))]
        starts = starts[: len(starts) * (len(starts) <= _MAX_COIL_MARKS)]
        self._coil_marks.setData(np.repeat(starts, 2), np.tile(self._foot, len(starts)))

    def _model_mark(self, place: int, name: str) -> pg.InfiniteLine:
        line = pg.InfiniteLine(place - 0.5, pen=pg.mkPen(theme.REPLAY, style=Qt.PenStyle.DotLine))
        self.widget.addItem(line)
        # Its label is a format string.
        text = f"model {name}".replace("{", "{{").replace("}", "}}")
        pg.InfLineLabel(line, text, position=0.94, color=theme.REPLAY)
        return line
