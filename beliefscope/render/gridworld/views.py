"""Truth, observation and belief on the grid."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import numpy as np

from beliefscope.belief.grid import CERTAIN, credible
from beliefscope.episodes.contexts import BeliefContext, LatentContext, ObservationContext
from beliefscope.render.gridworld import marks as draw
from beliefscope.render.pane import Key, Label, fading, labels, legend, pane, percent, unknown
from beliefscope.render.scene import (
    NO_CONTOURS,
    Aim,
    Box,
    Color,
    Field,
    Layer,
    Lines,
    Mark,
    Scene,
    arc,
    fit,
    over,
)
from beliefscope.render.style import Style, Theme, faded, mix
from beliefscope.sim.gridworld.records import is_predator

TRAIL = 30  # steps


def _shape(name: str) -> str:
    return "diamond" if is_predator(name) else "dot"


def _other(name: str, theme: Theme) -> Color:
    return theme.predator if is_predator(name) else theme.duck


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def truth_view(context: LatentContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, truth, sight = style.theme, context.truth, context.sensors
    frame = pane(box, style, "Truth", "what is really there", theme.truth)
    camera, here = draw.board_camera(sight.size, frame.body, style, aim), truth.cells[truth.subject]
    marks: list[Mark] = []
    if 0 <= sight.radius < 2 * sight.size:
        view = sight.in_view(here)
        marks.append(draw.squares(draw.cells_of(view), faded(theme.observation, 0.13), name="field of view"))
        marks.append(draw.outline(view, faded(theme.observation, 0.7), 1.2, "field of view"))
    if context.history:
        past = np.stack([context.history["x"][-TRAIL:], context.history["y"][-TRAIL:]], axis=1)
        marks.append(fading(np.concatenate([past, [here]]), theme.truth, TRAIL))
    tokens = [
        draw.Token(
            a.name, a.cell, theme.truth if a.name == truth.subject else _other(a.name, theme), a.captured
        )
        for a in sorted(truth.agents, key=lambda agent: agent.name != truth.subject)
    ]
    marks += draw.agents(tokens, theme, camera.sx)

    prey = [agent for agent in truth.agents if not is_predator(agent.name)]
    caught = any(agent.captured for agent in prey if agent.name == truth.subject)
    keys = (
        Key(
            _shape(truth.subject),
            theme.truth,
            truth.subject,
            "captured " * caught + "at {}, {}".format(*here),
        ),
        Key("diamond", theme.predator, "predators", str(len(truth.agents) - len(prey))),
        Key("dot", theme.duck, "free prey", str(sum(not agent.captured for agent in prey))),
        Key("cross", theme.duck, "captured prey", str(sum(agent.captured for agent in prey))),
        Key("area", theme.observation, "view", _reach(sight.radius, sight.size)),
    )
    layers = Layer(frame.body, tuple(marks), camera, "map"), legend(frame.footer, style, keys)
    return over(frame.card, draw.backdrop(context.map, frame.body, camera, style, False), layers, bool(aim))


def _reach(radius: int, size: int) -> str:
    if radius < 0:
        return "none"
    return "the whole board" if radius >= 2 * size else f"within {_count(radius, 'cell')}"


def observation_view(context: ObservationContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    """Centred on the agent if its view is local. Only what is in that view is drawn."""
    theme, sight, seen = style.theme, context.sensors, context.observation
    frame = pane(box, style, "Observation", f"what {seen.name} is told", theme.observation)
    body, (x, y), side = frame.body, seen.cell, 2 * sight.radius + 2
    if not aim and sight.radius >= 0 and side <= sight.size:
        camera = fit(Box(x - side / 2, y - side / 2, side, side), body)
    else:
        camera = draw.board_camera(sight.size, body, style, aim)
    view, color = sight.in_view(seen.cell), theme.observation
    marks: list[Mark] = [draw.squares(draw.cells_of(view), mix(theme.lit, color, 0.15), name="floor")]
    marks.append(
        draw.squares(draw.cells_of(view), theme.lit, 0.5 - (camera.sx >= 9) * 0.6 / camera.sx, "view")
    )
    marks.append(draw.squares(seen.obstacles, mix(theme.thing, theme.lit, 0.25), name="obstacles"))
    marks.append(draw.outline(np.ones_like(view), theme.thing, 1.5))
    marks.append(draw.outline(view, faded(color, 0.7), 1.5))
    rings, tags = _rings(context, color)
    marks += rings
    located = [draw.Token(other.name, other.cell, color) for other in seen.others if other.cell]
    marks += draw.agents([draw.Token(seen.name, seen.cell, theme.observer), *located], theme, camera.sx)

    def tally(predators: bool) -> str:
        total = sum(is_predator(other.name) == predators for other in seen.others)
        found = sum(is_predator(other.name) == predators for other in located)
        if not total:
            return "no others"
        return (
            "only distances" if sight.distances else f"{found} of {total}" if sight.agents else "not sensed"
        )

    keys = (
        Key(_shape(seen.name), theme.observer, seen.name, f"at {x}, {y}"),
        Key("diamond", color, "predators seen", tally(True)),
        Key("dot", color, "prey seen", tally(False)),
        Key(
            "block",
            theme.thing,
            "obstacles seen",
            f"{len(seen.obstacles):,}" if sight.obstacles else "not located",
        ),
        Key("hatch", theme.thing, "unknown"),
    )
    layers = Layer(body, tuple(marks), camera, "map"), Layer(body, tuple(labels(body, style, camera, tags)))
    return Scene((frame.card, _unknown(body, theme)), (*layers, legend(frame.footer, style, keys)))


def _rings(context: ObservationContext, color: Color) -> tuple[list[Mark], list[Label]]:
    """A circle through the cells at each distance that was sensed, labelled with who is that far away."""
    seen, names = context.observation, defaultdict(list)
    for other in seen.others:
        if other.distance is not None:
            names[other.distance].append(other)
    marks: list[Mark] = []
    tags = []
    for n, (distance, others) in enumerate(sorted(names.items())):
        marks.append(Lines(arc(seen.cell, distance + 0.5, count=96), faded(color, 0.7), 1.5, name="ring"))
        cells = draw.cells_of(context.sensors.fits(seen.cell, others[0])) - seen.cell
        towards = cells[int(len(cells) * (0.618 * n + 0.3) % len(cells))]  # spread out, and on the board
        at = seen.cell + towards * (distance + 0.5) / (np.hypot(*towards) or 1)
        who = ", ".join(other.name for other in others) if len(others) < 3 else f"{len(others)} agents"
        tags.append(Label(tuple(at), f"{who}: {distance}", color, 10))
    return marks, tags


@lru_cache(maxsize=32)
def _unknown(box: Box, theme: Theme) -> Layer:
    return Layer(box, unknown(box, theme))


def belief_view(context: BeliefContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, belief = style.theme, context.belief
    me, heat, shown, grids = belief.estimates, belief.heat, belief.shown, belief.grids
    frame = pane(box, style, "Belief", f"what {me.name} thinks" if box.w > 470 else "", theme.belief)
    camera, region = draw.board_camera(context.map.size, frame.body, style, aim), credible(heat, 0.9)
    core, walls = credible(heat, 0.5), context.map.blocked() & (heat == 0)
    values = (heat / (heat.max() or 1)).astype(np.float16)
    gain = 0.35 + 0.65 * np.sqrt(heat.max())  # a belief that is spread thin looks faint
    marks: list[Mark] = [
        Field(
            np.zeros(2), np.eye(2), values, gain, NO_CONTOURS, theme.belief, theme.belief, False, name="heat"
        ),
        _edge(region, walls, faded(theme.belief_bright, 0.55), 1.2, camera.sx, "region"),
        _edge(core, walls, theme.belief_bright, 2.2, camera.sx, "core"),
    ]
    tokens = [draw.Token(me.name, me.cell, theme.observer)]
    for (name, grid), captured in zip(grids.items(), me.captured, strict=True):
        if grid.max() >= CERTAIN:
            y, x = divmod(int(grid.argmax()), len(grid))
            tokens.append(draw.Token(name, (x, y), theme.belief_bright, captured > 0.5))
    marks += draw.agents(tokens, theme, camera.sx)

    kinds = {"predators" if is_predator(name) else "prey" for name in shown}
    about = shown[0] if len(shown) == 1 else f"a random one of {len(shown)} {'/'.join(kinds) or 'agents'}"
    peak = percent(heat.max()) if heat.max() >= 0.1 else f"{100 * heat.max():.2g}%"
    count, exact = belief.summary.particles, "exact" if len(grids) < 2 else "exact for each alone"
    keys = (
        Key("", theme.belief, "heat shows", about),
        Key("ramp", theme.belief, "chance in a cell", f"0 to {peak}"),
        Key("outline", theme.belief_bright, "50% region", _count(int(core.sum()), "cell")),
        Key("outline", faded(theme.belief_bright, 0.55), "90% region", _count(int(region.sum()), "cell")),
        Key(
            "",
            theme.belief,
            f"entropy, mean of all {len(belief.summary.about)}"
            if len(belief.summary.about) > 1
            else "entropy",
            f"{belief.entropy():.2f} bits",
        ),
        Key("", theme.belief, "filter", exact if count is None else f"{count:,} particles"),
        Key("block", theme.thing, "obstacle"),
    )
    layers = Layer(frame.body, tuple(marks), camera, name="map"), legend(frame.footer, style, keys)
    return over(frame.card, draw.backdrop(context.map, frame.body, camera, style, True), layers, bool(aim))


def _edge(region: np.ndarray, walls: np.ndarray, color: Color, width: float, zoom: float, name: str) -> Lines:
    """A region's outline. It takes in walls that touch no other free cell, which would only be holes."""

    def beside(mask: np.ndarray) -> np.ndarray:
        wide = np.pad(mask, 1)
        return np.asarray(wide[:-2, 1:-1] | wide[2:, 1:-1] | wide[1:-1, :-2] | wide[1:-1, 2:])

    edge = draw.outline(region | (walls & beside(region) & ~beside(~region & ~walls)), color, width, name)
    # A region in many small pieces is outlined faintly, or its outline would hide the heat.
    covered = len(edge.points) * edge.width / (region.size * zoom)
    return replace(edge, color=faded(color, color[3] * min(1.0, 0.04 / max(covered, 1e-9))))


def true_pose(context: LatentContext, belief: BeliefContext, theme: Theme, zoom: float) -> tuple[Mark, ...]:
    """The true cells of the agents that the heat map is about."""
    cells = context.truth.cells
    return tuple(mark for name in belief.belief.shown for mark in draw.frame_cell(cells[name], theme, zoom))
