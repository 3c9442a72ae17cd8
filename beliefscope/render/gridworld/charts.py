"""The gridworld's charts."""

import math

import numpy as np

from beliefscope.episodes.recording import Run
from beliefscope.render.charts import Chart, Tick, event_marks, series
from beliefscope.render.pane import Key, round_down
from beliefscope.render.scene import Color
from beliefscope.render.style import Style

EVENTS = {"capture": ("any capture", "ink")}


def _plain(run: Run, title: str, column: str, color: Color, top: float) -> Chart:
    step = round_down(max(1, top / 1.5))
    ticks: list[Tick] = [(value, f"{value:,.0f}") for value in np.arange(0, top + 1e-9, step)]
    if np.isnan(run.columns[column]).all():
        return Chart(title, [Key("", color, "there is none")], (0, top), ticks, [], (column,))
    return Chart(title, (), (0, top), ticks, [series(run, run.columns[column], color, column)], (column,))


def distance(run: Run, style: Style) -> Chart:
    top = max(2.0, np.nan_to_num(run.columns["nearest_opponent"]).max())
    chart = _plain(run, "Cells to the nearest opponent", "nearest_opponent", style.theme.truth, top)
    pins, keys = event_marks(run, EVENTS, style.theme, top)
    return chart._replace(keys=[*chart.keys, *keys], marks=[*chart.marks, *pins])


def region(run: Run, style: Style) -> Chart:
    top = max(2.0, run.columns["region90"].max())
    return _plain(run, "Cells in the 90% region", "region90", style.theme.belief, top)


def entropy(run: Run, style: Style) -> Chart:
    top = max(2.0, 2 * math.log2(run.scenario.map.size))  # knowing nothing
    chart = _plain(run, "Entropy", "entropy", style.theme.belief, top)
    return chart._replace(keys=[Key("line", style.theme.belief, "bits for each agent")])
