"""The furniture that views share: a titled card, a legend, a scale bar and labels that keep apart."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from beliefscope.render.scene import (
    Box,
    Camera,
    Color,
    Dots,
    Layer,
    Lines,
    Mark,
    Polygon,
    Rectangles,
    Text,
    arc,
    rounded,
    text_last,
)
from beliefscope.render.style import Style, Theme, faded, mix

PAD, GAP = 18, 14  # inside a card, and between cards
TITLE, BODY, SMALL = 24, 19, 17  # text sizes
LEAST_BODY = 190  # a picture is not squeezed below this for its legend
ROW = 23  # the least height of a line of text in a list


class Pane(NamedTuple):
    card: Layer
    body: Box
    footer: Box


def card(box: Box, style: Style) -> Polygon:
    half = max(1, round(style.scale)) / style.scale / 2  # of a border that is whole pixels wide
    return Polygon(rounded(box.inset(half, half), 10), style.theme.card, style.theme.rule, 2 * half)


def well(box: Box, color: Color) -> Rectangles:
    """The floor of a picture, which shows where it is cut off."""
    return Rectangles([(box.x, box.y), (box.right, box.bottom)], color)


def unknown(box: Box, theme: Theme) -> tuple[Mark, ...]:
    """Hatching, for all that a sensor says nothing about."""
    hatch = [[(x, box.bottom), (x + box.h, box.y)] for x in np.arange(box.x - box.h, box.right, 14)]
    return well(box, theme.shade), Lines(hatch, mix(theme.shade, theme.thing, 0.14))


def split(box: Box, footer: bool = True) -> tuple[Box, Box]:
    """A card's body and its footer, which in a wide card stands beside the body. A small card has none."""
    inner = Box(box.x + PAD, box.y + 54, max(20, box.w - 2 * PAD), max(20, box.h - 66))
    bare = inner, inner._replace(y=inner.bottom, h=0)
    if not footer:
        return bare
    if box.w > max(560, 1.45 * box.h):
        width, inner = min(370, 0.46 * inner.w), inner._replace(h=max(20, inner.h - 6))
        body, below = inner._replace(w=inner.w - width - 16), inner._replace(x=inner.right - width, w=width)
    else:
        height = min(190, max(4 * ROW + 4, 0.25 * box.h))
        body = inner._replace(h=inner.h - height - 10)
        below = inner._replace(y=inner.bottom - height, h=height)
    return bare if min(body.w, body.h) < min(LEAST_BODY, 0.8 * min(inner.w, inner.h)) else (body, below)


@lru_cache(maxsize=128)
def pane(box: Box, style: Style, title: str, note: str, hue: Color, footer: bool = True) -> Pane:
    """A card with a title. Cards of one size have the same body, so that maps in them line up."""
    theme, x, y = style.theme, box.x + PAD, box.y + 28
    after = x + 32 + style.width(title, TITLE, True)
    marks: list[Mark] = [
        card(box, style),
        Dots((x + 6, y), hue, 6),
        Text((x + 20, y), title, theme.ink, TITLE, bold=True),
    ]
    if style.width(note, BODY) <= box.right - PAD - after:
        marks.append(Text((after, y + 1.5), note, theme.soft_ink, BODY))
    body, below = map(style.snap, split(box, footer))
    if footer:
        marks.insert(1, well(body, theme.well))
    return Pane(Layer(box, tuple(marks)), body, below)


class Key(NamedTuple):
    """A line of a legend."""

    swatch: str  # a kind that `swatch` draws, or "" for none
    color: Color
    label: str
    value: str = ""


def swatch(kind: str, color: Color, x: float, y: float) -> list[Mark]:
    """A sample of a mark, 18 units wide from x."""
    square = Box(x + 1, y - 6, 16, 12).corners
    ramp = np.array([faded(color, 0.1 + 0.14 * n) for n in range(6)])
    samples: dict[str, Mark] = {
        "line": Lines([(x + 1, y), (x + 17, y)], color, 3),
        "arrow": Lines([(x + 4, y - 4.5), (x + 14, y), (x + 4, y + 4.5)], color, 1.2),
        "dashes": Lines([[(x + 9, y + n), (x + 9, y + n + 3)] for n in (-8, -1.5, 5)], color, 1.5),
        "hatch": Lines([[(x + n, y + 6), (x + n + 8, y - 6)] for n in (0, 5, 10)], color, 1.2),
        "diamond": Polygon([(x + 2, y), (x + 9, y - 7), (x + 16, y), (x + 9, y + 7)], color),
        "cross": Lines([[(x + 4, y - 5), (x + 14, y + 5)], [(x + 4, y + 5), (x + 14, y - 5)]], color, 2.5),
        "ramp": Lines([(x + 3 * n, y) for n in range(7)], ramp, 12, round=False),
        "block": Rectangles([(x + 3, y - 6), (x + 15, y + 6)], color),
        "plus": Lines([[(x + 3, y), (x + 15, y)], [(x + 9, y - 6), (x + 9, y + 6)]], color, 2.2),
        "ring": Lines(arc((x + 9, y), 6), color, 1.6),
        "dot": Dots((x + 9, y), color, 6),
        "area": Polygon(square, faded(color, 0.25), faded(color, 0.7)),
        "outline": Polygon(square, None, color, 2),
    }
    return [samples[kind]] if kind else []


@lru_cache(maxsize=128)
def legend(box: Box, style: Style, keys: tuple[Key, ...]) -> Layer:
    """A list that doubles as a readout. A value that does not fit beside its label goes under it. Where room
    runs out, such values and the last keys are dropped."""
    theme, box, room = style.theme, box._replace(w=min(box.w, 620)), int(box.h / ROW)
    keys, lines = keys[:room], []
    for n, key in enumerate(keys):
        label, width = style.shorten(key.label, box.w - 32, BODY), style.width(key.value, BODY)
        beside = width <= box.w - 40 - style.width(label, BODY)
        lines.append(key._replace(label=label, value=key.value * beside))
        if key.value and not beside and width < box.w and len(lines) + len(keys) - n <= room:
            lines.append(Key("", key.color, "", key.value))
    pitch = min(36, box.h / max(1, len(lines)))
    marks: list[Mark] = []
    for n, key in enumerate(lines):
        y = (
            box.y
            + (box.h - pitch * len(lines)) / 2
            + (n + 0.5) * pitch
            - (pitch - ROW) * 0.6 * (not key.label)
        )
        marks += swatch(key.swatch, key.color, box.x + 1, y)
        marks += [
            Text((box.x + 30, y), key.label, theme.soft_ink, BODY),
            Text((box.right - 2, y), key.value, theme.ink, BODY, 1),
        ]
    return Layer(box, text_last(marks), name="legend")


def fading(path: np.ndarray, color: Color, longest: int) -> Lines:
    """A trail that fades to nothing `longest` segments back from its end."""
    colors = np.tile(color, (len(path) - 1, 1))
    colors[:, 3] = np.arange(longest - len(colors) + 1, longest + 1) / longest
    return Lines(path, colors, 2.5, round=False, name="trail")


def round_down(value: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is no more than `value`."""
    power = 10.0 ** math.floor(math.log10(value) + 1e-9)
    return next(step * power for step in (5, 2, 1) if step * power <= value * (1 + 1e-8))


def length(metres: float) -> str:
    return f"{metres:g} m" if metres >= 0.1 else f"{metres * 100:g} cm"


def signed(value: float, digits: int) -> str:
    return f"{round(value, digits) + 0.0:+.{digits}f}".replace("-", "−")


def percent(share: float) -> str:
    """Never rounded to a certainty that it is not."""
    return ">99%" if 0.995 <= share < 0.9995 else "<1%" if 0.0005 < share < 0.005 else f"{share:.0%}"


@lru_cache(maxsize=64)
def scale_bar(box: Box, style: Style, zoom: float) -> tuple[Mark, ...]:
    """In the bottom left corner of a box, for a camera of `zoom` units per metre."""
    metres = round_down(max(4, min(0.3 * box.w, box.w - 72, 140)) / zoom)
    x, y, end, ink = box.x + 11, box.bottom - 11, box.x + 11 + metres * zoom, style.theme.soft_ink
    bar = Lines([(x, y - 5), (x, y), (end, y), (end, y - 5)], ink, 1.5, name="scale bar")
    # It may lie over a busy picture.
    ends = [(x, y - 2), (end + 8 + style.width(length(metres), SMALL) - 4, y - 2)]
    return (
        Lines(ends, faded(style.theme.well, 0.75), 19),
        bar,
        Text((end + 8, y - 3), length(metres), ink, SMALL, name="scale"),
    )


class Label(NamedTuple):
    at: tuple[float, float]  # before the camera
    text: str
    color: Color
    clear: float = 16  # units to keep from that point


def labels(
    box: Box, style: Style, camera: Camera, wanted: Iterable[Label], taken: Iterable[Box] = ()
) -> list[Mark]:
    """Each label on a tag beside its point, on the free side, or else corner, nearest the middle of the
    box. One that has no room is left out."""
    placed = [(camera(*label.at), label) for label in wanted]
    used = [
        *taken,
        *(Box(x, y, 0, 0).inset(-0.7 * label.clear, -0.7 * label.clear) for (x, y), label in placed),
    ]
    tags: list[Mark] = []
    texts: list[Mark] = []
    for (x, y), label in placed:
        w, h, gap = style.width(label.text, SMALL, True) + 14, 24, label.clear
        sides = [
            (x + gap, y - h / 2),
            (x - gap - w, y - h / 2),
            (x - w / 2, y - gap - h),
            (x - w / 2, y + gap),
        ]
        corners = [(x + u, y + v) for u in (gap, -gap - w) for v in (0.7 * gap, -0.7 * gap - h)]
        choices = ([Box(*corner, w, h) for corner in places] for places in (sides, corners))
        for tag in chain(*(sorted(each, key=lambda b: math.dist(b.centre, box.centre)) for each in choices)):
            inside = box.x <= tag.x and tag.right <= box.right and box.y <= tag.y and tag.bottom <= box.bottom
            if inside and not any(tag.overlap(other) for other in used):
                used.append(tag)
                spine = [(tag.x + h / 2, tag.centre[1]), (tag.right - h / 2, tag.centre[1])]
                near = np.clip((x, y), (tag.x, tag.y), (tag.right, tag.bottom))
                tags.append(Lines([near, (near + np.array((x, y))) / 2], faded(label.color, 0.6), name="tag"))
                tags.append(Lines(spine, faded(style.theme.page, 0.82), h, name="tag"))
                texts.append(Text(tag.centre, label.text, label.color, SMALL, 0.5, bold=True, name="label"))
                break
    return tags + texts


def table(title: str, rows: Sequence[Sequence[str]], box: Box, style: Style) -> Layer:
    """A card that lists rows under their headings. Columns share the room by the width of their text."""
    theme, pitch = style.theme, min(36, (box.h - 56) / len(rows))
    widths = np.array(
        [20 + max(style.width(text, BODY) for text in column) for column in zip(*rows, strict=True)]
    )
    widths *= (box.w - 2 * PAD) / widths.sum()
    marks: list[Mark] = [card(box, style), Text((box.x + PAD, box.y + 22), title, theme.ink, BODY, bold=True)]
    for n, row in enumerate(rows):
        y = box.y + 44 + (n + 0.5) * pitch
        if n:
            marks.append(Lines([(box.x + PAD, y - pitch / 2), (box.right - PAD, y - pitch / 2)], theme.rule))
        for text, x, width in zip(row, box.x + PAD + np.cumsum(widths) - widths, widths, strict=True):
            marks.append(
                Text((x, y), style.shorten(text, width - 8, BODY), theme.ink if n else theme.soft_ink, BODY)
            )
    return Layer(box, tuple(marks))
