"""The strip of charts. They show the whole run, and a cursor marks the moment."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beliefscope.episodes.recording import Run
from beliefscope.render.pane import BODY, PAD, SMALL, Key, card, length, round_down, swatch
from beliefscope.render.scene import Box, Camera, Color, Dots, Layer, Lines, Mark, Rectangles, Scene, Text
from beliefscope.render.style import Style, faded
from beliefscope.worlds import part

Tick = tuple[float, str]


class Chart(NamedTuple):
    title: str
    keys: Sequence[Key]
    limits: tuple[float, float]
    ticks: Sequence[Tick]
    marks: Sequence[Mark]  # in seconds and the chart's own values
    rules: Sequence[float] = ()  # where grid lines go, if not at the ticks


def charts(run: Run, time: float, box: Box, style: Style, gap: float) -> Scene:
    still, plots = _still(run, len(run), box, style, gap)
    cursors = []
    for plot in plots:
        x = plot.camera(time, 0)[0]
        line = Lines([(x, plot.box.y), (x, plot.box.bottom)], style.theme.ink, 1.5, name="cursor")
        cursors.append(Layer(plot.box, (line,)))
    return Scene(still, tuple(cursors))


@lru_cache(maxsize=2)
def _still(run: Run, steps: int, box: Box, style: Style, gap: float) -> tuple[tuple[Layer, ...], list[Layer]]:
    """`steps` tells a run that has grown from the one in the cache."""
    makers: Sequence[Callable[[Run, Style], Chart]] = part("render", run.scenario.world).CHARTS
    duration = max(run.duration, run.period)
    boxes = box.grid(len(makers), 1, gap) if box.w > 1.5 * box.h else box.grid(1, len(makers), gap)
    pairs = [
        _layers(make(run, style), duration, style.snap(b), style)
        for make, b in zip(makers, boxes, strict=True)
    ]
    return tuple(layer for pair in pairs for layer in pair), [plot for _, plot in pairs]


def _layers(chart: Chart, duration: float, box: Box, style: Style) -> tuple[Layer, Layer]:
    """A chart's card with its axes, and its plot."""
    theme, y = style.theme, box.y + 22
    title = style.shorten(chart.title, box.w - 2 * PAD, BODY, True)
    marks: list[Mark] = [card(box, style), Text((box.x + PAD, y), title, theme.ink, BODY, bold=True)]
    widths = [style.width(key.label, SMALL) + 38 for key in chart.keys]
    room = box.w - 2 * PAD - style.width(title, BODY, True)
    x = box.right - PAD + 14 - max([0, *(total for total in np.cumsum(widths) if total <= room)])
    for key, width in zip(chart.keys, widths, strict=True):
        if x + width < box.right:
            marks += [
                *swatch(key.swatch, key.color, x, y),
                Text((x + 24, y), key.label, theme.soft_ink, SMALL),
            ]
        x += width

    margin = PAD + 8 + max(style.width(text, SMALL) for _, text in chart.ticks)
    plot = Box(box.x + margin, box.y + 48, max(10, box.w - margin - PAD - 8), max(10, box.h - 48 - 34))
    low, high = chart.limits
    camera = Camera(
        plot.w / duration, -plot.h / (high - low), plot.x, plot.bottom + plot.h * low / (high - low)
    )
    for value in chart.rules or [value for value, _ in chart.ticks]:
        marks.append(Lines([camera(0, value), camera(duration, value)], theme.rule))
    above = math.inf
    for value, text in chart.ticks:
        y = camera(0, value)[1]
        if above - y >= SMALL + 1:
            marks.append(Text((plot.x - 8, y), text, theme.soft_ink, SMALL, 1))
            above = y
    step = round_down(duration / max(1.0, plot.w / 170))
    for n in range(int(duration / step + 1e-6) + 1):
        x, text = camera(n * step, 0)[0], f"{n * step:g} s"
        marks.append(Lines([(x, plot.bottom), (x, plot.bottom + 5)], theme.rule))
        if x + style.width(text, SMALL) / 2 < box.right - 4:
            marks.append(Text((x, plot.bottom + 17), text, theme.soft_ink, SMALL, 0.5))
    return Layer(box, tuple(marks)), Layer(plot.inset(-7, -7), tuple(chart.marks), camera)


def held(times: np.ndarray, values: np.ndarray, base: float, color: Color, name: str = "") -> Rectangles:
    """Bars from `base`: value k over the decision that ended at time k."""
    return Rectangles(
        np.stack([times[:-1], np.full(len(times) - 1, base), times[1:], values[1:]], axis=1), color, name
    )


def event_marks(run: Run, kinds: dict[str, tuple[str, Color]], height: float) -> tuple[list[Mark], list[Key]]:
    """A pin for each event that `kinds` gives a label and colour, and keys for those that occur."""
    marks: list[Mark] = []
    keys: dict[Key, None] = {}
    for kind, (label, color) in kinds.items():
        if times := [step * run.period for step, name in run.events if name == kind]:
            marks.append(Lines([[(t, height), (t, 0)] for t in times], faded(color, 0.6)))
            marks.append(Dots([(t, height) for t in times], color, 5, name=kind))
            keys[Key("dot", color, label)] = None
    return marks, list(keys)


def series(run: Run, values: Any, color: Color, name: str) -> Lines:
    points = np.stack([run.columns["time"], values], axis=1)
    return Lines(points[np.isfinite(values)], color, 1.8, name=name)


def effective_size(run: Run, style: Style) -> Chart:
    count = run.scenario.settings.filter.particles
    line = series(run, run.columns["effective_size"], style.theme.belief, "effective size")
    ticks = [(n, f"{n:,}") for n in sorted({0, count // 2, count})]
    return Chart("Effective sample size", (), (0, count), ticks, [line])


def position_error(run: Run, style: Style) -> Chart:
    """On a log scale, since a lost filter is a hundred times further off than a settled one."""
    theme, floor = style.theme, -3
    error, radius = (np.log10(run.columns[name].clip(10.0**floor)) for name in ("position_error", "radius90"))
    top = max(-1.0, error.max() + 0.1, radius.max() + 0.1)
    ticks = [
        (n, "≤1 mm" if n == floor else length(10.0**n).replace("0.1 m", "10 cm"))
        for n in range(floor, math.floor(top) + 1)
    ]
    keys = Key("line", theme.truth, "error"), Key("line", theme.belief, "90% radius")
    marks = [series(run, radius, theme.belief, "radius"), series(run, error, theme.truth, "error")]
    return Chart("Position", keys, (floor, top), ticks, marks)
