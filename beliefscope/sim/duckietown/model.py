"""The arrays that kernels work on: a scenario's unchanging Model, and the States that evolve."""

import math
from typing import Any, NamedTuple

import numpy as np

from beliefscope.sim.duckietown import scenario
from beliefscope.sim.duckietown.geometry import tile_lanes
from beliefscope.sim.duckietown.maps import Thing, Town
from beliefscope.sim.duckietown.names import DUCK, FEATURES, OTHER_SIGN, REWARD_TERMS, STOP_SIGN
from beliefscope.sim.records import copy_records

ROBOT = np.dtype(
    [
        ("x", "f8"),
        ("z", "f8"),
        ("heading", "f8"),
        ("u", "f8"),  # m/s along its arc
        ("w", "f8"),  # rad/s
        ("speed", "f8"),  # m/s, over the last tick's chord
        ("travelled", "f8"),  # m, in the last decision
        ("turned", "f8"),  # rad, in the last decision
        ("clock", "f8"),  # s, added up tick by tick, since its rounding picks the command
        ("late_clock", "f8"),  # the same, four ticks ago
        ("commands", "f4", (4, 2)),  # left and right wheel for the last four ticks, by tick % 4
        ("last_dist", "f8"),  # when last on the road
        ("last_angle", "f8"),
        ("kappa", "f8"),
        ("d_stop", "f8"),
        ("ticks", "i4"),
        ("draws", "i4"),  # how many of the episode's duck draws are used
        ("sign", "i4"),  # the candidate stop sign, or -1
        ("hold", "i4"),
        ("sigma_stop", "?"),
    ],
    align=True,
)
# A duck, or a Duckiebot that drives.
MOVER = np.dtype(
    [
        ("x", "f8"),
        ("z", "f8"),
        ("fx", "f8"),  # the way it faces
        ("fz", "f8"),
        ("start_x", "f8"),
        ("start_z", "f8"),
        ("step", "f8"),  # m per tick, signed
        ("crossings", "i4"),
        ("active", "?"),
        ("shown", "?"),
        ("armed", "?"),
    ],
    align=True,
)
# What is read from a state, and what the decision that led to it earned.
OUTCOME = np.dtype(
    [
        ("on_road", "?"),
        ("dist", "f8"),  # unclipped
        ("tx", "f8"),  # the lane frame's tangent
        ("tz", "f8"),
        ("d", "f8"),
        ("phi", "f8"),
        ("v", "f8"),
        ("kappa", "f8"),
        ("d_stop", "f8"),  # inf if none
        ("line", "f8"),  # m ahead to the stop line: d_stop, but negative once past it
        ("duck_distance", "f8"),  # to the nearest shown duck; inf if none
        ("tile", "i4"),
        ("sign", "i4"),
        ("duck", "i4"),
        ("events", "i4"),
        ("index", "i4", (7,)),
        ("quantities", "f8", (len(FEATURES),)),  # the features before scaling
        ("features", "f4", (len(FEATURES),)),
        ("reward", "f8", (len(REWARD_TERMS),)),
    ],
    align=True,
)
LANE = np.dtype(
    [
        ("curve", "f8", (4, 2)),  # m from the tile's centre, as coefficients of 1, t, t^2, t^3
        ("chord", "f8", (2, 2)),  # as it is, and of unit length
        ("kappa", "f8"),
        ("bend", "i4"),  # 0 straight, 1 left, 2 right
    ],
    align=True,
)
# An object where the map puts it. A mover's pose is in the state instead.
THING = np.dtype(
    [
        ("x", "f8"),
        ("z", "f8"),
        ("fx", "f8"),
        ("fz", "f8"),
        ("ahead", "f8"),  # from its pose to its footprint's centre
        ("right", "f8"),
        ("half_length", "f8"),
        ("half_width", "f8"),
        ("reach", "f8"),  # no part of the footprint is further than this from its pose
        ("clearance", "f8"),  # how far away a spawn must be
        ("label", "i4"),  # what the detector calls it, or -1
        ("solid", "?"),
        ("opaque", "?"),
    ],
    align=True,
)

# Every plain number in the settings, under its own key. An unset limit is infinite.
_SECTIONS = sorted(scenario.MODEL_SECTIONS)
_COMPUTED = (
    "tile_size",
    "half_view",
    "cos_half_view",
    "goal_i",
    "goal_j",
    "position_jitter",
    "duck_surprise",
)
_SPAWN = ("x_min", "x_max", "z_min", "z_max", "route_sign", "route_x", "route_z")
_NOT_NUMBERS = {"map_name", "user_tile_start", "goal_tile", "spawn_pos", "stop_spawn_pos"}
_NOT_NUMBERS |= {"spawn_position_bounds_xz", "spawn_route_direction", "spawn_route_center"}
_KEYS = [
    (section, key)
    for section in _SECTIONS
    for key in scenario.Settings.model_fields[section].annotation.model_fields  # type: ignore[union-attr]
    if key not in _NOT_NUMBERS
]
RULES = np.dtype(
    [(key, "f8") for key in (*(key for _, key in _KEYS), *_COMPUTED, *_SPAWN)]
    + [("feature_scales", "f8", (len(FEATURES),))]
)


class Model(NamedTuple):
    rules: np.ndarray  # RULES, one: a bare record cannot enter a parallel loop
    tiles: np.ndarray  # (rows, columns, 2): from and to, in `lanes`; equal where there is no road
    lanes: np.ndarray  # LANE
    things: np.ndarray  # THING: the movers in map order, then the signs, then the rest
    movers: np.ndarray  # MOVER, as they start


class States(NamedTuple):
    """A batch of states. Row i of each array is state i."""

    robots: np.ndarray  # ROBOT (n,)
    movers: np.ndarray  # MOVER (n, movers)

    def copy(self) -> "States":
        return States(*map(copy_records, self))

    def repeat(self, count: int) -> "States":
        return States(self.robots.repeat(count), self.movers.repeat(count, axis=0))


def build_model(settings: scenario.Settings, town: Town) -> Model:
    tiles = np.zeros((*town.shape[::-1], 2), np.int32)
    lanes: list[tuple[Any, ...]] = []
    spans: dict[tuple[str, int], tuple[int, int]] = {}
    for i, j in town.drivable():
        tile = town.tiles[j][i]
        if tile not in spans:
            first = len(lanes)
            lanes += [_lane(points * town.tile_size, settings) for points in tile_lanes(*tile)]
            spans[tile] = first, len(lanes)
        tiles[j, i] = spans[tile]
    ordered = sorted(town.objects, key=lambda thing: (not thing.moves, not thing.is_sign))
    things = np.array([_thing(thing) for thing in ordered], THING)
    return Model(
        _rules(settings, town), tiles, np.array(lanes, LANE), things, _movers(settings, town, things)
    )


def _rules(settings: scenario.Settings, town: Town) -> np.ndarray:
    rules = np.zeros(1, RULES)
    for section, key in _KEYS:
        value = getattr(getattr(settings, section), key)
        rules[key] = math.inf if value is None else value
    env, scales = settings.environment, settings.continuous_state
    rules["tile_size"] = town.tile_size
    rules["half_view"] = settings.sensors.half_view
    rules["cos_half_view"] = math.cos(settings.sensors.half_view)
    rules["goal_i"], rules["goal_j"] = env.goal_tile or (math.nan, math.nan)
    bounds = env.spawn_position_bounds_xz or (-math.inf, math.inf, -math.inf, math.inf)
    rules["x_min"], rules["x_max"], rules["z_min"], rules["z_max"] = bounds
    rules["route_sign"] = {None: 0, "clockwise": 1, "counterclockwise": -1}[env.spawn_route_direction]
    rules["route_x"], rules["route_z"] = env.spawn_route_center or (town.size[0] / 2, town.size[1] / 2)
    by_name = {"d": 0.25, "phi": math.pi / 2, "v": scales.max_speed, "kappa": scales.max_abs_curvature}
    by_name["d_stop"] = scales.max_stop_distance
    by_name["duck_longitudinal"] = by_name["duck_lateral"] = scales.max_duck_distance
    by_name["duck_v_longitudinal_relative"] = by_name["duck_v_lateral_relative"] = scales.max_relative_speed
    rules["feature_scales"] = [by_name.get(name, 1.0) for name, _, _ in FEATURES]
    return rules


def _lane(points: np.ndarray, settings: scenario.Settings) -> tuple[Any, ...]:
    p0, p1, p2, p3 = points
    curve = np.array([p0, 3 * (p1 - p0), 3 * (p0 - p1 + p2 - p1), p3 - p0 + 3 * (p1 - p2)])

    def turn(t: float) -> tuple[float, float]:
        """Sine and cosine of the turn between the tangents at t and 1 - t."""
        a, b = (curve[1] + 2 * s * curve[2] + 3 * s * s * curve[3] for s in (t, 1 - t))
        a, b = a / np.hypot(*a), b / np.hypot(*b)
        return a[1] * b[0] - a[0] * b[1], a @ b

    threshold = settings.state.curvature_threshold
    sine, angle = turn(0.1)[0], math.atan2(*turn(0.05))
    samples = np.vander(np.linspace(0, 1, settings.continuous_state.curvature_samples), 4, True) @ curve
    kappa = angle / np.hypot(*np.diff(samples, axis=0).T).sum() if abs(angle) > threshold else 0.0
    bend = 1 if sine > threshold else 2 if sine < -threshold else 0
    return curve, (p3 - p0, (p3 - p0) / np.hypot(*(p3 - p0))), kappa, bend


def _thing(thing: Thing) -> tuple[Any, ...]:
    x0, x1, z0, z1, height = thing.extents
    label = {"duckie": DUCK, "sign_stop": STOP_SIGN}.get(thing.kind, OTHER_SIGN if thing.is_sign else -1)
    pose = thing.x, thing.z, math.cos(thing.heading), -math.sin(thing.heading)
    box = (x0 + x1) / 2, (z0 + z1) / 2, (x1 - x0) / 2, (z1 - z0) / 2, np.hypot(*thing.outline.T).max()
    return *pose, *box, 0.25 + max(x1, z1, height) / 2, label, thing.solid, thing.opaque


def _movers(settings: scenario.Settings, town: Town, things: np.ndarray) -> np.ndarray:
    ducks = settings.duck_controller
    things = things[: len(town.movers)]
    movers = np.zeros(len(things), MOVER)
    for field in ("x", "z", "fx", "fz"):
        movers[field] = things[field]
    movers["start_x"], movers["start_z"] = things["x"], things["z"]
    walks = (things["label"] == DUCK) & ducks.make_dynamic
    movers["step"], movers["armed"] = 0.02 * walks, walks
    movers["shown"] = ~(walks & ducks.spawn_on_ego_proximity)
    return movers
