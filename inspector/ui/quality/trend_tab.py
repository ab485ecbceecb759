"""The control chart, its baseline, and its signals."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from inspector.analytics.measures import MEASURES, ChartQuery
from inspector.analytics.spc import NELSON_RULES, Kind, kinds_for
from inspector.analytics.trend import ChartSignal, Trend, freeze
from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.sessions.csv_files import write_table
from inspector.sessions.notebook import Notebook
from inspector.ui.client.console import Console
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
from inspector.ui.quality.chart import ChartPlot


class TrendTab(QWidget):
    def __init__(self, console: Console, changed: Callable[[], None]) -> None:
        super().__init__()
        self._console, self._changed = console, changed
        self.trend: Trend | None = None  # This one of the products' trends is charted.
        self._trends: list[Trend] = []
        self._chosen_product: str | None = None
        self.product = Choice({}, lambda: self._choose_product(self.product.value))
        self.product.setToolTip("The product whose chart is shown")
        self.measure, self.kind = Choice({}, self._measure_changed), Choice({}, changed)
        self.grouping = Choice({"By length": False, "By coil": True}, changed)
        self._rules_button = Button("Run rules…", lambda: None)
        self._rules_button.setMenu(menu := QMenu(self._rules_button))
        self.rules = {
            n: menu.addAction(f"{n}: {text}", changed) for n, text in NELSON_RULES.items()
        }
        for number, action in self.rules.items():
            action.setCheckable(True)
            action.setChecked(number == 1)
        self.pick = Button("Pick a baseline", self._pick)
        self.pick.setCheckable(True)
        self.freeze = Button("Freeze these limits", self._freeze, role="primary")
        self.caption = ElidedText(role="muted")
        self.plot, self.spread = ChartPlot(self), ChartPlot(self)
        self.spread.widget.setXLink(self.plot.widget)
        self.baseline = pg.LinearRegionItem(brush="#6fd0ff22")
        self.plot.widget.addItem(self.baseline)
        self.signals: Table[ChartSignal] = Table(
            {"Time": lambda s: local(s.time, "%d %b %H:%M"), "What changed": self._describe},
            lambda signal: signal.subject,
            self._look_at,
        )
        self.signals.doubleClicked.connect(self._replay)
        choices = (self.product, self.measure, self.kind, self.grouping)
        tools = row(*choices, self._rules_button, 1, self.freeze, self.pick)
        tools.addWidget(Button("Export CSV…", self._export))
        panel = Panel()
        panel.setLayout(
            inside := column(tools, (self.plot.widget, 5), (self.spread.widget, 2), self.caption)
        )
        inside.setContentsMargins(12, 9, 12, 8)
        actions = (Button("Add a note…", self._note), Button("Replay the strip", self._replay))
        self.setLayout(column((panel, 7), (card("SIGNALS", self.signals, tools=actions), 3)))
        for hidden in (self.product, self.freeze, self.baseline, self.spread.widget):
            hidden.hide()
        self.offer_readings([])

    @property
    def question(self) -> ChartQuery:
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
        if not self.product.view().isVisible():
            self.product.offer(dict(sorted(by_name.items())))
        self.product.setVisible(len(trends) > 1)
        signals = [signal for trend in trends for signal in trend.signals]
        self.signals.show_items(sorted(signals, key=lambda signal: -signal.time))
        self._choose_product(self._chosen_product)

    def _choose_product(self, product: str | None) -> None:
        self._chosen_product = product
        chosen = (trend for trend in self._trends if trend.product == product)
        trend = next(chosen, self._trends[0])
        if not self.product.view().isVisible():
            self.product.choose(trend.product)
        self._draw(trend)

    def _describe(self, signal: ChartSignal) -> str:
        text = f"{signal.text}   Note: {signal.note}" if signal.note else signal.text
        return f"{signal.product}: {text}" if signal.product and len(self._trends) > 1 else text

    def _draw(self, trend: Trend) -> None:
        before, self.trend, chart = self.trend, trend, trend.chart
        kind, count = trend.query.kind, len(trend.times)
        smooths = chart is None or kind in (Kind.DEFAULT, Kind.EWMA)
        self.plot.draw(
            chart,
            trend.series.values if smooths else None,
            trend.times,
            trend.coils,
            trend.model_changes,
        )
        self.spread.widget.setVisible(bool(chart and chart.companions))
        for companion in chart.companions if chart else ():
            self.spread.draw(companion, None, trend.times, trend.coils, {})
        left, right = self.plot.widget.viewRange()[0]
        same = before and before.key == trend.key and count and before.times[:1] == trend.times[:1]
        self.plot.widget.setLimits(xMin=-1, xMax=max(count, 10), minXRange=5)
        if not (before and same) or (left <= 0 and right >= len(before.times) - 1):
            self.plot.widget.setXRange(-1, max(count, 10), padding=0)
        self._rules_button.setEnabled(kind.takes_run_rules)
        self.caption.setText(_caption(trend))

    def _offer_kinds(self) -> None:
        self.kind.offer(
            {kind.value: kind for kind in kinds_for(ChartQuery(self.measure.value).nature)}
        )

    def _measure_changed(self) -> None:
        self._offer_kinds()
        self._changed()

    def _look_at(self, signal: ChartSignal) -> None:
        self._choose_product(signal.product)
        room = max(40, signal.last - signal.first)
        self.plot.widget.setXRange(signal.first - room, signal.last + room, padding=0)

    def _pick(self) -> None:
        if self.trend:  # The chart must not change to another product under the band.
            self._chosen_product = self.trend.product
        left, right = self.plot.widget.viewRange()[0]
        self.baseline.setRegion((left + 0.02 * (right - left), left + 0.6 * (right - left)))
        for shown in (self.baseline, self.freeze):
            shown.setVisible(self.pick.isChecked())

    def _freeze(self) -> None:
        if trend := self.trend:
            first, last = map(round, self.baseline.getRegion())
            frozen = freeze(trend, first, last, self._console.who, self._console.place)
            detail = Message.of(
                Code.FROM_SUBGROUPS, chart=trend.query.label, count=frozen.limits.count
            )
            self._console.record(Code.LIMITS_FROZEN, detail)
            self.pick.click()
            self._changed()

    def _signal(self) -> ChartSignal:
        if (signal := self.signals.selected) is None:
            raise InspectorError("Choose a signal first.")
        return signal

    def _note(self) -> None:
        signal, text = self._signal(), QLineEdit(maxLength=300)

        def note() -> None:
            Notebook(signal.session).note(signal.subject, self._console.who, text.text())
            self._changed()

        ask(self, "Add the note", {"Note": text}, note, signal.text)

    def _replay(self) -> None:
        signal = self._signal()
        self._console.replay_wanted.emit(Bookmark(signal.session, time=signal.time))

    def _export(self) -> None:
        if not (self.trend and (chart := self.trend.chart)):
            raise InspectorError("There is no chart yet.")
        if file := pick_file_to_save(self, "Save the chart", "chart.csv", "CSV (*.csv)"):
            times = (
                datetime.fromtimestamp(t).astimezone().isoformat(timespec="seconds")
                for t in self.trend.times
            )
            figures = (
                self.trend.series.values,
                chart.points,
                chart.centre,
                chart.lower,
                chart.upper,
                chart.broken,
            )
            rows = zip(times, *(column.round(6).tolist() for column in figures), strict=True)
            write_table(
                Path(file), ("time", "value", "plotted", "centre", "lower", "upper", "rule"), rows
            )


def _caption(trend: Trend) -> str:
    parts = [f"{len(trend.times):,} subgroups; ticks mark new coils"]
    if trend.chart:
        parts.insert(0, trend.basis(lambda time: local(time, "%d %b %H:%M")))
    if trend.chart and trend.query.kind in (Kind.DEFAULT, Kind.EWMA):
        parts.append("The limits are for the blue line, which smooths the grey")
    parts += [f"{name} {value:.2f}" for name, value in (trend.capability or {}).items()]
    parts += ["These say little while there are signals"] * bool(trend.capability and trend.signals)
    return "  ·  ".join(
        parts
        + [f"Below: {c.title.lower()}" for c in (trend.chart.companions if trend.chart else ())]
    )
