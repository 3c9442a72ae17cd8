"""The supervisor while driving. An action is supported where doing it, then braking, ends well."""

import math
from typing import Any

import numpy as np

from beliefscope.agents.supervision.records import Required
from beliefscope.agents.supervision.supervisor import Appraisal
from beliefscope.belief.duckietown import assumed_model
from beliefscope.files import Shared
from beliefscope.jit import entry, kernel
from beliefscope.sim.duckietown import names
from beliefscope.sim.duckietown.lanes import forward
from beliefscope.sim.duckietown.model import OUTCOME, States
from beliefscope.sim.duckietown.records import Observation
from beliefscope.sim.duckietown.transition import read_state, transition
from beliefscope.sim.duckietown.world import NO_PATH, NO_TAPE, World
from beliefscope.sim.random import fold
from beliefscope.sim.scenario import Scenario

BRAKING = 1.2  # s that a trial goes on for
COAST = 0.4  # s: the robot rolls on for about this long, at its speed, when it brakes
REACH, HALF_WIDTH = 0.2, 0.1  # m ahead of the robot's pose, and to each side, that count as its way
RIVALS = "a duck walks within reach", "it passes a stop that is owed"
CRASH = names.HIT_DUCK | names.HIT_OTHER | names.OFFROAD


@kernel
def _duck_in_the_way(robot: Any, movers: np.ndarray) -> bool:
    fx, fz = forward(robot["heading"])
    for k in range(len(movers)):
        dx, dz = movers[k]["x"] - robot["x"], movers[k]["z"] - robot["z"]
        walking = movers[k]["active"] and movers[k]["step"] != 0
        if walking and 0 < dx * fx + dz * fz < REACH and abs(dx * fz - dz * fx) < HALF_WIDTH:
            return True
    return False


@entry
def _try(world: Any, states: Any, scratch: Any, commands: np.ndarray, key: int, counts: np.ndarray) -> None:
    """For each command, count the states in which it is safe, and those in which each rival holds. Every
    command meets the same luck."""
    (model, brake, steps, no_tape, no_path), (robots, movers, outcomes) = world, scratch
    for n in range(len(commands)):
        for i in range(len(states[0])):
            robots[0], events, near = states[0][i], 0, False
            for k in range(len(movers)):
                movers[k] = states[1][i, k]
            for step in range(steps):
                luck = no_tape, fold(fold(key, i), step)
                transition(
                    model, robots[0], movers, brake if step else commands[n], luck, no_path, outcomes[0]
                )
                events, near = events | outcomes[0]["events"], near or _duck_in_the_way(robots[0], movers)
                if events & names.TERMINAL:
                    break
            counts[n, 0] += events & CRASH == 0
            counts[n, 1] += near
            counts[n, 2] += events & names.STOP_VIOLATION != 0


class Profile(Shared):
    actions, exempt = names.ACTIONS, ("brake",)

    def __init__(self, scenario: Scenario) -> None:
        settings, self._world = scenario.settings, World(scenario)
        self._settings = settings
        model = assumed_model(scenario)
        steps = 1 + math.ceil(BRAKING / settings.period)
        self._trial = model, self._world.commands[names.BRAKE], steps, NO_TAPE, NO_PATH
        # A little wider, since a network's float32 limits round either way.
        top, turn = settings.actions.v_fast * (1 + 1e-6), settings.actions.w0 * (1 + 1e-6)
        self.bounds = {"drive": {"v": (-1e-6, top), "omega": (-turn, turn)}}
        self.required = {
            "lane_offset": Required(
                unit="m", low=-2 * scenario.map.tile_size, high=2 * scenario.map.tile_size
            ),
            "lane_heading": Required(unit="rad", low=-2 * math.pi, high=2 * math.pi),
            "speed": Required(unit="m/s", low=-10, high=10),
            "clear_of_ducks": Required(unit="m", low=0),
        }

    def read(self, seen: Observation) -> dict[str, tuple[str, float]]:
        """Seeing nothing is a known value: the detector's whole range."""
        lane = (
            {"lane_offset": ("m", seen.lane.offset), "lane_heading": ("rad", seen.lane.heading)}
            if seen.lane
            else {}
        )
        ranges = {
            feature: (
                "m",
                min(
                    (d.range for d in seen.detections if d.kind == kind),
                    default=self._settings.sensors.max_range,
                ),
            )
            for feature, kind in zip(("clear_of_ducks", "clear_of_stops"), names.DETECTABLE, strict=False)
        }
        return {**lane, "speed": ("m/s", seen.distance / self._settings.period), **ranges}

    def name(self, action: Any) -> tuple[str, dict[str, float]]:
        """Its parameters are as they were given, since the world would clip them."""
        command = self._world.command(action)[0].tolist()
        if not command[2]:
            return self.actions[self._world.commands.tolist().index(command)], {}
        v, omega = np.asarray(action, float).tolist()
        return ("drive", {"v": v, "omega": omega}) if v or omega else ("brake", {})

    def appraise(
        self, states: States, seen: Observation, parameters: dict[str, float], key: int
    ) -> Appraisal:
        choices, commands = {name: dict[str, float]() for name in self.actions}, self._world.commands
        if parameters:
            choices["drive"] = parameters
            commands = np.vstack([commands, self._world.command([*parameters.values()])])
        counts = np.zeros((len(commands), 3))
        scratch = (states.robots[:1].copy(), states.movers[0].copy(), np.zeros(1, OUTCOME))
        # Particles do not keep track of the stop line by themselves.
        read_state(self._trial[0], states, False, np.zeros(len(states.robots), OUTCOME))
        _try(self._trial, tuple(states), scratch, commands, key, counts)
        shares = dict(zip(choices, (counts / len(states.robots)).tolist(), strict=True))
        ahead = (d for d in seen.detections if d.kind == names.DETECTABLE[0] and math.cos(d.bearing) > 0)
        gap = min(
            (d.range for d in ahead if abs(d.range * math.sin(d.bearing)) < HALF_WIDTH), default=math.inf
        )
        speeds, limit = commands[:, 0] * names.SPEED_GAIN, self._settings.supervisor.speed_limit
        unable = (speeds * (self._settings.period + COAST) > gap) | (
            speeds > (math.inf if limit is None else limit)
        )
        return Appraisal(
            choices,
            {name: row[0] for name, row in shares.items()},
            {name: dict(zip(RIVALS, row[1:], strict=True)) for name, row in shares.items()},
            tuple(np.array([*choices])[unable].tolist()),
            "brake",
        )
