"""What the window lays over a frame: values beside the pointer, and a ring on what was picked."""

from functools import lru_cache

from beliefscope.render.pane import ROW, SMALL
from beliefscope.render.readings import Point
from beliefscope.render.scene import Box, Layer, Lines, Mark, Polygon, Text, arc, rounded
from beliefscope.render.style import Style


@lru_cache(maxsize=2)
def tooltip(at: Point, title: str, facts: tuple[tuple[str, str], ...], style: Style) -> Layer:
    theme, page = style.theme, style.page
    rows = [(title, "")] * bool(title) + list(facts)
    w = 44 + max(style.width(name, SMALL, True) + style.width(value, SMALL) for name, value in rows)
    h = 14 + ROW * len(rows)
    x = at[0] + 22 if at[0] + 22 + w < page.w else max(0, at[0] - 14 - w)
    box = Box(x, at[1] + 22 if at[1] + 22 + h < page.h else max(0, at[1] - 14 - h), w, h)
    marks: list[Mark] = [Polygon(rounded(box.inset(1, 1), 6), theme.page, theme.thing)]
    for n, (name, value) in enumerate(rows):
        y = box.y + 7 + (n + 0.5) * ROW
        marks.append(
            Text((box.x + 11, y), name, theme.soft_ink if value else theme.ink, SMALL, bold=not value)
        )
        marks.append(Text((box.right - 11, y), value, theme.ink, SMALL, 1, name=name))
    return Layer(box, tuple(marks), name="tooltip")


@lru_cache(maxsize=8)
def ring(at: Point, radius: float, within: Box, style: Style) -> Layer:
    circle = arc(at, radius)
    return Layer(
        within, (Lines(circle, style.theme.page, 4), Lines(circle, style.theme.ink, 1.8, name="picked"))
    )
