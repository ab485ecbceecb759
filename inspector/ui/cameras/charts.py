"""The Cameras page's charts: the profile, the histogram and the recent focus figures."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from inspector.domain.pixels import Floats
from inspector.ui.cameras.image_view import EDGE_COLOUR, ImageView, tint
from inspector.ui.cameras.measures import BLACK
from inspector.ui.common import theme
from inspector.vision.exposure import WHITE

_MAX_GREY = 255
_GRID_GREYS = (64, 128, 192)
_MARGIN_PX = 3
_LABEL_PX = 14
_CLIPPED_COLOUR = theme.WARNING


class _Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(48)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.WINDOW))
            painter.setFont(theme.font(10))
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        raise NotImplementedError

    def y_of(self, share: Floats | float) -> Floats:
        """Returns the height on the screen for a share of the chart's range."""
        return np.asarray(_MARGIN_PX + (1 - share) * (self.height() - 2 * _MARGIN_PX))


class ProfileChart(_Chart):
    """Shows the mean grey of each column. It must be as wide as the view, and lie under it."""

    def __init__(self, view: ImageView) -> None:
        super().__init__()
        self._view = view
        view.changed.connect(self.update)

    def paint(self, painter: QPainter) -> None:
        self._paint_grid(painter)
        measures = self._view.measures
        if measures is None:
            return
        for band in self._view.bands:
            painter.fillRect(self._view.band_box(band.columns, 0, self.height()), tint(band.colour))
        painter.setPen(QColor(EDGE_COLOUR))
        for edge in filter(None, measures.edges()):
            x = self._view.onto_screen.map(QPointF(edge, 0)).x()
            painter.drawLine(QLineF(x, 0, x, self.height()))
        if measures.corrected_profile is None:
            self._paint_curve(painter, measures.profile, theme.TEXT)
        else:
            self._paint_curve(painter, measures.profile, theme.MUTED)
            self._paint_curve(painter, measures.corrected_profile, theme.ACCENT)

    def _paint_grid(self, painter: QPainter) -> None:
        for grey in _GRID_GREYS:
            y = float(self.y_of(grey / _MAX_GREY))
            painter.setPen(QColor(theme.RAISED))
            painter.drawLine(QLineF(0, y, self.width(), y))
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(QPointF(_MARGIN_PX, y - 2), str(grey))

    def _paint_curve(self, painter: QPainter, profile: Floats, colour: str) -> None:
        """Paints the lowest and the highest grey at each pixel, so that one bad column shows."""
        view = self._view.in_view
        greys = profile[view.left : view.right]
        if not greys.size:
            return
        starts = np.arange(0, len(greys), max(int(1 / self._view.scale), 1))
        extremes = [np.minimum.reduceat(greys, starts), np.maximum.reduceat(greys, starts)]
        centres = view.left + starts + 0.5
        x = self._view.onto_screen.dx() + centres.repeat(2) * self._view.scale
        y = self.y_of(np.column_stack(extremes).ravel() / _MAX_GREY)
        painter.setPen(QColor(colour))
        painter.drawPath(_path(x, y))


class HistogramChart(_Chart):
    """Shows the root of each grey level's share, so that a few clipped pixels can be seen."""

    def __init__(self) -> None:
        super().__init__()
        self._shares: Floats | None = None

    def show_shares(self, shares: Floats | None) -> None:
        self._shares = shares
        self.update()

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QColor(theme.MUTED))
        labels = QRectF(_MARGIN_PX, 0, self.width() - 2 * _MARGIN_PX, _LABEL_PX)
        painter.drawText(labels, Qt.AlignmentFlag.AlignLeft, "0")
        painter.drawText(labels, Qt.AlignmentFlag.AlignRight, str(_MAX_GREY))
        if self._shares is None:
            return
        heights = np.sqrt(self._shares / self._shares.max()) * (self.height() - _LABEL_PX)
        width = self.width() / len(heights)
        for grey, height in enumerate(heights.tolist()):
            colour = theme.MUTED if BLACK < grey < WHITE else _CLIPPED_COLOUR
            bar = QRectF(grey * width, self.height() - height, max(width, 1), height)
            painter.fillRect(bar, QColor(colour))


class FocusChart(_Chart):
    """Shows the recent focus figures, the newest at the right, under a line for the best."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self._capacity = capacity
        self._shares = np.zeros(0)

    def show_figures(self, figures: Sequence[float], best: float) -> None:
        self._shares = np.array(figures) / best if best else np.zeros(0)
        self.update()

    def paint(self, painter: QPainter) -> None:
        if not self._shares.size:
            return
        painter.setPen(QPen(QColor(theme.MUTED), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(0, _MARGIN_PX, self.width(), _MARGIN_PX))
        ages = np.arange(len(self._shares))[::-1]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(theme.ACCENT), 1.5))
        painter.drawPath(_path(self.width() * (1 - ages / self._capacity), self.y_of(self._shares)))


def _path(x: Floats, y: Floats) -> QPainterPath:
    path: QPainterPath = pg.arrayToQPath(x.astype(float), y.astype(float))
    return path
