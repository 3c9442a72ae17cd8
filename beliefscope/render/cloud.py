"""Marks for a belief over a pose, in any world whose y axis points down the page."""

import numpy as np

from beliefscope.belief.cloud import Belief
from beliefscope.render.pane import Label, percent
from beliefscope.render.scene import Box, Camera, Field, Lines, Mark, arc, look_at
from beliefscope.render.style import Theme, faded

COMPACT = 0.3  # m: a mode that spreads further has no one place to ring


def density_marks(belief: Belief, theme: Theme) -> list[Mark]:
    """The weighted density, with its 50% and 90% regions."""
    summary, highest = belief.summary, belief.patches["peak"].max()
    marks: list[Mark] = []
    for patch in belief.patches[::-1]:
        peak = patch["peak"]
        levels = summary.level50 / peak, summary.level90 / peak
        place = patch["origin"], patch["axes"], patch["values"]
        marks.append(Field(*place, peak / highest, levels, theme.belief, theme.belief_bright, name="density"))
    return marks


def heading_marks(belief: Belief, theme: Theme, count: int, reach: float) -> list[Mark]:
    """That many particles, picked by weight, each as the tip of an arrowhead `reach` long."""
    # The picks are offset by an irrational share, so that none falls on the tie between two equal weights.
    reached = np.cumsum(belief.particles["weight"], dtype=float)
    picks = belief.particles[
        np.searchsorted(reached, (np.arange(count) + np.sqrt(0.5)) / count * reached[-1])
    ]
    tips, barbs = picks["position"], picks["heading"][:, None] + (0.45, -0.45)
    ends = tips[:, None] - reach * np.stack([np.cos(barbs), -np.sin(barbs)], axis=2)
    segments = np.stack([tips.repeat(2, axis=0), ends.reshape(-1, 2)], axis=1)
    return [Lines(segments, faded(theme.belief_bright, 0.45), name="headings")]


def mode_marks(belief: Belief, theme: Theme, zoom: float) -> tuple[list[Mark], list[Label]]:
    """A ring around each mode, which may be only a few pixels wide, and a label with its probability."""
    rings: list[Mark] = []
    tags = []
    for mode in (
        mode for mode in belief.summary.modes if mode.mass >= 0.01 or mode is belief.summary.modes[0]
    ):
        if mode.spread > COMPACT:
            tags.append(Label(mode.position, f"{percent(mode.mass)}, spread wide", theme.belief_bright, 24))
            continue
        if mode.spread * zoom < 8:
            # Dashed and grey, so that it is not taken for a region.
            dashes = arc(mode.position, 21 / zoom, count=24)[:-1].reshape(-1, 2, 2)
            rings.append(Lines(dashes, theme.soft_ink, 1.2, name="tag"))
        tags.append(Label(mode.position, percent(mode.mass), theme.belief_bright, 28))
    return rings, tags


def magnifier(belief: Belief, box: Box, least: float) -> Camera:
    """A camera on the heaviest mode, `least` units per metre or more. Its zoom moves in steps, so that it
    does not shiver."""
    mode = belief.summary.modes[0]
    span = 1.5 ** np.ceil(np.log(max(0.03, 4 * mode.spread)) / np.log(1.5))
    return look_at(mode.position, max(least, min(box.w, box.h) / span), box)
