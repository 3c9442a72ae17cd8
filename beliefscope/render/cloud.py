"""Marks for a belief over a pose, in any world whose y axis points down the page."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from beliefscope.belief.cloud import GRID, MAX_MODES, Belief
from beliefscope.render.pane import ROW, Key, Label, Pane, labels, legend, percent, scale_bar, well
from beliefscope.render.readings import Facts, Item, Point, pose_facts
from beliefscope.render.scene import Box, Camera, Dots, Field, Layer, Lines, Mark, Polygon, arc, look_at
from beliefscope.render.style import Style, Theme, faded

HEADINGS, CLOSE_HEADINGS, MAGNIFIED_HEADINGS = 120, 600, 30
AREA_UNITS = {1e5: (1e6, "km²"), 0.1: (1, "m²"), 1e-5: (1e-4, "cm²"), 0: (1e-6, "mm²")}
# A cloud's patch has no particles near its rim. Its glow fades there, or it would seem to end at a wall.
_FADE = (np.minimum(np.arange(GRID), np.arange(GRID)[::-1]) / 7).clip(max=1) ** 2
RIM = np.outer(_FADE, _FADE).astype(np.float32)
COMPACT = 0.14  # of the pane at its usual zoom: a mode that spreads further has no one place


def belief_layers(
    belief: Belief,
    frame: Pane,
    style: Style,
    camera: Camera,
    usual_zoom: float,
    ground: Callable[[Box, Camera], Iterable[Mark]],
    keys: Sequence[Key],
    others: tuple[Sequence[Mark], Sequence[Label]] = ((), ()),
    below: float = 0,
) -> tuple[Layer, ...]:
    """The cloud on its map, a magnified inset on its `ground`, and the legend. `others` are the world's own
    marks and labels, and labels keep clear of `below` units at the bottom."""
    theme = style.theme
    body = frame.body
    summary = belief.summary
    inset, beside = _share(frame.footer, style)
    density, count = density_marks(belief, theme), HEADINGS
    if camera.sx > usual_zoom and summary.modes[0].spread * camera.sx > 40:
        count = CLOSE_HEADINGS
    rings, tags = mode_marks(belief, theme, camera.sx, COMPACT * min(body.w, body.h) / usual_zoom)
    far, magnified = [*others[0], *heading_marks(belief, theme, count, 7 / camera.sx), *rings, *density], []
    if inset.h:
        close = magnifier(belief, inset)
        far.insert(
            0, Polygon(close.sees(inset).corners, None, faded(theme.soft_ink, 0.45), name="magnified area")
        )
        rim = Polygon(inset.inset(1.5, 1.5).corners, None, theme.rule, 3)
        magnified = [
            Layer(inset, (well(close.sees(inset), theme.well), *ground(inset, close)), close),
            Layer(
                inset,
                (*density, *heading_marks(belief, theme, MAGNIFIED_HEADINGS, 7 / close.sx)),
                close,
                "inset",
            ),
            Layer(inset, (rim, *scale_bar(inset, style, close.sx))),
        ]
    modes, drawn = len(summary.modes), f"{min(count, summary.particles)} of {summary.particles:,}"
    area = belief.area(summary.level90)
    shown = (
        Key("outline", theme.belief_bright, "50% region", _area(belief.area(summary.level50), area)),
        Key("outline", theme.belief, "90% region", _area(area, area)),
        *[Key("arrow" if len(summary.mean) > 2 else "", theme.belief_bright, "particles", drawn)]
        * bool(summary.particles),
        *keys,
        Key("", theme.belief, "modes", f"{modes} or more" if modes == MAX_MODES else str(modes)),
    )
    robot = Box(*camera(*summary.modes[0].position), 0, 0).inset(-22, -22)
    named = labels(body._replace(h=body.h - below), style, camera, [*tags, *others[1]], [robot])
    return (
        Layer(body, tuple(far), camera, "map"),
        Layer(body, tuple(named)),
        *magnified,
        legend(beside, style, shown),
    )


def _share(footer: Box, style: Style) -> tuple[Box, Box]:
    """Room for the inset, and for the legend."""
    if footer.w < 380 and footer.h >= 7 * ROW:
        inset = style.snap(footer._replace(h=min(footer.w, max(0.42 * footer.h, footer.h - 180))))
        return inset, Box(footer.x, inset.bottom + 4, footer.w, footer.bottom - inset.bottom - 4)
    inset = style.snap(footer._replace(w=min(max(78, min(0.44 * footer.w, footer.w - 250)), 1.6 * footer.h)))
    return inset, Box(inset.right + 14, footer.y, footer.right - inset.right - 14, footer.h)


def _area(square_metres: float, larger: float) -> str:
    """In the unit that suits the `larger` one beside it."""
    scale, unit = next(pair for least, pair in AREA_UNITS.items() if larger >= least)
    value = square_metres / scale
    return f"{value:,.{2 if value < 1 else 1 if value < 10 else 0}f} {unit}"


def density_marks(belief: Belief, theme: Theme) -> list[Mark]:
    """The weighted density, with its 50% and 90% regions."""
    summary, masses = belief.summary, np.array([mode.mass for mode in belief.summary.modes])
    # A stray particle is very dense, and must not set the scale so that the rest fades away.
    highest = belief.patches["peak"][: len(masses)][masses >= 0.1 * masses[0]].max()
    highest = belief.patches["peak"][belief.floors > 0].max(initial=highest)
    marks: list[Mark] = []
    for patch, floor in zip(belief.patches[::-1], belief.floors[::-1], strict=True):
        peak = patch["peak"]
        # A level under the floor is outlined by the patch beneath, and 2 is above every value.
        levels: Any = tuple(
            (at - floor) / peak if at > floor else 2 for at in (summary.level50, summary.level90)
        )
        values = (patch["values"] * RIM).astype(np.float16) if summary.particles else patch["values"]
        place = patch["origin"], patch["axes"], values
        marks.append(Field(*place, peak / highest, levels, theme.belief, theme.belief_bright, name="density"))
    return marks


def heading_marks(belief: Belief, theme: Theme, count: int, reach: float) -> list[Mark]:
    """That many particles, picked by weight, each as the tip of an arrowhead `reach` long."""
    if not belief.summary.particles:  # each mode stands for itself
        modes = [mode for mode in belief.summary.modes if mode.heading is not None]
        ticks = [
            (
                mode.position,
                mode.position + 3 * reach * np.array((np.cos(mode.heading or 0), -np.sin(mode.heading or 0))),
            )
            for mode in modes
        ]
        return [Lines(np.reshape(ticks, (-1, 2, 2)), theme.belief_bright, 1.8, name="headings")]
    # The picks are offset by an irrational share, so that none falls on the tie between two equal weights.
    reached = np.cumsum(belief.particles["weight"], dtype=float)
    picks = belief.particles[
        np.searchsorted(reached, (np.arange(count) + np.sqrt(0.5)) / count * reached[-1])
    ]
    if len(belief.summary.mean) == 2:  # they have no heading
        return [Dots(picks["position"], faded(theme.belief_bright, 0.55), 1.3, name="headings")]
    tips, barbs = picks["position"], picks["heading"][:, None] + (0.45, -0.45)
    ends = tips[:, None] - reach * np.stack([np.cos(barbs), -np.sin(barbs)], axis=2)
    segments = np.stack([tips.repeat(2, axis=0), ends.reshape(-1, 2)], axis=1)
    return [Lines(segments, faded(theme.belief_bright, 0.45), name="headings")]


def mode_marks(belief: Belief, theme: Theme, zoom: float, compact: float) -> tuple[list[Mark], list[Label]]:
    """A ring around each mode, which may be only a few pixels wide, and a label with its probability."""
    rings: list[Mark] = []
    tags = []
    for mode in (
        mode for mode in belief.summary.modes if mode.mass >= 0.01 or mode is belief.summary.modes[0]
    ):
        if mode.spread > compact:
            tags += [Label(mode.position, f"{percent(mode.mass)}, spread wide", theme.belief_bright, 24)] * (
                mode.mass < 0.995
            )
            continue
        if mode.spread * zoom < 8:
            # Dashed and grey, so that it is not taken for a region.
            dashes = arc(mode.position, 21 / zoom, count=24)[:-1].reshape(-1, 2, 2)
            rings.append(Lines(dashes, theme.soft_ink, 1.2, name="tag"))
        if mode.mass < 0.995:
            tags.append(
                Label(
                    mode.position,
                    percent(mode.mass),
                    theme.belief_bright,
                    max(28, min(80, 1.6 * mode.spread * zoom)),
                )
            )
    return rings, tags


def magnifier(belief: Belief, box: Box) -> Camera:
    """A camera on the heaviest mode. Its zoom moves in steps, so that it does not shiver."""
    mode = belief.summary.modes[0]
    span = 1.5 ** np.ceil(np.log(max(0.03, 4.2 * mode.spread)) / np.log(1.5))
    return look_at(mode.position, min(box.w, box.h) / span, box)


def density_facts(belief: Belief, point: Point) -> Facts:
    density, summary = belief.density(np.array([point]))[0], belief.summary
    region = (
        "the 50%" if density >= summary.level50 else "the 90%" if density >= summary.level90 else "neither"
    )
    return {"density": f"{density:,.4g} per m²", "in": f"{region} region"}


def nearest_particle(belief: Belief, near: Point, axes: str) -> list[Item]:
    cloud = belief.particles
    if not belief.summary.particles:
        return []
    index = int(np.argmin(np.hypot(*(cloud["position"] - np.array(near, cloud["position"].dtype)).T)))
    (x, y), heading, weight = (cloud[name][index].tolist() for name in ("position", "heading", "weight"))
    facts = pose_facts(axes, x, y, heading if len(belief.summary.mean) > 2 else None)
    if belief.sampled:
        facts["weight"] = "equal: this is a sample"
    else:
        facts |= {"weight": f"{weight:.3g}", "against the mean": f"{weight * len(cloud):.2f}×"}
    return [Item(f"Particle {index + 1:,} of {len(cloud):,}", (x, y), facts, lasting=False)]
