"""Makes pyqtgraph plots in the window's colours, and without their menus."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inspector.ui.common import theme


def quiet_plot(owner: QWidget, **options: Any) -> pg.PlotWidget:
    plot = pg.PlotWidget(background=theme.PANEL, enableMenu=False, **options)
    # pyqtgraph builds this menu even when it is off, and would leave it behind.
    plot.getPlotItem().ctrlMenu.setParent(owner, Qt.WindowType.Popup)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.hideButtons()
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.setStyle(tickFont=theme.font(11), maxTickLevel=0)
    return plot
