"""The truth view: what is really there."""

import math
from functools import lru_cache

import numpy as np

from beliefscope.episodes.contexts import BeliefContext, LatentContext
from beliefscope.render.duckietown import figures
from beliefscope.render.duckietown.ground import backdrop, whole_map
from beliefscope.render.pane import Key, fading, legend, pane, signed
from beliefscope.render.scene import Aim, Box, Dots, Layer, Lines, Mark, Polygon, Scene, over
from beliefscope.render.style import Style, Theme, faded
from beliefscope.sim.duckietown.geometry import BODY, BODY_LENGTH, CAMERA_AHEAD, place
from beliefscope.sim.duckietown.maps import Town
from beliefscope.sim.duckietown.records import Truth

TRAIL = 50  # decisions
LEAST_ROBOT = 0.03  # of the pane. On a map where the robot would be smaller, the camera follows it.


def truth_view(context: LatentContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, town, truth = style.theme, context.map, context.truth
    frame = pane(box, style, "Truth", "what is really there", theme.truth)
    body, at = frame.body, (truth.pose.x, truth.pose.z, truth.pose.heading)
    marks: list[Mark] = [
        Polygon(
            field_of_view(context),
            faded(theme.observation, 0.13),
            faded(theme.observation, 0.5),
            name="field of view",
        )
    ]
    marks.append(fading(trail(context), theme.truth, TRAIL))
    if truth.stop_line:
        marks.append(Lines(truth.stop_line, theme.stop, 1, 0.014, round=False, name="stop line"))
    for thing, mover in zip(town.movers, truth.movers, strict=True):
        pose = mover.x, mover.z, mover.heading
        if thing.is_duck:  # a hidden duck still collides, so it is drawn, faintly
            marks += figures.duck(pose, thing.extents[1], theme.duck, theme, 1.0 if mover.shown else 0.25)
        else:
            marks += figures.fixture(thing, pose, theme)
    marks += figures.robot(at, theme.truth, theme)

    camera = whole_map(town, body)
    if aim is None and camera.sx * BODY_LENGTH < LEAST_ROBOT * min(body.w, body.h):
        aim = Aim(truth.position, 3.2)
    camera = aim.camera(body) if aim else camera
    layers = Layer(body, tuple(marks), camera, name="map"), legend(frame.footer, style, _keys(context, theme))
    return over(frame.card, backdrop(town, body, camera, style, theme), layers, bool(aim))


def true_pose(context: LatentContext, belief: BeliefContext, theme: Theme, zoom: float) -> tuple[Mark, ...]:
    """An outline to lay over a belief. The dot is the point that the belief is about."""
    at = context.truth.pose.x, context.truth.pose.z, context.truth.pose.heading
    return (
        Polygon(place(BODY, *at), None, theme.truth, 1.6, name="true pose"),
        Lines(
            place([(0, 0), (min(BODY[:, 0].max(), 30 / zoom), 0)], *at), theme.truth, 1.6, name="true place"
        ),
        Dots(at[:2], theme.truth, min(4.0, max(1.5, 0.004 * zoom)), name="true place"),
    )


def field_of_view(context: LatentContext) -> np.ndarray:
    """The outline of where the detector can see, starting at the camera."""
    sensors, town, pose = context.sensors, context.map, context.truth.pose
    camera = place((CAMERA_AHEAD, 0), pose.x, pose.z, pose.heading)
    bearings = np.linspace(-sensors.half_view, sensors.half_view, 8 + int(sensors.field_of_view_deg / 5))
    walls = _walls(town, context.truth) - camera if sensors.occlusion else np.empty((0, 2, 2))
    start, run = walls[:, 0], walls[:, 1] - walls[:, 0]
    near = np.hypot(*(start + run / 2).T) < sensors.max_range + np.hypot(*run.T) / 2
    start, run = start[near], run[near]
    if len(start):  # a ray just either side of each corner gives shadows sharp edges
        corners = np.concatenate([start, start + run])
        corners = (np.arctan2(-corners[:, 1], corners[:, 0]) - pose.heading + math.pi) % math.tau - math.pi
        corners = np.unique(corners[abs(corners) < sensors.half_view].round(9))
        bearings = np.sort(np.concatenate([bearings, corners - 1e-4, corners + 1e-4]))
    dx, dz = np.cos(pose.heading + bearings)[:, None], -np.sin(pose.heading + bearings)[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        across = dx * run[:, 1] - dz * run[:, 0]
        along_ray = (start[:, 0] * run[:, 1] - start[:, 1] * run[:, 0]) / across
        along_wall = (start[:, 0] * dz - start[:, 1] * dx) / across
    hits = (along_ray > 0) & (along_wall >= 0) & (along_wall <= 1)
    reach = along_ray.min(axis=1, where=hits, initial=sensors.max_range, keepdims=True)
    return camera + np.concatenate([[(0, 0)], reach * np.hstack([dx, dz])])


def _sides(outlines: list[np.ndarray]) -> np.ndarray:
    corners = np.reshape(outlines, (-1, 4, 2))
    return np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2, 2)


@lru_cache(maxsize=4)
def _fixed_walls(town: Town) -> np.ndarray:
    return _sides([thing.corners for thing in town.objects if thing.opaque and not thing.moves])


def _walls(town: Town, truth: Truth) -> np.ndarray:
    pairs = zip(town.movers, truth.movers, strict=True)
    moving = [place(thing.outline, mover.x, mover.z, mover.heading) for thing, mover in pairs if thing.opaque]
    return np.concatenate([_fixed_walls(town), _sides(moving)]) if moving else _fixed_walls(town)


def trail(context: LatentContext) -> np.ndarray:
    """The way that the robot came, since it was last put down."""
    past = [context.history[axis][-TRAIL:] for axis in "xz"] if context.history else np.empty((2, 0))
    path = np.concatenate([np.transpose(past), [context.truth.position]])
    path = path[np.isfinite(path[:, 0])]  # a log may lack its start
    steps = np.hypot(*np.diff(path, axis=0).T)
    jumps = np.flatnonzero(steps > max(0.2, 4 * np.median([0, *steps])))
    return path[1 + jumps[-1] if len(jumps) else 0 :]


def _keys(context: LatentContext, theme: Theme) -> tuple[Key, ...]:
    truth, sensors = context.truth, context.sensors
    raw = truth.projection.raw
    stop = (
        "none ahead"
        if raw.d_stop is None
        else f"{raw.d_stop:.2f} m" + (", served" if raw.sigma_stop else " ahead")
    )
    ducks = [mover for thing, mover in zip(context.map.movers, truth.movers, strict=True) if thing.is_duck]
    crossing = sum(duck.active for duck in ducks)
    if len(ducks) > 1:
        doing = f"{crossing} of {len(ducks)} crossing"
    elif ducks:
        doing = "crossing" if crossing else "waiting" if ducks[0].shown else "yet to appear"
    else:
        doing = "none"
    return (
        Key("outline", theme.truth, "robot speed", f"{truth.speed:.2f} m/s"),
        Key("", theme.truth, "lane offset, heading", f"{signed(raw.d, 3)} m, {signed(raw.phi, 2)} rad"),
        Key("line", theme.stop, "stop line", stop),
        Key("dot", theme.duck, "ducks" if len(ducks) > 1 else "duck", doing),
        Key(
            "area",
            theme.observation,
            "field of view",
            f"{sensors.field_of_view_deg:.0f}°, {sensors.max_range:g} m",
        ),
    )
