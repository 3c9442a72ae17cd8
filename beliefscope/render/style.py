"""Colours, and how large things are drawn."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from beliefscope.errors import InputError, suggest
from beliefscope.render.scene import Box, Color
from beliefscope.render.text import font_pixels, text_width

MIN_SIDE, MAX_SIDE = 120, 8192  # pixels


def color(code: str) -> Color:
    red, green, blue = (byte / 255 for byte in bytes.fromhex(code))
    return red, green, blue, 1.0


def faded(base: Color, alpha: float) -> Color:
    return base[0], base[1], base[2], alpha


def mix(a: Color, b: Color, share: float) -> Color:
    """That share of the way from a to b."""
    red, green, blue, alpha = (x + share * (y - x) for x, y in zip(a, b, strict=True))
    return red, green, blue, alpha


@dataclass(frozen=True, eq=False)
class Theme:
    # Orange, bluish green and blue stay apart under the common kinds of colour blindness.
    truth: Color
    observation: Color
    belief: Color
    belief_bright: Color
    page: Color
    card: Color
    rule: Color
    ink: Color
    soft_ink: Color
    well: Color
    shade: Color
    lit: Color
    road: Color
    ground: Color
    grass: Color
    paint: Color
    centre_paint: Color
    thing: Color
    tree: Color
    duck: Color
    stop: Color
    observer: Color  # an agent in its own views
    predator: Color
    runs: tuple[Color, ...]  # in a comparison. The first two differ in lightness, not only in hue.

    @lru_cache(maxsize=16)  # noqa: B019 - there are two themes, and they last
    def of_run(self, number: int) -> "Theme":
        """For runs that are drawn over each other, where colour must tell whose a mark is."""
        hue = self.runs[number]
        return replace(
            self,
            truth=hue,
            observation=hue,
            belief=hue,
            duck=hue,
            observer=hue,
            predator=mix(hue, self.card, 0.35),
            belief_bright=mix(hue, self.ink, 0.45),
        )


def _theme(runs: str, **codes: str) -> Theme:
    return Theme(runs=tuple(map(color, runs.split())), **{name: color(code) for name, code in codes.items()})


THEMES = {
    "dark": _theme(
        truth="ff9d42",
        observation="2fd6a3",
        belief="6f9bff",
        belief_bright="dce7ff",
        page="0c0f14",
        card="151a22",
        rule="2a323f",
        ink="e9edf3",
        soft_ink="97a3b4",
        well="0f1319",
        shade="0f1319",
        lit="1b282e",
        road="2b313c",
        ground="1b212a",
        grass="1b2b27",
        paint="aeb6c2",
        centre_paint="b8a566",
        thing="5b677a",
        tree="3c6a54",
        duck="ffdd55",
        stop="f2555a",
        observer="97a3b4",
        predator="e9edf3",
        runs="9fe8ff f0609e c9e04f a58bff e0a878 62c48c",
    ),
    "light": _theme(
        truth="d35f00",
        observation="00876a",
        belief="3b6ee6",
        belief_bright="10307f",
        page="ffffff",
        card="f7f8fa",
        rule="d5dae2",
        ink="171c24",
        soft_ink="566273",
        well="ffffff",
        shade="e1e5ea",
        lit="fbfffe",
        road="c3c9d3",
        ground="e9ecf0",
        grass="dcebdf",
        paint="ffffff",
        centre_paint="b8922a",
        thing="8894a6",
        tree="7fb093",
        duck="f0bd00",
        stop="d12f36",
        observer="566273",
        predator="171c24",
        runs="0b4f78 e8559b 7d8f00 7446d6 a3622a 1f9c63",
    ),
}


@dataclass(frozen=True, eq=False)
class Style:
    theme: Theme
    size: tuple[int, int]  # pixels
    scale: float  # pixels per layout unit

    @property
    def page(self) -> Box:
        return Box(0, 0, self.size[0] / self.scale, self.size[1] / self.scale)

    @lru_cache(maxsize=32)  # noqa: B019 - caches compare styles by identity
    def of_run(self, number: int) -> "Style":
        return replace(self, theme=self.theme.of_run(number))

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return text_width(text, font_pixels(size, self.scale), bold) / self.scale

    def shorten(self, text: str, room: float, size: float, bold: bool = False) -> str:
        """The text if it fits; else as much as does, with an ellipsis."""
        if self.width(text[:300], size, bold) <= room:
            return text[:300]
        cuts = (text[:n].rstrip() + "…" for n in range(min(len(text), 300) - 1, 0, -1))
        return next((cut for cut in cuts if self.width(cut, size, bold) <= room), "")

    def snap(self, box: Box) -> Box:
        """The nearest box that is drawn exactly."""
        return Box(*(v / self.scale for v in self.pixels(box)))

    def pixels(self, box: Box) -> tuple[int, int, int, int]:
        """A box in pixels. Its edges are even, since video keeps colour in blocks of two by two."""
        x, y, right, bottom = (2 * round(v * self.scale / 2) for v in (box.x, box.y, box.right, box.bottom))
        return x, y, right - x, bottom - y


def theme_named(name: str) -> Theme:
    if name not in THEMES:
        raise InputError(f"Unknown theme {name!r}. {suggest(name, THEMES)}")
    return THEMES[name]


def pixel_size(size: str | tuple[int, int]) -> tuple[int, int]:
    """A user's size, as "WxH" or a pair."""
    try:
        width, height = map(int, re.split("[xX×]", size) if isinstance(size, str) else size)
    except (TypeError, ValueError):
        raise InputError(f"size: write it as WIDTHxHEIGHT, such as 1280x720, not {size!r}.") from None
    if min(width, height) < MIN_SIDE or max(width, height) > MAX_SIDE:
        raise InputError(f"size: each side should be from {MIN_SIDE} to {MAX_SIDE}, not {width}x{height}.")
    return width, height


@lru_cache(maxsize=16)
def style_for(
    size: tuple[int, int], theme: str, design: tuple[int, int] = (1920, 1080), density: float = 1.0
) -> Style:
    """The style of a picture of `size` pixels, laid out for `design` units or thereabouts.

    Below that size text shrinks more slowly than the picture does, so that it stays legible. On a screen
    with `density` pixels to a point, it is the picture that many times smaller, drawn more finely.
    """
    # A tall picture stacks its panes, so it needs less width.
    ratio = min(size[0] / (design[0] if size[0] > size[1] else min(design)), size[1] / design[1]) / density
    return Style(
        theme_named(theme), size, density * (ratio if ratio >= 1 else min(ratio**0.55, 1.65 * ratio))
    )
