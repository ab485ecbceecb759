"""The row of cards under the image: the histogram, the focus and the edges."""

from PySide6.QtWidgets import QWidget

from inspector.config.cameras import Camera
from inspector.domain.pixels import Span
from inspector.ui.cameras.charts import FocusChart, HistogramChart
from inspector.ui.cameras.focus import HISTORY_IMAGES, FocusMeter
from inspector.ui.cameras.measures import Measures
from inspector.ui.common.theme import UNKNOWN
from inspector.ui.common.widgets import Button, ElidedText, Text, card, column, restyle, row

_MAX_CLIPPED_SHARE = 0.01


class HistogramCard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart = HistogramChart()
        self.black = Text(role="muted")
        self.mean = Text()
        self.white = Text(role="muted")
        figures = row(self.black, 1, self.mean, 1, self.white)
        self.setLayout(column(card("HISTOGRAM OF THE STRIP", (self.chart, 1), figures)))

    def show_measures(self, measures: Measures | None) -> None:
        self.chart.show_shares(measures.histogram if measures else None)
        self.mean.setText(f"Mean {measures.mean_grey:.0f}" if measures else UNKNOWN)
        _show_share(self.black, "Black", measures.black_share if measures else None)
        _show_share(self.white, "White", measures.white_share if measures else None)


def _show_share(label: Text, name: str, share: float | None) -> None:
    label.setText("" if share is None else f"{name} {share:.1%}")
    restyle(label, "short", share is not None and share > _MAX_CLIPPED_SHARE)


class FocusCard(QWidget):
    """Shows the focus figure of the columns in view. Other columns begin a new best."""

    def __init__(self) -> None:
        super().__init__()
        self.meter = FocusMeter()
        self.figure = Text(UNKNOWN, "figure")
        self.best = ElidedText(role="muted")
        self._chart = FocusChart(HISTORY_IMAGES)
        self._columns: Span = (0, 0)
        self._measures: Measures | None = None
        figures = row(self.figure, (self.best, 1), spacing=12)
        tools = (Button("Reset best", self.reset, role="small"),)
        self.setLayout(column(card("FOCUS", figures, (self._chart, 1), tools=tools)))

    def reset(self) -> None:
        self.meter = FocusMeter()
        self._measures = None

    def show_measures(self, measures: Measures | None, columns: Span) -> None:
        if columns != self._columns:
            self._columns = columns
            self.reset()
        if measures and not (self._measures and self._measures.image is measures.image):
            self.meter.add(measures.focus(slice(*columns)))
        self._measures = measures
        now = self.meter.now
        best = self.meter.best
        self.figure.setText(UNKNOWN if now is None else f"{now:.2f}")
        if now is None:
            self.best.setText("Too dark or too bright" if measures else "")
        else:
            self.best.setText(f"{now / best:.0%} of the best, {best:.2f}" if best else "")
        self._chart.show_figures(self.meter.history, best)


class EdgesCard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.width_mm = ElidedText(UNKNOWN, "figure")
        self.left = ElidedText(role="muted")
        self.right = ElidedText(role="muted")
        self.setLayout(column(card("EDGES", self.width_mm, self.left, self.right, 1)))

    def show_measures(self, measures: Measures | None, camera: Camera) -> None:
        if measures is None or not measures.strip.area_px:
            self.width_mm.setText("No strip" if measures else UNKNOWN)
            self.left.clear()
            self.right.clear()
            return
        left, right = measures.edges()
        first, stop = measures.strip.columns
        at_least = "" if left and right else "≥ "
        self.width_mm.setText(f"{at_least}{(stop - first) * camera.mm_per_px.across:.0f} mm")
        self.left.setText(f"Left: {_edge_text(left)}")
        self.right.setText(f"Right: {_edge_text(right)}")


def _edge_text(edge: int | None) -> str:
    return "not in view" if edge is None else f"column {edge}"
