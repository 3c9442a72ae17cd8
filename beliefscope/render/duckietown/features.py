"""The features view: the 15 numbers that a policy is fed, and how a real robot could know each."""

from beliefscope.episodes.contexts import BeliefContext, LatentContext
from beliefscope.render.pane import BODY, pane, signed
from beliefscope.render.scene import Aim, Box, Color, Layer, Lines, Mark, Scene, Text
from beliefscope.render.style import Style
from beliefscope.sim.duckietown.names import FEATURES
from beliefscope.sim.duckietown.records import Projection

# Features that mean nothing while another, given by its number, is 0.
_NEEDS = {5: 4, **dict.fromkeys(range(8, 14), 7)}


def from_truth(context: LatentContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    return _table(
        context.truth.projection, "privileged", "read from the true state", style.theme.truth, box, style
    )


def from_belief(context: BeliefContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    projection = context.belief.estimates.projection
    return _table(projection, "estimated", "from the heaviest mode", style.theme.belief, box, style)


def _table(projection: Projection, source: str, note: str, hue: Color, box: Box, style: Style) -> Scene:
    theme = style.theme
    frame = pane(box, style, f"Features: {source}", note, hue, footer=False)
    body = frame.body.inset(max(10, (frame.body.w - 900) / 2), 0)
    pitch = body.h / (len(FEATURES) + 1)
    size = min(BODY, 0.8 * pitch, body.w / 25)
    # Columns: name, value (ending here), bar of the scaled feature, class.
    value_end, class_start = body.x + 19.4 * size, body.right - 4.4 * size
    bar_middle, bar_reach = (value_end + class_start) / 2, (class_start - value_end) / 2 - size
    with_bars = bar_reach > 1.4 * size

    def line(n: int, name: str, value: str, kind: str, color: Color) -> list[Mark]:
        y = body.y + (n + 0.5) * pitch
        cells = Text((body.x, y), name, color, size), Text((value_end, y), value, color, size, 1, name=name)
        return [*cells, Text((class_start, y), kind, theme.soft_ink, size)]

    shapes: list[Mark] = []
    texts = line(0, "feature", "value", "class", theme.soft_ink)
    if with_bars:
        texts.append(Text((bar_middle, body.y + pitch / 2), "−1 to 1", theme.soft_ink, size, 0.5))
    for k, (name, unit, kind) in enumerate(FEATURES):
        value, y = projection.quantities[k], body.y + (k + 1.5) * pitch
        absent = value is None or (k in _NEEDS and not projection.features[_NEEDS[k]])
        shown = (
            "none" if absent or value is None else f"{signed(value, 3)} {unit}" if unit else f"{value:.2g}"
        )
        texts += line(k + 1, name, shown, kind, theme.soft_ink if absent else theme.ink)
        shapes.append(Lines([(body.x, y - pitch / 2), (body.right, y - pitch / 2)], theme.rule, 0.7))
        if with_bars:
            track, end = (
                [(bar_middle - bar_reach, y), (bar_middle + bar_reach, y)],
                bar_reach * projection.features[k],
            )
            shapes.append(Lines(track, theme.rule, 0.4 * size))
            shapes.append(
                Lines([(bar_middle, y), (bar_middle + end, y)], theme.thing if absent else hue, 0.4 * size)
            )
    return Scene((frame.card,), (Layer(frame.body, (*shapes, *texts)),))
