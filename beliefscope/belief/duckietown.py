"""Duckietown's side of the filter. A particle is a whole state: the robot and every duck."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from beliefscope.belief import density
from beliefscope.belief.cloud import Belief
from beliefscope.belief.particles import (
    OUTSIDE_PRIOR,
    Binding,
    Expected,
    ParticleFilter,
    draw_all,
    move_all,
    systematic,
)
from beliefscope.jit import entry, kernel, parallel_entry
from beliefscope.sim.duckietown import sensors
from beliefscope.sim.duckietown.lanes import beside_lane, forward, lanes_under
from beliefscope.sim.duckietown.model import MOVER, OUTCOME, ROBOT, Model, States
from beliefscope.sim.duckietown.motion import advance, set_off
from beliefscope.sim.duckietown.names import FEATURE_NEEDS, FEATURES
from beliefscope.sim.duckietown.records import DuckBelief, Estimates, Observation, Place, Pose
from beliefscope.sim.duckietown.spawn import PLAUSIBLE, WITHIN_LIMITS, judge_start, start_tiles, unconfined
from beliefscope.sim.duckietown.transition import read_state
from beliefscope.sim.duckietown.world import NO_PATH, NO_TAPE, World, mover_of, projection
from beliefscope.sim.random import Stream, fold, normals, stream_key, uniform
from beliefscope.sim.records import Record
from beliefscope.sim.scenario import Scenario

MODE_GAP = 0.05  # m
DUCK_STEP = 0.02  # m per tick, so every place that a duck can be is a multiple of it from its start
FEATURE_SAMPLE = 400  # particles that are read for the features' intervals

# No sensor is taken to be better than this. With exact sensors no particle would ever match a reading.
SENSOR_FLOORS = {
    "lane_offset_noise": 0.002,
    "lane_heading_noise": 0.005,
    "lane_dropout": 0.001,
    "odometry_distance_noise": 0.001,
    "odometry_turn_noise": 0.005,
    "range_noise": 0.005,
    "bearing_noise": 0.01,
    "miss": 0.01,
    "false_alarms": 0.001,
}


class Assumptions(NamedTuple):
    """The filter's model. It is flat, since a tuple inside a tuple cannot enter a parallel loop."""

    rules: np.ndarray
    tiles: np.ndarray
    lanes: np.ndarray
    things: np.ndarray
    movers: np.ndarray
    starts: np.ndarray  # boxes (x from, x to, z from, z to, heading or nan), equally likely to hold the start
    blank: np.ndarray  # one ROBOT at rest; or none, to change only the pose of a particle that is under way
    no_tape: np.ndarray
    no_path: np.ndarray


@kernel
def _model(assumed: Assumptions) -> Model:
    return Model(assumed.rules, assumed.tiles, assumed.lanes, assumed.things, assumed.movers)


@kernel
def _wait(rules: Record, duck: Record, start: Record, across: bool) -> None:
    """Stand a duck at one end of its walk."""
    walked = across * DUCK_STEP * (math.floor(rules["walk_distance"] / DUCK_STEP) + 1)
    duck["x"] = duck["start_x"] = start["x"] + walked * start["fx"]
    duck["z"] = duck["start_z"] = start["z"] + walked * start["fz"]
    duck["step"], duck["active"] = -start["step"] if across else start["step"], False


@kernel
def _draw(assumed: Assumptions, particles: States, i: int, seen: np.ndarray, key: int) -> float:
    """A start under the spawn rules. Headings are proposed along a lane, so that few draws are wasted."""
    model, rules = _model(assumed), assumed.rules[0]
    box = assumed.starts[int(uniform(key, 0) * len(assumed.starts))]
    x, z = box[0] + uniform(key, 1) * (box[1] - box[0]), box[2] + uniform(key, 2) * (box[3] - box[2])
    first, last = lanes_under(model, x, z)
    heading, allowed = box[4], True
    if math.isnan(heading) and first < last:
        _, _, tx, tz = beside_lane(model, first + int(uniform(key, 3) * (last - first)), x, z)
        limit = min(math.radians(rules["accept_start_angle_deg"]), rules["spawn_max_abs_phi"])
        heading = math.atan2(-tz, tx) + min(limit, math.pi) * (2 * uniform(key, 4) - 1)
        allowed = judge_start(model, x, z, heading) == PLAUSIBLE + WITHIN_LIMITS
    elif math.isnan(heading):
        heading, allowed = 0.0, False
    if len(assumed.blank):
        particles.robots[i] = assumed.blank[0]
    robot, movers = particles.robots[i], particles.movers[i]
    robot["x"], robot["z"], robot["heading"] = x, z, heading
    for k in range(len(movers)):
        if len(assumed.blank):
            movers[k] = assumed.movers[k]
        elif movers[k]["step"] != 0:  # a filter that was lost has also lost track of which side a duck is on
            _wait(rules, movers[k], assumed.movers[k], uniform(key, 5 + k) < 0.5)
    if not allowed:
        return OUTSIDE_PRIOR
    fx, fz = forward(heading)
    return max(sensors.log_likelihood(model, robot, movers, fx, fz, seen), 0.5 * OUTSIDE_PRIOR)


@kernel
def _move(
    assumed: Assumptions, particles: States, i: int, command: np.ndarray, seen: np.ndarray, key: int
) -> float:
    model, rules = _model(assumed), assumed.rules[0]
    robot, movers, own = particles.robots[i], particles.movers[i], fold(key, -2)
    for k in range(len(movers)):
        duck = movers[k]
        if (
            duck["step"] != 0
            and duck["shown"]
            and not duck["active"]
            and uniform(own, 1 + k) < rules["duck_surprise"]
        ):
            set_off(rules, duck)
    fx, fz = advance(model, robot, movers, command[0], command[1], (assumed.no_tape, key), assumed.no_path)
    a, b = normals(own, 0)
    robot["x"] += rules["position_jitter"] * a
    robot["z"] += rules["position_jitter"] * b
    return sensors.log_likelihood(model, robot, movers, fx, fz, seen)


@parallel_entry
def _draw_all(model: Any, particles: Any, log_weights: Any, seen: Any, key: int, numbers: Any) -> None:
    draw_all(_draw, model, particles, log_weights, seen, key, numbers)


@parallel_entry
def _move_all(model: Any, particles: Any, log_weights: Any, command: Any, seen: Any, key: int) -> None:
    move_all(_move, model, particles, log_weights, command, seen, key)


def assumptions(world: World, scenario: Scenario, anywhere: bool) -> Assumptions:
    own, town, model = scenario.settings.filter, scenario.map, world.model
    rules, things = model.rules.copy(), model.things
    for name, floor in {**SENSOR_FLOORS, "wheel_slip": own.min_slip}.items():
        rules[name] = max(floor, rules[name][0])
    rules["miss"] = min(0.999, rules["miss"][0])
    rules["position_jitter"] = own.position_jitter * math.sqrt(scenario.settings.period)
    rules["duck_surprise"] = own.duck_surprise

    tiles = town.drivable() if anywhere else start_tiles(world.settings.environment, town)
    starts = np.array([(i, i + 1, j, j + 1, math.nan) for i, j in tiles]) * town.tile_size
    if anywhere:
        rules, things = unconfined(model._replace(rules=rules))[::3]
    elif town.start_pose:
        x, z, starts[:, 4] = town.start_pose
        starts[:, :4] = starts[:, [0, 0, 2, 2]] + (x, x, z, z)
    elif len(starts) == 1:  # among several, boxes of unequal size would skew the prior
        starts[0, :2] = starts[0, :2].clip(rules["x_min"], rules["x_max"])
        starts[0, 2:4] = starts[0, 2:4].clip(rules["z_min"], rules["z_max"])
    return Assumptions(
        *model._replace(rules=rules, things=things), starts, np.zeros(1, ROBOT), NO_TAPE, NO_PATH
    )


def assumed_model(scenario: Scenario) -> Model:
    """The world as the filter takes it to be, for whatever else must know no more than that."""
    world = World(Scenario(scenario.name, scenario.settings.assumed(), scenario.map))
    return Model(*assumptions(world, scenario, False)[:5])


class Tracker:
    """One episode's belief, from its first observation on."""

    def __init__(self, scenario: Scenario, seed: int, observation: Observation) -> None:
        self._world = World(Scenario(scenario.name, scenario.settings.assumed(), scenario.map))
        self._key, own = stream_key(seed, Stream.FILTER), scenario.settings.filter
        self._ducks = [k for k, thing in enumerate(scenario.map.movers) if thing.is_duck]
        movers = len(scenario.map.movers)

        def allocate(count: int) -> States:
            return States(np.empty(count, ROBOT), np.empty((count, movers), MOVER))

        assumed = assumptions(self._world, scenario, own.prior == "anywhere")
        anywhere = assumptions(self._world, scenario, True)._replace(blank=np.zeros(0, ROBOT))
        # A robot that is under way may be further from its lane than one that starts.
        anywhere.rules["spawn_max_abs_d"] = anywhere.rules["spawn_max_abs_phi"] = math.inf
        anywhere.rules["accept_start_angle_deg"] = max(45, anywhere.rules["accept_start_angle_deg"][0])
        anywhere.rules["spawn_min_route_alignment"] = 0

        def expect(seen: np.ndarray) -> Expected:
            return Expected(*sensors.expected_fit(assumed.rules[0], seen))

        binding = Binding(assumed, allocate, _draw_all, _move_all, expect, anywhere if own.reseed else None)
        self.filter = ParticleFilter(
            binding, own.particles, own.resample_below, self._key, sensors.pack(observation)
        )
        self._estimate = self._world.state_at(0, 0, 0)  # it carries the agent's own stop memory

    def update(self, command: np.ndarray, observation: Observation) -> None:
        self.filter.update(command[0], sensors.pack(observation))

    @property
    def surprise(self) -> float:
        return self.filter.surprise

    @property
    def events(self) -> tuple[str, ...]:
        return self.filter.events

    def belief(self, keep: float) -> Belief:
        """Summarise the cloud, keeping at most that many particles. Call it once per decision, since it
        also advances the stop memory."""
        (robots, movers), weights = self.filter.particles, self.filter.weights
        poses = self._poses()
        summary, patches, heaviest = density.summarise(poses, weights, MODE_GAP)

        mode, mode_weights, estimate = summary.modes[0], weights * heaviest, self._estimate.bodies
        estimate.robots["x"], estimate.robots["z"], estimate.robots["heading"] = *mode.position, mode.heading
        estimate.robots["speed"] = np.einsum("i,i", mode_weights, robots["speed"]) / mode.mass
        estimate.movers[0] = movers[0]  # Duckiebots move alike in every particle
        ducks = []
        for k in self._ducks:
            belief, estimate.movers[0, k] = _duck(
                movers[:, k], self._world.model.movers[k], weights, mode_weights
            )
            ducks.append(belief)
        read_state(self._world.model, estimate, self.filter.updates > 0, self._estimate.outcome)

        bots = tuple(Pose(**vars(mover_of(bot))) for bot in np.delete(movers[0], self._ducks))
        estimates = Estimates(
            ducks=tuple(ducks),
            duckiebots=bots,
            projection=projection(self._estimate.outcome),
            intervals=tuple(self._intervals()),
        )
        return Belief(summary, patches, density.pack(poses, weights, keep, self._key), estimates)

    def sampled(self, belief: Belief, keep: float) -> Belief:
        """The latest belief, as it would have been with that `keep`."""
        return replace(belief, particles=density.pack(self._poses(), self.filter.weights, keep, self._key))

    def _poses(self) -> np.ndarray:
        return np.stack([self.filter.particles.robots[name] for name in ("x", "z", "heading")])

    def states(self, count: int) -> States:
        """That many particles by weight, with the agent's own stop memory; for 0, the likeliest state."""
        (robots, movers), estimate = self.filter.particles, self._estimate.bodies
        picks = (
            systematic(self.filter.weights, count, fold(self._key, -self.filter.updates))
            if count
            else [self.filter.weights.argmax()]
        )
        states = States(robots.take(picks), movers.take(picks, 0) if count else estimate.movers.copy())
        for field in ("hold", "sigma_stop", *(() if count else ("x", "z", "heading", "speed"))):
            states.robots[field] = estimate.robots[field]
        return states

    def _intervals(self) -> list[tuple[float, float] | None]:
        """The middle 90% of each feature, among all the particles in which it means something."""
        picks = systematic(self.filter.weights, FEATURE_SAMPLE, self._key)
        outcomes = np.zeros(FEATURE_SAMPLE, OUTCOME)
        read_state(
            self._world.model,
            States(*(array.take(picks, 0) for array in self.filter.particles)),
            False,
            outcomes,
        )
        values = outcomes["quantities"].T.copy()
        for k, needed in FEATURE_NEEDS.items():
            values[k, values[needed] == 0] = math.inf
        values.sort()
        return [
            (row[int(0.05 * count)], row[math.ceil(0.95 * count) - 1]) if count and kind != "memory" else None
            for row, count, (_, _, kind) in zip(
                values, np.isfinite(values).sum(axis=1).tolist(), FEATURES, strict=True
            )
        ]


@entry
def _tally(
    duck: np.ndarray, start: Record, weights: np.ndarray, mode_weights: np.ndarray
) -> tuple[int, np.ndarray, float, int]:
    """One duck's nearest place along its walk, in steps, and the chance that it shows at each from there; the
    chance that it walks; and a particle with its likeliest state in the heaviest mode."""
    kinds = np.empty(len(duck), np.int64)  # its place, then bits for active, shown and armed
    crossing = lead = 0.0
    for i in range(len(duck)):
        own = duck[i]
        along = (own["x"] - start["x"]) * start["fx"] + (own["z"] - start["z"]) * start["fz"]
        kinds[i] = 8 * int(np.rint(along / DUCK_STEP)) + 4 * own["active"] + 2 * own["shown"] + own["armed"]
        crossing += weights[i] * own["active"]
        lead += mode_weights[i] if own["active"] else -mode_weights[i]
    first, last = int(kinds.min() >> 3), int(kinds.max() >> 3)
    mass, votes = np.zeros(last + 1 - first), np.zeros(8 * (last + 1 - first))
    for i in range(len(duck)):
        mass[(kinds[i] >> 3) - first] += weights[i] * (kinds[i] >> 1 & 1)
        # A walking duck is spread over many places, so whether it walks is settled before where it is.
        votes[kinds[i] - 8 * first] += mode_weights[i] * ((kinds[i] >> 2 & 1) == (lead > 0))
    commonest, likeliest, most = votes.argmax() + 8 * first, 0, 0.0
    for i in range(len(duck)):
        if kinds[i] == commonest and mode_weights[i] > most:
            likeliest, most = i, mode_weights[i]
    return first, mass, crossing, likeliest


def _duck(
    duck: np.ndarray, start: np.void, weights: np.ndarray, mode_weights: np.ndarray
) -> tuple[DuckBelief, Any]:
    """The belief about one duck, and its likeliest state within the heaviest mode."""
    first, mass, crossing, likeliest = _tally(duck, start, weights, mode_weights)
    places = []
    for n in np.argsort(-mass, kind="stable")[: np.count_nonzero(mass >= 0.005)]:
        walked = (n + first) * DUCK_STEP
        x, z = start["x"] + walked * start["fx"], start["z"] + walked * start["fz"]
        places.append(Place(x=x, z=z, probability=mass[n]))
    return DuckBelief(places=tuple(places), crossing=crossing, shown=mass.sum()), duck[likeliest]
