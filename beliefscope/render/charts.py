"""The strip of charts. They show the whole run, and a cursor marks the moment."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beliefscope.episodes.comparison import LETTERS, differences
from beliefscope.episodes.logs.entry import RESERVED
from beliefscope.episodes.recording import Run, clock
from beliefscope.errors import InputError, suggest
from beliefscope.render.pane import BODY, GAP, PAD, SMALL, Key, card, length, round_down, swatch
from beliefscope.render.scene import Box, Camera, Color, Dots, Layer, Lines, Mark, Rectangles, Scene, Text
from beliefscope.render.style import Style, Theme, faded
from beliefscope.worlds import part

Tick = tuple[float, str]
# A line through more steps than DENSE would be a solid block, so it gives way to means over their ranges.
DENSE, SLIVERS = 1500, 300
NEEDS = {"position": "position_error", "actions": "v_command"}  # for charts that are not named after a column
HIDDEN = "time", "belief_age", "observation_age", "furthest_reading"
TITLES = {
    "total_reward": "Return",
    "effective_size": "Effective sample size",
    "heading_error": "Heading error (rad)",
    "inside50": "Truth in the 50% region",
    "inside90": "Truth in the 90% region",
    "log_score": "Log score (bits)",
    "nees": "NEES",
    "entropy": "Entropy (bits)",
    "mode_mass": "Mass of the heaviest mode",
    "decision_time": "Time to decide (s)",
    "surprise": "Surprise (bits)",
}


class Chart(NamedTuple):
    title: str
    keys: Sequence[Key]
    limits: tuple[float, float]
    ticks: Sequence[Tick]
    marks: Sequence[Mark]  # in seconds and the chart's own values
    columns: Sequence[str]  # what it shows
    rules: Sequence[float] = ()  # where grid lines go, if not at the ticks


def chart_names(runs: Sequence[Run]) -> list[str]:
    """All that can be charted: the world's own charts, then every recorded quantity."""
    own = part("render", runs[0].scenario.world).CHARTS
    recorded = (name for run in runs for name in run.columns if name not in HIDDEN)
    return [*dict.fromkeys([*(name for name in own if NEEDS.get(name, name) in runs[0].columns), *recorded])]


def usual_charts(runs: Sequence[Run]) -> tuple[str, ...]:
    """A log gets those that it has anything for, and its user's own numbers."""
    world, first = part("render", runs[0].scenario.world), runs[0]
    usual = [*(world.COMPARED_CHARTS if len(runs) > 1 else world.CHARTS)]
    if first.header.simulated:
        return tuple(usual)
    theirs = [name for name in first.columns if name not in RESERVED] if not first.decides else []
    found = [name for name in dict.fromkeys([*usual, *theirs]) if NEEDS.get(name, name) in first.known][:4]
    spare = [
        name
        for name in ("nees", "heading_error", *world.COMPARED_CHARTS, "x", "y")
        if name in first.known and name not in found
    ]
    return tuple(found if len(found) > 1 else [*found, *spare][:3]) or ("time",)


def chart_of(runs: Sequence[Run], name: str, style: Style) -> Chart:
    own, known = part("render", runs[0].scenario.world).CHARTS, [*chart_names(runs), "time"]
    if name not in known:
        raise InputError(f"Unknown chart {name!r}. {suggest(name, known)}")
    if not own.get(name) or (len(runs) > 1 and name not in NEEDS):
        return _quantity(runs, name, style)
    chart: Chart = own[name](runs[0], style)
    return chart._replace(title=chart.title + f" of {LETTERS[0]}" * (len(runs) > 1))


def charts(runs: tuple[Run, ...], names: tuple[str, ...], time: float, box: Box, style: Style) -> Scene:
    cards, plots = _plotted(runs, tuple(map(len, runs)), names, box, style)
    cursors = []
    for plot in plots:
        x = plot.camera(time, 0)[0]
        line = Lines([(x, plot.box.y), (x, plot.box.bottom)], style.theme.ink, 1.5, name="cursor")
        cursors.append(Layer(plot.box, (line,)))
    if all(run.complete for run in runs):
        return Scene((*cards, *plots), tuple(cursors))
    return Scene((), (*cards, *plots, *cursors))  # they grow, and that must not redraw the whole frame


@lru_cache(maxsize=4)
def _plotted(
    runs: tuple[Run, ...], lengths: tuple[int, ...], names: tuple[str, ...], box: Box, style: Style
) -> tuple[tuple[Layer, ...], ...]:
    """The cards, and the plots on them. `lengths` tells runs that have grown from those in the cache."""
    duration, parted = clock(runs)[-1] or 1.0, differences(*runs)
    pairs = []
    for name, cell in zip(names, box.rows(len(names), columns(len(names), box), GAP), strict=True):
        chart = chart_of(runs, name, style)
        if max(lengths) > DENSE:
            chart = chart._replace(title=f"{chart.title}, averaged")
        if parted:
            heights = np.linspace(*chart.limits, 16)
            dashes = np.stack(
                [np.full(16, clock(runs)[min(parted[0].step, len(clock(runs)) - 1)]), heights], axis=1
            ).reshape(-1, 2, 2)
            chart = chart._replace(
                marks=[*chart.marks, Lines(dashes, style.theme.duck, 1.5, name="difference")],
                keys=[*chart.keys, Key("dashes", style.theme.duck, "first difference")],
            )
        pairs.append(axes(chart, duration, style.snap(cell), style))
    return tuple(zip(*pairs, strict=True))


def columns(count: int, box: Box) -> int:
    """How many charts go in a row."""
    rows = math.ceil(count / max(3, box.w // 420))
    return 1 + (count > 4) if box.w <= 1.5 * box.h or box.h > 500 else math.ceil(count / rows)


def axes(chart: Chart, duration: float, box: Box, style: Style, unit: str = " s") -> tuple[Layer, Layer]:
    """A chart's card with its axes, and its plot. It runs from 0 to `duration` of that unit."""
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
        x, text = camera(n * step, 0)[0], f"{n * step:,.10g}{unit}"
        marks.append(Lines([(x, plot.bottom), (x, plot.bottom + 5)], theme.rule))
        if x + style.width(text, SMALL) / 2 < box.right - 4:
            marks.append(Text((x, plot.bottom + 17), text, theme.soft_ink, SMALL, 0.5))
    return Layer(box, tuple(marks)), Layer(plot.inset(-7, -7), tuple(chart.marks), camera, "plot")


def _slivers(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each sliver of a long run: its last time, and its least, mean and greatest value, or nan."""
    starts = np.flatnonzero(np.diff(np.ceil(times * (SLIVERS / times[-1])), prepend=-1))
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        mean = np.add.reduceat(np.where(known, values, 0), starts) / np.add.reduceat(known, starts, dtype=int)
    ends = times[np.r_[starts[1:] - 1, -1]]
    return ends, np.fmin.reduceat(values, starts), mean, np.fmax.reduceat(values, starts)


def held(times: np.ndarray, values: np.ndarray, base: float, color: Color, name: str = "") -> Rectangles:
    """Bars from `base`: value k over the decision that ended at time k."""
    if len(times) > DENSE:
        times, _, values, _ = _slivers(times, values)
    corners = times[:-1], np.full(len(times) - 1, base), times[1:], values[1:]
    return Rectangles(np.stack(corners, axis=1), color, name)


def event_marks(
    run: Run, kinds: dict[str, tuple[str, str]], theme: Theme, height: float
) -> tuple[list[Mark], list[Key]]:
    """A pin for each event that `kinds` gives a label and colour, and keys for those that occur."""
    marks: list[Mark] = []
    keys: dict[Key, None] = {}
    for kind, (label, hue) in kinds.items():
        color = getattr(theme, hue)
        if times := [run.times[step] for step, name in run.events if name == kind]:
            marks.append(Lines([[(t, height), (t, 0)] for t in times], faded(color, 0.6)))
            marks.append(Dots([(t, height) for t in times], color, 5, name=kind))
            keys[Key("dot", color, label)] = None
    return marks, list(keys)


def series(run: Run, values: Any, color: Color, name: str) -> Lines:
    times = run.columns["time"]
    if not run.decides:  # a log's streams have their own rates, so a step without one is no gap
        times, values = times[np.isfinite(values)], values[np.isfinite(values)]
    if len(times) <= DENSE:
        return Lines(_joined(times, values), color, 1.8, name=name)
    times, low, mean, high = _slivers(times, values)
    ranges = np.transpose([(times, low), (times, high)], (2, 0, 1))[np.isfinite(mean)]
    line = _joined(times, mean)
    colors = np.repeat([faded(color, 0.25), color], [len(ranges), len(line)], axis=0)
    return Lines(np.concatenate([ranges, line]), colors, 1.8, name=name)


def _joined(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Segments, with a gap wherever the value is absent."""
    points = np.stack([times, values], axis=1)
    alone = np.isfinite(values) & ~np.isfinite(np.r_[np.nan, values[:-1]])
    segments = np.concatenate(
        [np.stack([points[:-1], points[1:]], axis=1), points[alone, None].repeat(2, axis=1)]
    )
    return segments[np.isfinite(segments).all(axis=(1, 2))]


def round_ticks(low: float, high: float, least: int = 2) -> list[Tick]:
    step = round_down((high - low) / least)
    numbers = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [(n * step, f"{n * step:,.6g}".replace("-", "−")) for n in numbers]


def title_of(world: str, name: str) -> str:
    own = {**TITLES, **part("render", world).TITLES}
    return str(own.get(name, name[:1].upper() + name[1:].replace("_", " "))).replace("Reward ", "Reward: ")


def _plain_axis(values: np.ndarray) -> tuple[tuple[float, float], list[Tick]]:
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    low, high = (low - 1, high + 1) if high - low < 1e-9 else (low, high)
    low = 0 if 0 < low < 0.2 * high else low
    return (low, high), round_ticks(low, high)


def _log_axis(values: np.ndarray) -> tuple[tuple[float, float], list[Tick]]:
    """For values that are already logarithms."""
    high = max(2, _plain_axis(values)[0][1])
    labels = [(n, f"{10**n:,}" if n < 5 else f"1e{n}") for n in range(int(high) + 1)]
    return (-1, high), [(-1, "≤0.1"), *labels]


def _quantity(runs: Sequence[Run], name: str, style: Style) -> Chart:
    """One recorded quantity, with a line for each run."""
    theme, drawn, axis = style.theme, [run.column(name) for run in runs], _plain_axis
    if name == "nees":  # a lost filter's is thousands of times a healthy one's, which would look like zero
        drawn, axis = [np.log10(each.clip(0.1)) for each in drawn], _log_axis
    values = np.concatenate(drawn)
    known = values[np.isfinite(values)]
    hues = theme.runs if len(runs) > 1 else [theme.soft_ink]
    keys = [Key("line", hues[n], LETTERS[n]) for n in range(len(runs)) if len(runs) > 1]
    keys += [Key("", theme.ink, "no values")] * (not len(known))
    # Reversed, so that the first run lies on top.
    lines = [series(run, drawn[n], hues[n], name) for n, run in enumerate(runs)][::-1]
    return Chart(title_of(runs[0].scenario.world, name), keys, *axis(known), lines, (name,))


def effective_size(run: Run, style: Style) -> Chart:
    most = np.nan_to_num(run.columns["effective_size"]).max()
    count = run.scenario.settings.filter.particles if run.header.simulated else max(2, round(most))
    line = series(run, run.columns["effective_size"], style.theme.belief, "effective size")
    ticks = [(n, f"{n:,}") for n in sorted({0, count // 2, count})]
    return Chart("Effective sample size", (), (0, count), ticks, [line], ("effective_size",))


def position_error(run: Run, style: Style) -> Chart:
    """On a log scale, since a lost filter is a hundred times further off than a settled one."""
    theme, smallest = style.theme, np.nanmin(run.columns["radius90"], initial=1e9)
    floor = int(np.clip(math.floor(math.log10(max(smallest, 1e-9))) - 1, -3, 9))
    error, radius = (np.log10(run.columns[name].clip(10.0**floor)) for name in ("position_error", "radius90"))
    top = np.nanmax([error, radius], initial=floor + 1.9) + 0.1
    ticks = [
        (n, "≤" * (n == floor) + {-3: "1 mm", -1: "10 cm"}.get(n, length(10.0**n)))
        for n in range(floor, math.floor(top) + 1)
    ]
    keys = [Key("line", theme.truth, "error"), Key("line", theme.belief, "90% radius")]
    marks = [series(run, radius, theme.belief, "radius"), series(run, error, theme.truth, "error")]
    faults = [finding for finding in run.findings if finding.fault]
    bars = [[(run.times[f.start], top), (run.times[f.end], top)] for f in faults]
    marks.append(Lines(np.reshape(bars, (-1, 2, 2)), theme.stop, 5, name="faults"))
    kinds = list(dict.fromkeys(finding.kind for finding in faults))
    keys += [Key("line", theme.stop, kinds[0] if len(kinds) == 1 else "faults")] if kinds else []
    return Chart("Position", keys, (floor, top), ticks, marks, ("position_error", "radius90"))
