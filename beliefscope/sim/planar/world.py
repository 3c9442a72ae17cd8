"""The simulator as Python sees it."""

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from beliefscope.errors import InputError, suggest
from beliefscope.sim.outcome import Outcome
from beliefscope.sim.planar.kernels import Motion, advance_one
from beliefscope.sim.planar.records import ACTIONS, Observation, Pose, Truth
from beliefscope.sim.planar.scenario import Robot
from beliefscope.sim.random import Stream, fold, generator, stream_key
from beliefscope.sim.scenario import Scenario

TICKS = 6  # poses drawn in each step


@dataclass(frozen=True)
class State:
    seed: int
    pose: tuple[float, float, float]
    before: tuple[float, float, float]  # the pose a step ago
    steps: int = 0
    waypoints: int = 0  # reached so far
    arrived: bool = False  # in the last step


def arc(speed: Any, turn_rate: Any, seconds: Any) -> tuple[Any, Any, Any]:
    """Where a steady command leads: ahead, left, and the turn."""
    turn = turn_rate * seconds
    chord = speed * seconds * np.sinc(turn / math.tau)
    return chord * np.cos(turn / 2), chord * np.sin(turn / 2), turn


def with_noise(robot: Robot, ahead: float, left: float, turn: float, seconds: float) -> Motion:
    heading_noise = math.sqrt(robot.heading_noise**2 * seconds + robot.turn_noise**2 * abs(turn))
    return float(ahead), float(left), float(turn), robot.position_noise * math.sqrt(seconds), heading_noise


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.settings, self._landmarks = scenario.settings, np.reshape(scenario.map.landmarks, (-1, 2))
        self._top = np.array([self.settings.robot.speed, self.settings.robot.turn_rate])

    def start(self, seed: int) -> State:
        position, heading = self.settings.robot.start_noise
        x, y, turn = generator(seed, Stream.WORLD).normal(
            self.settings.robot.start, (position, position, heading)
        )
        return State(seed, (x, y, math.remainder(turn, math.tau)), (x, y, turn))

    def command(self, action: Any) -> tuple[float, float]:
        """An action (a name, its number, or a speed and a turn rate) as the last of those."""
        if isinstance(action, str) and action not in ACTIONS:
            raise InputError(f"Unknown action {action!r}. {suggest(action, ACTIONS)}")
        try:
            if hasattr(action, "__index__") and np.ndim(action) == 0:
                action = dict(enumerate(ACTIONS))[operator.index(action)]
            speed, turn_rate = (
                ACTIONS[action] * self._top
                if isinstance(action, str)
                else np.asarray_chkfinite(action, float)
            )
            top_speed, top_turn = self._top.tolist()
            return float(np.clip(speed, 0, top_speed)), float(np.clip(turn_rate, -top_turn, top_turn))
        except (TypeError, ValueError, KeyError):
            raise InputError(
                f"{action!r} is not an action. Give a name, its number, or finite (speed, turn rate)."
            ) from None

    def step(self, state: State, action: Any) -> State:
        settings, key = self.settings, fold(stream_key(state.seed, Stream.WORLD), state.steps)
        motion = with_noise(settings.robot, *arc(*self.command(action), settings.period), settings.period)
        pose, goal = advance_one(*state.pose, motion, key), self._goal(state)
        arrived = goal is not None and math.dist(pose[:2], goal) <= settings.reach
        return State(state.seed, pose, state.pose, state.steps + 1, state.waypoints + arrived, arrived)

    def observe(self, state: State) -> Observation:
        sensors, rng = self.settings.sensors, generator(state.seed, Stream.SENSORS, state.steps)
        dx, dy = (self._landmarks - state.pose[:2]).T
        ranges = np.hypot(dx, dy)
        bearings = (np.arctan2(dy, dx) - state.pose[2] + math.pi) % math.tau - math.pi
        seen = (
            (ranges <= sensors.max_range)
            & (abs(bearings) <= sensors.half_view)
            & (rng.random(len(dx)) >= sensors.miss)
        )
        noise = rng.normal(size=(2, len(dx)))
        if sensors.tails:
            noise /= np.sqrt(rng.chisquare(sensors.tails, len(dx)) / sensors.tails)
        ranges = abs(ranges + noise[0] * (sensors.range_noise + sensors.range_noise_per_m * ranges))
        sightings = np.transpose([ranges, bearings + noise[1] * sensors.bearing_noise])[seen]
        return Observation(sightings=sightings.tolist(), landmarks=tuple(np.flatnonzero(seen).tolist()))

    def truth(self, state: State) -> Truth:
        """The model has no poses between steps, so those that are drawn lie on a straight line."""
        change = np.subtract(state.pose, state.before)
        change[2] = math.remainder(change[2], math.tau)
        ticks: Any = tuple(
            (n / TICKS, *(state.before + n / TICKS * change)) for n in range(1, TICKS * bool(state.steps))
        )
        x, y, heading = state.pose
        return Truth(pose=Pose(x=x, y=y, heading=heading), ticks=ticks, goal=self._goal(state))

    def outcome(self, state: State, action: Any) -> Outcome:
        """A waypoint earns 1."""
        speed, turn_rate = command = (0.0, 0.0) if action is None else self.command(action)
        named = (name for name, shares in ACTIONS.items() if tuple(shares * self._top) == command)
        ended = state.steps >= self.settings.horizon
        return Outcome(
            action=None if action is None else command,
            action_name="" if action is None else next(named, f"v {speed:.2f}, ω {turn_rate:+.2f}"),
            reward=state.arrived,
            reward_terms={"waypoint": state.arrived},
            events=("waypoint",) * state.arrived + ("timeout",) * ended,
            reason="timeout" if ended else "in_progress",
            terminated=False,
            truncated=ended,
            values={
                **dict(zip(Pose.model_fields, state.pose, strict=True)),
                "v_command": speed,
                "omega_command": turn_rate,
            },
        )

    def _goal(self, state: State) -> tuple[float, float] | None:
        route = self.settings.route
        return route[state.waypoints % len(route)] if route else None
