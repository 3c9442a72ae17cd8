"""Where an episode starts. The draws follow the reference one for one, so a seed gives the same start."""

import math

import numpy as np

from beliefscope.errors import InputError
from beliefscope.jit import entry, kernel
from beliefscope.sim.duckietown.collision import valid_pose
from beliefscope.sim.duckietown.lanes import forward, lane_pose
from beliefscope.sim.duckietown.maps import Town
from beliefscope.sim.duckietown.model import Model
from beliefscope.sim.duckietown.projections import MAX_D, MAX_PHI
from beliefscope.sim.duckietown.scenario import Environment
from beliefscope.sim.random import Stream, generator

MARGIN = 1.3
POSES_PER_ATTEMPT = 5000
REJECTED, PLAUSIBLE, WITHIN_LIMITS = 0, 1, 2  # the last two are flags


@kernel
def judge_start(model: Model, x: float, z: float, heading: float) -> int:
    """PLAUSIBLE if the reference's sampler would stop here; WITHIN_LIMITS if the scenario would accept it."""
    rules = model.rules[0]
    fx, fz = forward(heading)
    on_road, dist, angle, _, _ = lane_pose(model, x, z, fx, fz)
    plausible = abs(math.degrees(angle)) < rules["accept_start_angle_deg"]
    plausible = plausible and valid_pose(model, model.movers, x, z, fx, fz, MARGIN)
    for k in range(len(model.things) if plausible else 0):
        thing = model.things[k]
        dx, dz = thing["x"] - x, thing["z"] - z
        plausible &= math.sqrt(dx * dx + dz * dz) >= thing["clearance"]
    rx, rz = x - rules["route_x"], z - rules["route_z"]
    alignment = rules["route_sign"] * (fx * rz - fz * rx) / max(math.sqrt(rx * rx + rz * rz), 1e-12)
    within = (
        (min(abs(dist), MAX_D) if on_road else MAX_D) <= rules["spawn_max_abs_d"]
        and (min(abs(angle), MAX_PHI) if on_road else MAX_PHI) <= rules["spawn_max_abs_phi"]
        and rules["x_min"] <= x <= rules["x_max"]
        and rules["z_min"] <= z <= rules["z_max"]
        and (rules["route_sign"] == 0 or alignment >= rules["spawn_min_route_alignment"])
    )
    return PLAUSIBLE * plausible + WITHIN_LIMITS * within


@entry
def _first_with(model: Model, poses: np.ndarray, flag: int) -> tuple[int, int]:
    """The first pose whose verdict has these flags, and that verdict; or the last pose, REJECTED."""
    for k in range(len(poses)):
        verdict = judge_start(model, poses[k, 0], poses[k, 1], poses[k, 2])
        if verdict & flag == flag:
            return k, verdict
    return len(poses) - 1, REJECTED


def start_tiles(env: Environment, town: Town) -> list[tuple[int, int]]:
    """The tiles that an episode may start on."""
    given, road = env.user_tile_start or town.start_tile, town.drivable()
    if not road:
        raise InputError(f"The map {env.map_name!r} has no road to start on.")
    if given and given not in road:
        key = "environment.user_tile_start" if env.user_tile_start else "The map's start_tile"
        raise InputError(
            f"{key} {list(given)} is not a road tile of {env.map_name!r}. One is {list(road[0])}."
        )
    return [given] if given else road


def spawn(model: Model, env: Environment, town: Town, tiles: list[tuple[int, int]], seed: int) -> np.ndarray:
    """The starting (x, z, heading) for a seed."""
    rng = np.random.default_rng(seed)
    for _ in range(env.spawn_attempts):
        # The reference spends these on lights and colours.
        rng.random(6), rng.integers(0, 4, size=1), rng.random(3), rng.normal(size=1), rng.random(144)
        i, j = tiles[rng.integers(0, len(tiles))]  # a choice of one draws nothing
        if town.start_pose:
            pose = np.add(town.start_pose, (i * town.tile_size, j * town.tile_size, 0))
            verdict = _first_with(model, pose[None], WITHIN_LIMITS)[1]
        else:
            pose, verdict = _sample(model, rng, i, j, town.tile_size)
        if verdict & WITHIN_LIMITS:
            return pose
    limits = env.model_dump(exclude_none=True, exclude={"spawn_attempts"})
    named = [
        f"{key}={value}" for key, value in limits.items() if key.startswith(("spawn_", "accept_", "user_"))
    ]
    raise InputError(
        f"No start for seed {seed} in {env.spawn_attempts} attempts met the limits: {', '.join(named)}. "
        "Loosen them under 'environment', or raise environment.spawn_attempts."
    )


def unconfined(model: Model) -> Model:
    """A model whose starts may be anywhere on the road, in the scenario's direction of travel."""
    rules, things = model.rules.copy(), model.things.copy()
    rules["x_min"] = rules["z_min"] = -math.inf
    rules["x_max"] = rules["z_max"] = math.inf
    things["clearance"] = 0
    return model._replace(rules=rules, things=things)


def elsewhere(model: Model, town: Town, here: tuple[float, float], distance: float, seed: int) -> np.ndarray:
    """Where a kidnapped robot is put down: a start, anywhere that is at least that far away."""
    rng, tiles, model = generator(seed, Stream.WORLD), np.array(town.drivable()), unconfined(model)
    for _ in range(100):
        poses = rng.random((POSES_PER_ATTEMPT, 3))
        poses[:, :2] += tiles[rng.integers(len(tiles), size=len(poses))]
        poses *= (town.tile_size, town.tile_size, 2 * math.pi)
        poses = poses[np.hypot(*(poses[:, :2] - here).T) >= distance]
        k, verdict = _first_with(model, poses, PLAUSIBLE + WITHIN_LIMITS)
        if verdict:
            return poses[k]
    raise InputError(f"kidnap.min_distance: no start on this map is {distance:g} m from the robot. Lower it.")


def _sample(model: Model, rng: np.random.Generator, i: int, j: int, size: float) -> tuple[np.ndarray, int]:
    for _ in range(POSES_PER_ATTEMPT // 100):
        before = rng.bit_generator.state
        poses = (rng.random((100, 3)) + np.array((i, j, 0))) * (size, size, 2 * math.pi)
        k, verdict = _first_with(model, poses, PLAUSIBLE)
        if verdict:
            rng.bit_generator.state = before  # give back the draws past pose k
            rng.random(3 * (k + 1))
            break
    return poses[k], verdict
