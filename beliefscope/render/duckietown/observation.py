"""The observation view: only what the sensors returned, with the robot at the origin and facing up."""

from functools import cache

import numpy as np

from beliefscope.episodes.contexts import ObservationContext
from beliefscope.render.duckietown import figures
from beliefscope.render.pane import (
    Key,
    Label,
    labels,
    legend,
    pane,
    signed,
)
from beliefscope.render.scene import (
    Aim,
    Box,
    Layer,
    Lines,
    Mark,
    Polygon,
    Scene,
    over,
)
from beliefscope.render.sensing import UP, range_rings, reading
from beliefscope.render.style import Style, Theme, faded, mix
from beliefscope.sim.duckietown.geometry import BODY, CAMERA_AHEAD, place
from beliefscope.sim.duckietown.records import Detection, LaneReading
from beliefscope.sim.duckietown.scenario import Sensors

LENS = 0.0, -CAMERA_AHEAD
SIGMAS_90, SIGMAS_90_2D = 1.645, 2.146  # standard deviations that hold 90%, on a line and in a plane


def observation_view(context: ObservationContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, sensors, seen = style.theme, context.sensors, context.observation
    frame = pane(box, style, "Observation", "what the sensors returned", theme.observation)
    body = frame.body
    camera, still, taken = range_rings(
        LENS, sensors.max_range, sensors.half_view, body, style, aim, behind=-BODY[0, 0]
    )
    marks = [*_robot(theme), *(_lane(seen.lane, sensors, theme) if seen.lane else ())]
    tags = []
    for detection in seen.detections:
        at, drawn = _detection(detection, sensors, theme, camera.sx)
        marks += drawn
        clear = 8 + max(16, min(60, camera.sx * _spread(detection, sensors).max()))
        tags.append(
            Label(
                at, f"{detection.kind.replace('_', ' ')}, {detection.range:.2f} m", theme.observation, clear
            )
        )
    lane = (
        f"{signed(seen.lane.offset, 3)} m, {signed(seen.lane.heading, 2)} rad" if seen.lane else "no reading"
    )
    keys = (
        Key("", theme.observation, "odometry", f"{signed(seen.distance, 3)} m, {signed(seen.turn, 2)} rad"),
        Key("line", theme.observation, "lane offset, heading", lane),
        Key("dot", theme.observation, "detections", str(len(seen.detections) or "none")),
        Key("area", theme.observation, "noise", "90% of readings"),
        Key("hatch", theme.thing, "blind area"),
    )
    layers = (
        Layer(body, tuple(marks), camera, "map"),
        Layer(body, tuple(labels(body, style, camera, tags, taken))),
    )
    return over(frame.card, still, (*layers, legend(frame.footer, style, keys)), bool(aim))


@cache
def _robot(theme: Theme) -> list[Mark]:
    return figures.robot((0, 0, UP), mix(theme.soft_ink, theme.card, 0.3), theme)


def _lane(lane: LaneReading, sensors: Sensors, theme: Theme) -> list[Mark]:
    """The lane's centre line as measured. It is read at the robot, so it is drawn only a short way on."""
    along = np.linspace(0, min(0.45, 0.75 * sensors.max_range), 13)
    error = SIGMAS_90 * np.hypot(sensors.lane_offset_noise, sensors.lane_heading_noise * along)
    left, middle, right = (
        place(np.stack([along, side * error - lane.offset], axis=1), 0, 0, UP + lane.heading)
        for side in (-1, 0, 1)
    )
    band = np.concatenate([middle[:1], left, right[::-1]])
    color = theme.observation
    return [
        Polygon(band, faded(color, 0.14), faded(color, 0.3)),
        Lines(middle[[0, -1]], color, 2.5, name="lane"),
    ]


def where(found: Detection) -> np.ndarray:
    return place((found.range, 0), 0, -CAMERA_AHEAD, UP + found.bearing)


def _spread(found: Detection, sensors: Sensors) -> np.ndarray:
    """The half axes of its noise ellipse, along and across the line of sight."""
    return SIGMAS_90_2D * np.array([sensors.range_noise, sensors.bearing_noise * found.range])


def _detection(
    found: Detection, sensors: Sensors, theme: Theme, zoom: float
) -> tuple[tuple[float, float], list[Mark]]:
    (x, z), color = where(found), theme.observation
    marks = reading(LENS, found.range, found.bearing, _spread(found, sensors), theme)
    if found.kind == "duck":  # an emblem: the detector does not tell which way it faces
        return (x, z), marks + figures.duck((x, z, 0), 15 / zoom, color, theme)
    return (x, z), marks + figures.sign(x, z, 12 / zoom, found.kind == "stop_sign", color, theme.card)
