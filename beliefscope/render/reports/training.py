"""The learning curve of a training run."""

from typing import Any

import numpy as np

from beliefscope.render.charts import Chart, axes, round_ticks
from beliefscope.render.pane import Key
from beliefscope.render.reports import titled_page
from beliefscope.render.scene import Lines, Scene
from beliefscope.render.style import Style


def training_figure(training: Any, style: Style) -> Scene:
    theme, (ends, means) = style.theme, training.curve()
    note = (
        f"{training.episodes:,} episodes and {training.steps:,} steps, including any exploration and teaching"
    )
    heading, box = titled_page(style, f"{training.learner} on {training.name}", note)
    low = min([0, *(min(each, default=0) for each in means.values())])
    high = max([0, *(max(each, default=0) for each in means.values())])
    hues = [theme.runs[n % len(theme.runs)] for n in range(len(means))]
    marks = [
        Lines(np.reshape([*zip(ends, each, strict=True)], (-1, 2)), hue, 2.5, name="curve")
        for each, hue in zip(means.values(), hues, strict=True)
    ]
    keys = [Key("line", hue, name) for name, hue in zip(means, hues, strict=True)] * (
        1 < len(means) <= len(theme.runs)
    )
    chart = Chart(
        "Mean return, by episode", keys, (low, high or 1), round_ticks(low, high or 1, 4), marks, ()
    )
    return Scene((heading, *axes(chart, max(1, training.episodes), box, style, "")))
