"""The figure of a calibration: the reliability curve, the error over time, and the episodes to open."""

import warnings
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from beliefscope.belief.cloud import SHARES
from beliefscope.render.charts import Chart, axes, round_ticks
from beliefscope.render.header import DOT
from beliefscope.render.pane import GAP, Key, table
from beliefscope.render.reports import titled_page
from beliefscope.render.scene import Box, Color, Dots, Lines, Mark, Polygon, Scene
from beliefscope.render.style import Style, mix

if TYPE_CHECKING:
    from beliefscope.episodes.calibration import Calibration

TIMES = 300  # at which the error is summarised


def calibration_figure(result: "Calibration", style: Style) -> Scene:
    count = len(result.episodes)
    rmse = f"RMSE {result.position_rmse:.3g} {result.unit}"
    note = DOT.join([result.sentence, f"{count:,} episode{'s' * (count > 1)}", rmse])
    heading, page = titled_page(style, f"Calibration of {result.name}", note)
    left = page._replace(w=page.h)
    right = Box(left.right + GAP, left.y, page.right - left.right - GAP, left.h)
    listed = 96 + 36 * len(result.worst)
    upper, lower = right._replace(h=right.h - listed - GAP), right._replace(y=right.bottom - listed, h=listed)
    rows = [
        (
            each.label,
            f"{each.coverage90:.0%}",
            f"{each.rmse:.3g} {result.unit}",
            ", ".join(each.findings) or "none",
        )
        for each in result.worst
    ]
    error, duration = _error(result, style)
    return Scene(
        (
            heading,
            *axes(_reliability(result, style), 100, left, style, "%"),
            *axes(error, duration, upper, style),
            table(
                "Worst episodes" if count > 1 else "Episode",
                [("", "90% region held", "RMSE", "findings"), *rows],
                lower,
                style,
            ),
        )
    )


def band(x: np.ndarray, low: np.ndarray, high: np.ndarray, color: Color) -> list[Mark]:
    """In an opaque colour, since its pieces overlap at their edges."""
    known = np.flatnonzero(np.isfinite(low + high))
    return [
        Polygon([(x[a], low[a]), (x[b], low[b]), (x[b], high[b]), (x[a], high[a])], color, name="band")
        for a, b in pairwise(known)
    ]


def _reliability(result: "Calibration", style: Style) -> Chart:
    theme, claimed, (held, half) = style.theme, 100 * np.array(SHARES), 100 * np.array(result.curve)
    pale, marked = mix(theme.card, theme.belief, 0.3), [SHARES.index(0.5), SHARES.index(0.9)]
    points = np.stack([claimed, held], axis=1)
    marks = band(claimed, (held - half).clip(0), (held + half).clip(max=100), pale)
    keys = [Key("block", pale, "95% band")] * bool(marks) + [Key("line", theme.soft_ink, "ideal")]
    marks += [Lines([(0, 0), (100, 100)], theme.soft_ink), Lines(points, theme.belief, 2.5, name="coverage")]
    marks.append(Dots(points[marked], theme.belief_bright, 5))
    keys.append(Key("dot", theme.belief_bright, "{:.1%} and {:.1%}".format(*result.coverage.values())))
    ticks = [(n, f"{n}%") for n in range(0, 101, 10)]
    return Chart("Truth inside, by the region's claim", keys, (0, 100), ticks, marks, ())


def _error(result: "Calibration", style: Style) -> tuple[Chart, float]:
    """Across the episodes that are still going at each time."""
    theme, duration = style.theme, max(1e-3, *(float(each.time[-1]) for each in result.episodes))
    times = np.linspace(0, duration, TIMES)
    known = [
        (each.time[np.isfinite(each.error)], each.error[np.isfinite(each.error)]) for each in result.episodes
    ]
    errors = [np.interp(times, at, error, np.nan, np.nan) for at, error in known]
    with warnings.catch_warnings(action="ignore"):  # of times at which none has a value
        low, middle, high = np.nanquantile(errors, (0.1, 0.5, 0.9), axis=0)
    pale, top, several = mix(theme.card, theme.truth, 0.28), max(1e-6, np.nanmax(high)), len(errors) > 1
    line = Lines(np.stack([times, middle], axis=1)[np.isfinite(middle)], theme.truth, 2, name="error")
    keys = [Key("line", theme.truth, "median"), Key("block", pale, "10% to 90% of episodes")] * several
    marks = [*band(times, low, high, pale) * several, line]
    chart = Chart(f"Position error ({result.unit})", keys, (0, top), round_ticks(0, top, 3), marks, ())
    return chart, duration
