"""Shows the control chart, its baseline, and its signals."""

from collections.abc import Callable
from functools import partial

import pyqtgraph as pg
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from inspector.analytics.measures import MEASURES, ChartQuery
from inspector.analytics.spc import NELSON_RULES, Kind, kinds_for
from inspector.analytics.trend import ChartSignal, Trend, freeze
from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.sessions.notebook import Notebook
from inspector.ui.client.context import PageContext
from inspector.ui.common.page import Bookmark
from inspector.ui.common.table import Table
from inspector.ui.common.widgets import (
    Button,
    Choice,
    ElidedText,
    Panel,
    ask,
    card,
    column,
    local,
    row,
)
from inspector.ui.dialogs.files import pick_file_to_save
from inspector.ui.dialogs.waiting import run_in_thread
from inspector.ui.quality.chart import ChartPlot
from inspector.ui.quality.chart_export import write_chart

_TIME_FORM = "%d %b %H:%M"
_MIN_AXIS_SUBGROUPS = 10
_MIN_ZOOMED_SUBGROUPS = 5
_MIN_SUBGROUPS_AROUND_SIGNAL = 40
_SMOOTHING_KINDS = (Kind.DEFAULT, Kind.EWMA)


class TrendTab(QWidget):
    def __init__(self, context: PageContext, changed: Callable[[], None]) -> None:
        super().__init__()
        self._context = context
        self._changed = changed
        self.trend: Trend | None = None  # This one of the products' trends is charted.
        self._trends: list[Trend] = []
        self._chosen_product: str | None = None
        self.product = Choice({}, lambda: self._choose_product(self.product.value))
        self.product.setToolTip("The product whose chart is shown")
        self.measure = Choice({}, self._measure_changed)
        self.kind = Choice({}, changed)
        self.grouping = Choice({"By length": False, "By coil": True}, changed)
        self._rules_button = Button("Run rules…", lambda: None)
        menu = QMenu(self._rules_button)
        self._rules_button.setMenu(menu)
        self.rules: dict[int, QAction] = {}
        for number, text in NELSON_RULES.items():
            action = menu.addAction(f"{number}: {text}", changed)
            action.setCheckable(True)
            action.setChecked(number == 1)
            self.rules[number] = action
        self.pick = Button("Pick a baseline", self._pick_baseline)
        self.pick.setCheckable(True)
        self.freeze = Button("Freeze these limits", self._freeze, role="primary")
        self.caption = ElidedText(role="muted")
        self.plot = ChartPlot(self)
        self.spread = ChartPlot(self)
        self.spread.widget.setXLink(self.plot.widget)
        self.baseline = pg.LinearRegionItem(brush="#6fd0ff22")
        self.plot.widget.addItem(self.baseline)
        self.signals: Table[ChartSignal] = Table(
            {"Time": lambda signal: local(signal.time, _TIME_FORM), "What changed": self._describe},
            key=lambda signal: signal.subject,
            chosen=self._zoom_to,
        )
        self.signals.doubleClicked.connect(self._replay)
        self._lay_out()
        self.offer_readings([])

    @property
    def query(self) -> ChartQuery:
        rules = tuple(number for number, action in self.rules.items() if action.isChecked())
        return ChartQuery(self.measure.value, self.kind.value, self.grouping.value, rules)

    def offer_readings(self, names: list[str]) -> None:
        own = {label: measure for measure, (label, _) in MEASURES.items()}
        self.measure.offer(own | {type_label(name): name for name in names})
        self._offer_kinds()

    def show_trends(self, trends: list[Trend]) -> None:
        """Lists every product's signals. It charts the chosen product, or else the first."""
        self._trends = trends
        by_name = {trend.product_name: trend.product for trend in trends}
        if not self.product.is_open:
            self.product.offer(dict(sorted(by_name.items())))
        self.product.setVisible(len(trends) > 1)
        signals = [signal for trend in trends for signal in trend.signals]
        self.signals.show_items(sorted(signals, key=lambda signal: -signal.time))
        self._choose_product(self._chosen_product)

    def _lay_out(self) -> None:
        choices = (self.product, self.measure, self.kind, self.grouping)
        export = Button("Export CSV…", self._export)
        tools = row(*choices, self._rules_button, 1, self.freeze, self.pick, export)
        layout = column(tools, (self.plot.widget, 5), (self.spread.widget, 2), self.caption)
        layout.setContentsMargins(12, 9, 12, 8)
        panel = Panel()
        panel.setLayout(layout)
        actions = (Button("Add a note…", self._add_note), Button("Replay the strip", self._replay))
        self.setLayout(column((panel, 7), (card("SIGNALS", self.signals, tools=actions), 3)))
        for hidden in (self.product, self.freeze, self.baseline, self.spread.widget):
            hidden.hide()

    def _choose_product(self, product: str | None) -> None:
        self._chosen_product = product
        chosen = (trend for trend in self._trends if trend.product == product)
        trend = next(chosen, self._trends[0])
        if not self.product.is_open:
            self.product.choose(trend.product)
        self._draw(trend)

    def _describe(self, signal: ChartSignal) -> str:
        text = f"{signal.text}   Note: {signal.note}" if signal.note else signal.text
        return f"{signal.product}: {text}" if signal.product and len(self._trends) > 1 else text

    def _draw(self, trend: Trend) -> None:
        before = self.trend
        self.trend = trend
        chart = trend.chart
        kind = trend.query.kind
        shows_values = chart is None or kind in _SMOOTHING_KINDS
        self.plot.draw(
            chart,
            values=trend.series.values if shows_values else None,
            times=trend.times,
            coils=trend.coils,
            model_changes=trend.model_changes,
        )
        companions = chart.companions if chart else []
        self.spread.widget.setVisible(bool(companions))
        for companion in companions:
            self.spread.draw(
                companion, values=None, times=trend.times, coils=trend.coils, model_changes={}
            )
        self._fit_range(before, trend)
        self._rules_button.setEnabled(kind.takes_run_rules)
        self.caption.setText(_caption(trend))

    def _fit_range(self, before: Trend | None, trend: Trend) -> None:
        """Shows the whole chart, unless the user has zoomed in on this same chart."""
        plot = self.plot.widget
        left, right = plot.viewRange()[0]
        end = max(len(trend.times), _MIN_AXIS_SUBGROUPS)
        plot.setLimits(xMin=-1, xMax=end, minXRange=_MIN_ZOOMED_SUBGROUPS)
        if before and _continues(before, trend):
            is_zoomed = left > 0 or right < len(before.times) - 1
            if is_zoomed:
                return
        plot.setXRange(-1, end, padding=0)

    def _offer_kinds(self) -> None:
        kinds = kinds_for(ChartQuery(self.measure.value).nature)
        self.kind.offer({kind.value: kind for kind in kinds})

    def _measure_changed(self) -> None:
        self._offer_kinds()
        self._changed()

    def _zoom_to(self, signal: ChartSignal) -> None:
        self._choose_product(signal.product)
        room = max(_MIN_SUBGROUPS_AROUND_SIGNAL, signal.last - signal.first)
        self.plot.widget.setXRange(signal.first - room, signal.last + room, padding=0)

    def _pick_baseline(self) -> None:
        if self.trend:  # The chart must not change to another product under the band.
            self._chosen_product = self.trend.product
        left, right = self.plot.widget.viewRange()[0]
        span = right - left
        self.baseline.setRegion((left + 0.02 * span, left + 0.6 * span))
        self.baseline.setVisible(self.pick.isChecked())
        self.freeze.setVisible(self.pick.isChecked())

    def _freeze(self) -> None:
        trend = self.trend
        if trend is None:
            return
        first, last = map(round, self.baseline.getRegion())
        frozen = freeze(trend, first, last, self._context.operator.name, self._context.place)
        detail = Message.of(Code.FROM_SUBGROUPS, chart=trend.query.label, count=frozen.limits.count)
        self._context.engine.record(Code.LIMITS_FROZEN, detail)
        self.pick.click()
        self._changed()

    def _selected_signal(self) -> ChartSignal:
        signal = self.signals.selected
        if signal is None:
            raise InspectorError("Choose a signal first.")
        return signal

    def _add_note(self) -> None:
        signal = self._selected_signal()
        text = QLineEdit(maxLength=300)

        def add() -> None:
            Notebook(signal.session).note(signal.subject, self._context.operator.name, text.text())
            self._changed()

        ask(self, "Add the note", {"Note": text}, add, signal.text)

    def _replay(self) -> None:
        signal = self._selected_signal()
        self._context.replay_wanted.emit(Bookmark(signal.session, time=signal.time))

    def _export(self) -> None:
        if not (self.trend and self.trend.chart):
            raise InspectorError("There is no chart yet.")
        # The page goes on reading while the picker is open, so the trend is taken first.
        write = partial(write_chart, self.trend, self.trend.chart)
        if file := pick_file_to_save(self, "Save the chart", "chart.csv", "CSV (*.csv)"):
            run_in_thread(self, "The chart is being saved.", partial(write, file))


def _continues(before: Trend, trend: Trend) -> bool:
    """Returns whether these are the same chart from the same first subgroup."""
    if before.key != trend.key or len(before.times) == 0 or len(trend.times) == 0:
        return False
    return bool(before.times[0] == trend.times[0])


def _caption(trend: Trend) -> str:
    chart = trend.chart
    parts = []
    if chart:
        parts.append(trend.basis(lambda time: local(time, _TIME_FORM)))
    parts.append(f"{len(trend.times):,} subgroups; ticks mark new coils")
    if chart and trend.query.kind in _SMOOTHING_KINDS:
        parts.append("The limits are for the blue line, which smooths the grey")
    if trend.capability:
        parts += [f"{name} {value:.2f}" for name, value in trend.capability.items()]
        if trend.signals:
            parts.append("These say little while there are signals")
    if chart:
        parts += [f"Below: {companion.title.lower()}" for companion in chart.companions]
    return "  ·  ".join(parts)
