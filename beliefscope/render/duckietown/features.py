"""The features view: the 15 numbers that a policy is fed, and how a real robot could know each."""

from typing import NamedTuple

from beliefscope.episodes.contexts import BeliefContext, LatentContext
from beliefscope.render.pane import BODY, pane, signed
from beliefscope.render.scene import Aim, Box, Color, Dots, Layer, Lines, Mark, Scene, Text
from beliefscope.render.style import Style, Theme
from beliefscope.sim.duckietown.names import FEATURE_NEEDS, FEATURES
from beliefscope.sim.duckietown.records import Estimates, Projection

NAME_WIDTH, CLASS_WIDTH, LEAST_BAR = 12.8, 4.6, 4  # in text sizes


class Column(NamedTuple):
    heading: str
    width: float  # in text sizes
    cells: list[tuple[str, Color]]


def from_truth(context: LatentContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, projection = style.theme, context.truth.projection
    columns = [Column("value", 6.6, _values(projection, theme.ink, theme))]
    return _table("privileged", "read from the true state", columns, [(projection, theme.truth)], box, style)


def from_belief(context: BeliefContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, estimates = style.theme, context.belief.estimates
    bars = [(estimates.projection, theme.belief)]
    return _table("estimated", "from the heaviest mode", _estimated(estimates, theme), bars, box, style)


def compared(
    context: LatentContext, decided: LatentContext, belief: BeliefContext, box: Box, style: Style
) -> Scene:
    """A true value that lies outside its interval is starred."""
    theme, estimates, truth = style.theme, belief.belief.estimates, decided.truth.projection
    cells = []
    for k, ((text, color), interval) in enumerate(
        zip(_values(truth, theme.truth, theme), estimates.intervals, strict=True)
    ):
        value = _value(truth, k)
        outside = value is not None and interval and not interval[0] - 1e-9 <= value <= interval[1] + 1e-9
        cells.append(("* " * bool(outside) + text.split()[0], color))
    columns = [*_estimated(estimates, theme), Column("privileged", 5, cells)]
    bars = [(estimates.projection, theme.belief), (truth, theme.truth)]
    return _table("estimated and true", "* outside the interval", columns, bars, box, style)


def _value(projection: Projection, k: int) -> float | None:
    return (
        None if k in FEATURE_NEEDS and not projection.features[FEATURE_NEEDS[k]] else projection.quantities[k]
    )


def _number(value: float, unit: str) -> str:
    return signed(value, 3) if unit else f"{value:.2g}"


def _values(projection: Projection, color: Color, theme: Theme) -> list[tuple[str, Color]]:
    values = [(_value(projection, k), unit) for k, (_, unit, _) in enumerate(FEATURES)]
    return [
        ("none", theme.soft_ink) if v is None else (f"{_number(v, unit)} {unit}".strip(), color)
        for v, unit in values
    ]


def _estimated(estimates: Estimates, theme: Theme) -> list[Column]:
    intervals = [
        (" to ".join(dict.fromkeys(_number(end, unit) for end in ends)) if ends else "", theme.belief)
        for ends, (_, unit, _) in zip(estimates.intervals, FEATURES, strict=True)
    ]
    return [
        Column("estimate", 6.2, _values(estimates.projection, theme.ink, theme)),
        Column("90% interval", 8.2, intervals),
    ]


def _table(
    source: str,
    note: str,
    columns: list[Column],
    bars: list[tuple[Projection, Color]],
    box: Box,
    style: Style,
) -> Scene:
    """Each row has a name, these columns, a bar for the scaled feature if there is room, and its class."""
    theme, needed = style.theme, NAME_WIDTH + sum(column.width for column in columns) + 1 + CLASS_WIDTH
    title = f"Features: {source}" if style.width(f"Features: {source}", 24, True) < box.w - 60 else "Features"
    frame = pane(box, style, title, note, bars[0][1], footer=False)
    body = frame.body.inset(max(2, (frame.body.w - 1100) / 2), 0)
    pitch = body.h / (len(FEATURES) + 1)
    size = min(BODY, 0.8 * pitch, body.w / needed)
    ys = [body.y + (n + 0.5) * pitch for n in range(len(FEATURES) + 1)]
    shapes: list[Mark] = [
        Lines([[(body.x, y - pitch / 2), (body.right, y - pitch / 2)] for y in ys[1:]], theme.rule, 0.7)
    ]
    texts: list[Mark] = []
    for y, (name, _, kind) in zip(ys, [("feature", "", "class"), *FEATURES], strict=True):
        texts.append(Text((body.x, y), name, theme.ink if y > ys[0] else theme.soft_ink, size))
        texts.append(Text((body.right - CLASS_WIDTH * size, y), kind, theme.soft_ink, size))
    x = body.x + NAME_WIDTH * size
    for column in columns:
        x += column.width * size
        texts.append(Text((x, ys[0]), column.heading, theme.soft_ink, size, 1))
        for y, (text, color), (name, _, _) in zip(ys[1:], column.cells, FEATURES, strict=True):
            texts.append(Text((x, y), text, color, size, 1, name=name))
    reach = (body.right - CLASS_WIDTH * size - x) / 2 - size
    if 2 * reach > LEAST_BAR * size:
        texts.append(Text((x + size + reach, ys[0]), "−1 to 1", theme.soft_ink, size, 0.5))
        shapes += _bars(bars, x + size + reach, reach, ys[1:], 0.4 * size, theme)
    return Scene((frame.card,), (Layer(frame.body, (*shapes, *texts)),))


def _bars(
    bars: list[tuple[Projection, Color]],
    middle: float,
    reach: float,
    ys: list[float],
    width: float,
    theme: Theme,
) -> list[Mark]:
    """The first projection as bars, and any other as dots."""
    marks: list[Mark] = [Lines([[(middle - reach, y), (middle + reach, y)] for y in ys], theme.rule, width)]
    for n, (projection, hue) in enumerate(bars):
        ends = [
            (middle + reach * projection.features[k], y)
            for k, y in enumerate(ys)
            if _value(projection, k) is not None
        ]
        marks.append(
            Dots(ends, hue, 0.4 * width)
            if n
            else Lines([[(middle, end[1]), end] for end in ends], hue, width)
        )
    return marks
