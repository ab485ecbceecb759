"""Writes a control chart as a CSV file."""

from datetime import datetime
from pathlib import Path

from inspector.analytics.spc import Chart
from inspector.analytics.trend import Trend
from inspector.sessions.csv_files import write_table

_DECIMALS = 6


def write_chart(trend: Trend, chart: Chart, file: Path) -> None:
    times = [
        datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds")
        for time in trend.times
    ]
    figures = {
        "value": trend.series.values,
        "plotted": chart.points,
        "centre": chart.centre,
        "lower": chart.lower,
        "upper": chart.upper,
        "rule": chart.broken,
    }
    columns = [values.round(_DECIMALS).tolist() for values in figures.values()]
    write_table(file, ("time", *figures), zip(times, *columns, strict=True))
