"""The views in perspective: the robot's own camera, and one that chases it."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from beliefscope.episodes.contexts import BeliefContext, LatentContext
from beliefscope.render import cloud
from beliefscope.render.duckietown import models
from beliefscope.render.duckietown.ground import roads
from beliefscope.render.duckietown.truth import trail
from beliefscope.render.pane import Key, legend, pane, well
from beliefscope.render.pipeline import offscreen
from beliefscope.render.scene import (
    Aim,
    Box,
    Field,
    Layer,
    Lines,
    Mark,
    Mesh,
    Polygon,
    Scene,
    Solid,
    Stage,
    fit,
)
from beliefscope.render.solids import FAR, painted, perspective, placed
from beliefscope.render.style import THEMES, Style, Theme, color, mix
from beliefscope.sim.duckietown import geometry
from beliefscope.sim.duckietown.geometry import place
from beliefscope.sim.duckietown.maps import Town

IMAGE = geometry.CAMERA_PIXELS
# The camera is a sensor, so its picture does not depend on the theme.
DAYLIGHT = replace(
    THEMES["light"],
    page=color("a9d2ff"),
    well=color("8fa08a"),
    road=color("2e3138"),
    ground=color("6b7078"),
    grass=color("5c9450"),
    centre_paint=color("f2cd3c"),
    duck=color("ffd92e"),
)
BLOCK, REACH = 4, 2  # tiles in a block, and the blocks around the robot's own whose ground is drawn
BEHIND, ABOVE, PITCH, FOV = 0.42, 0.36, 27, 58  # the chase camera: m, m, degrees, degrees
PEN = 0.0012  # m of paint for each unit of a line's width


def camera_stage(context: LatentContext, box: Box) -> Stage:
    pose = context.truth.pose
    x, z = place((geometry.CAMERA_AHEAD, 0), pose.x, pose.z, pose.heading)
    lens = geometry.CAMERA_PITCH_DEG, geometry.CAMERA_UPRIGHT_FOV_DEG, IMAGE[0] / IMAGE[1]
    eye = perspective((x, geometry.CAMERA_HEIGHT, z), pose.heading, *lens)
    ground, solids = _scenery(context, DAYLIGHT)
    return Stage(box, eye, DAYLIGHT.page, (ground,), tuple(s for s in solids if s.alpha == 1), "camera")


def photograph(context: LatentContext) -> np.ndarray:
    """What the robot's camera sees, as RGB."""
    stage = camera_stage(context, Box(0, 0, *IMAGE))
    return offscreen(lambda pipeline: pipeline.photograph(stage, IMAGE))


def camera_view(context: LatentContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme = style.theme
    frame = pane(box, style, "Camera", "drawn from the true state", theme.truth)
    camera = fit(Box(0, 0, *IMAGE), frame.body)
    picture = style.snap(Box(*camera(0, 0), IMAGE[0] * camera.sx, IMAGE[1] * camera.sx))
    keys = (
        Key(
            "",
            theme.ink,
            "field of view",
            f"{geometry.CAMERA_FOV_DEG:.0f}° by {geometry.CAMERA_UPRIGHT_FOV_DEG}°",
        ),
        Key("", theme.ink, "height", f"{geometry.CAMERA_HEIGHT} m"),
        Key("", theme.ink, "pitched down", f"{geometry.CAMERA_PITCH_DEG}°"),
    )
    return Scene(
        (frame.card, legend(frame.footer, style, keys)), (Layer(picture, (camera_stage(context, picture),)),)
    )


def chase_view(context: LatentContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    return _chase(context, None, box, style)


def chase_with_belief(
    context: LatentContext, decided: LatentContext, belief: BeliefContext, box: Box, style: Style
) -> Scene:
    """The robot moves on between decisions, so a cross marks where it was when the belief was formed."""
    return _chase(context, _belief_paint(decided, belief, style.theme), box, style)


def _chase(context: LatentContext, belief: tuple[Mesh | Field, ...] | None, box: Box, style: Style) -> Scene:
    theme, truth = style.theme, context.truth
    frame = pane(
        box, style, "Chase", "the belief on the ground" if belief else "behind the robot", theme.truth
    )
    body, at = frame.body, (truth.pose.x, truth.pose.z, truth.pose.heading)
    x, z = place((-BEHIND, 0), *at)
    widened = math.degrees(2 * math.atan(math.tan(math.radians(FOV / 2)) * max(1, body.h / body.w)))
    eye = perspective((x, ABOVE, z), at[2], PITCH, min(widened, 100), body.w / body.h)
    lines: list[Mark] = [Lines(truth.stop_line, theme.stop, 0, 0.014, round=False)] if truth.stop_line else []
    lines.append(Polygon(place(geometry.BODY, *at), None, theme.truth, 1.5))
    ground, solids = _scenery(context, theme)
    paint: list[Mesh | Field] = [ground, painted(lines, PEN)]
    paint.append(painted([Lines(trail(context), mix(theme.road, theme.truth, 0.45), 2)], PEN, "trail"))
    # A settled belief lies under the robot, which must then be seen through.
    solids.append(Solid(models.robot(theme.truth), at, 0.3 if belief else 1))
    stage = Stage(
        body, eye, theme.well, (*paint, *(belief or ())), tuple(sorted(solids, key=lambda s: -s.alpha))
    )
    keys = [Key("outline", theme.truth, "robot speed", f"{truth.speed:.2f} m/s")]
    if belief:
        keys += [
            Key("outline", theme.belief_bright, "50% region"),
            Key("outline", theme.belief, "90% region"),
        ]
        keys.append(Key("cross", theme.truth, "truth at that decision"))
    return Scene((frame.card,), (Layer(body, (stage,)), legend(frame.footer, style, tuple(keys))))


@lru_cache(maxsize=16)
def _belief_paint(decided: LatentContext, context: BeliefContext, theme: Theme) -> tuple[Mesh | Field, ...]:
    pose = decided.truth.pose
    cross = place(0.005 * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]]), pose.x, pose.z, pose.heading)
    fields = [mark for mark in cloud.density_marks(context.belief, theme) if isinstance(mark, Field)]
    return (*fields, painted([Lines(cross, theme.truth, 1.6)], PEN, "true pose"))


def _scenery(context: LatentContext, theme: Theme) -> tuple[Mesh, list[Solid]]:
    """The ground, and all that is on it but the robot. A hidden duck still collides, so it shows faintly."""
    town, truth = context.map, context.truth
    block = (int(v // (BLOCK * town.tile_size)) for v in truth.position)
    solids = [Solid(_fixtures(town, theme))]
    for thing, mover in zip(town.movers, truth.movers, strict=True):
        solids.append(
            Solid(models.model(thing, theme), (mover.x, mover.z, mover.heading), 1 if mover.shown else 0.25)
        )
    return _ground(town, theme, *block), solids


@lru_cache(maxsize=16)
def _ground(town: Town, theme: Theme, i: int, j: int) -> Mesh:
    first, last = (np.add((i, j), shift) * BLOCK for shift in (-REACH, REACH + 1))
    x, z = (first + last) / 2 * town.tile_size
    plain = well(Box(x, z, 0, 0).inset(-FAR / 2, -FAR / 2), mix(theme.well, theme.ground, 0.4))
    shadows = [
        Polygon(thing.corners, mix(theme.ground, models.BLACK, 0.25))
        for thing in town.objects
        if thing.opaque and not thing.moves and thing.kind not in ("tree", "duckiebot")
    ]
    return painted([plain, *roads(town, theme, *first, *last), *shadows], PEN, "ground")


@lru_cache(maxsize=8)
def _fixtures(town: Town, theme: Theme) -> Mesh:
    still = [thing for thing in town.objects if not thing.moves]
    parts = [placed(models.model(thing, theme).corners, thing.x, thing.z, thing.heading) for thing in still]
    return Mesh(np.concatenate([np.empty((0, 10), np.float32), *parts]), "fixtures")
