"""The planar world's built-in policies."""

import math
from collections.abc import Callable
from typing import Any

from beliefscope.agents.policy import Percept
from beliefscope.errors import InputError
from beliefscope.sim.planar.records import ACTIONS
from beliefscope.sim.planar.world import State, World, arc
from beliefscope.sim.random import Stream, generator
from beliefscope.sim.scenario import Scenario


class Cast:
    def __init__(self, scenario: Scenario, world: World) -> None:
        self.rng = generator(scenario.settings.seed, Stream.POLICY)

    def percept(self, given: Percept) -> Percept:
        return given

    def everyones(self, state: State, action: Any) -> Any:
        return action


class Tour:
    """Steers for each waypoint in turn. Fed from the observation, it knows its pose by dead reckoning."""

    GAIN = 2.0  # rad/s per rad
    CLOSE = 0.5  # of the reach: it goes nearer than it must, since it may be wrong about where it is

    def __init__(self, scenario: Scenario) -> None:
        self._settings, self._reckoned, self._reached = scenario.settings, scenario.settings.robot.start, 0

    def __call__(self, percept: Percept) -> Any:
        settings, robot, (x, y, heading) = self._settings, self._settings.robot, self._reckoned
        if percept.truth:
            x, y, heading = vars(percept.truth.pose).values()
        elif percept.belief:
            x, y = percept.belief.summary.modes[0].position
            heading = percept.belief.summary.modes[0].heading
        if not settings.route:
            return "stop"
        self._reached += (
            math.dist((x, y), settings.route[self._reached % len(settings.route)])
            < self.CLOSE * settings.reach
        )
        goal_x, goal_y = settings.route[self._reached % len(settings.route)]
        off = math.remainder(math.atan2(goal_y - y, goal_x - x) - heading, math.tau)
        command = (
            robot.speed * max(0, math.cos(off)) ** 2,
            max(-robot.turn_rate, min(robot.turn_rate, self.GAIN * off)),
        )
        (ahead, left, turn), c, s = arc(*command, settings.period), math.cos(heading), math.sin(heading)
        self._reckoned = x + ahead * c - left * s, y + ahead * s + left * c, heading + turn
        return command


def random(scenario: Scenario) -> Callable[[Percept], Any]:
    return lambda percept: percept.rng.integers(len(ACTIONS))


POLICIES = {"tour": Tour, "random": random}
PLANNERS = ()


def from_weights(weights: Any, scenario: Scenario) -> Any:
    raise InputError(f"{weights.name}: the planar world has no trained policies.")


def observability(records: list[Any]) -> dict[str, str]:
    share = sum(bool(record.observation.sightings) for record in records) / len(records)
    return {"pose": f"never directly; a landmark is sighted in {share:.0%} of steps"}
