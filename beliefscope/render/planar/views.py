"""Truth, observation and belief in the plane."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from beliefscope.belief.cloud import Belief
from beliefscope.episodes.contexts import BeliefContext, LatentContext, ObservationContext
from beliefscope.render import cloud
from beliefscope.render.pane import Key, fading, legend, pane, signed
from beliefscope.render.planar.site import AXIS_ROOM, backdrop, ground, page, whole_site
from beliefscope.render.scene import Aim, Box, Color, Dots, Layer, Lines, Mark, Polygon, Scene, arc, over
from beliefscope.render.sensing import range_rings, reading, robot_frame
from beliefscope.render.style import Style, Theme, faded, mix
from beliefscope.sim.planar.scenario import Sensors

TRAIL, LONGEST_PATH = 60, 1500  # points
_ARROW = np.array([(-0.35, 0), (-0.75, -0.7), (1, 0), (-0.75, 0.7)])


def robot(
    pose: Any, color: Color, edge: Color, zoom: float, size: float = 12, name: str = "robot"
) -> list[Mark]:
    """An arrowhead, or a dot if there is no heading. Its real size is not known."""
    at = page((pose.x, pose.y))
    if pose.heading is None:
        return [Dots(at, edge, 0.55 * size + 1.5, name), Dots(at, color, 0.55 * size, name)]
    c, s = math.cos(pose.heading), math.sin(pose.heading)
    return [Polygon(at + size / zoom * _ARROW @ np.array([(c, -s), (s, c)]), color, edge, 1.2, name)]


def truth_view(context: LatentContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, truth, sensors, pose = style.theme, context.truth, context.sensors, context.truth.pose
    frame = pane(box, style, "Truth", "what is really there", theme.truth)
    camera = aim.camera(frame.body) if aim else whole_site(context.map, frame.body)
    marks, at = _path(context, theme), page(truth.position)
    keys = [
        Key(
            "dot" if pose.heading is None else "arrow",
            theme.truth,
            "robot at",
            f"{signed(pose.x, 2)}, {signed(pose.y, 2)} m",
        )
    ]
    if pose.heading is not None:
        keys.append(
            Key("", theme.truth, "heading", f"{signed(math.remainder(pose.heading, math.tau), 2)} rad")
        )
    if context.map.landmarks:
        keys.append(Key("plus", theme.duck, "landmarks", str(len(context.map.landmarks))))
    if sensors.modelled:
        wedge = np.concatenate(
            [
                [at],
                arc(
                    at,
                    sensors.max_range,
                    -pose.heading - sensors.half_view,
                    -pose.heading + sensors.half_view,
                ),
            ]
        )
        marks.insert(
            0,
            Polygon(
                wedge, faded(theme.observation, 0.1), faded(theme.observation, 0.45), name="field of view"
            ),
        )
        keys.append(
            Key(
                "area",
                theme.observation,
                "field of view",
                f"{sensors.field_of_view_deg:.0f}°, {sensors.max_range:g} m",
            )
        )
    if truth.goal:
        marks.append(Lines(arc(page(truth.goal), 7 / camera.sx), theme.ink, 1.6, name="goal"))
        keys.append(Key("ring", theme.ink, "next waypoint"))
    if context.map.occupancy:
        keys.append(Key("block", theme.soft_ink, "occupied"))
    marks += robot(pose, theme.truth, theme.well, camera.sx)
    layers = Layer(frame.body, tuple(marks), camera, "map"), legend(frame.footer, style, tuple(keys))
    return over(frame.card, backdrop(context.map, frame.body, camera, style), layers, bool(aim))


def _path(context: LatentContext, theme: Theme) -> list[Mark]:
    """All the way so far, faintly, and the last of it in full. It has a gap wherever the truth has."""
    past = np.transpose([context.history.get(axis, ()) for axis in "xy"]).reshape(-1, 2)
    path = page(np.concatenate([past, [context.truth.position]]))
    coarse = np.concatenate([path[: -1 : 1 + len(path) // LONGEST_PATH], path[-1:]])
    segments = np.stack([coarse[:-1], coarse[1:]], axis=1)
    recent = path[-TRAIL:][max([-1, *np.flatnonzero(np.isnan(path[-TRAIL:, 0]))]) + 1 :]
    old = Lines(
        segments[np.isfinite(segments).all(axis=(1, 2))], mix(theme.well, theme.truth, 0.4), 1.4, name="trail"
    )
    return [old, fading(recent, theme.truth, TRAIL)]


def true_pose(context: LatentContext, belief: BeliefContext, theme: Theme, zoom: float) -> tuple[Mark, ...]:
    """A ring around the point that the belief is about, with a tick for the heading."""
    pose, at = context.truth.pose, page(context.truth.position)
    marks: list[Mark] = [
        Lines(arc(at, 9 / zoom, count=24), theme.truth, 1.6, name="true pose"),
        Dots(at, theme.truth, 1.8, "true place"),
    ]
    if pose.heading is not None:
        tick = at + np.outer((9, 20), page((math.cos(pose.heading), math.sin(pose.heading)))) / zoom
        marks.append(Lines(tick, theme.truth, 1.8, name="true place"))
    return tuple(marks)


def observation_view(context: ObservationContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    """The robot is at the origin and faces up."""
    theme, sensors, seen = style.theme, context.sensors, context.observation
    frame = pane(box, style, "Observation", "what the sensors returned", theme.observation)
    half_view = sensors.half_view if sensors.modelled else math.pi
    camera, still, _ = range_rings(
        (0, 0), sensors.max_range, half_view, frame.body, style, aim, sensors.modelled
    )
    marks: list[Mark] = [Dots(robot_frame(np.reshape(seen.points, (-1, 2))), theme.observation, 2, "points")]
    for distance, bearing in seen.sightings if len(seen.sightings) <= 50 else ():
        marks += reading((0, 0), distance, bearing, _spread(distance, sensors), theme)
    distances, bearings = np.reshape(seen.sightings, (-1, 2)).T
    ends = robot_frame(distances[:, None] * np.transpose([np.cos(bearings), np.sin(bearings)]))
    marks.append(Dots(ends, theme.observation, 4.5 if len(ends) <= 50 else 2, "sightings"))
    marks.append(Polygon(12 / camera.sx * robot_frame(_ARROW), theme.observer, theme.well, 1.2))
    keys = [Key("dot", theme.observation, "sightings", str(len(seen.sightings) or "none"))] * (
        not seen.points or bool(seen.sightings)
    )
    keys += [Key("dot", theme.observation, "points", f"{len(seen.points):,}")] * bool(seen.points)
    keys += [Key("", theme.ink, "logged", f"{context.age:.2f} s ago")] * (context.age > 0)
    if sensors.modelled:
        keys += [
            Key("area", theme.observation, "noise", "90% of readings"),
            Key("hatch", theme.thing, "blind area"),
        ]
    layers = Layer(frame.body, tuple(marks), camera, "map"), legend(frame.footer, style, tuple(keys))
    return over(frame.card, still, layers, bool(aim))


def _spread(distance: float, sensors: Sensors) -> np.ndarray | None:
    """The half axes of the ellipse that holds 90% of readings."""
    tails = sensors.tails
    sigmas = math.sqrt(tails * (10 ** (2 / tails) - 1) if tails else 2 * math.log(10))
    noise = sensors.range_noise + sensors.range_noise_per_m * distance, sensors.bearing_noise * distance
    return sigmas * np.array(noise) if sensors.modelled else None


@lru_cache(maxsize=16)
def on_page(belief: Belief) -> Belief:
    """With y down. A heading needs no change: on the page too it is counter-clockwise."""
    patches, particles = belief.patches.copy(), belief.particles[: belief.summary.particles].copy()
    patches["origin"], patches["axes"], particles["position"] = map(
        page, (patches["origin"], patches["axes"], particles["position"])
    )
    modes = tuple(
        mode.model_copy(update={"position": tuple(page(mode.position))}) for mode in belief.summary.modes
    )
    return replace(
        belief,
        summary=belief.summary.model_copy(update={"modes": modes}),
        patches=patches,
        particles=particles,
    )


def belief_view(context: BeliefContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, site = style.theme, context.map
    frame = pane(box, style, "Belief", "what the agent thinks" if box.w > 470 else "", theme.belief)
    whole = whole_site(site, frame.body)
    camera, form = aim.camera(frame.body) if aim else whole, context.belief.estimates.form
    keys = [Key("", theme.belief, "given as", form)] * (form != "particles") + [
        Key("", theme.ink, "logged", f"{context.age:.2f} s ago")
    ] * (context.age > 0)
    layers = cloud.belief_layers(
        on_page(context.belief),
        frame,
        style,
        camera,
        whole.sx,
        lambda inset, close: ground(site, theme, inset, close, style.scale),
        keys,
        below=AXIS_ROOM,
    )
    return over(frame.card, backdrop(site, frame.body, camera, style), layers, bool(aim))
