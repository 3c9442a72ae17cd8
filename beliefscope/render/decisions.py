"""Views of why a policy acted: its values, its search, and its table."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from beliefscope.agents.decision import Option, Slice
from beliefscope.episodes.contexts import DecisionContext
from beliefscope.render.pane import BODY, SMALL, Key, pane, signed, swatch, well
from beliefscope.render.scene import (
    Aim,
    Box,
    Camera,
    Color,
    Dots,
    Layer,
    Lines,
    Mark,
    Polygon,
    Scene,
    Text,
    text_last,
)
from beliefscope.render.style import Style, Theme, faded, mix


def lacks(view: str, context: DecisionContext) -> str:
    """Why a view has nothing to show, if it has not."""
    reasons = context.reasons
    if context.last:
        return "No action follows the last step: go back one or more"
    if view == "supervisor":
        return "No supervisor ruled here" * (context.ruling is None)
    if view == "search":
        return "No search was made here" * (not (reasons and reasons.tree))
    if view == "policy":
        return "No table was consulted here" * (not (reasons and reasons.slice))
    return "No action values were given here" * (not (reasons and reasons.options))


def _cost(context: DecisionContext) -> str:
    parts = (context.calls, "{:,.0f} model calls"), (1000 * context.seconds, "{:.1f} ms")
    return " in ".join(form.format(value) for value, form in parts if not math.isnan(value))


def _rows(every: Sequence[Option], box: Box, style: Style, room: int = 24) -> list[Mark]:
    """A row for each action, with its value on a scale from the worst to the best."""
    ranked = sorted(every, key=lambda option: (not option.chosen, -(option.visits or 0), -option.value))
    theme, options = style.theme, [option for option in every if option in ranked[:room]]
    title = "action" if len(every) <= room else f"{room} of {len(every)} actions"
    pitch = min(44, box.h / (len(options) + 1))
    size, counted = min(BODY, 0.86 * pitch), options[0].visits is not None
    names = [option.name.replace("_", " ") for option in options]
    values = [option.value for option in every]
    digits = int(np.clip(2 - math.floor(math.log10(np.ptp(values) or 1)), 1, 4))
    texts = [signed(option.value, digits) for option in options]
    value_end = box.right - counted * 4.2 * size
    left = box.x + 14 + max(style.width(name, size, True) for name in names)
    right = value_end - 14 - max(style.width(text, size) for text in texts)
    y = box.y + (box.h - pitch * (len(options) + 1)) / 2 + pitch / 2
    marks: list[Mark] = [
        Text((box.x, y), title, theme.soft_ink, size),
        Text((value_end, y), "value", theme.soft_ink, size, 1),
    ]
    marks += [Text((box.right - 1, y), "visits", theme.soft_ink, size, 1)] * counted
    for option, name, text in zip(options, names, texts, strict=True):
        y, hue = y + pitch, theme.ink if option.chosen else theme.soft_ink
        marks += [
            Text((box.x, y), name, hue, size, bold=option.chosen),
            Text((value_end, y), text, hue, size, 1, name="value"),
        ]
        marks += [Text((box.right - 1, y), f"{option.visits or 0:,}", hue, size, 1, name="visits")] * counted
        if right - left > 30:
            x = (
                left
                + 6
                + (right - left - 12)
                * ((option.value - min(values)) / np.ptp(values) if np.ptp(values) else 0.5)
            )
            marks += [
                Lines([(left, y), (right, y)], theme.rule, 2),
                Dots((x, y), theme.duck if option.chosen else theme.thing, min(6, 0.3 * pitch)),
            ]
    return list(text_last(marks))


def values_view(context: DecisionContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    frame = pane(box, style, "Values", "of each next action", style.theme.duck, footer=False)
    body = frame.body.inset(max(2, (frame.body.w - 760) / 2), 0)
    cost = Text(
        (body.right, body.bottom - 12),
        style.shorten(_cost(context), body.w, SMALL),
        style.theme.soft_ink,
        SMALL,
        1,
    )
    return Scene(
        (frame.card,),
        (Layer(frame.body, (*_rows(context.reasons.options, body._replace(h=body.h - 26), style), cost)),),
    )


def search_view(
    ground: Callable[[DecisionContext, Box, Camera, Style], Iterable[Layer]],
    least: float,
    context: DecisionContext,
    box: Box,
    style: Style,
    aim: Aim | None = None,
) -> Scene:
    """On a world's `ground`, with at least that much of it in sight."""
    theme, reasons = style.theme, context.reasons
    frame = pane(box, style, "Search", "the futures that it tried", theme.duck)
    body, edges = frame.body, np.array(reasons.tree)
    ends, start = edges[:, :4].reshape(-1, 2, 2), edges[0, :2]
    points = np.concatenate([ends.reshape(-1, 2), *map(np.array, reasons.rollouts)])
    span = least * 1.5 ** math.ceil(math.log(max(1, 1.25 * np.ptp(points, axis=0).max() / least), 1.5))
    # The centre moves in steps, or the picture would shiver.
    centre = np.rint((points.min(axis=0) + points.max(axis=0)) / 2 / (span / 8)) * span / 8
    camera = (aim or Aim(tuple(centre), span)).camera(body)
    marks: list[Mark] = []
    for path, failed in sorted(zip(reasons.rollouts, reasons.failed, strict=True), key=lambda pair: pair[1]):
        marks.append(
            Lines(np.array(path), faded(theme.stop if failed else theme.soft_ink, 0.4), 1.2, name="rollout")
        )
        marks += [Dots(path[-1], theme.stop, 2.5, "rollout")] * failed
    weights = np.log(edges[:, 4]) / max(1.0, np.log(edges[:, 4].max()))
    for band in range(4):
        own = np.minimum(3, (4 * weights).astype(int)) == band
        marks.append(Lines(ends[own], faded(theme.duck, 0.35 + 0.2 * band), 1 + 1.1 * band, name="tree"))
    marks += [Dots(start, theme.well, 6.5), Dots(start, theme.ink, 5)]
    keys, x = [], body.x + 8
    for key in (
        Key("line", theme.duck, "tree"),
        Key("line", theme.soft_ink, "rollouts"),
        Key("dot", theme.stop, "lost"),
    ):
        if (end := x + 32 + style.width(key.label, SMALL)) < body.right:
            keys += [
                *swatch(key.swatch, key.color, x, body.y + 15),
                Text((x + 24, body.y + 15), key.label, theme.soft_ink, SMALL),
            ]
            strip, x = Box(body.x, body.y, end + 2 - body.x, 30), end + 6
    layers = [*ground(context, body, camera, style), Layer(body, tuple(marks), camera, "map")]
    layers += [Layer(body, (well(strip, faded(theme.well, 0.85)), *keys))] if keys else []
    if (room := int(frame.footer.h / 17) - 1) > 0:
        layers.append(Layer(frame.footer, tuple(_rows(reasons.options, frame.footer, style, room))))
    return Scene((frame.card,), tuple(layers))


def policy_view(context: DecisionContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    """Three grids over the same two variables. The ringed cell is the one that was consulted."""
    theme, cut = style.theme, context.reasons.slice
    frame = pane(box, style, "Policy", f"{cut.across} across, {cut.down} down", theme.duck, footer=False)
    body, size = frame.body, min(SMALL, frame.body.w / 26)
    fixed = [f"{name}: {value}" for name, value in cut.fixed.items()]
    lines = [" · ".join(part) for part in (["Fixed", *fixed[:2]], fixed[2:])]
    marks: list[Mark] = [
        Text(
            (body.x, body.bottom - 34 + 22 * n),
            style.shorten(line, body.w, size),
            theme.ink,
            size,
            name="fixed",
        )
        for n, line in enumerate(lines)
    ]
    area, values, ties = body._replace(h=body.h - 52), np.array(cut.values), np.array(cut.ties)
    shades = (values - values.min()) / (np.ptp(values) or 1)
    grids = (
        (
            "action",
            [[name.replace("_", " ") for name in row] for row in cut.actions],
            _action_shades(cut, theme),
        ),
        (
            "value",
            [[f"{round(v, 2):.3g}".replace("-", "−") for v in row] for row in values],
            [[mix(theme.well, theme.belief, 0.05 + 0.5 * s) for s in row] for row in shades],
        ),
        (
            "actions tied for best",
            [[str(n) * int(n > 1) for n in row] for row in ties],
            [[mix(theme.well, theme.stop, 0.45 * (n > 1)) for n in row] for row in ties],
        ),
    )
    for (title, texts, colors), cell in zip(
        grids, area.grid(*((3, 1) if area.w > 2.2 * area.h else (1, 3)), 10), strict=True
    ):
        marks += _grid(cut, title, texts, colors, cell, style)
    return Scene((frame.card,), (Layer(body, text_last(marks)),))


def _action_shades(cut: Slice, theme: Theme) -> list[list[Color]]:
    """A hue for the way it turns, stronger for the faster."""
    hues = {"left": theme.runs[0], "straight": theme.thing, "right": theme.runs[1], "brake": theme.duck}
    return [
        [
            mix(theme.well, hues.get(name.split("_")[-1], theme.thing), 0.2 if "slow" in name else 0.4)
            for name in row
        ]
        for row in cut.actions
    ]


def _short(words: str) -> str:
    """Such as `f str` for `fast straight`."""
    *first, last = words.replace(",", "").split()
    return " ".join([*(word[0] for word in first), last if len(last) < 6 else last[:3]])


def _grid(
    cut: Slice, title: str, texts: list[list[str]], colors: list[list[Color]], box: Box, style: Style
) -> list[Mark]:
    theme, (rows, columns) = style.theme, (len(cut.rows), len(cut.columns))
    size, across = min(SMALL, 0.8 * box.h / (rows + 2), box.w / (columns + 1) / 6.2), cut.columns
    if size < 0.7 * SMALL:  # initials leave room for larger letters
        size = min(SMALL, 0.8 * box.h / (rows + 2), box.w / (columns + 1.5) / 3.9)
        across = tuple(map(_short, across))
        texts = [[*map(_short, row)] for row in texts] if title == "action" else texts
    margin = 8 + max(style.width(name, size) for name in cut.rows)
    cells = Box(
        box.x + margin, box.y + 2.6 * size, box.w - margin - 2, min(box.h - 2.6 * size - 2, 70 * rows)
    ).grid(columns, rows, 2)
    marks: list[Mark] = [Text((box.x, box.y + 0.6 * size), title, theme.ink, size, bold=True)]
    marks += [
        Text((cell.centre[0], cell.y - 0.7 * size), name, theme.soft_ink, size, 0.5)
        for name, cell in zip(across, cells, strict=False)
    ]
    marks += [
        Text((cell.x - 6, cell.centre[1]), name, theme.soft_ink, size, 1)
        for name, cell in zip(cut.rows, cells[::columns], strict=True)
    ]
    for (row, column), cell in zip(np.ndindex(rows, columns), cells, strict=True):
        marks += [
            well(cell, colors[row][column]),
            Text(cell.centre, texts[row][column], theme.ink, size, 0.5, name=title),
        ]
    return [
        *marks,
        Polygon(cells[cut.here[0] * columns + cut.here[1]].corners, None, theme.ink, 2, name="here"),
    ]
